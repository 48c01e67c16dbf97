//! Sparkcast's plug-in for Godot. The comments on its classes, properties, signals and methods are the editor's help.
//!
//! A `SparkcastScene` has a worker thread that owns the scene, steps its particles and packs them for Godot. The main
//! thread only sends it jobs and orders, and hands its frames to the renderer.

mod axes;
mod dictionary;
mod draw;
mod export;
mod json;
mod library;
mod link;
mod nodes;
mod request;
mod scene;
mod worker;

#[expect(unsafe_code, reason = "it is the entry point that Godot calls")]
mod entry {
    use godot::init::{ExtensionLibrary, InitStage, gdextension};

    struct Sparkcast;

    #[gdextension(entry_symbol = sparkcast_init)]
    unsafe impl ExtensionLibrary for Sparkcast {
        fn on_stage_init(stage: InitStage) {
            if stage == InitStage::Scene {
                crate::library::declare_setting();
            }
        }
    }
}
