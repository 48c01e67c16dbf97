//! Starts a server from its options, and stops it in good order.

use std::io::Write;
use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::RwLock;
use tokio::net::TcpListener;

use crate::access::{Access, Admin, Register};
use crate::base::{Error, Metrics, Options, in_file};
use crate::http::{Acceptor, Admission, Certificates, Origins, router};
use crate::library::{Catalogue, Library};
use crate::operations::App;
use crate::scenes::{Scenes, Services};
use crate::storage::{NewFile, Opened, Row, private_file, with_retries};
use crate::upkeep;

/// The file in the data folder that holds an admin token which the server made.
const TOKEN_FILE: &str = "admin-token";
/// How long requests have to finish when the server stops.
const GRACE: Duration = Duration::from_secs(5);

/// A server that has read its data and is listening.
pub struct Server {
    listener: TcpListener,
    url: String,
    new_admin_token: Option<String>,
    app: Arc<App>,
    acceptor: Arc<Acceptor>,
}

impl Server {
    /// Opens the data folder and brings its scenes up to the present, or joins the cluster. Then it
    /// listens.
    pub async fn bind(options: Options) -> Result<Server, Error> {
        let Options { listen, data, nats, token, allowed_origins, tls, limits, .. } =
            options.clone();
        let is_printable = |it: &str| !it.is_empty() && it.bytes().all(|it| it.is_ascii_graphic());
        if !token.as_deref().is_none_or(is_printable) {
            let rule = "the admin token must be printable ASCII without spaces";
            return Err(Error::Option(rule.to_owned()));
        }
        let origins = Origins::parse(&allowed_origins).map_err(Error::Option)?;
        let certificates = tls.map(Certificates::load).transpose()?;
        let (metrics, data) = (Arc::new(Metrics::new()), data.filter(|_| nats.is_none()));
        let catalogue = Arc::new(RwLock::new(Catalogue::new()));
        let register = Arc::new(Register::default());
        let in_memory = (catalogue.clone(), register.clone());
        let on_change = Arc::new(move |rows: &[Row], fonts: &[NewFile]| {
            in_memory.1.apply(rows);
            Catalogue::apply(&in_memory.0, rows, fonts);
        });
        let opened = Opened::open(&options, on_change, metrics.clone()).await?;
        let listener =
            TcpListener::bind(&listen).await.map_err(|error| Error::Listen(listen, error))?;
        // Viewers that find the queue full wait a second or more. Unix lowers this to its own limit,
        // and Windows keeps the length that the socket was bound with.
        socket2::SockRef::from(&listener).listen(i32::MAX)?;
        let address: SocketAddr = listener.local_addr()?;

        let admin = match token {
            Some(token) => Admin::Given(token),
            None if address.ip().to_canonical().is_loopback() => Admin::Nobody,
            None => Admin::Made,
        };
        let access = Access::new(&opened, admin, register.clone());
        let made_token = access.provide_secrets().await?;
        if let Some(((token, _), folder)) = made_token.as_ref().zip(data.as_deref()) {
            keep_token(token, &folder.join(TOKEN_FILE))?;
        }
        if certificates.is_none() && !address.ip().is_loopback() {
            tracing::warn!("tokens cross the network in the clear unless a proxy in front has TLS");
        }

        let services =
            Arc::new(Services::new(&opened, limits, metrics.clone(), register.recheck.clone())?);
        let new_admin_token = made_token.and_then(|(token, is_new)| is_new.then_some(token));
        let scenes = Scenes::start(services.clone(), opened.scenes);
        with_retries(|| scenes.list_names()).await.map_err(Error::nats)?;
        let app = App::new(services, scenes, Library::new(opened.storage, catalogue), access);
        let url = format!("{}://{address}", if certificates.is_some() { "https" } else { "http" });
        let acceptor = Arc::new(Acceptor {
            router: router(&app, origins),
            admission: Admission::new(limits, metrics),
            certificates,
            idle: limits.idle(),
            stopping: app.stopping.clone(),
        });
        Ok(Server { listener, url, new_admin_token, app, acceptor })
    }

    /// Where it listens, such as `http://127.0.0.1:7878`.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The admin token, if this start made one.
    pub fn new_admin_token(&self) -> Option<&str> {
        self.new_admin_token.as_deref()
    }

    /// Serves until `stop` finishes. Then it tells viewers to come back, lets requests finish, and
    /// trims the log.
    pub async fn run(self, stop: impl Future<Output = ()>) {
        let Server { listener, app, acceptor, .. } = self;
        tokio::select! {
            () = acceptor.clone().accept(listener) => {}
            () = upkeep::run(&app, acceptor.certificates.as_ref()) => {}
            () = stop => {}
        }
        tracing::info!("stopping");
        app.stopping.cancel();
        acceptor.admission.open.close();
        _ = tokio::time::timeout(GRACE, acceptor.admission.open.wait()).await;
        app.scenes.close().await;
        app.services.storage.close().await;
    }
}

fn keep_token(token: &str, path: &Path) -> Result<(), Error> {
    let line = format!("{token}\n");
    if std::fs::read_to_string(path).ok().as_ref() != Some(&line) {
        let write = |mut file: std::fs::File| {
            file.set_len(0).and_then(|()| file.write_all(line.as_bytes()))
        };
        private_file(path).and_then(write).map_err(in_file(path))?;
    }
    tracing::info!(file = %path.display(), "requests need the admin token, or one minted with it");
    Ok(())
}
