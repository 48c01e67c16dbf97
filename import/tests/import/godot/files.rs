//! Finding and reading a scene's files, and refusing those that are damaged or would take too much.

use std::fs;

use serde_json::json;
use sparkcast_import::{Imported, Options};

use super::extents::load;
use super::{cpu_2d, fixture, layers, scene};
use crate::support::*;

const EMITTER: &str = "[node name='P' type='CPUParticles2D']";

/// Saves some files in a folder, and imports the first.
fn among(files: &[(&str, &[u8])]) -> Result<Imported, String> {
    let folder = tempfile::tempdir().unwrap();
    for (path, bytes) in files {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    load(&folder.path().join(files[0].0), None)
}

fn textured(path: &str) -> String {
    scene(&format!(
        "[ext_resource type='Texture2D' path='{path}' id='t']|{EMITTER}|texture = ExtResource('t')"
    ))
}

fn instancing(path: &str, times: usize) -> String {
    let nodes = String::from_iter(
        (0..times).map(|it| format!("[node name='N{it}' parent='.' instance=ExtResource('s')]|")),
    );
    scene(&format!(
        "[ext_resource type='PackedScene' path='res://{path}' id='s']|[node name='Root' type='Node2D']|{nodes}"
    ))
}

#[test]
fn a_path_starts_at_the_project_and_never_leaves_it() {
    let [one, two, three] = [1, 2, 3].map(|width| png([255; 4], width, 1));
    let width = |path: &str, marker: &str| {
        let files = [
            ("game/fx/a.tscn", &*textured(path).into_bytes()),
            (marker, b""),
            ("game/art/x.png", &one),
            ("game/fx/x.png", &two),
            ("x.png", &three),
        ];
        let imported = among(&files).unwrap();
        imported.warnings.is_empty().then(|| look(&imported)["size"].as_i64().unwrap())
    };
    let paths = [
        "res://art/x.png",
        "../art/x.png",
        "x.png",
        "res://../x.png",
        "../../x.png",
        "res://x.png",
    ];
    assert_eq!(
        paths.map(|it| width(it, "game/project.godot")),
        [Some(1), Some(1), Some(2), None, None, None]
    );
    assert_eq!(paths.map(|it| width(it, "game/notes")), [Some(2); 6]);
}

#[test]
fn a_projects_settings_are_followed() {
    let leaf = fs::read(fixture("art/leaf.svg")).unwrap();
    let files = [
        ("a.tscn", &*textured("leaf.svg").into_bytes()),
        ("leaf.svg", &leaf),
        ("leaf.svg.import", b"[params]\nsvg/scale=2.0\n"),
    ];
    assert_eq!(look(&among(&files).unwrap())["height"], 40);

    let model = scene(
        "[ext_resource type='ArrayMesh' path='res://m.obj' id='m']|[node name='P' type='CPUParticles3D']|mesh = ExtResource('m')",
    );
    let files = [
        ("a.tscn", model.as_bytes()),
        ("m.obj", b"v -1 -1 0\nv 1 -1 0\nv 0 1 0\nf 1 2 3"),
        ("m.obj.import", b"scale_mesh=Vector3(1, 2, 3)"),
    ];
    assert_eq!(look(&among(&files).unwrap())["size"], json!([2, 4, 6]));

    let tinted = scene(
        "[sub_resource type='ParticleProcessMaterial' id='p']|color = Color(0.8, 0.5, 0.2, 1)
        [node name='P' type='GPUParticles2D']|process_material = SubResource('p')",
    );
    let files = [
        ("a.tscn", tinted.as_bytes()),
        ("project.godot", b"renderer/rendering_method=\"gl_compatibility\""),
    ];
    assert_eq!(look(&among(&files).unwrap())["color"], "#cc8033");
}

#[test]
fn an_svg_file_opens_no_other() {
    let (folder, start) = (
        tempfile::tempdir().unwrap(),
        "<svg xmlns='http://www.w3.org/2000/svg' width='4' height='4'>",
    );
    let other = folder.path().join("other.svg");
    fs::write(&other, format!("{start}<rect width='4' height='4'/></svg>")).unwrap();
    let drawn = |inside: String| {
        among(&[
            ("a.tscn", textured("a.svg").as_bytes()),
            ("a.svg", format!("{start}{inside}</svg>").as_bytes()),
        ])
        .unwrap()
    };
    let imported = drawn(format!("<image width='4' height='4' href='{}'/>", other.display()));
    assert!(
        image::load_from_memory(&imported.textures[0].file)
            .unwrap()
            .to_rgba8()
            .iter()
            .all(|&it| it == 0)
    );
    assert_warns(&drawn("<g>".repeat(50_000)), &["nested"]);
}

#[test]
fn a_scene_reads_the_same_however_it_was_saved() {
    let clean = fs::read_to_string(fixture("yard.tscn")).unwrap();
    let utf_16 =
        Vec::from_iter(format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes));
    let texts = [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        format!(
            "; a note\n\n{}",
            clean.replace(" = ", "=").replace("\n\n", " ; more\n").trim_end()
        ),
    ];
    for file in texts.map(String::into_bytes).into_iter().chain([utf_16]) {
        assert_eq!(read(file).effect.definition(), read(&clean).effect.definition());
    }
}

