//! Chooses among the adapters, of which a GPU has one for each back end.

use wgpu::{Adapter, Backend, DeviceType, DownlevelFlags, Instance};

use crate::{Error, Gpu};

/// The best that suits and passes its self-test, or else the best that opens.
pub(crate) fn choose(
    instance: &Instance,
    suits: impl Fn(&Adapter) -> bool,
    open: impl Fn(&Adapter) -> Result<Gpu, Error>,
) -> Result<(Adapter, Gpu), Error> {
    let (mut problems, mut chosen, mut failure) = (Vec::new(), None, None);
    let is_cpu = |adapter: &Adapter| adapter.get_info().device_type == DeviceType::Cpu;
    let adapters = ranked(instance, suits)?;
    let has_gpu = !is_cpu(&adapters[0]);
    for adapter in adapters {
        // A GPU that does not open may be restarting, and software would then stay in its place.
        if has_gpu && is_cpu(&adapter) && chosen.is_none() {
            break;
        }
        match open(&adapter) {
            Ok(gpu) if gpu.has_passed_self_test => {
                chosen = Some((adapter, gpu));
                break;
            }
            Ok(gpu) => {
                problems.extend(gpu.problem.clone());
                chosen.get_or_insert((adapter, gpu));
            }
            Err(error) => {
                problems.push(format!("{}: {error}", adapter.get_info().name));
                failure.get_or_insert(error);
            }
        }
    }
    let (adapter, mut gpu) = chosen.ok_or_else(|| failure.expect("there was an adapter"))?;
    if !problems.is_empty() {
        let problem = problems.join("; ");
        tracing::warn!("{problem}; using {}", gpu.name());
        gpu.problem = Some(problem);
    }
    Ok((adapter, gpu))
}

/// At least one.
fn ranked(instance: &Instance, suits: impl Fn(&Adapter) -> bool) -> Result<Vec<Adapter>, Error> {
    let wanted = std::env::var("WGPU_ADAPTER_NAME").unwrap_or_default().to_lowercase();
    let needs = DownlevelFlags::COMPUTE_SHADERS | DownlevelFlags::VERTEX_STORAGE;
    let mut found = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
    let names: Vec<_> = found.iter().map(|adapter| adapter.get_info().name).collect();
    found.retain(|adapter| {
        adapter.get_info().name.to_lowercase().contains(&wanted)
            && adapter.get_downlevel_capabilities().flags.contains(needs)
            && suits(adapter)
    });
    found.sort_by_key(|adapter| {
        let info = adapter.get_info();
        let kind = match info.device_type {
            DeviceType::DiscreteGpu => 0,
            DeviceType::IntegratedGpu => 1,
            DeviceType::Cpu => 3,
            _ => 2,
        };
        (kind, info.backend == Backend::Gl)
    });
    match (&found[..], &names[..]) {
        (_, []) => Err(Error::NoGpu("no adapter was found".to_owned())),
        ([], _) => Err(Error::NoGpu(format!("none of these suits: {}", names.join("; ")))),
        _ => Ok(found),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::self_test;

    /// Where these back ends keep 16 bits of a struct's member, as Adreno's OpenGL does.
    fn chosen_despite(faulty: &[Backend]) -> Gpu {
        let narrow =
            sparkcast_shaders::PROBE.replace("before.word", "before.word & 0xffffu").leak();
        let open = |adapter: &Adapter| match faulty.contains(&adapter.get_info().backend) {
            true => self_test::run(Gpu::open(adapter)?, narrow),
            false => Gpu::open(adapter),
        };
        let instance = Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
        choose(&instance, |_| true, open).unwrap().1
    }

    #[test]
    fn a_back_end_that_computes_wrongly_is_passed_over_and_named() {
        let sound = chosen_despite(&[]);
        assert!(sound.has_passed_self_test && sound.problem().is_none());
        let other = chosen_despite(&[Backend::Vulkan]);
        assert!(other.has_passed_self_test && other.name().ends_with("on Gl"), "{}", other.name());
        assert!(other.problem().unwrap().contains(&format!("{} computes wrongly", sound.name())));
        let wrong = chosen_despite(&[Backend::Vulkan, Backend::Gl]);
        assert!(!wrong.has_passed_self_test && wrong.name() == sound.name());
        assert!(wrong.problem().unwrap().contains("on Gl computes wrongly"));
    }
}
