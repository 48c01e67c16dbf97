//! The kinds of file that effects name.

use serde::{Deserialize, Serialize};

/// What a stored file is for. Each kind has names of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AssetKind {
    /// A picture.
    Texture,
    /// Triangles, which viewers get baked.
    Mesh,
    /// Only the compiler reads it.
    Font,
}

impl AssetKind {
    /// Every one.
    pub const ALL: [AssetKind; 3] = [AssetKind::Texture, AssetKind::Mesh, AssetKind::Font];

    /// What one is called, which is also the key that names it in an effect.
    pub fn noun(self) -> &'static str {
        ["texture", "mesh", "font"][self as usize]
    }

    /// What several are called, as in routes.
    pub fn plural(self) -> &'static str {
        ["textures", "meshes", "fonts"][self as usize]
    }

    /// What its files end in.
    pub fn extensions(self) -> &'static [&'static str] {
        match self {
            AssetKind::Texture => &["png", "jpg", "jpeg", "webp"],
            AssetKind::Mesh => &["glb", "gltf", "obj"],
            AssetKind::Font => &["ttf", "otf"],
        }
    }

    /// The name that a file is stored under: as written, less an extension of this kind's.
    pub fn stem(self, written: &str) -> &str {
        let is_own =
            |ending: &str| self.extensions().iter().any(|it| ending.eq_ignore_ascii_case(it));
        written.rsplit_once('.').filter(|(_, ending)| is_own(ending)).map_or(written, |it| it.0)
    }

    /// What tells a name of this kind from all others. A texture's is the name alone, as it was stored
    /// before there were other kinds.
    pub fn key(self, written: &str) -> String {
        match self {
            AssetKind::Texture => self.stem(written).to_owned(),
            _ => format!("{}/{}", self.noun(), self.stem(written)),
        }
    }

    /// The kind and the name in a [key](Self::key).
    pub fn of_key(key: &str) -> (AssetKind, &str) {
        let split =
            |kind: AssetKind| Some((kind, key.strip_prefix(kind.noun())?.strip_prefix('/')?));
        AssetKind::ALL.into_iter().find_map(split).unwrap_or((AssetKind::Texture, key))
    }
}
