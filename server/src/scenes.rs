//! The scenes that are running, by name.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::future::{Ready, ready};
use std::io;
use std::sync::Arc;

use futures_util::{StreamExt, TryStreamExt, stream};
use parking_lot::Mutex;
use sparkcast_scene::Scene;
use tokio_util::sync::CancellationToken;

use crate::cluster::{Beat, Listing};
use crate::host::{Host, Logs, Services};
use crate::limits::Limit;
use crate::recovery::Recovered;

/// How many scenes are read from a cluster at once.
const READ_AT_ONCE: usize = 32;

#[derive(Clone)]
pub(crate) struct Scenes {
    services: Arc<Services>,
    hosts: Arc<Mutex<BTreeMap<String, Arc<Host>>>>,
    listed: Arc<Mutex<Listing>>,
    /// The scenes that each player has made through this server.
    founded: Arc<Mutex<HashMap<String, BTreeSet<String>>>>,
    closed: CancellationToken,
}

impl Scenes {
    pub fn start(services: Arc<Services>, recovered: Vec<Recovered>) -> Scenes {
        let (hosts, listed, founded, closed) = Default::default();
        let scenes = Scenes { services, hosts, listed, founded, closed };
        for Recovered { name, scene, entries } in recovered {
            let host = Host::recovered(&name, scenes.services.clone(), scene, entries);
            let mut hosts = scenes.hosts.lock();
            hosts.insert(name, scenes.spawn(host));
        }
        scenes
    }

    /// Those that are running. In a cluster there may be [more](Self::survey).
    pub fn all(&self) -> Vec<Arc<Host>> {
        self.hosts.lock().values().cloned().collect()
    }

    /// Looks at each scene with a wanted name as it is now, and gives what was found. A node does
    /// not begin to follow them.
    pub async fn survey<T>(
        &self,
        is_wanted: impl Fn(&str) -> bool,
        look: impl Fn(&str, &mut Scene) -> Option<T>,
    ) -> io::Result<Vec<T>> {
        self.survey_some(is_wanted, look, usize::MAX).await
    }

    /// Likewise in order of name, until so many are found.
    pub async fn survey_some<T>(
        &self,
        is_wanted: impl Fn(&str) -> bool,
        look: impl Fn(&str, &mut Scene) -> Option<T>,
        most: usize,
    ) -> io::Result<Vec<T>> {
        let Some(cluster) = self.services.cluster() else {
            let hosts = self.all().into_iter().filter(|host| is_wanted(host.name()));
            return Ok(hosts
                .filter_map(|host| host.read(|it| look(host.name(), it)))
                .take(most)
                .collect());
        };
        let (beat, look) = (cluster.beat().await?, &look);
        let mut names = cluster.scene_names().await?;
        names.retain(|name| is_wanted(name));
        let looks = stream::iter(names).map(|name: String| async move {
            let Some(host) = self.running(&name) else {
                return Ok(look(&name, &mut cluster.restore(&name, beat).await?.scene));
            };
            host.catch_up(cluster, (beat, beat.sequence)).await?;
            io::Result::Ok(host.read(|scene| look(&name, scene)))
        });
        let found =
            looks.buffered(READ_AT_ONCE).filter(is_readable).try_filter_map(|it| ready(Ok(it)));
        found.take(most).try_collect().await
    }

    /// The hosts of all scenes with a wanted name, as they are now.
    pub async fn gather(&self, is_wanted: impl Fn(&str) -> bool) -> io::Result<Vec<Arc<Host>>> {
        let Some(cluster) = self.services.cluster() else {
            return Ok(self.all().into_iter().filter(|host| is_wanted(host.name())).collect());
        };
        let beat = cluster.beat().await?;
        let mut names = cluster.scene_names().await?;
        names.retain(|name| is_wanted(name));
        self.visit_all(names.into_iter().collect(), beat).await
    }

    /// The hosts of the scenes that pass a test.
    pub async fn select(&self, passes: impl Fn(&Scene) -> bool) -> io::Result<Vec<Arc<Host>>> {
        let names =
            self.survey(|_| true, |name, scene| passes(scene).then(|| name.to_owned())).await?;
        match self.services.cluster() {
            Some(cluster) => self.visit_all(names, cluster.last_beat()).await,
            None => Ok(names.iter().filter_map(|name| self.running(name)).collect()),
        }
    }

