//! `sparkcast record`.

use std::collections::HashMap;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use sparkcast_client::{Client, Connection, Recorder, Replica, SceneUrl, http};
use sparkcast_protocol::{AssetHash, TICKS_PER_SECOND, Tick};

use crate::client::Watcher;
use crate::output::{Output, make_folder_for};
use crate::recording_file;
use crate::render::tick_at;
use crate::signals::stop_signal;

/// A crash loses no event that is older than this.
const WRITE_INTERVAL: Duration = Duration::from_millis(100);
/// How long it waits at the end for the last tick to be settled.
const SETTLE_WAIT: Duration = Duration::from_secs(2);
/// How long it waits instead while a solid's collider has yet to come.
const COLLIDER_WAIT: Duration = Duration::from_secs(60);
const ASSET_RETRY: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Record {
    /// A scene's page, such as http://127.0.0.1:7878/view/NAME
    url: SceneUrl,
    /// Where to save it, such as show.spark
    file: PathBuf,
    /// Stop after this long [default: when interrupted]
    #[arg(long, value_name = "SECONDS", value_parser = tick_at)]
    duration: Option<Tick>,
    /// Replace FILE if it is there
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    watcher: Watcher,
    #[command(flatten)]
    output: Output,
}

impl Record {
    pub fn run(self) -> Result<()> {
        let (url, name) = (self.watcher.at(&self.url)?, self.file.display());
        let is_taken = self.file.metadata().is_ok_and(|it| it.len() > 0);
        ensure!(self.force || !is_taken, "{name} is there already; --force replaces it");
        make_folder_for(&self.file)?;
        let mut recorder = Recorder::default();
        let recorded = self.follow(&url, &mut recorder);
        let finished = recorder.finish().with_context(|| format!("cannot write {name}"));
        recorded.and(finished)?;
        recording_file::describe(&self.file, &self.output)
    }

    fn follow(&self, url: &SceneUrl, recorder: &mut Recorder) -> Result<()> {
        let (interruption, mut client, mut failed) =
            (interruption()?, Client::connect(url), HashMap::new());
        let (mut first, mut last, mut ending) = (None, Tick::NEVER, None);
        loop {
            let now = client.update(recorder, drop).map(|moment| moment.tick);
            fetch_assets(url, recorder, &mut failed);
            if let Some((now, settled)) = now.zip(client.settled()) {
                let open = || Ok(Box::new(File::create(&self.file)?) as Box<dyn Write>);
                if first.is_none() {
                    tracing::info!("recording {url}; Ctrl-C ends it");
                }
                let first = *first.get_or_insert(now);
                last = last.min(self.duration.map_or(Tick::NEVER, |ticks| first + ticks.0));
                let written = recorder.write(now.min(last), settled, open);
                written.with_context(|| format!("cannot write {}", self.file.display()))?;
                if now.min(settled) >= last && !recorder.timeline().awaits_colliders() {
                    return Ok(());
                } else if last - now < TICKS_PER_SECOND {
                    ending.get_or_insert_with(Instant::now);
                    client.ask_settled();
                }
            } else if let Connection::Refused(cause) = client.connection() {
                bail!("cannot follow {url}: {cause}");
            }
            let patience =
                if recorder.timeline().awaits_colliders() { COLLIDER_WAIT } else { SETTLE_WAIT };
            if ending.is_some_and(|since: Instant| since.elapsed() >= patience) {
                return Ok(());
            }
            if interruption.recv_timeout(WRITE_INTERVAL).is_ok() {
                let cause = client.connection().trouble().unwrap_or("no answer yet");
                ensure!(first.is_some(), "nothing was recorded: cannot follow {url}: {cause}");
                last = client.update(recorder, drop).map_or(last, |moment| moment.tick.min(last));
            }
        }
    }
}

/// Gives a message at the first signal to stop.
fn interruption() -> Result<mpsc::Receiver<()>> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let (signal, (sender, receiver)) =
        (runtime.block_on(async { stop_signal() })?, mpsc::channel());
    std::thread::spawn(move || {
        runtime.block_on(signal);
        _ = sender.send(());
        runtime.block_on(std::future::pending::<()>());
    });
    Ok(receiver)
}

/// Events wait on the socket's thread meanwhile. `failed` has those that are not to be asked for yet.
fn fetch_assets(url: &SceneUrl, recorder: &mut Recorder, failed: &mut HashMap<AssetHash, Instant>) {
    failed.retain(|_, when| when.elapsed() < ASSET_RETRY);
    loop {
        let wanted = recorder.missing_assets().find(|it| !failed.contains_key(it.1));
        let Some((kind, hash)) = wanted.map(|it| (it.0, it.1.clone())) else { return };
        match http::asset(url, url.token(), (kind, &hash)) {
            Ok(file) => recorder.add_asset(&file),
            Err(error) => {
                tracing::warn!("cannot fetch {} {}: {error}", kind.noun(), hash.0);
                failed.insert(hash, Instant::now());
            }
        }
    }
}
