//! Finds the assets that a definition names, and picks those that a scene must keep to compile it again.
//!
//! A scene changes parameters as it applies its log, with no library at hand. Fonts are too large to
//! go into a log, so each text is shaped beforehand and goes in their place.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::{Map, Value};
use sparkcast_protocol::AssetKind;

use crate::assets::{built_in_names, text_key};
use crate::json::{FieldError, Node, Params, Result};
use crate::{Asset, Assets, text};

/// The most texts that one change takes along.
const MAX_TEXTS: usize = 32;

/// Values for some parameters. The others have their defaults.
type Given<'a> = BTreeMap<&'a str, &'a Value>;

/// Where a definition may name an asset.
struct Mention<'a> {
    kind: AssetKind,
    /// As written: a name, a parameter, or nothing.
    name: &'a Value,
    pointer: String,
    /// Whether a module takes its shape.
    is_shape: bool,
}

fn items(list: &Value) -> impl Iterator<Item = (usize, &Value)> {
    list.as_array().into_iter().flatten().enumerate()
}

fn mentions(definition: &Value) -> Vec<Mention<'_>> {
    let mut all = Vec::new();
    for (index, layer) in items(&definition["layers"]) {
        let mut note = |kind, is_shape, place: &str| {
            if let Some(name) = layer.pointer(place) {
                all.push(Mention {
                    kind,
                    name,
                    pointer: format!("/layers/{index}{place}"),
                    is_shape,
                });
            }
        };
        for (module, _) in items(&layer["init"]) {
            for kind in AssetKind::ALL {
                note(kind, true, &format!("/init/{module}/{}", kind.noun()));
            }
        }
        for place in ["/look/mask/texture", "/look/dissolve/texture", "/look/texture", "/look/mask"]
        {
            note(AssetKind::Texture, false, place);
        }
        note(AssetKind::Mesh, false, "/look/mesh");
    }
    all
}

fn text_modules(definition: &Value) -> impl Iterator<Item = &Value> {
    let modules = items(&definition["layers"]).flat_map(|(_, layer)| items(&layer["init"]));
    modules.map(|it| it.1).filter(|module| module.get("text").is_some())
}

/// What stands somewhere in a definition, once its parameter is filled in.
fn filled<'a>(written: &'a Value, definition: &'a Value, given: &Given<'a>) -> &'a Value {
    let Some(param) = written["param"].as_str() else { return written };
    let own = given.get(param).copied().filter(|it| !it.is_null());
    own.unwrap_or(&definition["params"][param]["default"])
}

/// A module's font and its text.
fn setting<'a>(
    module: &'a Value,
    definition: &'a Value,
    given: &Given<'a>,
) -> Option<(Option<&'a str>, String)> {
    let [font, text] = ["font", "text"].map(|key| filled(&module[key], definition, given));
    Some((font.as_str(), text::read(&Node::root(text)).ok()?))
}

fn given(params: &Map<String, Value>) -> Given<'_> {
    params.iter().map(|(name, value)| (&**name, value)).collect()
}

/// Whether a parameter is a text or an asset's name, however much it may look like a colour.
pub(crate) fn is_text_or_asset_name(definition: &Value, param: &str) -> bool {
    let names = mentions(definition).into_iter().map(|it| it.name);
    names.chain(text_modules(definition).map(|it| &it["text"])).any(|it| it["param"] == param)
}

pub(crate) fn has_text(definition: &Value) -> bool {
    text_modules(definition).next().is_some()
}

impl Assets {
    /// The keys of those that a definition names, by itself or in a parameter's default.
    pub fn keys_in(definition: &Value) -> BTreeSet<String> {
        let key =
            |it: Mention| Some(it.kind.key(filled(it.name, definition, &Given::new()).as_str()?));
        mentions(definition).into_iter().filter_map(key).collect()
    }

    /// Whether a definition sets any text in a stored font.
    pub fn needs_fonts(definition: &Value) -> bool {
        text_modules(definition).any(|module| !module["font"].is_null())
    }

