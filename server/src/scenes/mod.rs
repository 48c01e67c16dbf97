//! The scenes that are running, by name. Each has a [`Host`], which takes its commands through the log,
//! runs its timers on the real clock, and sends what it decides to viewers and event streams.

mod alerts;
mod audits;
mod bulletin;
mod checksums;
mod colliders;
mod encoding;
mod fanout;
mod following;
mod host;
mod intake;
mod journal;
mod listing;
mod live;
mod outbox;
mod pace;
mod replicator;
mod reports;
mod roster;
mod services;
mod writer;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::future::{Ready, ready};
use std::io;
use std::sync::Arc;

use futures_util::{StreamExt, TryStreamExt, stream};
use parking_lot::Mutex;
use sparkcast_protocol::Tick;
use sparkcast_scene::Scene;
use tokio_util::sync::CancellationToken;

pub(crate) use self::checksums::{Failure, check_history, check_steps};
pub(crate) use self::encoding::encode;
pub(crate) use self::fanout::{Frame, Listener};
pub(crate) use self::host::Host;
use self::host::Log;
pub(crate) use self::journal::{Missed, Reader, Record};
use self::listing::Listing;
pub(crate) use self::outbox::Subscription;
pub(crate) use self::roster::{Presence, RosterEntry};
pub(crate) use self::services::Services;
use crate::base::Limit;
use crate::storage::{Beat, Cluster, Recovered, ViewerQuery};

/// How many scenes are read from a cluster at once.
const READ_AT_ONCE: usize = 32;

#[derive(Clone)]
pub(crate) struct Scenes {
    services: Arc<Services>,
    hosts: Arc<Mutex<BTreeMap<String, Arc<Host>>>>,
    listed: Arc<Mutex<Listing>>,
    /// The scenes that each player has made through this server.
    made_by_players: Arc<Mutex<HashMap<String, BTreeSet<String>>>>,
    closed: CancellationToken,
}

impl Scenes {
    pub fn start(services: Arc<Services>, recovered: Vec<Recovered>) -> Scenes {
        let (hosts, listed, made_by_players, closed) = Default::default();
        let scenes = Scenes { services, hosts, listed, made_by_players, closed };
        for Recovered { name, scene, entries } in recovered {
            let host = Host::new(&name, &scenes.services, Some((scene, entries)));
            let mut hosts = scenes.hosts.lock();
            hosts.insert(name, scenes.spawn(host));
        }
        scenes
    }

    /// Those that are running. In a cluster there may be [more](Self::survey).
    pub fn all(&self) -> Vec<Arc<Host>> {
        self.hosts.lock().values().cloned().collect()
    }

    /// Looks at each scene with a wanted name as it is now, in order of name, until so many have given
    /// something. A node does not begin to follow them.
    pub async fn survey<T>(
        &self,
        is_wanted: impl Fn(&str) -> bool,
        look: impl Fn(&str, &mut Scene) -> Option<T>,
        most: usize,
    ) -> io::Result<Vec<T>> {
        let Some(cluster) = self.services.storage.cluster() else {
            let hosts = self.all().into_iter().filter(|host| is_wanted(&host.live.name));
            let look = |host: Arc<Host>| host.live.read(|it| look(&host.live.name, it));
            return Ok(hosts.filter_map(look).take(most).collect());
        };
        let (beat, look) = (cluster.beat().await?, &look);
        let mut names = cluster.scene_names().await?;
        names.retain(|name| is_wanted(name));
        let looks = stream::iter(names).map(|name: String| async move {
            let Some(host) = self.running(&name) else {
                return Ok(look(&name, &mut cluster.restore(&name, beat).await?.scene));
            };
            if let Log::Shared(replicator) = &host.log {
                replicator.catch_up(beat, 0).await?;
            }
            io::Result::Ok(host.live.read(|scene| look(&name, scene)))
        });
        let found =
            looks.buffered(READ_AT_ONCE).filter(is_readable).try_filter_map(|it| ready(Ok(it)));
        found.take(most).try_collect().await
    }

    /// The hosts of the scenes that pass a test.
    pub async fn select(&self, passes: impl Fn(&Scene) -> bool) -> io::Result<Vec<Arc<Host>>> {
        let name_if = |name: &str, scene: &mut Scene| passes(scene).then(|| name.to_owned());
        let names = self.survey(|_| true, name_if, usize::MAX).await?;
        match self.services.storage.cluster() {
            Some(cluster) => self.visit_all(names, cluster.last_beat()).await,
            None => Ok(names.iter().filter_map(|name| self.running(name)).collect()),
        }
    }

    /// Has this node follow a scene of its cluster, and brings that up to a beat.
    pub async fn visit(&self, name: &str, beat: Beat) -> io::Result<Arc<Host>> {
        let host = self.host(name);
        if let Log::Shared(replicator) = &host.log {
            replicator.note_use();
            replicator.catch_up(beat, 0).await?;
        }
        Ok(host)
    }

    async fn visit_all(&self, names: Vec<String>, beat: Beat) -> io::Result<Vec<Arc<Host>>> {
        let visits = stream::iter(names).map(|name| async move { self.visit(&name, beat).await });
        visits.buffered(READ_AT_ONCE).filter(is_readable).try_collect().await
    }

    /// Reads which scenes a cluster has, to count them against the limit.
    pub async fn list_names(&self) -> io::Result<()> {
        let Some(cluster) = self.services.storage.cluster() else { return Ok(()) };
        cluster.scene_names().await.map(|names| self.listed.lock().renew(names))
    }

