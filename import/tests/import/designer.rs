//! cocos2d and Starling, and what other runtimes get wrong of them.

use serde_json::json;
use sparkcast_import::Options;

use crate::support::*;

#[test]
fn a_property_list_is_the_same_as_xml_binary_or_json_and_leaves_its_canvas_behind() {
    let xml = read(fixture("flame.plist"));
    let binary = read(std::fs::read(fixtures().join("flame-binary.plist")).unwrap());
    assert_eq!(
        (xml.effect.definition(), &xml.textures),
        (binary.effect.definition(), &binary.textures)
    );
    assert_warns(&xml, &[]);
    assert_near(mean(&seen(&xml, 3.0), |it| it.x), 0.0, 4.0);
    let flat = json!({ "maxParticles": 60, "duration": -1, "particleLifespan": 1, "angle": 90, "speed": 100, "startParticleSize": 10,
        "finishParticleSize": 10, "startColorRed": 1, "startColorAlpha": 1, "finishColorRed": 1, "finishColorAlpha": 1, "textureFileName": "glow.png" });
    assert_eq!(read(flat.to_string()).effect.definition(), read(plist("")).effect.definition());
}

#[test]
fn what_shipped_files_get_wrong_is_read() {
    let sloppy =
        plist("").replace("<string>100</string>", "<integer>100.0</integer>") + "stray <text";
    assert_eq!(read(sloppy).effect.definition(), read(plist("")).effect.definition());
    assert_eq!(
        read(plist("speedVariance=-30")).effect.definition(),
        read(plist("speedVariance=30")).effect.definition()
    );
}

#[test]
fn the_finish_sizes_variance_counts_in_either_case() {
    let upper = fixture("whirl.pex");
    let lower = read(upper.replace("FinishParticleSizeVariance", "finishParticleSizeVariance"));
    assert_eq!(look(&lower)["size"], json!({ "from": 24.5, "to": [4, 12] }));
    assert_eq!(look(&read(upper)), look(&lower));
}

#[test]
fn a_duration_ends_the_emission_and_minus_one_does_not() {
    let (short, endless) = (read(plist("duration=0.5")), read(plist("")));
    assert_near(seen(&short, 0.9).len() as f64, 31.0, 1.0);
    assert_eq!(seen(&short, 1.6).len(), 0);
    assert_eq!(seen(&endless, 1000.0).len(), 60);
    assert_eq!(
        seen(&read(plist("duration=0.001 maxParticles=600")), 0.5).len(),
        10,
        "a whole frame's worth"
    );
}

#[test]
fn a_lifespan_of_0_fills_the_pool_at_once_and_keeps_it_full() {
    let once = read(plist(
        "particleLifespan=0 particleLifespanVariance=1 maxParticles=1000 duration=0.01",
    ));
    assert_near(seen(&once, 0.5).len() as f64, 250.0, 35.0);
    let endless = read(plist("particleLifespan=0 particleLifespanVariance=1 maxParticles=1000"));
    [0.2, 0.7, 1.3, 30.0]
        .into_iter()
        .for_each(|time| assert_near(seen(&endless, time).len() as f64, 960.0, 80.0));
    assert_warns(&read(plist("particleLifespan=0")), &["particleLifespan"]);
}

#[test]
fn a_finish_size_of_minus_one_keeps_each_particles_size() {
    let imported = read(plist(
        "startParticleSizeVariance=5 finishParticleSize=-1 finishParticleSizeVariance=9",
    ));
    assert_eq!(look(&imported)["size"], json!([5, 15]));
}

#[test]
fn start_and_finish_are_drawn_apart_and_colours_are_held_to_their_range() {
    let sizes = "maxParticles=4000 startParticleSizeVariance=10 finishParticleSizeVariance=10 finishColorVarianceAlpha=1";
    let particles = seen(&read(plist(sizes)), 2.0);
    let halfway: Vec<_> =
        particles.iter().copied().filter(|it| (it.age - 0.5).abs() < 0.1).collect();
    // One draw would have a variance of 33.
    assert_near(mean(&halfway, |it| f64::from(it.look.size - 10.0).powi(2)), 17.0, 3.0);
    assert_near(mean(&halfway, |it| it.look.color[3].into()), 0.875, 0.02);
}

