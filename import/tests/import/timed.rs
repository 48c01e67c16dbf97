//! The timed 2D emitter's three forms.

use sparkcast_import::Options;

use crate::support::*;

#[test]
fn the_wrapped_form_has_its_own_units_and_its_last_key_counts() {
    let imported = read(fixture("puff.json"));
    assert_warns(&imported, &["vortexSensitive"]);
    assert!(
        look(&imported)["blend"] == "add"
            && look(&imported)["size"]["to"] == 0.1
            && imported.textures.len() == 1
    );
    let particles = seen(&imported, 0.5);
    assert_eq!(particles.len(), 62);
    particles.iter().for_each(|it| assert_near(it.y, 0.5 + 2.0 * it.age, 1e-3));
    assert_eq!(
        read(fixture("puff.json").replace("value0", "Emit Data")).effect.definition(),
        imported.effect.definition()
    );
}

#[test]
fn the_flat_form_may_have_other_keys_and_cases() {
    let imported = read(r#"{"EmitNumber": 3, "maxParticleLife": 60, "startSize": 1, "name": "a"}"#);
    assert_warns(&imported, &["name: not used"]);
    assert_eq!(seen(&imported, 0.0).len(), 3);
}

#[test]
fn one_emitter_of_an_sdl_file_is_chosen_with_its_part_of_the_atlas() {
    let (file, mut options) = (fixture("emitters.xml"), Options::default());
    assert_warns(&read(&file), &["--emitter chooses among the others: fast"]);
    options.emitter = Some("fast".to_owned());
    let imported = attempt(&file, &options).unwrap();
    let particles = seen(&imported, 5.0);
    assert_eq!((particles.len(), imported.warnings.len()), (60, 0));
    particles.iter().for_each(|it| assert_near(it.y, 200.0 * it.age, 0.01));
    assert_eq!(image::load_from_memory(&imported.textures[0].file).unwrap().height(), 8);
    options.emitter = Some("other".to_owned());
    assert!(attempt(&file, &options).unwrap_err().contains("slow, fast"));
}
