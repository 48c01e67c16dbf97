//! A wgpu program of its own, with particles behind and in front of a cube. It has four samples a
//! pixel and a reversed depth buffer.
//!
//! `cargo run --package sparkcast-viewer --example cube -- cube.png [URL]`. With a scene's URL the same
//! code plays on a server.

use std::time::{Duration, Instant};

use glam::camera::rh::{proj::directx, view::look_at_mat4};
use glam::{Mat4, Vec3};
use sparkcast_viewer::serde_json::json;
use sparkcast_viewer::wgpu::{self, Device, RenderPipeline, TextureFormat, TextureView};
use sparkcast_viewer::{Camera, Canvas, Follower, Gpu, Local, Size, Target, Viewer};

const SIZE: Size = Size { width: 640, height: 360 };
const COLOR: TextureFormat = TextureFormat::Rgba8Unorm;
const DEPTH: TextureFormat = TextureFormat::Depth32Float;
const SAMPLES: u32 = 4;
const FRAME: Duration = Duration::from_millis(20);

const CUBE: &str = "
    struct Corner { @builtin(position) clip: vec4f,
                    @location(0) @interpolate(perspective, centroid) place: vec3f }
    @vertex fn vertex(@builtin(vertex_index) index: u32) -> Corner {
        let place = vec3f((vec3u(0x287au, 0x02afu, 0x31e3u) >> vec3u(index)) & vec3u(1u)) * 2.0 - 1.0;
        return Corner(CLIP_FROM_WORLD * vec4f(place, 1.0), place);
    }
    @fragment fn fragment(corner: Corner) -> @location(0) vec4f {
        let shade = dot(step(vec3f(0.999), abs(corner.place)), vec3f(0.22, 0.42, 0.32));
        return vec4f(vec3f(shade), 1.0);
    }";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).unwrap_or("cube.png".to_owned());
    let url = std::env::args().nth(2).map(|url| url.parse()).transpose()?;
    let instance =
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
    let [color, depth] = [COLOR, DEPTH].map(|format| attachment(&device, format));
    let view = look_at_mat4(Vec3::new(2.0, 1.6, 6.0), Vec3::ZERO, Vec3::Y);
    let projection = directx::perspective_infinite_reverse(0.7, 16.0 / 9.0, 0.1);
    let cube = cube_pipeline(&device, projection * view);

    let gpu = Gpu::shared(&device, &queue)?;
    let (mut viewer, screen) = (Viewer::new(&gpu), Canvas::new(&gpu, SIZE)?);
    let local = || Follower::local(Local::default());
    let mut scene = url.as_ref().map_or_else(local, |url| Ok(Follower::connect(url)))?;
    for (tint, position) in [("#ff3010", [0.0, 0.5, -2.0]), ("#20ff60", [0.0, 0.0, 2.0])] {
        let init = json!([{ "type": "box", "size": [9, 0.3, 0] }]);
        let look = json!({ "size": 0.12, "blend": "add" });
        let layer = json!({ "emit": { "rate": 1200 }, "life": 1, "init": init, "look": look });
        let spawn = json!({ "type": "spawn", "effect": { "layers": [layer] }, "tint": tint, "position": position, "tied": true });
        scene.client.send(spawn);
    }

    let camera = Camera::from_matrices(view.to_cols_array_2d(), projection.to_cols_array_2d());
    for _ in 0..50 {
        let started = Instant::now();
        scene.client.pass(FRAME);
        if let Some(moment) = scene.update(&mut viewer, |event| println!("{event:?}")) {
            viewer.advance(moment)?;
        }
        queue.submit([draw_cube(&device, &cube, [&color, &depth])]);
        viewer.draw_into(
            &camera,
            &Target::new(&color).resolve(screen.view()).reversed_depth(&depth),
        )?;
        std::thread::sleep(FRAME.saturating_sub(started.elapsed()));
    }
    Ok(screen.read()?.save(path.as_ref())?)
}

fn attachment(device: &Device, format: TextureFormat) -> TextureView {
    let texture = device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: SIZE.width, height: SIZE.height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: SAMPLES,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
        view_formats: &[],
    });
    texture.create_view(&Default::default())
}

fn cube_pipeline(device: &Device, clip_from_world: Mat4) -> RenderPipeline {
    let matrix = clip_from_world.to_cols_array().map(|it| format!("{it:?}")).join(", ");
    let source = wgpu::ShaderSource::Wgsl(
        format!("const CLIP_FROM_WORLD = mat4x4f({matrix}); {CUBE}").into(),
    );
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
    let (entry_point, compilation_options) = (None, wgpu::PipelineCompilationOptions::default());
    let fragment = wgpu::FragmentState {
        module,
        entry_point,
        compilation_options: Default::default(),
        targets: &[Some(COLOR.into())],
    };
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState { module, entry_point, compilation_options, buffers: &[] },
        fragment: Some(fragment),
        primitive: wgpu::PrimitiveState {
            topology: wgpu::PrimitiveTopology::TriangleStrip,
            ..Default::default()
        },
        depth_stencil: Some(wgpu::DepthStencilState {
            format: DEPTH,
            depth_write_enabled: Some(true),
            depth_compare: Some(wgpu::CompareFunction::Greater),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: wgpu::MultisampleState { count: SAMPLES, ..Default::default() },
        multiview_mask: None,
        cache: None,
    })
}

fn draw_cube(device: &Device, cube: &RenderPipeline, to: [&TextureView; 2]) -> wgpu::CommandBuffer {
    let mut encoder = device.create_command_encoder(&Default::default());
    let ops =
        wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::BLACK), ..Default::default() };
    let color = wgpu::RenderPassColorAttachment {
        view: to[0],
        depth_slice: None,
        resolve_target: None,
        ops,
    };
    // It is cleared to 0, which is the farthest.
    let depth = wgpu::RenderPassDepthStencilAttachment {
        view: to[1],
        depth_ops: Some(Default::default()),
        stencil_ops: None,
    };
    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(color)],
        depth_stencil_attachment: Some(depth),
        ..Default::default()
    });
    pass.set_pipeline(cube);
    pass.draw(0..14, 0..1);
    drop(pass);
    encoder.finish()
}
