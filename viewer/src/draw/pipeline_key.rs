//! What a pipeline for particles is specialised to, and how one is made.

use sparkcast_sim::draw::Opacity;
use wgpu::{BlendComponent, BlendFactor, BlendState};

use super::meshes::{MESH_VERTICES, MeshBuffers};
use super::quads::{DETAILS, INSTANCES, VERTICES};
use super::{Triangles, pipeline_with};
use crate::Gpu;
use crate::shader::Shader;
use crate::simulation::{Blending, Material, Run};
use crate::target::Formats;

static SPRITES: Shader = Shader::new("sprites", sparkcast_shaders::SPRITES);
static RIBBONS: Shader = Shader::new("ribbons", sparkcast_shaders::RIBBONS);
static MESHES: Shader = Shader::new("meshes", sparkcast_shaders::MESHES);
static QUADS: Shader = Shader::new("quads", sparkcast_shaders::QUADS);
static MESH_INSTANCES: Shader = Shader::new("instances", sparkcast_shaders::INSTANCES);

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct PipelineKey {
    pub material: Material,
    pub has_picture: bool,
    pub is_left_over: bool,
    /// Whether it draws a mesh's opaque pixels, with their depths.
    pub is_opaque: bool,
    has_own_picture: bool,
    is_partly_opaque: bool,
    cull_mode: Option<wgpu::Face>,
}

impl PipelineKey {
    pub fn of(material: Material, has_picture: bool) -> PipelineKey {
        PipelineKey { material, has_picture, ..PipelineKey::default() }
    }

    /// For a run of meshes in the opaque pass or in its turn, unless it has nothing to draw there. `back` is
    /// the side of their faces that the camera takes for the inside.
    pub fn of_mesh(
        self,
        run: &Run,
        mesh: &MeshBuffers,
        is_opaque: bool,
        back: wgpu::Face,
    ) -> Option<PipelineKey> {
        let shading = run.material.shading;
        let has_own_picture = mesh.picture.is_some() && shading.is_bare;
        let opacity = match run.surface.as_ref()?.opacity {
            Opacity::Wholly if mesh.has_holes => Opacity::Partly,
            opacity => opacity,
        };
        // The inside shows through holes. Without a depth test it could lie over the outside.
        let hides_inside = if is_opaque {
            !(shading.cuts() || mesh.has_holes)
        } else {
            opacity == Opacity::Partly
        };
        (opacity != if is_opaque { Opacity::Never } else { Opacity::Wholly }).then_some(
            PipelineKey {
                is_opaque,
                has_picture: self.has_picture || has_own_picture,
                has_own_picture,
                is_partly_opaque: opacity == Opacity::Partly,
                cull_mode: (mesh.is_closed && hides_inside).then_some(back),
                ..self
            },
        )
    }

    pub fn pipeline(
        self,
        gpu: &Gpu,
        groups: &[wgpu::BindGroupLayout; 3],
        formats: Formats,
    ) -> wgpu::RenderPipeline {
        let material @ Material { is_from_cpu, is_ribbon, shading, .. } = self.material;
        // Quads that need no details leave out their buffer, and read those from anywhere.
        let with_details =
            wgpu::VertexBufferLayout { attributes: &VERTICES.attributes[..4], ..VERTICES };
        let (shader, buffers): (&Shader, &[_]) = match (is_from_cpu, shading.is_mesh) {
            (true, true) => (&MESH_INSTANCES, &[Some(MESH_VERTICES), Some(INSTANCES)]),
            (true, false) if shading.has_surface => (&QUADS, &[Some(with_details), Some(DETAILS)]),
            (true, false) => (&QUADS, &[Some(VERTICES)]),
            (false, true) => (&MESHES, &[Some(MESH_VERTICES)]),
            (false, false) => (if is_ribbon { &RIBBONS } else { &SPRITES }, &[]),
        };
        let mut constants = if is_from_cpu {
            vec![("IS_SRGB", material.is_srgb.into())]
        } else {
            material.constants()
        };
        constants.extend(shading.constants(self.has_picture));
        constants.extend([
            ("HAS_PICTURE", self.has_picture.into()),
            ("HAS_OWN_PICTURE", self.has_own_picture.into()),
            ("IS_OPAQUE_PASS", self.is_opaque.into()),
            ("IS_PARTLY_OPAQUE", self.is_partly_opaque.into()),
            ("HAS_FLIPBOOK", material.has_flipbook.into()),
            ("BLENDING", f64::from(material.blending as u32)),
        ]);
        constants.extend(self.is_left_over.then_some(("IS_LEFT_OVER", 1.0)));
        let flags = material.layout_flags();
        let constants =
            Vec::from_iter(constants.into_iter().chain(flags.iter().map(|it| (&**it, 1.0))));
        let triangles =
            Triangles { buffers, cull_mode: self.cull_mode, writes_depth: self.is_opaque };
        let blend = (!self.is_opaque).then(|| blend_state(material.blending));
        pipeline_with(gpu, (shader, triangles), &groups.each_ref(), &constants, (formats, blend))
    }
}

fn blend_state(blending: Blending) -> BlendState {
    let (src_factor, dst_factor) = match blending {
        Blending::Over | Blending::Premultiplied => {
            (BlendFactor::One, BlendFactor::OneMinusSrcAlpha)
        }
        Blending::Multiply => (BlendFactor::Zero, BlendFactor::Src),
        Blending::Screen => (BlendFactor::One, BlendFactor::OneMinusSrc),
    };
    let color = BlendComponent { src_factor, dst_factor, ..BlendComponent::OVER };
    BlendState { color, alpha: BlendComponent::OVER }
}
