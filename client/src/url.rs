//! A scene's address.

use std::fmt;
use std::str::FromStr;

use sparkcast_json::check_name;
use sparkcast_protocol::SIMULATION;
use tokio_tungstenite::tungstenite::http::Uri;

use crate::InputError;

/// A scene's page, `http://host:7878/view/NAME`, from which its other addresses follow. It may end
/// in `?token=`, which is never displayed, and in the viewer's `?name=`.
#[derive(Clone, PartialEq, Eq)]
pub struct SceneUrl {
    /// What follows `http`: an `s` or not, the host, and any path that a proxy adds.
    root: String,
    scene: String,
    token: Option<String>,
    /// The viewer's.
    name: Option<String>,
}

impl SceneUrl {
    /// The scene's name.
    pub fn scene(&self) -> &str {
        &self.scene
    }

    /// The same scene with this token, unless it has one.
    pub fn or_token(self, token: Option<String>) -> SceneUrl {
        SceneUrl { token: self.token.or(token), ..self }
    }

    /// The same scene, for a viewer that the server is to list by this name.
    pub fn named(self, name: &str) -> Result<SceneUrl, InputError> {
        check_name(name)?;
        Ok(SceneUrl { name: Some(name.to_owned()), ..self })
    }

    /// Another scene on the same server.
    pub fn with_scene(&self, scene: &str) -> Result<SceneUrl, InputError> {
        check_name(scene)?;
        Ok(SceneUrl { scene: scene.to_owned(), ..self.clone() })
    }

    /// The server's address.
    #[doc(hidden)]
    pub fn server(&self) -> String {
        format!("http{}", self.root)
    }

    /// The address of a route below the scene, such as `/emitters`.
    #[doc(hidden)]
    pub fn api(&self, route: &str) -> String {
        format!("http{}/v1/scenes/{}{route}", self.root, self.scene)
    }

    /// The token that it ends in.
    #[doc(hidden)]
    pub fn token(&self) -> Option<&str> {
        self.token.as_deref()
    }

    pub(crate) fn stream(&self) -> String {
        let name = self.name.as_ref().map(|name| format!("&name={name}")).unwrap_or_default();
        format!(
            "ws{}/v1/scenes/{}/stream?simulation={SIMULATION}&snapshot=gzip{name}",
            self.root, self.scene
        )
    }
}

impl FromStr for SceneUrl {
    type Err = InputError;
    fn from_str(text: &str) -> Result<SceneUrl, InputError> {
        let expected =
            || "expected a scene's page, such as http://127.0.0.1:7878/view/NAME".to_owned();
        let uri: Uri = text.parse().map_err(|_| expected())?;
        let secure = uri.scheme_str().and_then(|scheme| scheme.strip_prefix("http"));
        let secure = secure.filter(|rest| ["", "s"].contains(rest)).ok_or_else(expected)?;
        let path = uri.path().trim_end_matches('/');
        let (prefix, scene) = path.rsplit_once("/view/").ok_or_else(expected)?;
        check_name(scene)?;
        let root = format!("{secure}://{}{prefix}", uri.authority().ok_or_else(expected)?);
        let query = form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
        let value =
            |wanted| query.clone().find(|(key, _)| key == wanted).map(|it| it.1.into_owned());
        let name = value("name");
        name.as_deref().map(check_name).transpose()?;
        Ok(SceneUrl { root, scene: scene.to_owned(), token: value("token"), name })
    }
}

impl fmt::Display for SceneUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "http{}/view/{}", self.root, self.scene)
    }
}

impl fmt::Debug for SceneUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_routes_follow_from_the_page() {
        let url: SceneUrl = "http://[::1]:80/fx/view/hall/?tile=1".parse().unwrap();
        assert_eq!(
            url.stream(),
            "ws://[::1]:80/fx/v1/scenes/hall/stream?simulation=2&snapshot=gzip"
        );
        assert_eq!(url.api("/emitters"), "http://[::1]:80/fx/v1/scenes/hall/emitters");
        let url: SceneUrl = "https://host/view/hall?a=b&token=x%2By".parse().unwrap();
        assert_eq!(
            (&*url.stream(), url.token()),
            ("wss://host/v1/scenes/hall/stream?simulation=2&snapshot=gzip", Some("x+y"))
        );
        assert_eq!(format!("{url} {url:?}"), "https://host/view/hall https://host/view/hall");
        for wrong in ["hall", "http://host/hall", "http://host/view/", "http://host/view/a.b"] {
            assert!(wrong.parse::<SceneUrl>().is_err(), "{wrong}");
        }
    }
}
