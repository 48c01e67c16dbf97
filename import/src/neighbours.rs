//! Where the pictures and other files that a file names are looked for.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

/// One byte more is read, which tells a file that is too long.
pub(crate) const MAX_BYTES: usize = 16 << 20;
const MAX_SHEETS: usize = 64;
const MAX_PARTS: usize = 64;

/// The files beside the one that is imported.
pub trait Neighbours {
    /// A file by its path as the effect has it, with `/` between its parts.
    fn read(&mut self, path: &str) -> Option<Vec<u8>>;

    /// A file that a Godot scene names: `res://` and a path in its project, or else a path from the scene.
    fn resource(&mut self, path: &str) -> Option<Vec<u8>> {
        self.read(path)
    }

    /// The names of the files that may describe a sprite sheet.
    fn sheets(&mut self) -> Vec<String> {
        Vec::new()
    }
}

/// A folder on this machine. Nothing outside it is opened, whatever a path says, except that a Godot
/// scene has its whole project.
pub struct Folder(PathBuf);

impl Folder {
    /// The one that holds a file.
    pub fn beside(file: &Path) -> Folder {
        Folder(file.parent().filter(|it| *it != "").unwrap_or(Path::new(".")).to_owned())
    }

    fn names(folder: &Path) -> Vec<String> {
        let entries = folder.read_dir().into_iter().flatten().flatten();
        let mut names: Vec<_> =
            entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
        names.sort();
        names
    }

    /// Each part must be listed in the one before, in any case, so `..` and roots lead nowhere.
    fn open<'a>(&self, mut parts: impl Iterator<Item = &'a str>) -> Option<Vec<u8>> {
        let path = parts.try_fold(self.0.clone(), |folder, part| {
            let names = Folder::names(&folder);
            let found = names
                .iter()
                .find(|it| *it == part)
                .or_else(|| names.iter().find(|it| it.eq_ignore_ascii_case(part)));
            Some(folder.join(found?))
        })?;
        let is_inside =
            path.canonicalize().ok()?.starts_with(self.0.canonicalize().ok()?) && path.is_file();
        let mut bytes = Vec::new();
        File::open(is_inside.then_some(path)?)
            .ok()?
            .take(MAX_BYTES as u64 + 1)
            .read_to_end(&mut bytes)
            .ok()?;
        Some(bytes)
    }
}

impl Neighbours for Folder {
    /// Paths are often from their author's machine, so the last part alone comes next.
    fn read(&mut self, path: &str) -> Option<Vec<u8>> {
        self.open(path.split('/').filter(|part| *part != "."))
            .or_else(|| self.open(path.rsplit('/').take(1)))
    }

    /// A scene that was copied out of its project finds its files by as much of their paths as is there.
    fn resource(&mut self, path: &str) -> Option<Vec<u8>> {
        let here = self.0.canonicalize().ok()?;
        let root = here.ancestors().find(|it| it.join("project.godot").is_file());
        let (start, path) = match path.strip_prefix("res://") {
            Some(rest) => (Path::new(""), rest),
            None => (here.strip_prefix(root.unwrap_or(&here)).ok()?, path),
        };
        let mut parts = Vec::from_iter(start.iter().filter_map(|it| it.to_str()));
        for part in path.split('/').take(MAX_PARTS) {
            match part {
                "" | "." => {}
                ".." if parts.pop().is_some() || root.is_none() => {}
                _ => parts.push(part),
            }
        }
        match root {
            Some(root) => Folder(root.to_owned()).open(parts.into_iter()),
            None => (0..parts.len()).find_map(|first| self.open(parts[first..].iter().copied())),
        }
    }

    fn sheets(&mut self) -> Vec<String> {
        Folder::names(&self.0)
            .into_iter()
            .filter(|name| name.ends_with(".json"))
            .take(MAX_SHEETS)
            .collect()
    }
}