    /// How many viewers a scene has, on all nodes.
    pub fn count_viewers(&self, name: &str) -> usize {
        let elsewhere = self.services.storage.cluster().map_or(0, |it| it.peers.viewers(name));
        elsewhere + self.running(name).map_or(0, |host| host.live.fanout.count())
    }

    /// A scene's first viewers after an id, on all nodes, and maybe more.
    pub async fn list_viewers(&self, query: &ViewerQuery) -> Vec<(String, Presence)> {
        let mut found = self.viewers_here(query);
        if let Some(cluster) = self.services.storage.cluster() {
            found.extend(cluster.viewers_elsewhere(query).await);
            found.sort_by(|a, b| a.0.cmp(&b.0));
        }
        found
    }

    fn viewers_here(&self, query: &ViewerQuery) -> Vec<(String, Presence)> {
        let host = self.running(&query.scene);
        host.map(|host| host.roster.after(&query.after, query.most)).unwrap_or_default()
    }

    /// Answers the other nodes' questions about the viewers here.
    pub async fn share_viewers(&self, cluster: &Cluster) -> io::Result<()> {
        let count = |host: Arc<Host>| (host.live.name.clone(), host.live.fanout.count());
        let counts = || self.all().into_iter().map(count).filter(|it| it.1 > 0).collect();
        cluster.share_viewers(counts, |query| self.viewers_here(query)).await
    }

    pub fn is_empty(&self) -> bool {
        self.hosts.lock().is_empty()
    }

    /// A scene's host, if it is running.
    pub fn running(&self, name: &str) -> Option<Arc<Host>> {
        self.hosts.lock().get(name).cloned()
    }

    /// The host of a scene that exists.
    pub fn find(&self, name: &str) -> Option<Arc<Host>> {
        self.running(name).filter(|host| host.live.read(|scene| scene.exists()))
    }

    /// The host of a scene, whether or not the scene exists. It runs while either is in use.
    pub fn host(&self, name: &str) -> Arc<Host> {
        self.host_among(&mut self.hosts.lock(), name)
    }

    /// The host for a command that may make its scene, unless there are too many.
    pub fn host_with_room(&self, name: &str, player: Option<&str>) -> Result<Arc<Host>, Limit> {
        let (mut hosts, mut listed) = (self.hosts.lock(), self.listed.lock());
        if listed.contains(name) || hosts.get(name).is_some_and(|host| host.live.is_claimed()) {
            return Ok(self.host_among(&mut hosts, name));
        }
        let (limits, is_node) = (&self.services.limits, self.services.storage.cluster().is_some());
        if is_node {
            limits.scenes.allows(listed.count() as u64 + 1)?;
        } else if hosts.len() >= limits.scenes.as_usize() {
            let claimed = hosts.values().filter(|host| host.live.is_claimed());
            limits.scenes.allows(claimed.count() as u64 + 1)?;
        }
        if let Some(player) = player {
            let mut made_by_players = self.made_by_players.lock();
            let own = made_by_players.entry(player.to_owned()).or_default();
            own.retain(|it| it != name && is_players(it, &hosts, &listed));
            limits.player_scenes.allows(own.len() as u64 + 1)?;
            own.insert(name.to_owned());
        }
        if is_node {
            listed.add(name);
        }
        Ok(self.host_among(&mut hosts, name))
    }

    /// Forgets who made the scenes that have gone, and the events that no viewer can ask for.
    pub fn tidy(&self) {
        self.services.colliders.tidy();
        let (hosts, listed) = (self.hosts.lock(), self.listed.lock());
        let now = Tick::at_micros(self.services.clock.now());
        hosts.values().for_each(|host| host.reports.tidy(now));
        self.made_by_players.lock().retain(|_, own| {
            own.retain(|name| is_players(name, &hosts, &listed));
            !own.is_empty()
        });
    }

    /// Trims every log, so that the next start has nothing to replay, and stops the timers.
    pub async fn close(&self) {
        let hosts = self.all();
        let trims = hosts.iter().filter_map(|host| match &host.log {
            Log::Own(writer) => Some(writer.trim()),
            Log::Shared(_) => None,
        });
        futures_util::future::join_all(trims).await;
        self.closed.cancel();
    }

    fn host_among(&self, hosts: &mut BTreeMap<String, Arc<Host>>, name: &str) -> Arc<Host> {
        let start = || self.spawn(Host::new(name, &self.services, None));
        hosts.entry(name.to_owned()).or_insert_with(start).clone()
    }

    fn spawn(&self, host: Host) -> Arc<Host> {
        let host = Arc::new(host);
        tokio::spawn(self.closed.clone().run_until_cancelled_owned(self.clone().run(host.clone())));
        host
    }

    async fn run(self, host: Arc<Host>) {
        loop {
            host.run_until_vacant().await;
            let mut hosts = self.hosts.lock();
            // This task and the map. Any other owner got it under the lock that is held here.
            if Arc::strong_count(&host) == 2 && host.is_vacant() {
                hosts.remove(&host.live.name);
                return;
            }
        }
    }
}

/// Whether a scene that a player made is still there, and no admin has taken it over.
fn is_players(name: &str, hosts: &BTreeMap<String, Arc<Host>>, listed: &Listing) -> bool {
    hosts.get(name).map_or(listed.contains(name), |host| !host.live.read(|it| it.is_declared()))
}

/// A scene that is set aside does not keep the others from being read.
fn is_readable<T>(read: &io::Result<T>) -> Ready<bool> {
    ready(!read.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::InvalidData))
}
