//! A scene's address.

use std::fmt;
use std::str::FromStr;

use sparkcast_effect::json::check_name;
use tokio_tungstenite::tungstenite::http::Uri;

/// A scene's page, `http://host:7878/view/NAME`, from which its other addresses follow.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SceneUrl {
    /// The host, and any path that a proxy puts before the server's own.
    root: String,
    scene: String,
}

impl SceneUrl {
    /// The scene's name.
    pub fn scene(&self) -> &str {
        &self.scene
    }

    /// The address of a route below the scene, such as `/emitters`.
    pub fn api(&self, route: &str) -> String {
        format!("http://{}/v1/scenes/{}{route}", self.root, self.scene)
    }

    pub(crate) fn stream(&self) -> String {
        format!("ws://{}/v1/scenes/{}/stream", self.root, self.scene)
    }
}

impl FromStr for SceneUrl {
    type Err = String;
    fn from_str(text: &str) -> Result<SceneUrl, String> {
        let expected =
            || "expected a scene's page, such as http://127.0.0.1:7878/view/NAME".to_owned();
        let uri: Uri = text.parse().map_err(|_| expected())?;
        match uri.scheme_str() {
            Some("http") => {}
            Some("https") => {
                return Err("this viewer has no TLS; use an http:// address".to_owned());
            }
            _ => return Err(expected()),
        }
        let path = uri.path().trim_end_matches('/');
        let (prefix, scene) = path.rsplit_once("/view/").ok_or_else(expected)?;
        check_name(scene)?;
        let root = format!("{}{prefix}", uri.authority().ok_or_else(expected)?);
        Ok(SceneUrl { root, scene: scene.to_owned() })
    }
}

impl fmt::Display for SceneUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "http://{}/view/{}", self.root, self.scene)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_routes_follow_from_the_page() {
        let url: SceneUrl = "http://[::1]:80/fx/view/hall/?tile=1".parse().unwrap();
        assert_eq!(url.stream(), "ws://[::1]:80/fx/v1/scenes/hall/stream");
        assert_eq!(url.api("/emitters"), "http://[::1]:80/fx/v1/scenes/hall/emitters");
        for wrong in ["hall", "http://host/hall", "http://host/view/", "http://host/view/a.b"] {
            assert!(wrong.parse::<SceneUrl>().is_err(), "{wrong}");
        }
    }
}
