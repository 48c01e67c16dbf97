//! The C library: its header, and programs that are built against it.

use std::path::Path;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../c");

#[test]
fn the_header_is_derived_from_the_source() {
    let folder = Path::new(FOLDER);
    let config = cbindgen::Config::from_file(folder.join("cbindgen.toml")).unwrap();
    let source = cbindgen::Builder::new().with_config(config).with_src(folder.join("src/lib.rs"));
    let mut header = Vec::new();
    source.generate().unwrap().write(&mut header);
    let path = folder.join("sparkcast.h");
    if std::env::var_os("SPARKCAST_DERIVE").is_some() {
        std::fs::write(&path, &header).unwrap();
    }
    let is_current = std::fs::read(path).unwrap() == header;
    assert!(is_current, "run SPARKCAST_DERIVE=1 cargo test --workspace derived");
}
