//! How particles are drawn. The colours and angles are those of Godot 4.6.3's pictures.

use serde_json::json;
use sparkcast_effect::{Asset, AssetLimits};
use sparkcast_import::Imported;
use sparkcast_protocol::AssetKind;

use super::extents::load;
use super::{cpu_2d, fixture, gpu, layers, scene};
use crate::support::*;

const QUAD: &str = "[sub_resource type='QuadMesh' id='q']|size = Vector2(1, 1.5)";
const ORANGE: &str = "[sub_resource type='Gradient' id='g']|colors = PackedColorArray(0.8, 0.5, 0.2, 1, 0.8, 0.5, 0.2, 1)
    [sub_resource type='GradientTexture1D' id='t']|gradient = SubResource('g')";

fn picture(imported: &Imported) -> image::RgbaImage {
    let named = imported.textures.iter().find(|it| look(imported)["texture"] == it.name);
    image::load_from_memory(&named.unwrap().file).unwrap().into()
}

fn card(material: &str, process: &str) -> Imported {
    let material =
        format!("[sub_resource type='StandardMaterial3D' id='m']|shading_mode = 0|{material}");
    let node = "material_override = SubResource('m')|draw_pass_1 = SubResource('q')";
    gpu("3D", &format!("{QUAD}|{ORANGE}|{material}"), process, node)
}

#[test]
fn an_instanced_emitter_has_its_files_curves_and_its_overrides() {
    let camp = load(&fixture("camp.tscn"), None).unwrap();
    let flame = &layers(&camp)[0];
    assert_eq!(
        (&flame["name"], &flame["emit"]["rate"], &flame["look"]["blend"]),
        (&json!("Flame"), &json!(30), &json!("add"))
    );
    // Its ramp goes from yellow through red to clear blue, and its parent halves the green.
    assert_eq!(
        flame["look"]["color"],
        json!({ "keys": [[0, "#ff8000"], [0.5, "#ff0000"], [1, "#0000ff00"]] })
    );

    let alone = load(&fixture("camp.tscn"), Some("Post/Flame")).unwrap();
    let width = f64::from(picture(&alone).width());
    for particle in seen(&alone, 2.0).into_iter().filter(|it| it.age < 0.45) {
        let share = (particle.age + particle.early) * 2.0;
        // The cubic from 0 with a slope of 2, to 1 with none.
        assert_near(particle.look.size.into(), width * share * (2.0 - share), width * 0.015);
    }
    assert_eq!(
        picture(&load(&fixture("camp.tscn"), Some("Leaves")).unwrap()).get_pixel(6, 10).0,
        [64, 192, 64, 255]
    );
}

#[test]
fn colours_are_those_that_godot_shows() {
    let (color, ramp) = ("color = Color(0.8, 0.5, 0.2, 1)", "color_ramp = SubResource('t')");
    let hue = "hue_variation_min = 0.2|hue_variation_max = 0.2";
    let vertex = "vertex_color_use_as_albedo = true";
    for (imported, shown) in [
        (cpu_2d("", &format!("{color}|{hue}")), [204, 127, 51]),
        (gpu("2D", "", color, ""), [154, 55, 8]),
        (gpu("2D", ORANGE, ramp, ""), [204, 128, 51]),
        (gpu("2D", ORANGE, &format!("{ramp}|{hue}"), ""), [195, 212, 0]),
        (card(vertex, color), [204, 127, 49]),
        (card(vertex, ramp), [231, 188, 123]),
        (card(&color.replace("color", "albedo_color"), ramp), [204, 127, 49]),
    ] {
        let found = seen(&imported, 0.5)[0].look.color;
        (0..3).for_each(|i| assert_near(f64::from(found[i]) * 255.0, shown[i].into(), 2.5));
    }
    let bright = cpu_2d("", "color = Color(2, 1, 0, 0.5)|self_modulate = Color(2, 2, 2, 1)");
    assert_eq!(
        (&look(&bright)["color"], &look(&bright)["brightness"]),
        (&json!("#ff800080"), &json!(4))
    );
}

#[test]
fn a_ramp_at_birth_and_wide_hues_become_palettes() {
    let steps = "[sub_resource type='Gradient' id='g']|interpolation_mode = 1|offsets = PackedFloat32Array(0, 0.25)|colors = PackedColorArray(1, 0, 0, 1, 0, 0, 1, 1)";
    let particles =
        seen(&cpu_2d(steps, "amount = 2000|color_initial_ramp = SubResource('g')"), 1.0);
    assert_near(mean(&particles, |it| it.look.color[0].into()), 0.25, 0.03);
    assert_near(mean(&particles, |it| it.look.color[2].into()), 0.75, 0.03);
    let rainbow = seen(
        &gpu("2D", "", "color = Color(1, 0, 0, 1)|hue_variation_max = 1.0", "amount = 200"),
        1.0,
    );
    assert!(
        (0..3)
            .all(|i| rainbow.iter().any(|it| it.look.color[i] > it.look.color[(i + 1) % 3] + 0.2))
    );
}

