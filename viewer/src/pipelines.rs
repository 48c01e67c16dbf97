//! Keeps the pipelines that are in use, so that a viewer which runs for months does not keep all.

use std::collections::HashMap;
use std::hash::Hash;
use std::time::{Duration, Instant};

/// Beyond this many, each new one takes the place of one that has been idle for long.
const KEPT: usize = 256;
const IDLE: Duration = Duration::from_secs(60);

/// Each with when it was last used.
pub(crate) struct Pipelines<Key, Pipeline>(HashMap<Key, (Pipeline, Instant)>);

impl<Key: Copy + Eq + Hash, Pipeline> Pipelines<Key, Pipeline> {
    pub fn new() -> Self {
        Pipelines(HashMap::new())
    }

    pub fn get(&mut self, key: Key, make: impl FnOnce() -> Pipeline) -> &Pipeline {
        self.get_at(Instant::now(), key, make)
    }

    fn get_at(&mut self, now: Instant, key: Key, make: impl FnOnce() -> Pipeline) -> &Pipeline {
        while self.0.len() >= KEPT
            && !self.0.contains_key(&key)
            && let Some((&oldest, (_, used))) = self.0.iter().min_by_key(|(_, (_, used))| used)
            && now - *used >= IDLE
        {
            self.0.remove(&oldest);
        }
        let (pipeline, used) = self.0.entry(key).or_insert_with(|| (make(), now));
        *used = now;
        pipeline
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
