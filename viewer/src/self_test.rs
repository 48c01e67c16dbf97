//! Has a device compute words whose sum is known.

use sparkcast_sim::probe::{CHECKSUM, THREADS};
use wgpu::{BufferUsages, ShaderStages};

use crate::gpu::storage_binding;
use crate::shader::Shader;
use crate::{Error, Gpu};

/// Gives the device back with its result noted.
pub(crate) fn run(mut gpu: Gpu, source: &'static str) -> Result<Gpu, Error> {
    let size = u64::from(THREADS) * size_of::<u32>() as u64;
    let words = gpu.buffer("probe", size, BufferUsages::STORAGE | BufferUsages::COPY_SRC);
    let copy = gpu.buffer("probe", size, BufferUsages::MAP_READ | BufferUsages::COPY_DST);
    let layout = gpu.group_layout(ShaderStages::COMPUTE, &[storage_binding(false)]);
    let mut encoder = gpu.encoder();
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&gpu.kernel(&Shader::new("probe", source), &[&layout], &[]));
    pass.set_bind_group(0, &gpu.group(&layout, [words.as_entire_binding()]), &[]);
    pass.dispatch_workgroups(1, 1, 1);
    drop(pass);
    encoder.copy_buffer_to_buffer(&words, 0, &copy, 0, size);
    gpu.queue.submit([encoder.finish()]);

    let sum = |bytes: &[u8]| {
        bytes.chunks_exact(4).map(bytemuck::pod_read_unaligned).fold(0, u32::wrapping_add)
    };
    gpu.has_passed_self_test = gpu.download(copy).read(sum)? == CHECKSUM;
    gpu.problem = (!gpu.has_passed_self_test).then(|| format!("{} computes wrongly", gpu.name()));
    Ok(gpu)
}