#[test]
fn sprites_turn_as_in_godot() {
    let (angle, flat) = ("angle_min = 30.0", "particle_flag_disable_z = true");
    let aligned = "particle_flag_align_y = true|direction = Vector3(1, 1, 0)|spread = 0.0|initial_velocity_min = 5.0";
    for (imported, degrees) in [
        (cpu_2d("", "angular_velocity_min = 60.0"), 30.0),
        (gpu("2D", "", &format!("{angle}|{flat}"), ""), 30.0),
        (gpu("2D", "", angle, ""), 0.0),
        (gpu("2D", "", &format!("{aligned}|{flat}"), ""), 45.0),
        (card("billboard_mode = 3", angle), -30.0),
        (card("", aligned), -45.0),
    ] {
        let oldest = seen(&imported, 0.5).into_iter().max_by(|a, b| a.age.total_cmp(&b.age));
        assert_same_angle(pointing(&imported, &oldest.unwrap()), degrees, 0.5);
    }
}

#[test]
fn a_billboard_keeps_its_scale_only_if_it_is_told_to() {
    let size = |material| {
        let seen = seen(&card(material, "scale_min = 2.0"), 0.5)[0].look;
        [seen.size, seen.height]
    };
    assert_eq!(size("billboard_mode = 3"), [1.0, 1.5]);
    assert_eq!(size("billboard_mode = 3|billboard_keep_scale = true"), [2.0, 3.0]);
}

#[test]
fn a_flipbook_has_a_frames_size_and_plays_at_the_emitters_speed() {
    let sheet = "[sub_resource type='GradientTexture2D' id='t']|width = 64|height = 16
        [sub_resource type='CanvasItemMaterial' id='m']|particles_animation = true|particles_anim_h_frames = 4|particles_anim_v_frames = 2|particles_anim_loop = true";
    let played = |how: &str| {
        cpu_2d(
            sheet,
            &format!("texture = SubResource('t')|material = SubResource('m')|lifetime = 2.0|{how}"),
        )
    };
    let once = played("anim_speed_min = 1.0");
    assert_eq!([&look(&once)["size"], &look(&once)["height"]], [16, 8]);
    assert_eq!(look(&once)["flipbook"], json!({ "columns": 4, "rows": 2 }));
    assert_eq!(look(&played("anim_speed_min = 3.0"))["flipbook"]["fps"], 12);
    let still = json!({ "columns": 4, "rows": 2, "frames": 4, "fps": 0, "random_start": true });
    assert_eq!(look(&played("anim_offset_max = 0.5"))["flipbook"], still);
}

