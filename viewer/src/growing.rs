//! A buffer that doubles when it is too small.

use std::ops::Range;

use bytemuck::Pod;
use wgpu::BufferUsages;

use crate::{Error, Gpu};

/// The alignment of a uniform's dynamic offset.
pub(crate) const UNIFORM_STRIDE: usize = 256;

pub(crate) struct Growing {
    pub buffer: wgpu::Buffer,
    label: &'static str,
}

impl Growing {
    pub fn new(gpu: &Gpu, label: &'static str, usage: BufferUsages) -> Growing {
        let usage = usage | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        Growing { buffer: gpu.buffer(label, 1024, usage), label }
    }

    /// Replaces the contents.
    pub fn write(&mut self, gpu: &Gpu, bytes: &[u8]) -> Result<(), Error> {
        self.reserve(gpu, bytes.len() as u64)?;
        gpu.queue.write_buffer(&self.buffer, 0, bytes);
        Ok(())
    }

    /// Replaces the contents with uniforms, [`UNIFORM_STRIDE`] apart. Gives the first one's binding.
    pub fn write_uniforms<T: Pod>(
        &mut self,
        gpu: &Gpu,
        values: impl ExactSizeIterator<Item = T>,
    ) -> Result<wgpu::BindingResource<'_>, Error> {
        let mut bytes = vec![0; values.len() * UNIFORM_STRIDE];
        for (place, value) in bytes.chunks_mut(UNIFORM_STRIDE).zip(values) {
            place[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&value));
        }
        self.write(gpu, &bytes)?;
        Ok(self.part(0..size_of::<T>().next_multiple_of(16) as u64))
    }

    /// A binding of one of the uniforms, if it has up to 16 bytes.
    pub fn uniform(&self, index: usize) -> wgpu::BindingResource<'_> {
        let start = (index * UNIFORM_STRIDE) as u64;
        self.part(start..start + 16)
    }

    /// A binding of some of its bytes.
    pub fn part(&self, bytes: Range<u64>) -> wgpu::BindingResource<'_> {
        let (buffer, size) = (&self.buffer, wgpu::BufferSize::new(bytes.end - bytes.start));
        wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer, offset: bytes.start, size })
    }

    /// Makes room. Gives the old buffer if it had to be replaced.
    pub fn reserve(&mut self, gpu: &Gpu, needed: u64) -> Result<Option<wgpu::Buffer>, Error> {
        if needed <= self.buffer.size() {
            return Ok(None);
        }
        let limit = gpu.device.limits().max_storage_buffer_binding_size;
        if needed > limit {
            return Err(Error::TooLarge { needed, limit });
        }
        let larger =
            gpu.buffer(self.label, needed.next_power_of_two().min(limit), self.buffer.usage());
        Ok(Some(std::mem::replace(&mut self.buffer, larger)))
    }
}