    /// What `find` gives for the names in a definition, with its defaults and with an object of `params`.
    pub fn find(
        definition: &Value,
        params: &Value,
        mut find: impl FnMut(AssetKind, &str) -> std::result::Result<Option<Asset>, String>,
    ) -> Result<Assets> {
        let (mut assets, mut seen) = (Assets::default(), BTreeSet::new());
        for given in [Given::new(), params.as_object().map(given).unwrap_or_default()] {
            for Mention { kind, name, pointer, .. } in mentions(definition) {
                let name = filled(name, definition, &given).as_str();
                let Some(name) = name.filter(|&it| seen.insert((kind, it))) else { continue };
                let error = |cause| FieldError::new(&pointer, cause);
                let Some(asset) = find(kind, name).map_err(error)?.map(Arc::new) else { continue };
                if assets.0.insert(kind.key(name), asset.clone()).is_some_and(|it| it != asset) {
                    let files = if kind == AssetKind::Texture { "pictures" } else { "files" };
                    return Err(error(format!(
                        "two different {files} would both be the {} {:?}: rename one",
                        kind.noun(),
                        kind.stem(name)
                    )));
                }
            }
        }
        Ok(assets)
    }

    /// Those that a definition can be compiled again with, as it is or with its defaults. It also gives
    /// what has to be left out of its texts.
    pub(crate) fn for_origin(&self, definition: &Value, params: &Params) -> (Assets, Vec<String>) {
        let own = Given::from_iter(params.iter().map(|(name, it)| (*name, it.value())));
        let (mentions, cases) = (mentions(definition), [Given::new(), own]);
        let mut kept = Assets::default();
        for kind in [AssetKind::Texture, AssetKind::Mesh] {
            let uses = || mentions.iter().filter(move |it| it.kind == kind);
            let named =
                uses().flat_map(|it| cases.iter().map(|case| filled(it.name, definition, case)));
            // A change brings no stand-in for a built-in one.
            let stand_ins =
                built_in_names(kind).into_iter().filter(|_| uses().any(|it| it.name.is_object()));
            let names = named.filter_map(Value::as_str).chain(stand_ins.map(|it| it as &str));
            let has_shapes = uses().any(|it| it.is_shape);
            for (key, asset) in names.filter_map(|name| self.0.get_key_value(&kind.key(name))) {
                let asset = if has_shapes { asset.clone() } else { asset.without_shape().into() };
                kept.0.insert(key.clone(), asset);
            }
        }
        let mut missing = BTreeSet::new();
        for module in text_modules(definition) {
            let [usual, own] = cases.each_ref().map(|case| setting(module, definition, case));
            usual.filter(|it| it.0.is_some()).map(|it| self.shape_into(&mut kept, it));
            if let Some(Asset::Text(it)) =
                own.and_then(|it| self.shape_into(&mut kept, it)).as_deref()
            {
                missing.extend(it.missing.clone());
            }
        }
        (kept, text::warning(&missing).into_iter().collect())
    }

    /// Those that a change of parameters names. Whether one stands in for a built-in one was settled when
    /// the emitter was made.
    pub fn for_change(&self, changes: &Map<String, Value>) -> Assets {
        let mut kept = Assets::default();
        for kind in [AssetKind::Texture, AssetKind::Mesh] {
            let names = changes.values().filter_map(Value::as_str);
            let keys = names
                .filter(|it| !built_in_names(kind).contains(&kind.stem(it)))
                .map(|it| kind.key(it));
            let found = keys.filter_map(|key| self.0.get(&key).map(|it| (key, it.clone())));
            kept.0.extend(found.filter(|it| it.1.drawn_as().is_some_and(|it| it.0 == kind)));
        }
        kept
    }

    /// Adds the texts in stored fonts that a change gives an emitter of a definition. Without its
    /// `present` parameters, a font that is a parameter could be any.
    pub fn shape_change(
        &self,
        kept: &mut Assets,
        (definition, present): (&Value, Option<&Map<String, Value>>),
        changes: &Map<String, Value>,
    ) {
        let mut after = present.map(given).unwrap_or_default();
        after.extend(given(changes));
        let is_changed =
            |written: &Value| written["param"].as_str().is_some_and(|it| changes.contains_key(it));
        for module in
            text_modules(definition).filter(|it| is_changed(&it["text"]) || is_changed(&it["font"]))
        {
            let Some((Some(font), text)) = setting(module, definition, &after) else { continue };
            let is_open =
                present.is_none() && module["font"].is_object() && !is_changed(&module["font"]);
            for font in [font].into_iter().chain(self.names(AssetKind::Font).filter(|_| is_open)) {
                if kept.0.len() < MAX_TEXTS {
                    self.shape_into(kept, (Some(font), text.clone()));
                }
            }
        }
    }

    fn shape_into(
        &self,
        kept: &mut Assets,
        (font, text): (Option<&str>, String),
    ) -> Option<Arc<Asset>> {
        let key = text_key(font, &text);
        if !kept.0.contains_key(&key) {
            kept.0.insert(key.clone(), Asset::Text(self.lettering(font, &text)?).into());
        }
        kept.0.get(&key).cloned()
    }
}
