//! libGDX's generations.

use serde_json::json;

use crate::support::*;

#[test]
fn older_files_lack_lines_and_give_the_same_particles() {
    let newest = fixture("torch.p");
    let oldest = newest
        .replace("independent: true\n", "")
        .replace("independent: false\n", "")
        .replace("premultipliedAlpha: false\nspriteMode: single\n", "")
        .replace("- Y Scale - \nactive: false\n", "")
        .replace("X Scale", "Scale")
        .replace("Image Paths", "Image Path");
    let (newest, oldest) = (read(newest), read(oldest));
    assert_eq!(oldest.effect.definition(), newest.effect.definition());
    assert_warns(&newest, &[]);
    assert_warns(&oldest, &["Life.independent"]);
    assert_eq!(newest.textures.len(), 1);
}

#[test]
fn premultiplied_alpha_blends_as_the_plain_kind_does() {
    for (additive, blend) in [("true", "add"), ("false", "alpha")] {
        let file = fixture("torch.p").replace("additive: true", &format!("additive: {additive}"));
        let premultiplied =
            read(file.replace("premultipliedAlpha: false", "premultipliedAlpha: true"));
        assert_eq!(
            (look(&premultiplied), &look(&premultiplied)["blend"]),
            (look(&read(file)), &json!(blend))
        );
    }
}

#[test]
fn the_angle_steers_and_wind_is_a_velocity() {
    let file = fixture("torch.p")
        .replace("highMin: 800.0\nhighMax: 1200.0", "highMin: 1000.0\nhighMax: 1000.0");
    let file = file
        .replace("highMin: 80.0\nhighMax: 120.0", "highMin: 100.0\nhighMax: 100.0")
        .replace("shape: ellipse", "shape: point");
    let particles = seen(
        &read(file.replace("highMin: 30.0\nhighMax: 150.0", "highMin: 0.0\nhighMax: 0.0")),
        3.0,
    );
    assert_eq!(particles.len(), 120);
    for it in particles {
        // A quarter of a circle in the first half of the life, and then straight up.
        let (radius, angle) =
            (100.0 / std::f64::consts::PI, it.age.min(0.5) * std::f64::consts::PI);
        assert_near(it.x, radius * angle.sin() + 20.0 * it.age * it.age, 0.1);
        assert_near(it.y, radius * (1.0 - angle.cos()) + 100.0 * (it.age - 0.5).max(0.0), 0.1);
    }
}

#[test]
fn several_emitters_keep_their_own_clocks_and_caps() {
    let once = fixture("torch.p")
        .replace("continuous: true", "continuous: false")
        .replace("highMin: 800.0\nhighMax: 1200.0", "highMin: 9000.0\nhighMax: 9000.0");
    let delayed = once
        .replacen("active: false", "active: true\nlowMin: 3000.0\nlowMax: 3000.0", 1)
        .replace("min: 0\nmax: 500", "min: 30\nmax: 50");
    let imported = read(format!("{once}\n\n{delayed}"));
    for (time, expected) in [(1.0, 122.0), (2.9, 241.0), (3.0, 271.0), (8.0, 291.0), (15.0, 0.0)] {
        assert_near(seen(&imported, time).len() as f64, expected, 2.0);
    }
}

#[test]
fn a_continuous_emitter_repeats_its_delay_and_its_curves() {
    let file = fixture("torch.p").replacen(
        "active: false",
        "active: true\nlowMin: 2000.0\nlowMax: 2000.0",
        1,
    );
    let imported = read(file);
    assert_eq!([1.9, 41.9].map(|time| seen(&imported, time).len()), [0, 0]);
    assert_near(seen(&imported, 43.9).len() as f64, 120.0, 12.0);

    let flat =
        "scalingCount: 1\nscaling0: 1.0\ntimelineCount: 1\ntimeline0: 0.0\nindependent: true";
    let falling = "scalingCount: 2\nscaling0: 1.0\nscaling1: 0.1\ntimelineCount: 2\ntimeline0: 0.0\ntimeline1: 1.0\nindependent: true";
    let imported = read(fixture("torch.p").replace(flat, falling));
    assert_warns(&imported, &["Life: changes over the cycle"]);
    assert!(seen(&imported, 10.9).len() > 2 * seen(&imported, 11.99).len());
}

#[test]
fn a_file_that_is_cut_off_or_wrong_is_refused_with_the_place() {
    let file = fixture("torch.p");
    assert_refused(&file[..file.find("- Options").unwrap()], "Torch.Options");
    assert_refused(file.replace("max: 500", "max 500"), "line 9");
    assert_refused(file.replace("colors1: 0.4\n", ""), "Tint.colors1");
    assert_refused(file.replace("timelineCount: 3", "timelineCount: 99999999999"), "timelineCount");
}

/// The torch with so many particles a second, which live for nine.
fn slow(rate: u32) -> String {
    let file = fixture("torch.p");
    assert!(file.contains("highMin: 120.0\nhighMax: 120.0"));
    file.replace("highMin: 120.0\nhighMax: 120.0", &format!("highMin: {rate}\nhighMax: {rate}"))
        .replace("highMin: 800.0\nhighMax: 1200.0", "highMin: 9000.0\nhighMax: 9000.0")
}

#[test]
fn the_first_particle_comes_on_the_first_tick_whatever_the_rate() {
    let counts =
        |file: &str, times: [f64; 3]| times.map(|time| pooled(&read(file), 10, time).len());
    for file in [slow(1), slow(1).replace("continuous: true", "continuous: false")] {
        assert_eq!(counts(&file, [0.0, 0.95, 1.05]), [10, 10, 20]);
    }
    assert_eq!(counts(&slow(0), [0.0, 8.9, 9.1]), [10, 10, 0]);
    assert_eq!(counts(&slow(10), [0.0, 0.02, 0.04]), [10; 3]);
    assert_eq!(counts(&format!("{}\n\n{}", slow(1), slow(2)), [0.0, 0.1, 0.2]), [20; 3]);
    let delayed =
        slow(1).replacen("active: false", "active: true\nlowMin: 500.0\nlowMax: 500.0", 1);
    assert_eq!(counts(&delayed, [0.48, 0.5, 2.9]), [0, 10, 20]);
}

#[test]
fn an_aligned_sprite_points_along_its_angle_whatever_its_speed_and_the_wind() {
    let aligned = fixture("torch.p").replace("aligned: false", "aligned: true");
    let shared = aligned.replace("highMin: 30.0\nhighMax: 150.0", "highMin: 0.0\nhighMax: 0.0");
    let imported =
        read(shared.replace("highMin: 800.0\nhighMax: 1200.0", "highMin: 1000.0\nhighMax: 1000.0"));
    assert_warns(&imported, &[]);
    for it in seen(&imported, 3.0) {
        assert_same_angle(pointing(&imported, &it), 180.0 * it.age.min(0.5), 3.01);
    }
    let backward = read(
        aligned.replace("highMin: 80.0\nhighMax: 120.0", "highMin: -9000.0\nhighMax: -9000.0"),
    );
    let mut old = seen(&backward, 3.0);
    old.retain(|it| it.age > 0.65);
    assert!(old.len() > 20);
    old.iter().for_each(|it| assert_same_angle(pointing(&backward, it), 90.0, 0.5));
}
