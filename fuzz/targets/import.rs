//! Other tools' files.

#![no_main]

use sparkcast_import::{Neighbours, Options, import, to_text};

/// Has one picture, under every name that ends as a PNG's does. Each Godot scene or resource is the file itself.
struct Glow<'a>(&'a [u8]);

impl Neighbours for Glow<'_> {
    fn read(&mut self, path: &str) -> Option<Vec<u8>> {
        if path.ends_with(".tscn") || path.ends_with(".tres") {
            return Some(self.0.to_vec());
        }
        path.ends_with(".png")
            .then(|| include_bytes!("../../import/tests/fixtures/glow.png").to_vec())
    }
}

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    if let Ok(Some(imported)) = import(file, &Options::default(), &mut Glow(file)) {
        to_text(imported.effect.definition());
    }
});
