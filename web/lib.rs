//! The browser viewer and the studio, as files for a server to embed.
//!
//! This crate is internal, and may change in any release. Use `sparkcast-client` or `sparkcast-viewer`.

/// A file as it is served.
#[derive(Clone, Copy, Debug)]
pub struct File {
    /// Its content.
    pub bytes: &'static [u8],
    /// The same, for a client that accepts gzip.
    pub gzipped: &'static [u8],
    /// For the header of that name.
    pub content_type: &'static str,
    /// Likewise, with its quotes. It is weak, since both encodings have it.
    pub etag: &'static str,
}

/// In order of path.
static FILES: &[(&str, File)] = include!(concat!(env!("OUT_DIR"), "/files.rs"));

/// The file at a path such as `sparkcast.js`, `view/index.html` or `src/viewer.js`.
pub fn file(path: &str) -> Option<File> {
    FILES.binary_search_by_key(&path, |(path, _)| path).ok().map(|at| FILES[at].1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_module_with_its_shaders_is_at_most_100_kb_gzipped() {
        let module = file("sparkcast.js").unwrap();
        let text = str::from_utf8(module.bytes).unwrap();
        assert!(text.contains("textureLoad") && text.contains("texelFetch"), "WGSL and GLSL");
        assert!(module.gzipped.len() <= 100_000, "{} bytes", module.gzipped.len());
    }

    #[test]
    fn the_pages_are_served_and_what_only_developers_need_is_not() {
        for page in ["doctor/index.html", "view/index.html", "studio/index.html"] {
            assert!(file(page).unwrap().content_type.starts_with("text/html"));
        }
        assert_ne!(file("sparkcast.d.ts").unwrap().etag, file("src/shaders.js").unwrap().etag);
        for path in ["package.json", "test/support/index.js", "src", "src/../package.json", ""] {
            assert!(file(path).is_none(), "{path}");
        }
    }
}
