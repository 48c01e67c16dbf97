//! Each shape is mapped onto the unit cube, in which it must be uniform.

use std::collections::BTreeSet;
use std::f64::consts::TAU;

use serde_json::{Value, json};
use sparkcast_effect::{Asset, AssetLimits, Assets, Effect, Image, Overrides};
use sparkcast_json::Node;
use sparkcast_protocol::AssetKind;

use crate::support::{Rig, Seen, dot, length, minus, one_layer};

const BINS: usize = 8;

fn burst(init: Value) -> Vec<Seen> {
    Rig::playing(&one_layer(json!({ "emit": { "burst": 100_000 }, "life": 1, "init": init })))
        .particles()
}

/// A chi-squared test of the joint distribution, which fails by chance about once in 10,000.
fn assert_uniform<const N: usize>(particles: &[Seen], to_cube: impl Fn(&Seen) -> [f64; N]) {
    let mut counts = vec![0.0; BINS.pow(N as u32)];
    for point in particles.iter().map(to_cube) {
        assert!(point.iter().all(|axis| (-1e-3..=1.001).contains(axis)), "{point:?} is outside");
        let bin = |axis: f64| ((axis * BINS as f64) as usize).min(BINS - 1);
        counts[point.into_iter().fold(0, |cell, axis| cell * BINS + bin(axis))] += 1.0;
    }
    let (expected, freedom) =
        (particles.len() as f64 / counts.len() as f64, counts.len() as f64 - 1.0);
    let chi_squared: f64 = counts.iter().map(|count| (count - expected).powi(2) / expected).sum();
    assert!(chi_squared < freedom + 4.5 * (2.0 * freedom).sqrt(), "{chi_squared} for {freedom}");
}

fn turn(x: f64, y: f64) -> f64 {
    (y.atan2(x) / TAU).rem_euclid(1.0)
}

#[test]
fn a_sphere_is_uniform_in_its_volume() {
    assert_uniform(&burst(json!([{ "type": "sphere", "radius": 2.5 }])), |particle| {
        let ([x, y, z], radius) = (particle.position, length(particle.position));
        [(radius / 2.5).powi(3), (y / radius + 1.0) / 2.0, turn(x, z)]
    });
}

#[test]
fn a_box_is_uniform_over_its_full_size() {
    let size = [4.0, 0.02, 300.0];
    let particles = burst(json!([{ "type": "box", "size": size }]));
    assert_uniform(&particles, |it| [0, 1, 2].map(|axis| it.position[axis] / size[axis] + 0.5));
}

#[test]
fn a_cone_is_uniform_in_direction_and_speed() {
    let frames = [
        [[0.0, 1.0, 0.0], [1.0, 0.0, 0.0], [0.0, 0.0, 1.0]],
        [[-1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]],
        [[0.6, 0.0, -0.8], [0.8, 0.0, 0.6], [0.0, 1.0, 0.0]],
    ];
    for ([axis, side, other], spread) in
        frames.into_iter().cycle().zip([2.0_f64, 30.0, 90.0, 180.0])
    {
        let cone =
            json!({ "type": "velocity", "direction": axis, "spread": spread, "speed": [2, 6] });
        assert_uniform(&burst(json!([cone])), |Seen { velocity, .. }| {
            let cap = (1.0 - dot(*velocity, axis) / length(*velocity))
                / (1.0 - spread.to_radians().cos());
            [
                cap,
                turn(dot(*velocity, side), dot(*velocity, other)),
                (length(*velocity) - 2.0) / 4.0,
            ]
        });
    }
}

#[test]
fn a_flat_fan_goes_anticlockwise_from_x() {
    let fan = json!([{ "type": "velocity_2d", "angle": [30, 120], "speed": [1, 3] }]);
    assert_uniform(&burst(fan), |&Seen { velocity: [x, y, z], .. }| {
        assert_eq!(z, 0.0);
        [(turn(x, y) * 360.0 - 30.0) / 90.0, (x.hypot(y) - 1.0) / 2.0]
    });
}

#[test]
fn a_radial_velocity_points_away_from_the_emitter_or_anywhere_from_it() {
    let radial = json!({ "type": "radial_velocity", "speed": 3 });
    for Seen { position, velocity, .. } in
        burst(json!([{ "type": "box", "size": [1, 1, 1] }, radial]))
    {
        assert!((dot(position, velocity) / length(position) - 3.0).abs() < 1e-5);
    }
    assert_uniform(&burst(json!([radial])), |&Seen { velocity: [x, y, z], .. }| {
        [x / 6.0 + 0.5, turn(y, z)]
    });
}

