//! Starts a server from its options, and stops it in good order.

use std::io::Write;
use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::RwLock;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use crate::access::{Access, Admin, Register};
use crate::clock::Clock;
use crate::cluster::{Cluster, Connection, LibraryCopy, persist};
use crate::error::{Cause, in_file};
use crate::host::{Logs, Services};
use crate::http::{self, App, Origins, RateLimit};
use crate::library::{Catalogue, Library};
use crate::metrics::Metrics;
use crate::net::{Acceptor, Admission, Certificates};
use crate::recovery::{self, Recovery};
use crate::rows::Row;
use crate::scenes::Scenes;
use crate::storage::{Listener, Storage};
use crate::store::{Database, Store, private_file, tables};
use crate::{Error, Nats, Options, upkeep};

/// The file in the data folder that holds an admin token which the server made.
const TOKEN_FILE: &str = "admin-token";
/// How long requests have to finish when the server stops.
const GRACE: Duration = Duration::from_secs(5);
const STRANGERS_AT_ONCE: usize = 16;

/// A server that has read its data and is listening.
pub struct Server {
    listener: TcpListener,
    url: String,
    new_admin_token: Option<String>,
    app: Arc<App>,
    acceptor: Arc<Acceptor>,
}

/// What is held in memory of the stored rows.
#[derive(Clone)]
struct Memory {
    catalogue: Arc<RwLock<Catalogue>>,
    register: Arc<Register>,
}

/// A data folder or a cluster, ready to be served.
struct Opened {
    clock: Arc<Clock>,
    logs: Logs,
    storage: Storage,
    scenes: Recovery,
}

impl Server {
    /// Opens the data folder and brings its scenes up to the present, or joins the cluster. Then it
    /// listens.
    pub async fn bind(options: Options) -> Result<Server, Error> {
        let Options { listen, data, nats, token, allowed_origins, tls, limits, .. } =
            options.clone();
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
        let (metrics, data) = (Arc::new(Metrics::new()), data.filter(|_| nats.is_none()));
        let memory =
            Memory { catalogue: Arc::new(Catalogue::new().into()), register: Arc::default() };
        let Opened { clock, logs, storage, scenes } = match &nats {
            None => Opened::folder(&options, &memory, &metrics)?,
            Some(nats) if !options.reset_clock => Opened::cluster(nats, &memory, &metrics).await?,
            Some(_) => {
                return Err(Error::Option("--reset-clock is for a data folder".to_owned()));
            }
        };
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
        let access = Access::new(storage.clone(), clock.clone(), admin, memory.register.clone());
        let made_token = access.provide_secrets().await?;
        if let Some(((token, _), folder)) = made_token.as_ref().zip(data.as_deref()) {
            keep_token(token, &folder.join(TOKEN_FILE))?;
        }
        if certificates.is_none() && !address.ip().is_loopback() {
            tracing::warn!("tokens cross the network in the clear unless a proxy in front has TLS");
        }

        let recheck = memory.register.recheck.clone();
        let services = Arc::new(Services::new(clock, logs, limits, metrics, recheck)?);
        scenes.damaged.iter().for_each(|(name, cause)| _ = services.set_aside.add(name, cause));
        let new_admin_token = made_token.and_then(|(token, is_new)| is_new.then_some(token));
        let app = Arc::new(App {
            access,
            scenes: Scenes::start(services.clone(), scenes.whole),
            library: Library::new(storage, memory.catalogue),
            rate: RateLimit::new(limits.commands_per_second),
            strangers: Semaphore::new(STRANGERS_AT_ONCE),
            origins,
            stopping: CancellationToken::new(),
            services: services.clone(),
        });
        if let Some(cluster) = services.cluster() {
            app.scenes.note_names(persist(|| cluster.scene_names()).await.map_err(Error::nats)?);
        }
        let url = format!("{}://{address}", if certificates.is_some() { "https" } else { "http" });
        let acceptor = Arc::new(Acceptor {
            router: http::router(&app),
            admission: Admission::new(services),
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
        match &app.library.storage {
            Storage::Folder(store, _) => store.close().await,
            Storage::Cluster(library_copy) => library_copy.cluster.leave(),
        }
    }
}

impl Memory {
    fn apply(&self, rows: &[Row]) {
        self.register.apply(rows);
        Catalogue::apply(&self.catalogue, rows);
    }

    fn listener(&self) -> Listener {
        let memory = self.clone();
        Arc::new(move |rows| memory.apply(&rows))
    }
}

impl Opened {
    fn folder(options: &Options, memory: &Memory, metrics: &Arc<Metrics>) -> Result<Opened, Error> {
        let mut database = Database::open(options.data.as_deref(), options.accept_loss)?;
        let read = |db: &mut rusqlite::Connection| -> Result<_, Cause> {
            let clock = Arc::new(recovery::clock(db, options.reset_clock, options.trust_clock)?);
            let scenes = recovery::scenes(db, clock.now())?;
            memory.apply(&Vec::from_iter(tables::read_all(db)?.all()));
            Ok((clock, scenes))
        };
        let (clock, scenes) = read(&mut database.connection).map_err(in_file(&database.path))?;
        tracing::info!(data = %database.path.display(), scenes = scenes.whole.len(), "started");
        let store = Store::start(database, clock.clone(), metrics.clone())?;
        let logs = Logs::Own(Arc::new(store.clone()));
        Ok(Opened { clock, logs, storage: Storage::Folder(store, memory.listener()), scenes })
    }

    async fn cluster(
        nats: &Nats,
        memory: &Memory,
        metrics: &Arc<Metrics>,
    ) -> Result<Opened, Error> {
        let connection = Connection::open(nats).await?;
        let join = async {
            let cluster = Cluster::join(connection, metrics.clone()).await?;
            let library_copy = LibraryCopy::new(cluster.clone(), memory.listener());
            cluster.check_whole().await?;
            persist(|| library_copy.catch_up(cluster.last_beat())).await?;
            std::io::Result::Ok((cluster, library_copy))
        };
        let (cluster, library_copy) = join.await.map_err(Error::nats)?;
        tracing::info!(cluster = nats.name, "started");
        let (clock, storage) = (cluster.clock.clone(), Storage::Cluster(Arc::new(library_copy)));
        Ok(Opened { clock, logs: Logs::Shared(cluster), storage, scenes: Recovery::default() })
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