#[test]
fn the_radius_goes_from_max_to_min_whichever_is_larger() {
    for (start, end, reached) in
        [(100, 20, 20.0), (20, 100, 100.0), (0, 100, 100.0), (50, -1, 50.0)]
    {
        let imported = read(plist(&format!(
            "emitterType=1 maxRadius={start} minRadius={end} angle=0 rotatePerSecond=90 gravityy=500"
        )));
        for it in seen(&imported, 2.0) {
            // A newborn has had a step already, of which its orbit is spread over a tick.
            let age = it.age + 1.0 / 60.0;
            let radius = f64::from(start) + (reached - f64::from(start)) * age;
            let angle = (90.0 * (age + it.early - 0.5 / 60.0)).to_radians();
            assert_near(it.x, -radius * angle.cos(), 0.1);
            assert_near(it.y, -radius * angle.sin(), 0.1);
        }
    }
}

#[test]
fn only_minus_one_flips_and_only_in_cocos() {
    let place = |file: String| {
        [|it: &Seen| it.x, |it: &Seen| it.y]
            .map(|axis| mean(&seen(&read(&file), 2.0), axis).signum())
    };
    for (flag, signs) in [
        ("", [1.0, 1.0]),
        ("yCoordFlipped=1", [1.0, 1.0]),
        ("yCoordFlipped=0", [1.0, 1.0]),
        ("yCoordFlipped=-1", [-1.0, -1.0]),
    ] {
        assert_eq!(place(plist(&format!("angle=45 gravityy=50 {flag}"))), signs, "{flag}");
    }
    assert_eq!(
        place(plist("emitterType=1 maxRadius=9 minRadius=9 angle=45 yCoordFlipped=-1")),
        [-1.0, 1.0]
    );
    let pex = |flag| {
        format!(
            r#"<particleEmitterConfig><maxParticles value="9"/><duration value="-1"/><particleLifeSpan value="1"/><speed value="9"/><angle value="315"/><yCoordFlipped value="{flag}"/></particleEmitterConfig>"#
        )
    };
    assert_eq!([1, -1].map(|flag| place(pex(flag))), [[1.0, 1.0]; 2]);
    assert_warns(&read(pex(-1)), &["yCoordFlipped", "textureFileName"]);
}

