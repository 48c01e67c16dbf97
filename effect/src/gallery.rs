//! The effects that ship with Sparkcast.

use std::sync::LazyLock;

use crate::Effect;

macro_rules! files {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../gallery/", $name, ".json")))),*]
    };
}

static GALLERY: LazyLock<Vec<(&str, Effect)>> = LazyLock::new(|| {
    let files = files!(
        "beacon",
        "embers",
        "fireworks",
        "fountain",
        "halo",
        "swarm",
        "explosion",
        "galaxy",
        "portal",
        "campfire",
        "rain",
        "smoke",
        "snow",
        "sparks",
        "tornado",
        "wand",
        "aura",
        "charge",
        "comet",
        "confetti",
        "finale",
        "fireflies",
        "heart",
        "hit",
        "rockfall",
        "slash",
        "lightning",
        "shield",
        "shockwave",
        "name",
        "emotes"
    );
    let parse = |text: &str| Effect::parse(text.as_bytes()).expect("gallery effects are tested");
    files.into_iter().map(|(name, text)| (name, parse(text))).collect()
});

/// Every gallery effect. The window's number keys fire the first nine.
pub fn all() -> impl Iterator<Item = (&'static str, &'static Effect)> {
    GALLERY.iter().map(|(name, effect)| (*name, effect))
}

/// One gallery effect.
pub fn get(name: &str) -> Option<&'static Effect> {
    all().find_map(|(known, effect)| (known == name).then_some(effect))
}
