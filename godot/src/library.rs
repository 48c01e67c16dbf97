//! The project's folder of effects, which is to a local scene what its library is to a server.

use godot::classes::{DirAccess, FileAccess, ProjectSettings};
use godot::prelude::*;
use godot::register::info::PropertyHint;
use serde_json::Value;
use sparkcast_effect::{gallery, pack_mesh, source};
use sparkcast_engine::Scene;
use sparkcast_protocol::AssetKind;

const SETTING: &str = "sparkcast/effects_folder";
const DEFAULT: &str = "res://effects";

pub fn declare_setting() {
    let mut settings = ProjectSettings::singleton();
    if !settings.has_setting(SETTING) {
        settings.set_setting(SETTING, &DEFAULT.to_variant());
    }
    settings.set_initial_value(SETTING, &DEFAULT.to_variant());
    settings.set_as_basic(SETTING, true);
    let info = vdict! { "name" => SETTING, "type" => VariantType::STRING.ord(), "hint" => PropertyHint::DIR.ord() };
    settings.add_property_info(&info);
}

fn folder() -> GString {
    ProjectSettings::singleton().get_setting(SETTING).stringify()
}

pub fn path(file_name: &str) -> GString {
    folder().path_join(file_name)
}

/// The names of the folder's files.
pub fn file_names() -> Vec<String> {
    let names = DirAccess::open(&folder()).map(|it| it.get_files()).unwrap_or_default();
    names.as_slice().iter().map(GString::to_string).filter(|it| !it.ends_with(".import")).collect()
}

pub fn read(file_name: &str) -> Option<Vec<u8>> {
    let path = path(file_name);
    FileAccess::file_exists(&path).then(|| FileAccess::get_file_as_bytes(&path).to_vec())
}

/// Its textures, meshes and fonts, and then its effects, each with its name.
pub fn files() -> Vec<(String, Vec<u8>)> {
    let mut kinds = Vec::from_iter(
        file_names().into_iter().filter_map(|it| Some((Scene::kind_of(&it).ok()?, it))),
    );
    kinds.sort_by_key(|it| it.0.is_none());
    let whole = |(kind, name): (_, String)| {
        let file = read(&name)?;
        Some((name, if kind == Some(AssetKind::Mesh) { pack_mesh(file, read) } else { file }))
    };
    kinds.into_iter().filter_map(whole).collect()
}

/// What changes when a file in it does.
pub fn stamp() -> Vec<(u64, String)> {
    file_names().into_iter().map(|it| (FileAccess::get_modified_time(&path(&it)), it)).collect()
}

/// The names of the folder's effects, and of the gallery's.
pub fn effect_names() -> Vec<String> {
    let own = file_names().into_iter().filter_map(|it| it.strip_suffix(".json").map(str::to_owned));
    own.chain(gallery::all().map(|it| it.0.to_owned())).collect()
}

/// An effect's `params`, if it has any here.
pub fn declared_params(effect: &str) -> Option<Value> {
    match read(&format!("{effect}.json")) {
        Some(file) => source::read(&file, |root| Ok(root.value()["params"].clone())).ok(),
        None => gallery::get(effect).map(|it| it.definition()["params"].clone()),
    }
}