#[test]
fn every_kind_of_value_is_read_past() {
    let others = r"amount = 3|[node name='Other' type='Node' parent='.' groups=['a', 'b'] node_paths=PackedStringArray('c')]
        a = Array[ExtResource('1')]([null, inf_neg, -1e-05, &'name', ^'path'])|b = Dictionary[String, int]({'x': 1,})
        'c d' = 'two|[lines] with \' and \\'|e/0:1 = Object(InputEventKey,'pressed':false,'at':Vector2(0, 0))
        [connection signal='done' from='.' to='.' method='free']";
    assert_eq!(seen(&cpu_2d("", others), 2.0).len(), 3);
}

#[test]
fn damage_is_named_with_its_line() {
    for (damage, message) in [
        ("amount = many", "line 3: expected a value, found `many`"),
        ("amount 5|lifetime = 1.0", "line 3: expected `key = value`, found `amount 5`"),
        ("|amount = '5'", "line 4: amount: expected a number"),
        ("lifetime = nan", "line 3: lifetime: expected a number"),
        ("lifetime = 0,5", "line 3: expected `key = value`, found `,5`"),
        ("gravity = Vector2(0, 1|amount = 1", "line 4: expected `,` or `)`"),
        ("gravity = Vector2(1)", "line 3: gravity: expected 3 numbers"),
        (
            "texture = SubResource('none')",
            "line 3: texture: the file has no SubResource with the id \"none\"",
        ),
        ("text = 'open|amount = 1", "line 3: a text starts here"),
        ("[node name='Q' parent='.'|amount = 1|[node]", "line 3: a heading holds"),
        ("<<<<<<< HEAD", "line 3: expected `key = value`"),
        ("[node name='Q' type='Node']", "line 3: this node has no parent"),
    ] {
        assert_refused(scene(&format!("{EMITTER}|{damage}")), message);
    }
    let files = [
        ("a.tscn", &*textured("res://b.tres").into_bytes()),
        ("b.tres", b"[gd_resource]\n[resource]\nwidth = ?"),
    ];
    assert!(among(&files).unwrap_err().starts_with("res://b.tres, line 3: expected a value"));
}

#[test]
fn a_scene_that_is_cut_short_anywhere_is_read_or_refused_in_its_own_terms() {
    let whole = fs::read(fixture("parts/torch.tscn")).unwrap();
    for end in "[gd_scene".len()..whole.len() {
        let error = attempt(&whole[..end], &Options::default()).err().unwrap_or("line".to_owned());
        assert!(error.starts_with("line") || error.contains("no GPUParticles"), "{end}: {error}");
    }
}

#[test]
fn any_number_in_any_place_is_taken_or_refused_with_a_message() {
    let mut dice = fastrand::Rng::with_seed(1);
    let odd = ["0", "-1", "0.000001", "3", "7", "1e12", "-1e12", "4294967296"];
    for name in ["camp.tscn", "yard.tscn"] {
        let (whole, mut taken) = (fs::read_to_string(fixture(name)).unwrap(), 0);
        for _ in 0..40 {
            let change = |word: &str| {
                let number = word.trim_end_matches([' ', ',', '(', ')', '\n']);
                let is_changed = number.parse::<f64>().is_ok() && dice.u8(..50) == 0;
                if is_changed {
                    word.replace(number, odd[dice.usize(..odd.len())])
                } else {
                    word.to_owned()
                }
            };
            let text = String::from_iter(whole.split_inclusive([' ', '(', '\n']).map(change));
            match attempt(&text, &Options::default()) {
                Ok(_) => taken += 1,
                Err(error) => assert!(error.starts_with("once converted from Godot, /"), "{error}"),
            }
        }
        assert!(taken >= 10, "{name}: {taken}");
    }
}

