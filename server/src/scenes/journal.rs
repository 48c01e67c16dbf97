//! The recent notices of the scenes that are followed, so that an event stream can go on where it
//! broke off.
//!
//! Notices are numbered across the server. Each name or prefix that is followed has a channel, which
//! outlasts its last reader and knows from which number on it is complete.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use serde::Serialize;
use slab::Slab;
use sparkcast_protocol::Audience;
use sparkcast_scene::{Notice, NoticeKind};
use tokio::sync::Notify;
use tokio::time::Instant;

/// How long a notice is kept, and a channel that nobody reads. A stream is promised a minute, and
/// its last id may be older than its end.
const KEPT: Duration = Duration::from_secs(90);
/// The most notices that one read takes from a channel.
const MAX_READ: usize = 256;
/// A larger notice counts as several toward the backlog.
const NOTICE_BYTES: usize = 512;
/// Beyond this many channels, one goes with its last reader.
const MAX_CHANNELS: usize = 100_000;

pub(crate) struct Journal {
    /// Tells this process's numbers from another's.
    epoch: u64,
    backlog: usize,
    /// Changes whenever a channel comes or goes.
    generation: AtomicU64,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    last: u64,
    by_name: HashMap<String, Channel>,
    by_prefix: HashMap<String, Channel>,
}

struct Channel {
    records: VecDeque<Arc<Record>>,
    /// It has all of its scenes' notices after this number.
    lost: u64,
    /// Of all its records.
    weight: usize,
    readers: Slab<Arc<Notify>>,
    left: Instant,
}

pub(crate) struct Record {
    pub number: u64,
    pub kind: NoticeKind,
    pub audience: Audience,
    /// Compact JSON, which has no line break.
    pub data: String,
    made: Instant,
}

/// A place in some channels.
pub(crate) struct Reader {
    journal: Arc<Journal>,
    /// Each pattern, and its key among that channel's readers.
    keys: Vec<(String, usize)>,
    pub news: Arc<Notify>,
    /// It has read all up to this number.
    pub cursor: u64,
}

/// Notices after a reader's place are gone. It has moved on past them.
#[derive(Debug, PartialEq)]
pub(crate) struct Missed;

impl Journal {
    pub fn new(backlog: usize) -> Journal {
        let (generation, state) = (AtomicU64::new(1), Mutex::default());
        Journal { epoch: fastrand::u64(..1 << 48), backlog, generation, state }
    }

    pub fn generation(&self) -> u64 {
        self.generation.load(Ordering::SeqCst)
    }

    pub fn follows_any(&self) -> bool {
        let State { by_name, by_prefix, .. } = &*self.state.lock();
        by_name.len() + by_prefix.len() > 0
    }

    pub fn follows(&self, scene: &str) -> bool {
        let mut is_followed = false;
        self.state.lock().each_channel_of(scene, |_| is_followed = true);
        is_followed
    }

