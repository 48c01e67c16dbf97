//! Makes the files that a server embeds: the shaders' module, the joined modules, and each file gzipped.

#[path = "build/bundle.rs"]
mod bundle;
#[path = "build/flatten.rs"]
mod flatten;
#[path = "build/glsl.rs"]
mod glsl;
#[path = "build/shaders.rs"]
mod shaders;
#[path = "build/shorten.rs"]
mod shorten;
#[path = "build/switches.rs"]
mod switches;

use std::fmt::Write as _;
use std::hash::{DefaultHasher, Hasher};
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::{env, fs};

use bundle::Files;
use flate2::Compression;
use flate2::write::GzEncoder;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const SERVED: [&str; 5] = ["doctor", "sparkcast.d.ts", "src", "studio", "view"];
/// Each is served as one file, with all that it imports.
const JOINED: [(&str, &str); 2] = [("package.js", MODULE), ("view/page.js", "view/page.js")];
/// The modules that draw in a host's context. The npm package ships them, so they include the level's shaders.
const HOSTED: [&str; 3] = ["sparkcast-pixi.js", "sparkcast-three.js", "sparkcast-webgl2.js"];
const MODULE: &str = "src/sparkcast.js";
const SHADERS: &str = "src/shaders.js";

fn main() {
    if let Err(error) = build() {
        println!("cargo::error={error}");
    }
}

fn build() -> Result {
    let (shaders, mut files) = (shaders::build()?, Files::new());
    for path in SERVED {
        println!("cargo::rerun-if-changed={path}");
        gather(path, &mut files)?;
    }
    // Other sites load this one, and few use the level. So it fetches those shaders when it needs them.
    let level = format!("level-{:016x}.json", hash(shaders.module().as_bytes()));
    files.insert(SHADERS.into(), shaders.module_without_level(&format!("web/{level}")).into());
    files.insert("sparkcast.js".into(), bundle::bundle(&files, MODULE)?.into());
    files.insert(level, shaders.level().into());
    files.insert(SHADERS.into(), shaders.module().into());
    for (name, entry) in JOINED {
        files.insert(name.to_owned(), bundle::bundle(&files, entry)?.into_bytes());
    }
    for name in HOSTED {
        let module = bundle_beside_engine(&files, &format!("src/{name}"))?;
        files.insert(name.to_owned(), module.into_bytes());
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let mut table = String::new();
    for (name, bytes) in &files {
        let mut gzip = GzEncoder::new(Vec::new(), Compression::best());
        // Each flush starts a block with codes of its own, and shaders want other codes than JavaScript.
        for block in bytes.chunks(1 << 15) {
            gzip.write_all(block)?;
            gzip.flush()?;
        }
        let plain = embed(&out.join(name), bytes)?;
        let gzipped = embed(&out.join(format!("{name}.gz")), &gzip.finish()?)?;
        let (content_type, etag) = (content_type(name)?, format!("W/\"{:016x}\"", hash(bytes)));
        let fields = format!("content_type: {content_type:?}, etag: {etag:?}");
        writeln!(table, "({name:?}, File {{ bytes: {plain}, gzipped: {gzipped}, {fields} }}),")?;
    }
    Ok(fs::write(out.join("files.rs"), format!("&[{table}]"))?)
}

/// Leaves the entry's imports of bare names, which take a line each, for the page to resolve.
fn bundle_beside_engine(files: &Files, entry: &str) -> Result<String> {
    let source = str::from_utf8(files.get(entry).ok_or(format!("{entry} is missing"))?)?;
    let is_bare = |line: &&str| line.starts_with("import ") && !line.contains(" from \".");
    let (imports, rest): (Vec<_>, Vec<_>) = source.lines().partition(is_bare);
    let mut files = files.clone();
    files.insert(entry.to_owned(), rest.join("\n").into_bytes());
    Ok(imports.concat() + &bundle::bundle(&files, entry)?)
}

fn gather(path: &str, files: &mut Files) -> Result {
    if !Path::new(path).is_dir() {
        files.insert(path.to_owned(), fs::read(path).map_err(|error| format!("{path}: {error}"))?);
        return Ok(());
    }
    for entry in fs::read_dir(path)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        // Editors and file managers leave these.
        if !name.starts_with(['.', '#']) && !name.ends_with('~') {
            gather(&format!("{path}/{name}"), files)?;
        }
    }
    Ok(())
}

/// Writes a file, and gives the expression that includes it.
fn embed(path: &Path, bytes: &[u8]) -> Result<String> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, bytes)?;
    Ok(format!("include_bytes!({path:?})"))
}

fn content_type(name: &str) -> Result<&'static str> {
    Ok(match name.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("html") => "text/html; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("json") => "application/json",
        Some("png") => "image/png",
        Some("svg") => "image/svg+xml",
        Some("ts") => "text/plain; charset=utf-8",
        _ => return Err(format!("{name}: build.rs has no content type for it").into()),
    })
}

fn hash(bytes: &[u8]) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(bytes);
    hasher.finish()
}
