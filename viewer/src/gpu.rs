//! The adapter and its device.

use std::sync::{Arc, OnceLock};

use sparkcast_sim::division::Shares;
use sparkcast_sim::pages::PAGE_SLOTS;

use crate::pipeline_cache::PipelineCache;
use crate::shader::Shader;
use crate::{Error, adapters, self_test};

/// A device that can run the simulation.
#[derive(Clone, Debug)]
pub struct Gpu {
    #[doc(hidden)]
    pub device: wgpu::Device,
    #[doc(hidden)]
    pub queue: wgpu::Queue,
    /// Whether its work is arranged for a CPU.
    #[doc(hidden)]
    pub is_software: bool,
    /// Whether a pipeline can be made on another thread while frames go on. OpenGL has one lock for
    /// both, and a software adapter compiles when it first draws.
    pub(crate) compiles_aside: bool,
    pub(crate) has_passed_self_test: bool,
    pub(crate) problem: Option<String>,
    cache: Option<Arc<PipelineCache>>,
    /// The device's first error. wgpu's own handler would panic.
    failure: Arc<OnceLock<String>>,
}

impl Gpu {
    /// The best adapter that passes its self-test, among those that `WGPU_BACKEND` and
    /// `WGPU_ADAPTER_NAME` allow.
    pub fn headless() -> Result<Gpu, Error> {
        let descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
        Ok(Gpu::choose(&wgpu::Instance::new(descriptor), |_| true)?.1)
    }

    /// Likewise among those that suit the caller.
    #[doc(hidden)]
    pub fn choose(
        instance: &wgpu::Instance,
        suits: impl Fn(&wgpu::Adapter) -> bool,
    ) -> Result<(wgpu::Adapter, Gpu), Error> {
        adapters::choose(instance, suits, Gpu::open)
    }

    /// The caller's own device, which needs wgpu's `downlevel_defaults` limits or better, and no
    /// features. Its errors and its loss stay the caller's to handle. This waits for a self-test.
    pub fn shared(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Gpu, Error> {
        let gpu = self_test::run(Gpu::untested(device, queue)?, sparkcast_shaders::PROBE)?;
        gpu.problem().inspect(|problem| tracing::warn!("{problem}"));
        Ok(gpu)
    }

    fn untested(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Gpu, Error> {
        let mut lack = None;
        let note = |name, needed, has| {
            lack = Some(format!("its device's {name} is {has}, and must be {needed}"))
        };
        wgpu::Limits::downlevel_defaults().check_limits_with_fail_fn(&device.limits(), true, note);
        let is_software = match std::env::var("SPARKCAST_GPU_KIND").as_deref() {
            Ok("software") => true,
            Ok("hardware") => false,
            Ok("") | Err(_) => device.adapter_info().device_type == wgpu::DeviceType::Cpu,
            Ok(other) => {
                let expected = "SPARKCAST_GPU_KIND must be hardware or software";
                return Err(Error::Gpu(format!("{expected}, not {other:?}")));
            }
        };
        let gpu = Gpu {
            device: device.clone(),
            queue: queue.clone(),
            is_software,
            compiles_aside: !is_software && device.adapter_info().backend != wgpu::Backend::Gl,
            has_passed_self_test: false,
            problem: None,
            cache: None,
            failure: Arc::default(),
        };
        lack.map_or(Ok(gpu), |lack| Err(Error::NoGpu(lack)))
    }

    /// With integers of 64 bits, if the adapter has them and gets them right.
    pub(crate) fn open(adapter: &wgpu::Adapter) -> Result<Gpu, Error> {
        let wide = adapter.features() & wgpu::Features::SHADER_INT64;
        match Gpu::open_with(adapter, wide) {
            Ok(gpu) if gpu.has_passed_self_test => Ok(gpu),
            failed if wide.is_empty() => failed,
            _ => Gpu::open_with(adapter, wgpu::Features::empty()),
        }
    }

    fn open_with(adapter: &wgpu::Adapter, features: wgpu::Features) -> Result<Gpu, Error> {
        let required_features = features | adapter.features() & wgpu::Features::PIPELINE_CACHE;
        let required_limits = wgpu::Limits::downlevel_defaults().using_resolution(adapter.limits());
        let descriptor =
            wgpu::DeviceDescriptor { required_features, required_limits, ..Default::default() };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor))
            .map_err(|error| Error::NoGpu(format!("{}: {error}", adapter.get_info().name)))?;

        let mut gpu = Gpu::untested(&device, &queue)?;
        // A software adapter puts nothing into one.
        gpu.cache =
            (!gpu.is_software).then(|| PipelineCache::open(&device)).flatten().map(Arc::new);
        let (on_error, on_loss) = (gpu.failure.clone(), gpu.failure.clone());
        device.on_uncaptured_error(Arc::new(move |error| _ = on_error.set(error.to_string())));
        device.set_device_lost_callback(move |_, why| {
            _ = on_loss.set(format!("the device is lost. {why}").trim().to_owned())
        });
        self_test::run(gpu, sparkcast_shaders::PROBE)
    }

    /// What is wrong with this device, or with better ones that were passed over for it.
    pub fn problem(&self) -> Option<&str> {
        self.problem.as_deref()
    }

