//! A checked effect.

use std::sync::Arc;

use serde_json::Value;
use sparkcast_protocol::AssetKind;

use crate::json::{Node, Result};
use crate::{Asset, Assets, Compiled, Image, Overrides, SourceError, source, timed_2d};

/// An effect that is known to compile.
#[derive(Clone, Debug)]
pub struct Effect {
    definition: Value,
    compiled: Arc<Compiled>,
}

impl Effect {
    /// Reads a file's contents, which may have comments and trailing commas. It can name only the
    /// built-in textures and meshes.
    pub fn parse(bytes: &[u8]) -> std::result::Result<Effect, SourceError> {
        source::read(bytes, Effect::read)
    }

    /// Likewise, with the pictures that `find` gives for the names in it.
    pub fn parse_with(
        bytes: &[u8],
        mut find: impl FnMut(&str) -> std::result::Result<Option<Image>, String>,
    ) -> std::result::Result<Effect, SourceError> {
        source::read(bytes, |root| {
            let picture = |kind, name: &str| match kind {
                AssetKind::Texture => Ok(find(name)?.map(Asset::Texture)),
                _ => Ok(None),
            };
            Effect::read_with(root, &Assets::find(root.value(), &Value::Null, picture)?)
        })
    }

    /// Reads an effect, or a timed 2D emitter's flat JSON. It can name only the built-in textures and meshes.
    pub fn read(node: &Node) -> Result<Effect> {
        Effect::read_with(node, &Assets::default())
    }

    /// Likewise, with stored assets.
    pub fn read_with(node: &Node, assets: &Assets) -> Result<Effect> {
        let is_flat = timed_2d::recognises(node.value());
        let definition = if is_flat { timed_2d::convert(node)? } else { node.value().clone() };
        let compiled =
            Compiled::new(&Node::at(&definition, node.pointer()), &Overrides::default(), assets);
        let compiled =
            compiled.map_err(|it| if is_flat { timed_2d::blame(node, it) } else { it })?;
        Ok(Effect { definition, compiled: Arc::new(compiled) })
    }

    /// The effect in Sparkcast's own format.
    pub fn definition(&self) -> &Value {
        &self.definition
    }

    /// The effect with its default parameters and its own schedule.
    pub fn compiled(&self) -> &Arc<Compiled> {
        &self.compiled
    }

    /// The effect as one emitter runs it. Errors within the definition point below `pointer`.
    pub fn compile_with(
        &self,
        overrides: &Overrides,
        assets: &Assets,
        pointer: &str,
    ) -> Result<Arc<Compiled>> {
        if overrides.params.is_none() && overrides.schedule.is_none() {
            return Ok(self.compiled.clone());
        }
        match self.compiled.template.origin {
            Some(_) => self.compiled.retune(&Overrides::default(), overrides, assets, pointer),
            None => Compiled::new(&Node::at(&self.definition, pointer), overrides, assets),
        }
        .map(Arc::new)
    }
}