#[test]
fn a_point_and_a_line_add_to_the_position() {
    let init = json!([{ "type": "point", "position": [0, 5] }, { "type": "line", "from": [-1, 0, 2], "to": [3, 2, 2] }]);
    assert_uniform(&burst(init), |&Seen { position: [x, y, z], .. }| {
        assert!((x + 1.0 - 2.0 * (y - 5.0)).abs() < 1e-6 && z == 2.0);
        [(x + 1.0) / 4.0]
    });
}

#[test]
fn a_circle_is_uniform_as_a_disc_as_an_arc_of_a_ring_and_as_a_rim() {
    assert_uniform(
        &burst(json!([{ "type": "circle", "radius": 3 }])),
        |&Seen { position: [x, y, z], .. }| {
            assert_eq!(z, 0.0);
            [(x * x + y * y) / 9.0, turn(x, y)]
        },
    );
    // Anticlockwise from +x as seen from above, which is toward -z.
    let arc = json!([{ "type": "circle", "radius": 5, "inner_radius": 3, "arc": [20, 110], "axis": [0, 2, 0] }]);
    assert_uniform(&burst(arc), |&Seen { position: [x, y, z], .. }| {
        assert_eq!(y, 0.0);
        [(x * x + z * z - 9.0) / 16.0, (turn(x, -z) * 360.0 - 20.0) / 90.0]
    });
    let rim = json!([{ "type": "circle", "radius": 2, "surface": true, "axis": [1, 0, 0] }]);
    assert_uniform(&burst(rim), |&Seen { position: [x, y, z], .. }| {
        assert!(x == 0.0 && (y.hypot(z) - 2.0).abs() < 2e-4);
        [turn(y, z)]
    });
}

#[test]
fn a_hemisphere_and_a_spheres_surface_are_uniform() {
    assert_uniform(
        &burst(json!([{ "type": "hemisphere", "radius": 2 }])),
        |Seen { position, .. }| {
            [
                (length(*position) / 2.0).powi(3),
                position[1] / length(*position),
                turn(position[0], position[2]),
            ]
        },
    );
    assert_uniform(
        &burst(json!([{ "type": "sphere", "radius": 2, "surface": true }])),
        |Seen { position, .. }| {
            assert!((length(*position) - 2.0).abs() < 1e-5);
            [position[0] / 4.0 + 0.5, turn(position[1], position[2])]
        },
    );
}

#[test]
fn a_boxs_faces_get_particles_by_their_areas() {
    let (half, areas) = ([0.5, 1.0, 2.0], [8.0, 4.0, 2.0]);
    assert_uniform(
        &burst(json!([{ "type": "box", "size": [1, 2, 4], "surface": true }])),
        |Seen { position, .. }| {
            let share = |axis: usize| position[axis % 3] / half[axis % 3] / 2.0 + 0.5;
            let face = (0..3).find(|&axis| position[axis].abs() == half[axis]).unwrap();
            // The six faces side by side, each as wide as its area.
            let before = areas[..face].iter().sum::<f64>()
                + areas[face] * (share(face) + share(face + 1)) / 2.0;
            [before / 14.0, share(face + 2)]
        },
    );
}

#[test]
fn a_solid_cone_and_its_mantle_are_uniform() {
    let cone =
        |surface| burst(json!([{ "type": "cone", "radius": 2, "height": 4, "surface": surface }]));
    assert_uniform(&cone(false), |&Seen { position: [x, y, z], .. }| {
        [(y / 4.0).powi(3), (x.hypot(z) * 2.0 / y).powi(2), turn(x, z)]
    });
    assert_uniform(&cone(true), |&Seen { position: [x, y, z], .. }| {
        assert!((x.hypot(z) * 2.0 - y).abs() < 1e-3);
        [(y / 4.0).powi(2), turn(x, z)]
    });
}

#[test]
fn a_torus_is_uniform_with_more_on_its_outside() {
    for surface in [false, true] {
        let torus = json!([{ "type": "torus", "radius": 3, "tube_radius": 2, "surface": surface }]);
        assert_uniform(&burst(torus), |&Seen { position: [x, y, z], .. }| {
            let (out, around) = (x.hypot(z) - 3.0, turn(x, z));
            let (depth, angle) = (out.hypot(y), turn(out, y) * TAU);
            assert!(!surface || (depth - 2.0).abs() < 1e-3);
            let second = if surface { (around * 8.0).fract() } else { depth * depth / 4.0 };
            [(angle + depth / 3.0 * angle.sin()) / TAU, second, around]
        });
    }
}

