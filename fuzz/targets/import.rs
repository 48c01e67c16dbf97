//! Other tools' files.

#![no_main]

use sparkcast_import::{Neighbours, Options, import, to_text};

/// Has one picture, under every name that ends as a PNG's does.
struct Glow;

impl Neighbours for Glow {
    fn read(&mut self, path: &str) -> Option<Vec<u8>> {
        path.ends_with(".png")
            .then(|| include_bytes!("../../import/tests/fixtures/glow.png").to_vec())
    }
}

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    if let Ok(Some(imported)) = import(file, &Options::default(), &mut Glow) {
        to_text(imported.effect.definition());
    }
});