    pub fn publish(&self, scene: &str, notices: &[Notice]) {
        #[derive(Serialize)]
        struct Data<'a> {
            #[serde(flatten)]
            notice: &'a Notice,
            scene: &'a str,
        }
        let encode = |notice| {
            serde_json::to_string(&Data { notice, scene }).expect("a notice has only string keys")
        };
        let (texts, made): (Vec<_>, _) = (notices.iter().map(encode).collect(), Instant::now());
        let state = &mut *self.state.lock();
        let record = |(notice, data): (&Notice, _)| {
            state.last += 1;
            Arc::new(Record {
                number: state.last,
                kind: notice.kind,
                audience: notice.audience.clone(),
                data,
                made,
            })
        };
        let records: Vec<_> = notices.iter().zip(texts).map(record).collect();
        state.each_channel_of(scene, |channel| {
            channel.records.extend(records.iter().cloned());
            channel.weight += records.iter().map(|record| record.weight()).sum::<usize>();
            channel.drop_while(|_, weight| weight > self.backlog);
            channel.readers.iter().for_each(|(_, news)| news.notify_one());
        });
    }

    /// A reader of names, and prefixes that end in `*`: from now on, or from after an event's id.
    pub fn read(self: &Arc<Self>, patterns: &[String], after: Option<&str>) -> Reader {
        let (state, news) = (&mut *self.state.lock(), Arc::new(Notify::new()));
        // A new channel starts at a number of its own, which no earlier id can have reached.
        state.last += 1;
        let last = state.last;
        let enter = |pattern: &String| {
            let (channels, key) = state.channels_for(pattern);
            let channel = channels.entry(key.to_owned()).or_insert_with(|| {
                self.generation.fetch_add(1, Ordering::SeqCst);
                Channel {
                    records: VecDeque::new(),
                    lost: last,
                    weight: 0,
                    readers: Slab::new(),
                    left: Instant::now(),
                }
            });
            (pattern.clone(), channel.readers.insert(news.clone()))
        };
        let keys = patterns.iter().map(enter).collect();
        let cursor =
            after.map_or(last, |id| self.number_in(id).filter(|&it| it < last).unwrap_or(0));
        Reader { journal: self.clone(), keys, news, cursor }
    }

    /// Drops old notices, and the channels that nobody has come back to.
    pub fn sweep(&self) {
        let State { by_name, by_prefix, .. } = &mut *self.state.lock();
        for channels in [by_name, by_prefix] {
            channels.retain(|_, channel| {
                channel.drop_while(|oldest, _| oldest.made.elapsed() >= KEPT);
                let is_kept = !channel.readers.is_empty() || channel.left.elapsed() < KEPT;
                self.generation.fetch_add((!is_kept).into(), Ordering::SeqCst);
                is_kept
            });
        }
    }

    /// A number as an event's id.
    pub fn id(&self, number: u64) -> String {
        format!("{:x}-{number}", self.epoch)
    }

    fn number_in(&self, id: &str) -> Option<u64> {
        id.split_once('-')?.1.parse().ok().filter(|&number| self.id(number) == id)
    }
}

impl State {
    fn channels_for<'a>(&mut self, pattern: &'a str) -> (&mut HashMap<String, Channel>, &'a str) {
        match pattern.strip_suffix('*') {
            Some(prefix) => (&mut self.by_prefix, prefix),
            None => (&mut self.by_name, pattern),
        }
    }

    fn channel(&mut self, pattern: &str) -> Option<&mut Channel> {
        let (channels, key) = self.channels_for(pattern);
        channels.get_mut(key)
    }

    fn each_channel_of(&mut self, scene: &str, mut visit: impl FnMut(&mut Channel)) {
        self.by_name.get_mut(scene).map(&mut visit);
        for prefix in (0..=scene.len()).filter_map(|length| scene.get(..length)) {
            self.by_prefix.get_mut(prefix).map(&mut visit);
        }
    }
}

impl Channel {
    /// `is_excess` is asked about the oldest record, and the weight of all.
    fn drop_while(&mut self, is_excess: impl Fn(&Record, usize) -> bool) {
        while let Some(oldest) = self.records.pop_front_if(|it| is_excess(it, self.weight)) {
            (self.lost, self.weight) = (oldest.number, self.weight - oldest.weight());
        }
    }
}

impl Record {
    fn weight(&self) -> usize {
        self.data.len().div_ceil(NOTICE_BYTES)
    }
}

impl Reader {
    /// The next notices, in order, or none if it has read them all.
    pub fn take(&mut self) -> Result<Vec<Arc<Record>>, Missed> {
        let (state, mut records, mut lost) = (&mut *self.journal.state.lock(), Vec::new(), 0);
        for (pattern, _) in &self.keys {
            let Some(channel) = state.channel(pattern) else { continue };
            let first = channel.records.partition_point(|it| it.number <= self.cursor);
            records.extend(channel.records.range(first..).take(MAX_READ).cloned());
            lost = lost.max(channel.lost);
        }
        if self.cursor < lost {
            self.cursor = lost;
            return Err(Missed);
        }
        records.sort_by_key(|record| record.number);
        records.dedup_by_key(|record| record.number);
        records.truncate(MAX_READ);
        self.cursor = records.last().map_or(state.last, |record| record.number);
        Ok(records)
    }
}