    /// Whether its work is arranged for `software` or for `hardware`.
    #[doc(hidden)]
    pub fn kind(&self) -> &'static str {
        if self.is_software { "software" } else { "hardware" }
    }

    /// The adapter's name and back end.
    pub fn name(&self) -> String {
        let info = self.device.adapter_info();
        format!("{} on {:?}", info.name, info.backend)
    }

    /// The driver's name and version, as far as it gives them.
    pub fn driver(&self) -> String {
        let info = self.device.adapter_info();
        format!("{} {}", info.driver, info.driver_info).trim().to_owned()
    }

    /// Waits until all submitted work is done.
    pub fn finish(&self) -> Result<(), Error> {
        let waited = self.device.poll(wgpu::PollType::wait_indefinitely());
        self.check().and(waited.map(drop).map_err(|error| Error::Gpu(error.to_string())))
    }

    #[doc(hidden)]
    pub fn check(&self) -> Result<(), Error> {
        self.failure.get().map_or(Ok(()), |cause| Err(Error::Gpu(cause.clone())))
    }

    /// A GPU likes a thread for each slot. On a software adapter reading the tables costs more than
    /// a step, so a page gets one vector of its lanes, or less where many pages have equal work.
    pub(crate) fn threads_per_page(&self, is_even: bool) -> u32 {
        match (self.is_software, is_even) {
            (false, _) => PAGE_SLOTS,
            (true, false) => 8,
            (true, true) => 2,
        }
    }

    pub(crate) fn cache(&self) -> Option<&wgpu::PipelineCache> {
        self.cache.as_ref().map(|it| &it.cache)
    }

    pub(crate) fn encoder(&self) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&Default::default())
    }

    pub(crate) fn buffer(&self, label: &str, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        let label = Some(label);
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label,
            size,
            usage,
            mapped_at_creation: false,
        })
    }

    /// A layout whose bindings are numbered in order.
    pub(crate) fn group_layout(
        &self,
        visibility: wgpu::ShaderStages,
        bindings: &[wgpu::BindingType],
    ) -> wgpu::BindGroupLayout {
        self.mixed_layout(bindings.iter().map(|&binding| (visibility, binding)))
    }

    /// Likewise, where they are for different stages.
    pub(crate) fn mixed_layout(
        &self,
        bindings: impl IntoIterator<Item = (wgpu::ShaderStages, wgpu::BindingType)>,
    ) -> wgpu::BindGroupLayout {
        let entry = |(binding, (visibility, ty))| wgpu::BindGroupLayoutEntry {
            binding,
            visibility,
            ty,
            count: None,
        };
        let entries: Vec<_> = (0..).zip(bindings).map(entry).collect();
        let descriptor = wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries };
        self.device.create_bind_group_layout(&descriptor)
    }

    /// A group whose bindings are numbered in order.
    pub(crate) fn group<const N: usize>(
        &self,
        layout: &wgpu::BindGroupLayout,
        resources: [wgpu::BindingResource; N],
    ) -> wgpu::BindGroup {
        let entry = |(binding, resource)| wgpu::BindGroupEntry { binding, resource };
        let entries: Vec<_> = (0..).zip(resources).map(entry).collect();
        let descriptor = wgpu::BindGroupDescriptor { label: None, layout, entries: &entries };
        self.device.create_bind_group(&descriptor)
    }

    pub(crate) fn pipeline_layout(
        &self,
        groups: &[&wgpu::BindGroupLayout],
    ) -> wgpu::PipelineLayout {
        let groups: Vec<_> = groups.iter().copied().map(Some).collect();
        self.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &groups,
            ..Default::default()
        })
    }

    /// A compute pipeline whose entry point is `main`.
    pub(crate) fn kernel(
        &self,
        shader: &Shader,
        groups: &[&wgpu::BindGroupLayout],
        constants: &[(&str, f64)],
    ) -> wgpu::ComputePipeline {
        self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(&self.pipeline_layout(groups)),
            module: &shader.with(self, constants),
            entry_point: Some("main"),
            compilation_options: Default::default(),
            cache: self.cache(),
        })
    }

    /// Starts reading a mappable buffer that submitted work fills.
    pub(crate) fn download(&self, buffer: wgpu::Buffer) -> Download {
        let outcome = Arc::new(OnceLock::new());
        let report = outcome.clone();
        buffer.map_async(wgpu::MapMode::Read, .., move |result| _ = report.set(result));
        Download { gpu: self.clone(), buffer, outcome }
    }

    /// How many particles the CPU takes beside it.
    pub(crate) fn shares(&self) -> Shares {
        let (small, total) = match (self.is_software, self.compiles_aside) {
            // Such an adapter is no faster, and a frame would wait for each of its shaders.
            (true, _) => (60_000, 300_000),
            (false, false) => (10_000, 100_000),
            // At this size an emitter's rows in the table cost about as much as its particles would.
            (false, true) => (256, 100_000),
        };
        Shares { small, total, steps: 1 << 24 }
    }
}

pub(crate) fn storage_binding(read_only: bool) -> wgpu::BindingType {
    let ty = wgpu::BufferBindingType::Storage { read_only };
    wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None }
}

pub(crate) fn uniform_binding(has_dynamic_offset: bool) -> wgpu::BindingType {
    let ty = wgpu::BufferBindingType::Uniform;
    wgpu::BindingType::Buffer { ty, has_dynamic_offset, min_binding_size: None }
}

/// A buffer on its way back from the GPU.
pub(crate) struct Download {
    gpu: Gpu,
    buffer: wgpu::Buffer,
    outcome: Arc<OnceLock<Result<(), wgpu::BufferAsyncError>>>,
}

impl Download {
    /// Whether [`read`](Self::read) would return at once.
    pub fn is_ready(&self) -> bool {
        self.gpu.device.poll(wgpu::PollType::Poll).is_err() || self.outcome.get().is_some()
    }

    pub fn read<T>(self, read: impl FnOnce(&[u8]) -> T) -> Result<T, Error> {
        if self.outcome.get().is_none() {
            self.gpu.finish()?;
        }
        self.gpu.check()?;
        let bytes = self.buffer.get_mapped_range(..);
        bytes.map(|bytes| read(&bytes)).map_err(|error| Error::Gpu(error.to_string()))
    }
}
