//! Reads an effect again each time that it or one of its files has been saved.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use serde_json::Value;
use sparkcast_import::Options;
use sparkcast_window::Draft;

use crate::effect_file;

type Stamp = Option<(SystemTime, u64)>;

pub struct Reloader {
    path: PathBuf,
    options: Options,
    params: Value,
    seen: Vec<(PathBuf, Stamp)>,
}

impl Reloader {
    pub fn new(path: &Path, options: Options, params: Value) -> Reloader {
        Reloader { path: path.to_owned(), options, params, seen: Vec::new() }
    }

    pub fn load(&mut self) -> Result<Draft> {
        let (own, mut searched) = ((self.path.clone(), stamp(&self.path)), Vec::new());
        let file = effect_file::load_for(&self.path, (&self.options, &self.params), &mut searched);
        self.seen =
            searched.into_iter().map(|path| (path.clone(), stamp(&path))).chain([own]).collect();
        file.and_then(|file| {
            Ok(Draft { drawn: file.drawn()?, assets: file.assets, effect: file.effect })
        })
    }

    /// The new version or what is wrong with it, if there is one.
    pub fn poll(&mut self) -> Option<Result<Draft, String>> {
        // Many editors save by removing the file for a moment.
        stamp(&self.path)?;
        let has_changed = self.seen.iter().any(|(path, seen)| stamp(path) != *seen);
        has_changed.then(|| self.load().map_err(|error| format!("{error:#}")))
    }
}

fn stamp(path: &Path) -> Stamp {
    path.metadata().and_then(|it| Ok((it.modified()?, it.len()))).ok()
}
