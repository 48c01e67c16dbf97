//! A checked effect.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::Value;

use crate::json::{FieldError, Node, Result};
use crate::{Compiled, Image, Overrides, SourceError, Textures, source, timed_2d};

/// An effect that is known to compile.
#[derive(Clone, Debug)]
pub struct Effect {
    definition: Value,
    compiled: Arc<Compiled>,
}

impl Effect {
    /// Reads a file's contents, which may have comments and trailing commas. It can name only the
    /// built-in textures.
    pub fn parse(bytes: &[u8]) -> std::result::Result<Effect, SourceError> {
        source::read(bytes, Effect::read)
    }

    /// Likewise, with the pictures that `find` gives for the names in it.
    pub fn parse_with(
        bytes: &[u8],
        mut find: impl FnMut(&str) -> std::result::Result<Option<Image>, String>,
    ) -> std::result::Result<Effect, SourceError> {
        source::read(bytes, |root| {
            let mut textures = Textures::default();
            let mut seen = BTreeSet::new();
            for (name, pointer) in Textures::mentions(root.value()).filter(|it| seen.insert(it.0)) {
                let error = |cause| FieldError::new(&pointer, cause);
                let Some(image) = find(name).map_err(error)? else { continue };
                let (stem, hash) = (Textures::stem(name), image.hash.clone());
                if textures
                    .0
                    .insert(stem.to_owned(), image.into())
                    .is_some_and(|it| it.hash != hash)
                {
                    return Err(error(format!(
                        "two different pictures would both be the texture {stem:?}: rename one"
                    )));
                }
            }
            Effect::read_with(root, &textures)
        })
    }

    /// Reads an effect, or a timed 2D emitter's flat JSON. It can name only the built-in textures.
    pub fn read(node: &Node) -> Result<Effect> {
        Effect::read_with(node, &Textures::default())
    }

    /// Likewise, with stored textures.
    pub fn read_with(node: &Node, textures: &Textures) -> Result<Effect> {
        let is_flat = timed_2d::recognises(node.value());
        let definition = if is_flat { timed_2d::convert(node)? } else { node.value().clone() };
        let compiled =
            Compiled::new(&Node::at(&definition, node.pointer()), &Overrides::default(), textures);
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
        textures: &Textures,
        pointer: &str,
    ) -> Result<Arc<Compiled>> {
        if overrides.params.is_none() && overrides.schedule.is_none() {
            return Ok(self.compiled.clone());
        }
        match self.compiled.template.origin {
            Some(_) => self.compiled.retune(&Overrides::default(), overrides, textures, pointer),
            None => Compiled::new(&Node::at(&self.definition, pointer), overrides, textures),
        }
        .map(Arc::new)
    }
}