    /// Has this node follow a scene of its cluster, and brings that up to a beat.
    pub async fn visit(&self, name: &str, beat: Beat) -> io::Result<Arc<Host>> {
        let host = self.host(name);
        if let Some(cluster) = self.services.cluster() {
            host.visit(cluster, beat).await?;
        }
        Ok(host)
    }

    pub async fn visit_all(&self, names: Vec<String>, beat: Beat) -> io::Result<Vec<Arc<Host>>> {
        let visits = stream::iter(names).map(|name| async move { self.visit(&name, beat).await });
        visits.buffered(READ_AT_ONCE).filter(is_readable).try_collect().await
    }

    /// Notes which scenes the cluster has.
    pub fn note_names(&self, names: BTreeSet<String>) {
        self.listed.lock().renew(names);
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
        self.running(name).filter(|host| host.read(|scene| scene.exists()))
    }

    /// The host of a scene, whether or not the scene exists. It runs while either is in use.
    pub fn host(&self, name: &str) -> Arc<Host> {
        self.host_among(&mut self.hosts.lock(), name)
    }

    /// The host for a command that may make its scene, unless there are too many.
    pub fn host_with_room(&self, name: &str, player: Option<&str>) -> Result<Arc<Host>, Limit> {
        let (mut hosts, mut listed) = (self.hosts.lock(), self.listed.lock());
        if listed.contains(name) || hosts.get(name).is_some_and(|host| host.is_claimed()) {
            return Ok(self.host_among(&mut hosts, name));
        }
        let (limits, is_node) = (&self.services.limits, self.services.cluster().is_some());
        if is_node {
            limits.scenes.allows(listed.count() as u64 + 1)?;
        } else if hosts.len() >= limits.scenes.as_usize() {
            limits
                .scenes
                .allows(hosts.values().filter(|host| host.is_claimed()).count() as u64 + 1)?;
        }
        if let Some(player) = player {
            let mut founded = self.founded.lock();
            let own = founded.entry(player.to_owned()).or_default();
            own.retain(|it| it != name && is_players(it, &hosts, &listed));
            limits.player_scenes.allows(own.len() as u64 + 1)?;
            own.insert(name.to_owned());
        }
        if is_node {
            listed.add(name);
        }
        Ok(self.host_among(&mut hosts, name))
    }

    /// Forgets who made the scenes that have gone.
    pub fn tidy(&self) {
        let (hosts, listed) = (self.hosts.lock(), self.listed.lock());
        self.founded.lock().retain(|_, own| {
            own.retain(|name| is_players(name, &hosts, &listed));
            !own.is_empty()
        });
    }

    /// Deletes all that is stored of a scene that cannot be read.
    pub async fn discard(&self, name: &str) -> io::Result<()> {
        match &self.services.logs {
            Logs::Own(log) => log.compact(name, None).await.map(drop)?,
            Logs::Shared(cluster) => cluster.discard_scene(name).await?,
        }
        self.services.set_aside.remove(name);
        Ok(())
    }

    /// Trims every log, so that the next start has nothing to replay, and stops the timers.
    pub async fn close(&self) {
        let hosts = self.all();
        futures_util::future::join_all(hosts.iter().map(|host| host.trim_log())).await;
        self.closed.cancel();
    }

    fn host_among(&self, hosts: &mut BTreeMap<String, Arc<Host>>, name: &str) -> Arc<Host> {
        let start = || self.spawn(Host::new(name, self.services.clone()));
        hosts.entry(name.to_owned()).or_insert_with(start).clone()
    }

    fn spawn(&self, host: Host) -> Arc<Host> {
        let host = Arc::new(host);
        tokio::spawn(self.closed.clone().run_until_cancelled_owned(self.clone().run(host.clone())));
        host
    }

    async fn run(self, host: Arc<Host>) {
        loop {
            host.serve_until_vacant().await;
            let mut hosts = self.hosts.lock();
            // This task and the map. Any other owner got it under the lock that is held here.
            if Arc::strong_count(&host) == 2 && host.is_vacant() {
                hosts.remove(host.name());
                return;
            }
        }
    }
}

/// Whether a scene that a player made is still there, and no admin has taken it over.
fn is_players(name: &str, hosts: &BTreeMap<String, Arc<Host>>, listed: &Listing) -> bool {
    hosts.get(name).map_or(listed.contains(name), |host| !host.read(|scene| scene.is_declared()))
}

/// A scene that is set aside does not keep the others from being read.
fn is_readable<T>(read: &io::Result<T>) -> Ready<bool> {
    ready(!read.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::InvalidData))
}
