//! A client that also looks after a viewer: it fetches its textures and meshes, and reports its frames.

mod fetcher;

use std::time::{Duration, Instant};

use sparkcast_protocol::Report;

use self::fetcher::Fetcher;
use crate::{
    Asset, Client, ClientEvent, Connection, Error, Local, Moment, Progress, SceneUrl, Viewer,
};

/// Any more often, and an idle viewer would cost over 200 bytes a second.
const REPORT_INTERVAL: Duration = Duration::from_secs(5);

/// Keeps a viewer up to date with a scene, on a server or local.
pub struct Follower {
    /// For commands, for a local scene's clock, and for how the connection stands.
    pub client: Client,
    fetcher: Option<Fetcher>,
    /// A local scene's, until the viewer has them.
    assets: Vec<Asset>,
    /// When this connection last had a report, and the viewer's frames by then.
    reported: Option<(Instant, u64)>,
}

impl Follower {
    /// Starts connecting, and returns at once.
    pub fn connect(url: &SceneUrl) -> Follower {
        let fetcher = Some(Fetcher::start(url.clone()));
        Follower { client: Client::connect(url), fetcher, assets: Vec::new(), reported: None }
    }

    /// Runs a scene with no server. [`Client::pass`] moves its clock.
    pub fn local(mut scene: Local) -> Result<Follower, Error> {
        let assets =
            scene.take_files().iter().map(|file| Asset::decode(file)).collect::<Result<_, _>>()?;
        Ok(Follower { client: Client::local(scene), fetcher: None, assets, reported: None })
    }

    /// As [`Client::update`], and hands the viewer the textures and meshes that have come.
    pub fn update(
        &mut self,
        viewer: &mut Viewer,
        callback: impl FnMut(ClientEvent),
    ) -> Option<Moment> {
        let moment = self.client.update(viewer, callback);
        self.assets.drain(..).for_each(|asset| viewer.keep_asset(asset));
        if let Some(fetcher) = &mut self.fetcher {
            fetcher.update(viewer, &self.client);
            self.report(viewer);
        }
        moment
    }

    /// Whether a texture or a mesh that the scene draws with is on its way.
    pub fn is_fetching(&self) -> bool {
        self.fetcher.as_ref().is_some_and(Fetcher::is_busy)
    }

    /// How far the viewer is with the scene's `preload`, once that has come, and with
    /// [`Client::preload`].
    pub fn preloaded(&self, viewer: &Viewer) -> Progress {
        let Progress { ready, total } = viewer.preloaded();
        let total = total + self.client.awaited_programs();
        Progress {
            ready: ready.min(total.saturating_sub(self.client.awaits_forecasts().into())),
            total,
        }
    }

    fn report(&mut self, viewer: &Viewer) {
        if *self.client.connection() != Connection::Live {
            self.reported = None;
        } else if viewer.frames > 0
            && self.reported.is_none_or(|it| it.0.elapsed() >= REPORT_INTERVAL)
        {
            let before = self.reported.replace((Instant::now(), viewer.frames));
            let rate = |(then, frames): (Instant, u64)| {
                viewer.frames.saturating_sub(frames) as f64 / then.elapsed().as_secs_f64()
            };
            self.client.report(Report {
                tick: Some(viewer.moment.tick),
                frame_rate: before.map(|it| (rate(it) * 10.0).round() / 10.0),
                particles: viewer.counted,
                adapter: Some(viewer.gpu.name()),
                self_test_passed: Some(viewer.gpu.has_passed_self_test),
                device_problem: viewer.gpu.problem.clone(),
                ..Report::default()
            });
        }
    }
}
