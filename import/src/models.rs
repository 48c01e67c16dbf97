//! The meshes that an imported effect draws.

use sparkcast_effect::{Asset, AssetLimits};
use sparkcast_protocol::AssetKind;

use crate::{Mesh, asset_name};

const LIMITS: AssetLimits = AssetLimits { pixels: 4096 * 4096, triangles: 50_000 };

/// Each file, and what the compiler needs of it.
#[derive(Default)]
pub(crate) struct Models(pub Vec<(Mesh, Asset)>);

impl Models {
    /// Gives its name and the corners of its box, or why it cannot be used.
    pub fn store(
        &mut self,
        file: Vec<u8>,
        ending: &str,
    ) -> Result<(String, [[f64; 3]; 2]), String> {
        let name = asset_name(&file, ending);
        if self.0.iter().all(|it| it.0.name != name) {
            let read = Asset::read(AssetKind::Mesh, &file, LIMITS);
            self.0.push((Mesh { name: name.clone(), file }, read.map_err(|it| it.to_string())?.0));
        }
        match self.0.iter().find(|it| it.0.name == name) {
            Some((_, Asset::Mesh(model))) => Ok((name, model.corners)),
            _ => Err("not a mesh".to_owned()),
        }
    }
}
