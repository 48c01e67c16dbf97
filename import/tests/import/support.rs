use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use sparkcast_import::{Folder, Imported, Options, import};
use sparkcast_protocol::{Seed, Tick};
use sparkcast_scene::LocalScene;
use sparkcast_sim::Appearance;

pub fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures")
}

pub fn fixture(name: &str) -> String {
    std::fs::read_to_string(fixtures().join(name)).unwrap()
}

/// As if it lay among the fixtures.
pub fn attempt(file: impl AsRef<[u8]>, options: &Options) -> Result<Imported, String> {
    let imported = import(file.as_ref(), options, &mut Folder::beside(&fixtures().join("file")));
    imported.map_err(|error| error.to_string())?.ok_or_else(|| "not another tool's file".to_owned())
}

#[track_caller]
pub fn read(file: impl AsRef<[u8]>) -> Imported {
    attempt(file, &Options::default()).unwrap()
}

#[track_caller]
pub fn assert_refused(file: impl AsRef<[u8]>, cause: &str) {
    let error = attempt(file, &Options::default()).expect_err("it was imported");
    assert!(error.contains(cause), "{error}");
}

#[track_caller]
pub fn assert_warns(imported: &Imported, parts: &[&str]) {
    let is_each = imported.warnings.iter().zip(parts).all(|(warning, part)| warning.contains(part));
    assert!(is_each && imported.warnings.len() == parts.len(), "{:?}", imported.warnings);
}

pub fn look(imported: &Imported) -> &Value {
    &imported.effect.definition()["layers"][0]["look"]
}

/// 60 particles a second that live a second and rise at 100, but for `changes`, which are `key=value`.
pub fn plist(changes: &str) -> String {
    let usual = "maxParticles=60 duration=-1 particleLifespan=1 angle=90 speed=100 startParticleSize=10 finishParticleSize=10 \
        startColorRed=1 startColorAlpha=1 finishColorRed=1 finishColorAlpha=1 textureFileName=glow.png";
    let entry = |pair: &str| {
        pair.split_once('=').map(|(key, value)| format!("<key>{key}</key><string>{value}</string>"))
    };
    let entries: String =
        usual.split_whitespace().chain(changes.split_whitespace()).filter_map(entry).collect();
    format!("<plist><dict>{entries}</dict></plist>")
}

pub fn png(color: [u8; 4], width: u32, height: u32) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    image::RgbaImage::from_pixel(width, height, color.into())
        .write_to(&mut file, image::ImageFormat::Png)
        .unwrap();
    file.into_inner()
}

pub fn packed(file: &[u8]) -> String {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(file).unwrap();
    BASE64_STANDARD.encode(gzip.finish().unwrap())
}

#[derive(Clone, Copy, Debug)]
pub struct Seen {
    /// In seconds.
    pub age: f64,
    /// The seconds by which it was due before the tick of its birth.
    pub early: f64,
    pub x: f64,
    pub y: f64,
    /// The degrees anticlockwise at which it moves.
    pub heading: f64,
    pub look: Appearance,
}

pub fn seen_with(imported: &Imported, seed: u32, seconds: f64) -> Vec<Seen> {
    let (mut scene, tick) = (
        LocalScene::playing(&imported.effect, Seed(seed)).unwrap(),
        Tick((seconds * 60.0).round() as i64),
    );
    let see = |it: &sparkcast_sim::Sighting| {
        let [x, y, _] = it.particle.position.to_units();
        let heading = it.velocity[1].atan2(it.velocity[0]).to_degrees();
        Seen {
            heading,
            early: f64::from(it.particle.phase) / 256.0 / 60.0,
            age: f64::from(it.particle.age) / 60.0,
            x,
            y,
            look: it.appearance,
        }
    };
    sparkcast_sim::particles(scene.seek(tick), tick).iter().map(see).collect()
}

pub fn seen(imported: &Imported, seconds: f64) -> Vec<Seen> {
    seen_with(imported, 1, seconds)
}

pub fn mean(particles: &[Seen], of: impl Fn(&Seen) -> f64) -> f64 {
    particles.iter().map(of).sum::<f64>() / particles.len() as f64
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64, within: f64) {
    assert!((found - expected).abs() <= within, "{found}, not {expected}");
}

/// The particles of many runs together.
pub fn pooled(imported: &Imported, seeds: u32, seconds: f64) -> Vec<Seen> {
    (0..seeds).flat_map(|seed| seen_with(imported, seed, seconds)).collect()
}

/// The root of the mean square of their distances from the origin.
pub fn reach(particles: &[Seen]) -> f64 {
    mean(particles, |it| it.x * it.x + it.y * it.y).sqrt()
}

/// The degrees anticlockwise at which a particle's sprite points.
pub fn pointing(imported: &Imported, particle: &Seen) -> f64 {
    let faces = look(imported)["facing"] == "velocity";
    f64::from(particle.look.rotation) + if faces { particle.heading } else { 0.0 }
}

#[track_caller]
pub fn assert_same_angle(found: f64, expected: f64, within: f64) {
    assert_near((found - expected + 180.0).rem_euclid(360.0) - 180.0, 0.0, within);
}