#[test]
fn other_files_of_godots_say_what_to_do() {
    assert_refused(
        "[gd_scene load_steps=2 format=2]\n[node name=\"P\" type=\"Particles2D\"]",
        "--convert-3to4",
    );
    assert_refused(scene(EMITTER).replace("format=3", "format=2"), "Godot 3");
    let converted = "[gd_scene format=2]\n[sub_resource type=\"ParticleProcessMaterial\" id=1]\nscale = 4.0\n\
        [node name=\"P\" type=\"GPUParticles2D\"]\nprocess_material = SubResource( 1 )";
    assert_warns(&read(converted), &["Godot 3 saved", "P.process_material.scale: not used"]);
    assert_refused(b"RSRC\0\0\0\0", "Save Scene As");
    assert_refused(
        fs::read(fixture("parts/flame.tres")).unwrap(),
        "a ParticleProcessMaterial, and not a scene",
    );
    assert_refused(
        scene("[node name='A' type='Node2D']"),
        "has no GPUParticles or CPUParticles node",
    );
    assert_refused(instancing("gone.tscn", 1), "N0: \"res://gone.tscn\" is not found");
    let unknown = load(&fixture("yard.tscn"), Some("Arm")).unwrap_err();
    assert!(
        unknown.contains(r#""Fountain", "Rocket", "Rocket/Stars", "Helix", "Arm/Hoops", "Spiral""#),
        "{unknown}"
    );
}

#[test]
fn nesting_and_instances_are_bounded() {
    assert_refused(scene(&format!("{EMITTER}|a = {}", "[".repeat(100_000))), "nested");
    assert_refused(
        scene(&format!("{EMITTER}|[node name='Q' parent='{}']", "a/".repeat(100_000))),
        "nested",
    );
    let again = "[node name='Q' parent='.']|".repeat(100);
    assert_refused(scene(&format!("{EMITTER}|{again}")), "over and over");
    let [a, b] = ["b.tscn", "a.tscn"].map(|it| instancing(it, 1));
    assert!(
        among(&[("a.tscn", a.as_bytes()), ("b.tscn", b.as_bytes())])
            .unwrap_err()
            .contains("instances itself")
    );

    let chain = |length: usize, times| {
        let files = Vec::from_iter(
            (0..length)
                .map(|it| (format!("{it}.tscn"), instancing(&format!("{}.tscn", it + 1), times))),
        );
        among(&Vec::from_iter(files.iter().map(|it| (&*it.0, it.1.as_bytes())))).unwrap_err()
    };
    assert!(chain(40, 1).contains("more than 32 deep"));
    assert!(chain(10, 10).contains("over 200000 nodes"));
    let huge = "[sub_resource type='GradientTexture2D' id='t']|width = 100000|height = 100000";
    assert_warns(&cpu_2d(huge, "texture = SubResource('t')"), &["4096 pixels a side"]);
}

#[test]
fn emitters_beyond_an_effects_layers_are_named() {
    let (many, one) = (instancing("p.tscn", 34), scene(EMITTER));
    let imported = among(&[("a.tscn", many.as_bytes()), ("p.tscn", one.as_bytes())]).unwrap();
    assert_eq!((layers(&imported).len(), imported.emitters.len()), (32, 34));
    assert_warns(&imported, &[r#"left out: "N32", "N33""#]);
}

#[test]
fn layers_are_in_the_order_in_which_godot_draws() {
    let child = |name: &str, how: &str| {
        format!("[node name='{name}' type='CPUParticles2D' parent='.']|{how}|")
    };
    let nodes = [
        child("Top", "z_index = 1"),
        child("Over", ""),
        child("Under", "show_behind_parent = true"),
    ];
    let imported = cpu_2d("", &nodes.concat());
    assert_eq!(
        Vec::from_iter(layers(&imported).iter().map(|it| &it["name"])),
        ["Under", "P", "Over", "Top"]
    );
}
