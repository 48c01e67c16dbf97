//! Starts a server from its options, and stops it in good order.

use std::io::Write;
use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use crate::access::{Access, Secrets};
use crate::clock::MARK_INTERVAL;
use crate::error::{Cause, in_file};
use crate::host::Services;
use crate::http::{self, App, Edits, Origins, RateLimit};
use crate::library::{Catalogue, Library};
use crate::metrics::Metrics;
use crate::net::{Acceptor, Admission, Certificates};
use crate::scenes::Scenes;
use crate::store::{Database, Store, private_file};
use crate::{Error, Options, recovery};

/// The file in the data folder that holds an admin token which the server made.
const TOKEN_FILE: &str = "admin-token";
/// How long requests have to finish when the server stops.
const GRACE: Duration = Duration::from_secs(5);
const SWEEP_INTERVAL: Duration = Duration::from_secs(30);

/// A server that has read its data and is listening.
pub struct Server {
    listener: TcpListener,
    url: String,
    new_admin_token: Option<String>,
    store: Store,
    app: Arc<App>,
    acceptor: Arc<Acceptor>,
}

impl Server {
    /// Opens the data folder, brings its scenes up to the present, and listens.
    pub async fn bind(options: Options) -> Result<Server, Error> {
        let Options { listen, data, token, allowed_origins, tls, limits, reset_clock } = options;
        if token
            .as_ref()
            .is_some_and(|it| it.is_empty() || !it.bytes().all(|byte| byte.is_ascii_graphic()))
        {
            return Err(Error::Option(
                "the admin token must be printable ASCII without spaces".to_owned(),
            ));
        }
        let origins = Origins::parse(&allowed_origins).map_err(Error::Option)?;
        let certificates = tls.map(Certificates::load).transpose()?;
        let mut database = Database::open(data.as_deref())?;
        let listener =
            TcpListener::bind(&listen).await.map_err(|error| Error::Listen(listen, error))?;
        // The system lowers this to its own limit. Viewers that find the queue full wait a second or more.
        socket2::SockRef::from(&listener).listen(i32::MAX)?;
        let address: SocketAddr = listener.local_addr()?;

        let makes_token = token.is_none() && !address.ip().to_canonical().is_loopback();
        let read = |db: &mut rusqlite::Connection| -> Result<_, Cause> {
            let clock = Arc::new(recovery::clock(db, reset_clock)?);
            let scenes = recovery::scenes(db, clock.now())?;
            Ok((clock, scenes, Catalogue::load(db)?, Secrets::load(db, token, makes_token)?))
        };
        let (clock, recovered, catalogue, secrets) =
            read(&mut database.connection).map_err(in_file(&database.path))?;
        let made_token = secrets.admin_token.clone().filter(|_| makes_token);
        if let Some((token, folder)) = made_token.as_ref().zip(data.as_deref()) {
            keep_token(token, &folder.join(TOKEN_FILE))?;
        }
        if certificates.is_none() && !address.ip().is_loopback() {
            tracing::warn!("tokens cross the network in the clear unless a proxy in front has TLS");
        }
        tracing::info!(data = %database.path.display(), scenes = recovered.len(), "started");

        let metrics = Arc::new(Metrics::new());
        let store = Store::start(database, clock.clone(), metrics.clone())?;
        let services = Arc::new(Services::new(clock, Arc::new(store.clone()), limits, metrics)?);
        let new_admin_token = made_token.filter(|_| secrets.is_new);
        let app = Arc::new(App {
            access: Access::new(store.clone(), secrets)?,
            scenes: Scenes::start(services.clone(), recovered),
            library: Library::new(store.clone(), catalogue),
            rate: RateLimit::new(limits.commands_per_second),
            origins,
            stopping: CancellationToken::new(),
            services: services.clone(),
        });
        let url = format!("{}://{address}", if certificates.is_some() { "https" } else { "http" });
        let acceptor = Arc::new(Acceptor {
            router: http::router(&app),
            admission: Admission::new(services),
            certificates,
            idle: limits.idle(),
            stopping: app.stopping.clone(),
        });
        Ok(Server { listener, url, new_admin_token, store, app, acceptor })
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
        let Server { listener, store, app, acceptor, .. } = self;
        let keep_house = async {
            loop {
                if app.services.metrics.storage_failing.get() > 0 {
                    store.probe().await;
                }
                app.rate.forget_idle_callers();
                app.services.journal.sweep();
                acceptor.certificates.iter().for_each(Certificates::refresh);
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
        };
        let mark_time = async {
            loop {
                tokio::time::sleep(MARK_INTERVAL).await;
                if !app.scenes.is_empty() {
                    store.mark_time();
                }
            }
        };
        let tend_library = async {
            // The last run may have ended between storing an effect and editing its emitters.
            Edits::spread(&app, &app.library.edit().await, None).await;
            loop {
                tokio::time::sleep(SWEEP_INTERVAL).await;
                app.library.compilations.sweep(app.library.revision());
                let is_shown =
                    |hash: &str| app.scenes.all().iter().any(|it| it.shows_texture(hash));
                _ = app.library.edit().await.sweep(is_shown).await;
            }
        };
        tokio::select! {
            () = tend_library => {}
            () = mark_time => {}
            () = acceptor.clone().accept(listener) => {}
            () = keep_house => {}
            () = stop => {}
        }
        tracing::info!("stopping");
        app.stopping.cancel();
        acceptor.admission.open.close();
        _ = tokio::time::timeout(GRACE, acceptor.admission.open.wait()).await;
        app.scenes.close().await;
        store.close().await;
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
