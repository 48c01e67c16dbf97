//! A client that also fetches a viewer's textures.

mod fetcher;
pub(crate) mod http;

use self::fetcher::Fetcher;
use crate::{Client, ClientEvent, Moment, SceneUrl, Viewer};

/// Keeps a viewer up to date with a scene on a server.
pub struct Follower {
    /// The connection, for commands and for how it stands.
    pub client: Client,
    fetcher: Fetcher,
}

impl Follower {
    /// Starts connecting, and returns at once.
    pub fn connect(url: &SceneUrl) -> Follower {
        Follower { client: Client::connect(url), fetcher: Fetcher::start(url.clone()) }
    }

    /// As [`Client::update`], and hands the viewer the textures that have come.
    pub fn update(
        &mut self,
        viewer: &mut Viewer,
        callback: impl FnMut(ClientEvent),
    ) -> Option<Moment> {
        let moment = self.client.update(viewer, callback);
        self.fetcher.update(viewer, &self.client);
        moment
    }

    /// Whether a texture that the scene draws with is on its way.
    pub fn is_fetching(&self) -> bool {
        self.fetcher.is_busy()
    }
}