#[test]
fn a_polyline_is_uniform_along_its_length() {
    let triangle =
        json!([{ "type": "polyline", "points": [[0, 0], [4, 0], [4, 3]], "closed": true }]);
    assert_uniform(&burst(triangle), |&Seen { position: [x, y, _], .. }| {
        let along = match (y.abs() < 1e-6, (x - 4.0).abs() < 1e-6) {
            (true, _) => x,
            (_, true) => 4.0 + y,
            _ => 12.0 - x.hypot(y),
        };
        assert!(along <= 7.0 || (3.0 * x - 4.0 * y).abs() < 1e-4);
        [along / 12.0, (along * 8.0 / 12.0).fract()]
    });
}

#[test]
fn an_image_gives_points_uniformly_on_its_opaque_pixels() {
    // An L: the left column of a 2 × 2 grid, and its lower right.
    let pixels = image::RgbaImage::from_fn(8, 4, |x, y| {
        image::Rgba([9, 9, 9, if x < 4 || y >= 2 { 128 } else { 127 }])
    });
    let mut file = std::io::Cursor::new(Vec::new());
    pixels.write_to(&mut file, image::ImageFormat::Png).unwrap();
    let init = json!([{ "type": "image", "texture": "l.png", "width": 4 }]);
    let definition =
        json!({ "layers": [{ "emit": { "burst": 100_000 }, "life": 1, "init": init }] });
    let effect = Effect::parse_with(definition.to_string().as_bytes(), |_| {
        Image::read(file.get_ref()).map(Some)
    });
    assert_uniform(
        &Rig::playing(&effect.unwrap()).particles(),
        |&Seen { position: [x, y, _], .. }| {
            assert!(x <= 0.0 || y <= 0.0);
            if y > 0.0 { [(x + 6.0) / 6.0, y] } else { [(x + 2.0) / 6.0, -y] }
        },
    );
}

#[test]
fn an_image_keeps_strokes_thinner_than_its_cells_and_stands_as_its_exif_tag_says() {
    let is_stroke = |x, y| [x, y / 2].into_iter().any(|it| it == 0 || it == 1023);
    let pixels = image::RgbaImage::from_fn(1024, 2048, |x, y| {
        image::Rgba([255 * u8::from(is_stroke(x, y)); 4])
    });
    let mut file = Vec::new();
    let mut encoder = image::codecs::png::PngEncoder::new(&mut file);
    // One tag: a quarter turn.
    let exif = b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    image::ImageEncoder::set_exif_metadata(&mut encoder, exif.to_vec()).unwrap();
    pixels.write_with_encoder(encoder).unwrap();
    let init = json!([{ "type": "image", "texture": "frame", "width": 4 }]);
    let definition = json!({ "layers": [{ "emit": { "burst": 3000 }, "life": 1, "init": init }] });
    let effect =
        Effect::parse_with(definition.to_string().as_bytes(), |_| Image::read(&file).map(Some));
    let particles = Rig::playing(&effect.unwrap()).particles();
    for (axis, edge, share) in [(0, -2.0, 500), (0, 2.0, 500), (1, -1.0, 1000), (1, 1.0, 1000)] {
        let count = particles.iter().filter(|it| (it.position[axis] - edge).abs() < 0.02).count();
        assert!(count.abs_diff(share) < 100, "{count} at {edge}");
    }
}

#[test]
fn evenly_spaced_places_on_a_ring_and_a_line_have_equal_gaps_and_a_rate_goes_round() {
    let layer = |emit: Value, module: Value| {
        Rig::playing(&one_layer(json!({ "emit": emit, "life": 1, "init": [module] })))
            .go(59)
            .particles()
    };
    let ring = json!({ "type": "circle", "radius": 2, "surface": true, "evenly": 12 });
    for emit in [json!({ "burst": 12 }), json!({ "rate": 12 }), json!({ "population": 12 })] {
        let mut hours: Vec<_> = layer(emit, ring.clone())
            .iter()
            .map(|it| (turn(it.position[0], it.position[1]) * 12e3).round() as u32 % 12_000)
            .collect();
        hours.sort_unstable();
        assert_eq!(hours, (0..12).map(|hour| hour * 1000).collect::<Vec<_>>());
    }
    let line = json!({ "type": "line", "from": [0, 0], "to": [4, 0], "evenly": true });
    let xs: Vec<_> = layer(json!({ "burst": 5 }), line)
        .iter()
        .map(|it| (it.position[0] * 1e4).round() / 1e4)
        .collect();
    assert_eq!(xs, [0.0, 1.0, 2.0, 3.0, 4.0]);
}