impl Drop for Reader {
    fn drop(&mut self) {
        let state = &mut *self.journal.state.lock();
        for (pattern, key) in &self.keys {
            let (channels, name) = state.channels_for(pattern);
            let Some(channel) = channels.get_mut(name) else { continue };
            channel.readers.remove(*key);
            channel.left = Instant::now();
            if channel.readers.is_empty() && channels.len() > MAX_CHANNELS {
                channels.remove(name);
                self.journal.generation.fetch_add(1, Ordering::SeqCst);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use sparkcast_protocol::Tick;
    use sparkcast_scene::About;

    use super::*;

    fn publish(journal: &Journal, scene: &str, ticks: std::ops::Range<i64>) {
        let notice = |tick| Notice::open(NoticeKind::Woke, Tick(tick), About::Scene {});
        journal.publish(scene, &ticks.map(notice).collect::<Vec<_>>());
    }

    fn ticks(reader: &mut Reader) -> Vec<i64> {
        let batches =
            std::iter::from_fn(|| Some(reader.take().unwrap()).filter(|it| !it.is_empty()));
        let data = batches.flatten().map(|it| serde_json::from_str(&it.data).unwrap());
        data.map(|it: serde_json::Value| it["tick"].as_i64().unwrap()).collect()
    }

    #[test]
    fn overlapping_patterns_give_each_notice_once_and_in_order() {
        let journal = Arc::new(Journal::new(1000));
        let mut reader = journal.read(&["a*".into(), "ab".into(), "c".into()], None);
        for (scene, ticks) in [("ab", 0..300), ("b", -9..0), ("c", 300..600), ("a", 600..700)] {
            publish(&journal, scene, ticks);
        }
        assert_eq!(ticks(&mut reader), Vec::from_iter(0..700));
        assert!(journal.follows("abc") && !journal.follows("cd"));
    }

    #[test]
    fn a_large_notice_takes_the_room_of_many() {
        let journal = Arc::new(Journal::new(10));
        let mut reader = journal.read(&["s".into()], None);
        let about =
            About::Viewer { viewer: String::new(), name: None, subject: Some("x".repeat(3000)) };
        journal.publish("s", &vec![Notice::open(NoticeKind::Desync, Tick(1), about); 2]);
        assert_eq!((reader.take().err(), ticks(&mut reader)), (Some(Missed), vec![1]));
    }

    #[tokio::test(start_paused = true)]
    async fn a_reader_goes_on_for_a_minute_and_is_told_of_any_gap() {
        let (journal, patterns) = (Arc::new(Journal::new(10)), ["s".to_owned()]);
        let id = journal.id(journal.read(&patterns, None).cursor);
        publish(&journal, "s", 0..10);
        tokio::time::advance(Duration::from_secs(60)).await;
        journal.sweep();
        assert_eq!(ticks(&mut journal.read(&patterns, Some(&id))), Vec::from_iter(0..10));

        publish(&journal, "s", 10..11);
        let mut overtaken = journal.read(&patterns, Some(&id));
        assert_eq!(overtaken.take().err(), Some(Missed));
        assert_eq!(ticks(&mut overtaken), Vec::from_iter(1..11));

        let id = journal.id(overtaken.cursor);
        drop(overtaken);
        tokio::time::advance(KEPT).await;
        journal.sweep();
        assert!(!journal.follows("s"));
        for id in [&id, "from-elsewhere", &journal.id(u64::MAX)] {
            assert_eq!(journal.read(&patterns, Some(id)).take().err(), Some(Missed));
        }
    }
}
