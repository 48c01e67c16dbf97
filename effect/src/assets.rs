//! The textures, meshes and fonts that effects can name.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use sparkcast_protocol::{AssetHash, AssetKind, Flipbook, Mesh, Program, Texture};

use crate::json::{FieldError, Node, Result, check_name, unknown};
use crate::mesh::{Patch, patches};
use crate::text::Lettering;
use crate::{Asset, Geometry, Image};

/// Stored assets by their [keys](AssetKind::key). One with a built-in name stands in that one's place.
#[derive(Clone, Debug, Default)]
pub struct Assets(pub BTreeMap<String, Arc<Asset>>);

pub(crate) fn built_in_names(kind: AssetKind) -> Vec<&'static str> {
    match kind {
        AssetKind::Texture => Texture::BUILT_IN.map(|it| it.0).into(),
        AssetKind::Mesh => Mesh::BUILT_IN.map(|it| it.0).into(),
        AssetKind::Font => Vec::new(),
    }
}

/// The key of a text in a stored font, or in the default ones. No asset's key is like it.
pub(crate) fn text_key(font: Option<&str>, text: &str) -> String {
    format!("text/{}/{text}", font.map_or("", |it| AssetKind::Font.stem(it)))
}

impl Assets {
    /// Adds one under a name, which may have its file's extension.
    pub fn insert(&mut self, kind: AssetKind, name: &str, asset: Asset) {
        self.0.insert(kind.key(name), Arc::new(asset));
    }

    /// The names of one kind.
    pub fn names(&self, kind: AssetKind) -> impl Iterator<Item = &str> {
        let files = self.0.iter().filter(|it| !matches!(**it.1, Asset::Text(_)));
        files.map(|it| AssetKind::of_key(it.0)).filter(move |it| it.0 == kind).map(|it| it.1)
    }

    /// Whether any is a font.
    pub fn has_fonts(&self) -> bool {
        let first = AssetKind::Font.key("");
        self.0.range(first.clone()..).next().is_some_and(|it| it.0.starts_with(&first))
    }

    /// Those that a built-in effect can be given: none stands in for one of its own.
    pub fn for_gallery(&self) -> Cow<'_, Assets> {
        let mut assets = Cow::Borrowed(self);
        for kind in AssetKind::ALL {
            let keys = built_in_names(kind).into_iter().map(|name| kind.key(name));
            for key in keys.filter(|key| self.0.contains_key(key)) {
                assets.to_mut().0.remove(&key);
            }
        }
        assets
    }

    /// The size of each that a program draws with.
    pub fn pixels_in(&self, program: &Program) -> BTreeMap<AssetHash, u64> {
        let size =
            |drawn: (AssetKind, &AssetHash)| Some((drawn.1.clone(), self.drawn(drawn)?.pixels()));
        program.assets().filter_map(size).collect()
    }

    fn drawn(&self, drawn: (AssetKind, &AssetHash)) -> Option<&Asset> {
        self.0.values().map(Arc::as_ref).find(|it| it.drawn_as() == Some(drawn))
    }

    pub(crate) fn get(&self, kind: AssetKind, written: &str) -> Option<&Asset> {
        self.0.get(&kind.key(written)).map(Arc::as_ref)
    }

    /// A stored or a built-in texture.
    pub(crate) fn texture(&self, node: &Node) -> Result<Texture> {
        let name = node.text()?;
        if let Some(Asset::Texture(image)) = self.get(AssetKind::Texture, name) {
            return Ok(Texture::Stored(image.hash.clone()));
        }
        let built_in = Texture::BUILT_IN.into_iter().find(|it| it.0 == name);
        built_in.map(|it| it.1).ok_or_else(|| self.not_found(node, AssetKind::Texture, true))
    }

    /// The picture of a stored texture.
    pub(crate) fn picture(&self, texture: &Texture) -> Option<&Image> {
        match self.drawn((AssetKind::Texture, texture.hash()?))? {
            Asset::Texture(image) => Some(image),
            _ => None,
        }
    }

    /// The height of a texture's frames over their width.
    pub(crate) fn aspect(&self, texture: &Texture, flipbook: Option<Flipbook>) -> f32 {
        let whole = self.picture(texture).map_or(1.0, |it| it.height as f32 / it.width as f32);
        whole * flipbook.map_or(1.0, |it| f32::from(it.columns) / f32::from(it.rows))
    }

    pub(crate) fn image(&self, node: &Node) -> Result<&Image> {
        match self.get(AssetKind::Texture, node.text()?) {
            Some(Asset::Texture(image)) => Ok(image),
            _ => Err(self.not_found(node, AssetKind::Texture, false)),
        }
    }

    /// A stored or a built-in mesh, and how many triangles it has.
    pub(crate) fn mesh(&self, node: &Node) -> Result<(Mesh, u32)> {
        match self.get(AssetKind::Mesh, node.text()?) {
            Some(Asset::Mesh(model)) => Ok((Mesh::Stored(model.hash.clone()), model.triangles)),
            _ => self.built_in_mesh(node).map(|(mesh, geometry)| (mesh, geometry.triangles())),
        }
    }

    /// The surface of a stored or a built-in mesh.
    pub(crate) fn patches(&self, node: &Node) -> Result<Vec<Patch>> {
        match self.get(AssetKind::Mesh, node.text()?) {
            Some(Asset::Mesh(model)) => Ok(model.patches.clone()),
            _ => self.built_in_mesh(node).map(|(_, geometry)| patches(geometry)),
        }
    }

    pub(crate) fn built_in_mesh(&self, node: &Node) -> Result<(Mesh, &'static Geometry)> {
        let name = node.text()?;
        let mesh = Mesh::BUILT_IN.into_iter().find(|it| it.0 == name).map(|it| it.1);
        let found = mesh.and_then(|mesh| Geometry::built_in(&mesh).map(|it| (mesh, it)));
        found.ok_or_else(|| self.not_found(node, AssetKind::Mesh, true))
    }

    /// A text in a font, unless there is no such font.
    pub(crate) fn lettering(&self, font: Option<&str>, text: &str) -> Option<Lettering> {
        if let Some(Asset::Text(known)) = self.0.get(&text_key(font, text)).map(Arc::as_ref) {
            return Some(known.clone());
        }
        match font.map(|name| self.get(AssetKind::Font, name)) {
            None => Some(Lettering::of(text, None)),
            Some(Some(Asset::Font(font))) => Some(Lettering::of(text, Some(font))),
            Some(_) => None,
        }
    }

    pub(crate) fn not_found(
        &self,
        node: &Node,
        kind: AssetKind,
        takes_built_in: bool,
    ) -> FieldError {
        let name = node.text().unwrap_or_default();
        if let Err(rule) = check_name(kind.stem(name)) {
            let (last, others) = kind.extensions().split_last().expect("each kind has some");
            let others = others.join(", .");
            return node.error(format!(
                "{rule}. It may end in .{others} or .{last}, and a file must lie beside its effect"
            ));
        }
        let built_in = built_in_names(kind).into_iter().filter(|_| takes_built_in);
        let what = format!("{}{}", if takes_built_in { "" } else { "stored " }, kind.noun());
        node.error(unknown(&what, name, self.names(kind).chain(built_in.map(|it| it as &str))))
    }
}
