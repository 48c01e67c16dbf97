//! The scenes whose stored rows cannot be read. Those are left as they are until a scene is deleted.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io;

use parking_lot::RwLock;

/// Why, by name.
#[derive(Default)]
pub(crate) struct SetAside(RwLock<BTreeMap<String, String>>);

impl SetAside {
    /// Gives the error for whoever asks for it.
    pub fn add(&self, scene: &str, cause: impl Display) -> io::Error {
        let cause = cause.to_string();
        if self.0.write().insert(scene.to_owned(), cause.clone()).is_none() {
            tracing::error!(scene, cause, "a damaged scene is set aside until it is deleted");
        }
        damaged(scene, &cause)
    }

    pub fn remove(&self, scene: &str) {
        if self.contains(scene) {
            self.0.write().remove(scene);
        }
    }

    pub fn contains(&self, scene: &str) -> bool {
        self.0.read().contains_key(scene)
    }

    pub fn check(&self, scene: &str) -> io::Result<()> {
        self.0.read().get(scene).map_or(Ok(()), |cause| Err(damaged(scene, cause)))
    }

    pub fn names(&self) -> Vec<String> {
        self.0.read().keys().cloned().collect()
    }
}

fn damaged(scene: &str, cause: &str) -> io::Error {
    let detail = format!("scene {scene:?} is damaged ({cause}), and set aside until it is deleted");
    io::Error::new(io::ErrorKind::InvalidData, detail)
}