#[test]
fn textures_that_a_scene_makes_are_drawn() {
    let radial = "[sub_resource type='Gradient' id='g']
        [sub_resource type='GradientTexture2D' id='t']|gradient = SubResource('g')|width = 9|height = 9|fill = 1|fill_from = Vector2(0.5, 0.5)|fill_to = Vector2(1, 0.5)
        [sub_resource type='AtlasTexture' id='a']|atlas = SubResource('t')|region = Rect2(4, 4, 5, 1)";
    let row = picture(&cpu_2d(radial, "texture = SubResource('a')"));
    assert_eq!(Vec::from_iter(row.pixels().map(|it| it[0])), [0, 64, 128, 191, 255]);

    let held = |data: &str| {
        format!("[sub_resource type='Image' id='i']|data = {{'data': PackedByteArray({data}), 'format': 'RGB8', 'height': 1, 'width': 2}}
        [sub_resource type='ImageTexture' id='t']|image = SubResource('i')")
    };
    for data in ["1, 2, 3, 4, 5, 6", "'AQIDBAUG'"] {
        assert_eq!(
            *picture(&cpu_2d(&held(data), "texture = SubResource('t')")),
            [1, 2, 3, 255, 4, 5, 6, 255]
        );
    }
    let circular = "[sub_resource type='AtlasTexture' id='a']|atlas = SubResource('a')";
    assert_warns(&cpu_2d(circular, "texture = SubResource('a')"), &["so a dot is drawn"]);
}

#[test]
fn emission_points_are_read_from_a_texture_of_floats() {
    let bytes = Vec::from_iter(
        [3.0_f32, 4.0, -5.0, 6.0, 99.0, 99.0]
            .iter()
            .flat_map(|it| it.to_le_bytes())
            .map(|it| it.to_string()),
    );
    let texture = format!("[sub_resource type='Image' id='i']|data = {{'data': PackedByteArray({}), 'format': 'RGFloat', 'height': 1, 'width': 3}}
        [sub_resource type='ImageTexture' id='t']|image = SubResource('i')", bytes.join(", "));
    let imported = gpu(
        "2D",
        &texture,
        "emission_shape = 4|emission_point_texture = SubResource('t')|emission_point_count = 2",
        "",
    );
    assert_eq!(
        layers(&imported)[0]["init"],
        json!([{ "type": "points", "points": [[3, -4], [-5, -6]] }])
    );
}

#[test]
fn meshes_keep_their_size_and_their_place() {
    let floats = [1.0_f32, 0.0, 0.0, 1.0, 4.0, 0.0, 3.0, 0.0, 0.0]
        .map(|it| it.to_le_bytes().map(|it| it.to_string()).join(", "));
    let triangle = format!(
        "ArrayMesh' id='m']|_surfaces = [{{'aabb': AABB(1, 0, 0, 2, 4, 0), 'format': 34359738369, 'primitive': 3, 'vertex_count': 3, 'vertex_data': PackedByteArray({})}}]",
        floats.join(", ")
    );
    for (mesh, corners) in [
        ("SphereMesh' id='m']|radius = 2.0|height = 1.0", [[-2.0, -0.5, -2.0], [2.0, 0.5, 2.0]]),
        ("CapsuleMesh' id='m']", [[-0.5, -1.0, -0.5], [0.5, 1.0, 0.5]]),
        ("CylinderMesh' id='m']|top_radius = 0.0", [[-0.5, -1.0, -0.5], [0.5, 1.0, 0.5]]),
        ("TorusMesh' id='m']", [[-1.0, -0.25, -1.0], [1.0, 0.25, 1.0]]),
        ("PrismMesh' id='m']|size = Vector3(1, 2, 3)", [[-0.5, -1.0, -1.5], [0.5, 1.0, 1.5]]),
        (&triangle, [[1.0, 0.0, 0.0], [3.0, 4.0, 0.0]]),
    ] {
        let imported =
            gpu("3D", &format!("[sub_resource type='{mesh}"), "", "draw_pass_1 = SubResource('m')");
        assert_warns(&imported, &[]);
        let read = Asset::read(AssetKind::Mesh, &imported.meshes[0].file, AssetLimits::WIDEST);
        let Asset::Mesh(model) = read.unwrap().0 else { panic!() };
        let size = look(&imported)["size"].as_f64().unwrap();
        for (axis, (low, high)) in corners[0].into_iter().zip(corners[1]).enumerate() {
            assert_near(model.corners[1][axis] - model.corners[0][axis], high - low, 1e-3);
            assert_near(
                -look(&imported)["pivot"][axis].as_f64().unwrap_or(0.0) * size,
                f64::midpoint(low, high),
                1e-3,
            );
            assert!(size >= high - low && (0..3).any(|i| corners[1][i] - corners[0][i] == size));
        }
    }
    let chip = load(&fixture("yard.tscn"), Some("Spiral")).unwrap();
    assert_eq!(
        (&look(&chip)["mesh"], &look(&chip)["size"]),
        (&json!("cube"), &json!([0.1, 0.2, 0.3]))
    );
}

#[test]
fn a_trail_is_a_ribbon_in_3d_and_a_streak_in_2d() {
    let on = "trail_enabled = true|trail_lifetime = 0.5";
    let tube = gpu(
        "3D",
        "[sub_resource type='TubeTrailMesh' id='m']|radius = 0.1",
        "",
        &format!("{on}|draw_pass_1 = SubResource('m')"),
    );
    let trail = &layers(&tube)[1];
    assert_eq!(
        [&trail["life"], &trail["look"]["size"], &trail["look"]["facing"]],
        [&json!(0.5), &json!(0.2), &json!("ribbon")]
    );
    assert_warns(&tube, &["P.trail_enabled"]);
    assert_eq!(look(&gpu("2D", "", "", on))["stretch"], 0.5);
}

#[test]
fn what_is_left_out_is_named() {
    let imported = read(scene(
        "[ext_resource type='Shader' path='res://swarm.gdshader' id='s']
        [ext_resource type='Texture2D' path='res://gone.png' id='t']
        [ext_resource type='Script' path='res://puff.gd' id='c']
        [sub_resource type='ShaderMaterial' id='p']|shader = ExtResource('s')
        [sub_resource type='Shader' id='i']|code = 'shader_type canvas_item;|render_mode blend_add;'
        [sub_resource type='ShaderMaterial' id='m']|shader = SubResource('i')
        [sub_resource type='Animation' id='a']|tracks/0/path = NodePath('.:amount')
        [sub_resource type='AnimationLibrary' id='l']|_data = {&'a': SubResource('a')}
        [node name='P' type='GPUParticles2D']|process_material = SubResource('p')|material = SubResource('m')
        texture = ExtResource('t')|interp_to_end = 0.5|script = ExtResource('c')
        [node name='Player' type='AnimationPlayer' parent='.']|libraries = {&'': SubResource('l')}",
    ));
    assert_warns(
        &imported,
        &[
            "P.process_material: the custom shader \"res://swarm.gdshader\" is left out",
            "P.material: the custom shader in the scene is left out",
            "P.texture: \"res://gone.png\" is not found",
            "P.interp_to_end: not used",
            "P.script: not used",
            "P.amount: its animation by Player is left out",
        ],
    );
    assert_eq!(look(&imported)["blend"], "add");
    assert_warns(&gpu("2D", "", "turbulence_enabled = true", ""), &["turbulence_enabled"]);
}