#[test]
fn flipping_mirrors_the_motion_and_scaling_multiplies_every_length() {
    let file =
        plist("angle=30 gravityx=20 gravityy=-90 radialAcceleration=15 tangentialAcceleration=40");
    let mut options = Options::default();
    (options.flip_y, options.scale) = (true, 0.01);
    for file in [file, fixture("whirl.pex").replace(r#"<angleVariance value="20.00"/>"#, "")] {
        for (plain, changed) in
            seen(&read(&file), 2.0).iter().zip(seen(&attempt(&file, &options).unwrap(), 2.0))
        {
            assert_near(changed.x * 100.0, plain.x, 0.2);
            assert_near(changed.y * -100.0, plain.y, 0.2);
            assert_near(f64::from(changed.look.size) * 100.0, plain.look.size.into(), 0.01);
        }
    }
}

#[test]
fn blend_factors_become_modes_or_a_warning() {
    for (source, destination, mode, warnings) in [
        (770, 1, "add", &[][..]),
        (770, 772, "add", &[]),
        (770, 771, "alpha", &[]),
        (1, 771, "alpha", &[]),
        (1, 1, "add_color", &[]),
        (772, 771, "premultiplied", &[]),
        (771, 1, "add", &["blendFuncSource"]),
    ] {
        let imported =
            read(plist(&format!("blendFuncSource={source} blendFuncDestination={destination}")));
        assert_eq!(
            (&look(&imported)["blend"], &look(&imported)["color_space"]),
            (&json!(mode), &json!("srgb"))
        );
        assert_warns(&imported, warnings);
    }
}

#[test]
fn a_key_that_is_not_used_is_named_and_a_wrong_one_refused() {
    assert_warns(&read(plist("fadeInTime=0.3")), &["fadeInTime: not used"]);
    assert_refused(plist("speed=fast"), "speed: expected a number");
    assert_refused(plist("speed=NaN"), "speed: expected a number");
}

#[test]
fn a_sprite_sheet_is_the_wrong_kind_of_file() {
    assert_refused(
        "<plist><dict><key>frames</key><dict/><key>metadata</key><dict/></dict></plist>",
        "sprite sheet",
    );
    assert_refused(r#"{"frames": {}, "meta": {"image": "a.png"}}"#, "sprite sheet");
    assert_refused("<svg/>", "<svg>");
}

#[test]
fn sizes_that_are_drawn_below_0_are_0_and_the_others_keep_their_range() {
    let sized = |keys: &str| {
        seen(
            &read(plist(&format!(
                "maxParticles=6000 startParticleSize=10 startParticleSizeVariance=40 {keys}"
            ))),
            0.5,
        )
    };
    let share_of_0 = |particles: &[Seen]| mean(particles, |it| (it.look.size == 0.0).into());
    for emission in ["", "duration=0.2", "duration=0 emissionRate=180000"] {
        let kept = sized(&format!("finishParticleSize=-1 {emission}"));
        assert_near(share_of_0(&kept), 0.375, 0.005);
        assert_near(kept.iter().map(|it| it.look.size.into()).fold(0.0, f64::max), 50.0, 0.3);
        assert_near(mean(&kept, |it| it.look.size.into()), 0.625 * 25.0, 0.7);
    }
    // The finish is drawn apart, and half of those are 0.
    let halfway =
        sized("finishParticleSize=0 finishParticleSizeVariance=20 duration=0 emissionRate=180000");
    assert_near(halfway.len() as f64, 3000.0, 2.0);
    assert_near(share_of_0(&halfway), 0.375 * 0.5, 0.005);
    assert_near(mean(&halfway, |it| it.look.size.into()), (15.625 + 5.0) / 2.0, 0.4);

    let lone = read(plist("maxParticles=1 startParticleSizeVariance=20 finishParticleSize=-1"));
    assert_near(share_of_0(&pooled(&lone, 400, 1.5)), 0.25, 0.06);
}

fn pex(elements: &str) -> String {
    format!(
        r#"<particleEmitterConfig><duration value="-1"/><particleLifeSpan value="2"/>{elements}</particleEmitterConfig>"#
    )
}

#[test]
fn starlings_sizes_stop_at_a_tenth() {
    let particles = seen(
        &read(pex(r#"<maxParticles value="2000"/><startParticleSizeVariance value="9"/>"#)),
        3.0,
    );
    assert!(particles.iter().all(|it| it.look.size > 0.099));
    assert_near(mean(&particles, |it| (it.look.size < 0.1001).into()), 0.506, 0.01);
}

#[test]
fn a_newborn_has_a_whole_step_in_the_frame_of_its_birth() {
    // After six frames, the particles of the first have had six steps, those of the second five, and so on.
    for (duration, frames) in [(0.01, 1), (0.02, 2), (0.06, 4), (-1.0, 6)] {
        let imported = |motion: &str| {
            read(plist(&format!(
                "maxParticles=3000 particleLifespan=0.5 duration={duration} {motion}"
            )))
        };
        let over_steps = |of: fn(f64) -> f64| {
            (0..frames).map(|frame| of(f64::from(6 - frame))).sum::<f64>() / f64::from(frames)
        };

        let thrown = seen(&imported("speed=600 gravityx=3600"), 0.1);
        assert_near(thrown.len() as f64, 100.0 * f64::from(frames), 1.0);
        assert_near(mean(&thrown, |it| it.y), over_steps(|steps| 10.0 * steps), 0.2);
        assert_near(mean(&thrown, |it| it.x), over_steps(|steps| steps * (steps + 1.0) / 2.0), 0.6);
        let backward = seen(&imported("speed=-600"), 0.1);
        assert_near(mean(&backward, |it| it.y), over_steps(|steps| -10.0 * steps), 0.2);
        let widening = seen(&imported("emitterType=1 minRadius=300 rotatePerSecond=60"), 0.1);
        assert_near(mean(&widening, |it| it.x.hypot(it.y)), over_steps(|steps| 10.0 * steps), 0.05);
        assert_near(
            mean(&widening, |it| it.x.atan2(-it.y).to_degrees()),
            over_steps(|steps| steps),
            0.05,
        );
    }
}

#[test]
fn a_slow_stream_starts_after_a_gap_in_cocos_and_at_once_in_starling() {
    let counts = |file: String| {
        [0.0, 0.45, 0.55, 0.95, 1.05].map(|time| pooled(&read(&file), 10, time).len())
    };
    for duration in [-1, 5] {
        let file = plist(&format!("maxParticles=4 particleLifespan=2 duration={duration}"));
        assert_eq!(counts(file), [0, 0, 10, 10, 20]);
    }
    assert_eq!(counts(pex(r#"<maxParticles value="5"/>"#)), [10, 10, 20, 20, 30]);
}

#[test]
fn a_radius_that_is_drawn_below_0_lies_across_the_centre() {
    let file = |end| {
        plist(&format!(
            "maxParticles=4000 emitterType=1 angle=0 maxRadius=10 maxRadiusVariance=20 minRadius={end}"
        ))
    };
    let particles = seen(&read(file(-1)), 2.0);
    assert_near(mean(&particles, |it| (it.x > 0.0).into()), 0.25, 0.005);
    assert_near(mean(&particles, |it| it.x), -10.0, 0.5);
    assert_warns(&read(file(0)), &[]);
    assert_warns(&read(file(5)), &["maxRadius: a particle whose radius would pass 0"]);
}
