//! Godot's scenes.

mod extents;
mod files;
mod looks;
mod measured;
mod motion;
mod running;

use std::path::PathBuf;

use serde_json::Value;
use sparkcast_import::Imported;

use crate::support::{fixtures, read};

fn fixture(name: &str) -> PathBuf {
    fixtures().join("godot").join(name)
}

/// A file of some sections, in which `|` stands for the end of a line and `'` for a double quote.
fn scene(sections: &str) -> String {
    let lines = Vec::from_iter(sections.split(['|', '\n']).map(str::trim));
    format!("[gd_scene format=3]\n{}\n", lines.join("\n").replace('\'', "\""))
}

/// One CPUParticles2D with no gravity, after some resources.
fn cpu_2d(resources: &str, properties: &str) -> Imported {
    read(scene(&format!(
        "{resources}|[node name='P' type='CPUParticles2D']|gravity = Vector2(0, 0)|{properties}"
    )))
}

/// One of the GPU's classes with no gravity, and what its process material and its node have.
fn gpu(class: &str, resources: &str, process: &str, node: &str) -> Imported {
    read(scene(&format!(
        "{resources}|[sub_resource type='ParticleProcessMaterial' id='p']|gravity = Vector3(0, 0, 0)|{process}
        [node name='P' type='GPUParticles{class}']|process_material = SubResource('p')|{node}"
    )))
}

fn layers(imported: &Imported) -> &[Value] {
    imported.effect.definition()["layers"].as_array().unwrap()
}