#[test]
fn every_evenly_spaced_module_covers_its_shape_with_no_clumps() {
    let shapes = [
        json!({ "type": "circle", "radius": 2, "inner_radius": 1, "arc": [0, 200] }),
        json!({ "type": "box", "size": [1, 2, 3] }),
        json!({ "type": "sphere", "radius": 2 }),
        json!({ "type": "hemisphere", "radius": 2 }),
        json!({ "type": "cone", "radius": 2, "height": 3 }),
        json!({ "type": "torus", "radius": 3, "tube_radius": 1 }),
    ];
    let hollow =
        shapes[1..].iter().cloned().map(|mut shape| (shape["surface"] = json!(true), shape).1);
    let others = [
        json!({ "type": "polyline", "points": [[0, 0], [1, 2], [3, 1, 1]] }),
        json!({ "type": "velocity", "speed": 2, "spread": 50 }),
        json!({ "type": "velocity_2d", "speed": 2, "angle": [10, 200] }),
    ];
    for mut module in hollow.chain(shapes.clone()).chain(others) {
        let points = |count, module: &Value| -> Vec<_> {
            let mut rig = Rig::playing(&one_layer(
                json!({ "emit": { "burst": count }, "life": 1, "init": [module] }),
            ));
            rig.particles().iter().map(|it| minus(it.position, it.velocity)).collect()
        };
        let (random, many) = (points(400, &module), points(20_000, &module));
        module["evenly"] = json!(true);
        let even = points(400, &module);
        let moment = |points: &[[f64; 3]], axis: usize, power| {
            points.iter().map(|it| it[axis].powi(power)).sum::<f64>() / points.len() as f64
        };
        for (axis, power) in (0..3).flat_map(|axis| [(axis, 1), (axis, 2)]) {
            let (found, expected) = (moment(&even, axis, power), moment(&many, axis, power));
            assert!(
                (found - expected).abs() < 0.05 + 0.03 * expected.abs(),
                "{module}: {found}, not {expected}"
            );
        }
        let mean_gap = |points: &[[f64; 3]]| -> f64 {
            let nearest = |a: &[f64; 3]| {
                points
                    .iter()
                    .filter(|&b| b != a)
                    .map(|&b| length(minus(*a, b)))
                    .fold(f64::MAX, f64::min)
            };
            points.iter().map(nearest).sum()
        };
        assert!(mean_gap(&even) > 1.15 * mean_gap(&random), "{module}");
    }
}

#[test]
fn a_built_in_mesh_gives_points_uniformly_on_its_surface() {
    let particles = burst(json!([{ "type": "mesh", "mesh": "cube", "size": 4 }]));
    assert_uniform(&particles, |&Seen { position, .. }| {
        let axis = (0..3).find(|&axis| (position[axis].abs() - 2.0).abs() < 1e-6).unwrap();
        let [across, up] = [1, 2].map(|step| position[(axis + step) % 3] / 4.0 + 0.5);
        [((2 * axis + usize::from(position[axis] > 0.0)) as f64 + across) / 6.0, up]
    });
}

