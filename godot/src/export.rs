//! Packs the folder of effects into an exported game as it is. Godot would keep only what it imports from those files.

use godot::classes::{EditorExportPlugin, EditorPlugin, IEditorExportPlugin, IEditorPlugin};
use godot::prelude::*;

use crate::library;

#[derive(GodotClass)]
#[class(tool, init, internal, base = EditorPlugin)]
struct SparkcastPlugin {
    base: Base<EditorPlugin>,
    export: Option<Gd<SparkcastExport>>,
}

#[godot_api]
impl IEditorPlugin for SparkcastPlugin {
    fn enter_tree(&mut self) {
        let export = self.export.insert(SparkcastExport::new_gd()).clone();
        self.base_mut().add_export_plugin(&export);
    }

    fn exit_tree(&mut self) {
        if let Some(export) = self.export.take() {
            self.base_mut().remove_export_plugin(&export);
        }
    }
}

#[derive(GodotClass)]
#[class(tool, init, internal, base = EditorExportPlugin)]
struct SparkcastExport {
    base: Base<EditorExportPlugin>,
}

#[godot_api]
impl IEditorExportPlugin for SparkcastExport {
    fn get_name(&self) -> GString {
        "Sparkcast".into()
    }

    fn export_begin(&mut self, _: PackedStringArray, _: bool, _: GString, _: u32) {
        for name in library::file_names() {
            let file = PackedByteArray::from(library::read(&name).unwrap_or_default());
            self.base_mut().add_file(&library::path(&name), &file, false);
        }
    }

    // Godot calls these only for a plug-in that asks to customise.
    fn get_customization_configuration_hash(&self) -> u64 {
        0
    }

    fn customize_resource(&mut self, _: Gd<Resource>, _: GString) -> Option<Gd<Resource>> {
        None
    }

    fn customize_scene(&mut self, _: Gd<Node>, _: GString) -> Option<Gd<Node>> {
        None
    }
}
