//! Compiles pipelines, on the side where that can be done, and keeps those that are in use.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, LazyLock, OnceLock, mpsc};
use std::time::{Duration, Instant};

/// Beyond this many, each new one takes the place of one that has been idle for long.
const KEPT: usize = 256;
const IDLE: Duration = Duration::from_secs(60);

/// One thread for the process, so that the frames keep the other cores.
static COMPILER: LazyLock<mpsc::Sender<Box<dyn FnOnce() + Send>>> = LazyLock::new(|| {
    let (sender, jobs) = mpsc::channel::<Box<dyn FnOnce() + Send>>();
    std::thread::spawn(move || jobs.into_iter().for_each(|job| job()));
    sender
});

/// Each with when it was last used.
pub(crate) struct Pipelines<Key, Pipeline>(HashMap<Key, (Arc<OnceLock<Pipeline>>, Instant)>);

impl<Key: Copy + Eq + Hash, Pipeline: Send + Sync + 'static> Pipelines<Key, Pipeline> {
    pub fn new() -> Self {
        Pipelines(HashMap::new())
    }

    /// It waits for one that is not ready.
    pub fn get(&mut self, key: Key, make: impl FnOnce() -> Pipeline) -> &Pipeline {
        self.get_at(Instant::now(), key, make)
    }

    /// Says whether one is ready, and has it made on another thread if it is new.
    pub fn request(&mut self, key: Key, make: impl FnOnce() -> Pipeline + Send + 'static) -> bool {
        let (is_new, cell) = (!self.0.contains_key(&key), self.cell(Instant::now(), key));
        if is_new {
            // Nothing is made for a viewer that has gone.
            let cell = Arc::downgrade(cell);
            _ = COMPILER
                .send(Box::new(move || _ = cell.upgrade().inspect(|it| _ = it.get_or_init(make))));
        }
        cell.get().is_some()
    }

    fn get_at(&mut self, now: Instant, key: Key, make: impl FnOnce() -> Pipeline) -> &Pipeline {
        self.cell(now, key).get_or_init(make)
    }

    fn cell(&mut self, now: Instant, key: Key) -> &Arc<OnceLock<Pipeline>> {
        while self.0.len() >= KEPT
            && !self.0.contains_key(&key)
            && let Some((&oldest, (_, used))) = self.0.iter().min_by_key(|(_, (_, used))| used)
            && now - *used >= IDLE
        {
            self.0.remove(&oldest);
        }
        let (cell, used) = self.0.entry(key).or_insert_with(|| (Arc::default(), now));
        *used = now;
        cell
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn idle_ones_make_way_and_busy_ones_never_do() {
        let (mut pipelines, start) = (Pipelines::new(), Instant::now());
        (0..300).for_each(|key| _ = pipelines.get_at(start, key, || key));
        assert_eq!(pipelines.0.len(), 300);
        for key in 300..2000 {
            let now = start + Duration::from_secs(key - 299);
            pipelines.get_at(now, key, || key);
            assert_eq!(*pipelines.get_at(now, 7, || 0), 7);
        }
        assert_eq!(pipelines.0.len(), KEPT);
    }
}
