//! A client that also looks after a viewer: it fetches its textures and meshes, and reports its frames.

use sparkcast_client::{Fetcher, Reports};
use sparkcast_protocol::Report;

use crate::{Asset, Client, ClientEvent, Error, Local, Moment, Progress, SceneUrl, Viewer};

/// Keeps a viewer up to date with a scene, on a server or local.
pub struct Follower {
    /// For commands, for a local scene's clock, and for how the connection stands.
    pub client: Client,
    fetcher: Option<Fetcher<Asset>>,
    /// A local scene's, until the viewer has them.
    assets: Vec<Asset>,
    reports: Reports,
}

impl Follower {
    /// Starts connecting, and returns at once.
    pub fn connect(url: &SceneUrl) -> Follower {
        let fetcher = Some(Fetcher::start(url.clone(), |file| Ok(Asset::decode(file)?)));
        Follower {
            client: Client::connect(url),
            fetcher,
            assets: Vec::new(),
            reports: Reports::default(),
        }
    }

    /// Runs a scene with no server. [`Client::pass`] moves its clock.
    pub fn local(mut scene: Local) -> Result<Follower, Error> {
        let assets =
            scene.take_files().iter().map(|file| Asset::decode(file)).collect::<Result<_, _>>()?;
        Ok(Follower {
            client: Client::local(scene),
            fetcher: None,
            assets,
            reports: Reports::default(),
        })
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
            fetcher.receive(|_, asset| viewer.add_asset(asset));
            fetcher.ask(viewer.missing_assets(), &self.client);
            self.reports.update(&self.client, viewer.frames, || Report {
                tick: Some(viewer.moment.tick),
                particles: viewer.counted,
                adapter: Some(viewer.gpu.name()),
                self_test_passed: Some(viewer.gpu.has_passed_self_test),
                device_problem: viewer.gpu.problem.clone(),
                ..Report::default()
            });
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
        let [ready, total] = self.client.preload_progress([ready, total]);
        Progress { ready, total }
    }
}