#[test]
fn a_mesh_with_more_triangles_than_a_table_holds_is_uniform_too() {
    // A globe, whose triangles are far smaller at its poles.
    let (sides, mut file) = (80, String::new());
    for (row, column) in (0..=sides).flat_map(|row| (0..sides).map(move |it| (row, it))) {
        let [down, around] =
            [f64::from(row) / 2.0, f64::from(column)].map(|it| it * TAU / f64::from(sides));
        file += &format!(
            "v {} {} {}\n",
            down.sin() * around.cos(),
            down.cos(),
            down.sin() * around.sin()
        );
        if row > 0 {
            let [here, next] = [column, (column + 1) % sides].map(|it| (row - 1) * sides + it + 1);
            file += &format!("f {here} {next} {} {}\n", next + sides, here + sides);
        }
    }
    let mut assets = Assets::default();
    let (globe, _) = Asset::read(AssetKind::Mesh, file.as_bytes(), AssetLimits::WIDEST).unwrap();
    assets.insert(AssetKind::Mesh, "globe", globe);
    let init = json!([{ "type": "mesh", "mesh": "globe.obj", "size": 2 }]);
    let definition =
        json!({ "layers": [{ "emit": { "burst": 100_000 }, "life": 1, "init": init }] });
    let effect = Effect::read_with(&Node::root(&definition), &assets).unwrap();
    let particles = Rig::playing(&effect).particles();
    assert_uniform(&particles, |&Seen { position: position @ [x, y, z], .. }| {
        assert!((length(position) - 1.0).abs() < 0.01, "{position:?}");
        [(y / length(position) + 1.0) / 2.0, turn(x, z)]
    });
    // No clumps: places a fiftieth of its size across are about all taken.
    let cell = |it: &Seen| {
        [(it.position[1] + 1.0) * 25.0, turn(it.position[0], it.position[2]) * 150.0]
            .map(|it| it as u8)
    };
    assert!(BTreeSet::from_iter(particles.iter().map(cell)).len() > 50 * 150 * 99 / 100);
}

#[test]
fn a_text_is_filled_uniformly_and_its_lines_are_centred() {
    let write = |text: &str| burst(json!([{ "type": "text", "text": text, "height": 10 }]));
    let reach = |particles: &[Seen], axis: usize| {
        let [low, high] = [-1.0, 1.0]
            .map(|way| particles.iter().map(|it| it.position[axis] * way).fold(0.0, f64::max));
        assert!((low - high).abs() < 0.02, "from -{low} to {high}");
        high
    };
    // This letter is a rectangle.
    let letter = write("I");
    let half = [0, 1].map(|axis| reach(&letter, axis));
    assert!((half[1] - 3.47).abs() < 0.02, "{half:?}");
    assert_uniform(&letter, |it| [0, 1].map(|axis| it.position[axis] / half[axis] / 2.0 + 0.5));

    let (upper, lower): (Vec<_>, Vec<_>) =
        write("III\r\nI").into_iter().partition(|it| it.position[1] > 0.0);
    assert!(
        upper.len().abs_diff(75_000) < 1500 && reach(&upper, 0) > 2.0 && reach(&lower, 0) < 0.5
    );
}

#[test]
fn a_text_is_scaled_down_to_its_greatest_width_and_never_up() {
    let ink = |height: f64, max_width: Option<f64>| {
        let init =
            json!([{ "type": "text", "text": "HHHH", "height": height, "max_width": max_width }]);
        let across = burst(init).into_iter().map(|it| it.position[0].abs());
        2.0 * across.fold(0.0, f64::max)
    };
    assert!((ink(10.0, Some(5.0)) - 5.0).abs() < 0.05);
    assert_eq!(ink(1.0, Some(5.0)), ink(1.0, None));
}

#[test]
fn a_text_is_no_colour_and_goes_on_without_the_glyphs_that_no_font_has() {
    let init = json!([{ "type": "text", "text": { "param": "name" } }]);
    let layer = json!({ "emit": { "burst": 9 }, "life": 1, "init": init });
    let effect = crate::support::effect(
        json!({ "params": { "name": { "default": "red" } }, "layers": [layer] }),
    );
    let with = |name: &str| {
        let overrides = json!({ "params": { "name": name } });
        effect.compile_with(&Overrides::of(&overrides), &Assets::default(), "")
    };
    let ink = |name: &str| with(name).unwrap().program.layers[0].init.clone();
    assert_eq!(ink("red"), one_layer(json!({ "emit": { "burst": 9 }, "life": 1, "init": [{ "type": "text", "text": "red" }] })).compiled().program.layers[0].init);
    assert_ne!(ink("red"), ink("blue"));
    assert_eq!([ink("Zoe\u{308}"), ink("Zo星ë")], [ink("Zoë"), ink("Zoë")]);
    assert!(with("Zoë →").unwrap().warnings().is_empty());
    for name in ["Zo星ë", "星"] {
        assert!(with(name).unwrap().warnings()[0].ends_with("'星' (U+661F)"));
    }
    assert!(with("").is_ok() && with(&"W".repeat(128)).is_ok());
    assert!(with(&"W".repeat(129)).unwrap_err().to_string().contains("may have 128"));
}
