//! Sparkcast's own files.

#![no_main]

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    _ = sparkcast_effect::Effect::parse(file);
});
