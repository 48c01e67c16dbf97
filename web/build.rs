//! Makes the files that a server embeds.

#[path = "build/shaders.rs"]
mod shaders;

fn main() {
    let out = std::path::PathBuf::from(std::env::var_os("OUT_DIR").unwrap());
    std::fs::write(out.join("shaders.js"), shaders::module()).unwrap();
}
