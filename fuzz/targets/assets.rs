//! Meshes and fonts.

#![no_main]

use sparkcast_effect::{Asset, AssetLimits, Assets, Effect};
use sparkcast_json::Node;
use sparkcast_protocol::AssetKind;

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let modules = [
        (AssetKind::Mesh, serde_json::json!({ "type": "mesh", "mesh": "it" })),
        (AssetKind::Font, serde_json::json!({ "type": "text", "text": "Zoë", "font": "it" })),
    ];
    for (kind, module) in modules {
        let limits = AssetLimits { pixels: 1 << 16, triangles: 10_000 };
        let Ok((asset, _)) = Asset::read(kind, file, limits) else { continue };
        let mut assets = Assets::default();
        assets.insert(kind, "it", asset);
        let definition = serde_json::json!({ "layers": [{ "life": 1, "init": [module] }] });
        _ = Effect::read_with(&Node::root(&definition), &assets);
    }
});
