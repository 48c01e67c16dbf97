//! Keeps a driver's compiled pipelines between runs, in the user's cache folder.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

/// A driver never drops anything from it, so a larger one is started again.
const MAX_BYTES: usize = 64 << 20;

#[derive(Debug)]
pub(crate) struct PipelineCache {
    pub cache: wgpu::PipelineCache,
    path: PathBuf,
}

impl PipelineCache {
    /// wgpu has one only on Vulkan.
    pub fn open(device: &wgpu::Device) -> Option<PipelineCache> {
        device.features().contains(wgpu::Features::PIPELINE_CACHE).then_some(())?;
        let name = wgpu::util::pipeline_cache_key(&device.adapter_info())?;
        let path = dirs::cache_dir()?.join("sparkcast").join(name);
        let data = fs::read(&path).ok().filter(|it| it.len() <= MAX_BYTES);
        let descriptor =
            wgpu::PipelineCacheDescriptor { label: None, data: data.as_deref(), fallback: true };
        #[expect(
            unsafe_code,
            reason = "only `save` writes the file, whole, and wgpu checks its driver"
        )]
        let cache = unsafe { device.create_pipeline_cache(&descriptor) };
        Some(PipelineCache { cache, path })
    }

    fn save(&self) -> io::Result<()> {
        let (Some(data), Some(folder)) = (self.cache.get_data(), self.path.parent()) else {
            return Ok(());
        };
        fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(&data)?;
        file.as_file().sync_all()?;
        Ok(file.persist(&self.path).map(drop)?)
    }
}

impl Drop for PipelineCache {
    fn drop(&mut self) {
        if let Err(cause) = self.save() {
            tracing::debug!("compiled shaders are not kept in {}: {cause}", self.path.display());
        }
    }
}
