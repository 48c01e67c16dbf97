//! Half an hour of viewers and emitters that come and go. It fails if anything grows, or a checksum differs.

mod churn;
mod features;
mod screen;

use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::scope;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use sparkcast_harness::Nats;
use tempfile::TempDir;

use self::screen::Screen;
use crate::process::Process;
use crate::server::{Server, sparkcast};
use crate::{Setup, table};

const STRETCHES: usize = 6;
const STRETCH: Duration = Duration::from_secs(5 * 60);
const SAMPLE_INTERVAL: Duration = Duration::from_secs(5);
/// The last two stretches may be this much above the two before. The first two fill caches and histories.
const GROWTH: f64 = 1.1;

const LABELS: [(&str, &str); 6] = [
    ("The server's memory", " MiB"),
    ("Its open files", ""),
    ("Its data on disk", " MiB"),
    ("The viewer's and players' memory", " MiB"),
    ("Their open files", ""),
    ("GPU memory", " MiB"),
];

type Figures = [f64; LABELS.len()];

pub fn measure(setup: &Setup, is_cluster: bool) -> Result<()> {
    let folder = TempDir::new_in(&setup.target)?;
    let mut serve = sparkcast(setup, folder.path());
    let store = is_cluster.then(|| TempDir::new_in(folder.path())).transpose()?;
    let nats = store.map(|store| Nats::start_in(store, 1, |_| String::new()));
    let server = Server::start(serve.args(
        nats.iter().flat_map(|it| ["--nats-accept-loss".into(), "--nats".into(), it.urls()]),
    ))?;
    let (mut screen, is_over) = (Screen::open(&server)?, AtomicBool::new(false));
    let (stretches, churned) = scope(|scope| {
        let churning = scope.spawn(|| churn::run(&server, || is_over.load(Ordering::Relaxed)));
        let stretch = |_| {
            ensure!(!churning.is_finished(), "the churn has ended early");
            let medians = watch(&mut screen, &server, folder.path())?;
            screen.compare(setup, &server).map(|()| medians)
        };
        let stretches = (0..STRETCHES).map(stretch).collect::<Result<Vec<_>>>();
        is_over.store(true, Ordering::Relaxed);
        (stretches, churning.join().expect("the churn panicked"))
    });
    let (churned, stretches) = (churned?, stretches?);

    let title = if is_cluster { Nats::version() } else { "Embedded".to_owned() };
    let minutes = (1..=STRETCHES).map(|it| format!("{} min", it as u64 * STRETCH.as_secs() / 60));
    let titles: Vec<_> = [title].into_iter().chain(minutes).collect();
    table::head(&Vec::from_iter(titles.iter().map(String::as_str)));
    let mut grown = Vec::new();
    for (index, (label, unit)) in LABELS.into_iter().enumerate() {
        let figures: Vec<_> = stretches.iter().map(|it| it[index]).collect();
        table::row(label, unit, &figures);
        let [middle, last] = [2, 4].map(|from| figures[from].max(figures[from + 1]));
        grown.extend((last > middle * GROWTH).then_some(label));
    }
    println!("\n{churned}, and {} audits passed.", screen.audits);
    ensure!(grown.is_empty(), "these have grown: {grown:?}");
    Ok(())
}

/// Shows the scene for one stretch, and gives the median of each figure.
fn watch(screen: &mut Screen, server: &Server, data: &Path) -> Result<Figures> {
    let (started, mut samples) = (Instant::now(), Vec::new());
    while started.elapsed() < STRETCH {
        screen.show_for(SAMPLE_INTERVAL)?;
        let [theirs, ours] = [server.process(), Process(std::process::id())];
        samples.push([
            theirs.kibibytes()? / 1024.0,
            theirs.open_files()?,
            mebibytes(bytes_below(data)),
            ours.kibibytes()? / 1024.0,
            ours.open_files()?,
            mebibytes(screen.gpu_bytes()?),
        ]);
    }
    Ok(table::medians(&samples))
}

fn mebibytes(bytes: u64) -> f64 {
    bytes as f64 / f64::from(1 << 20)
}

/// Files may go while it counts.
fn bytes_below(path: &Path) -> u64 {
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().map(|entry| bytes_below(&entry.path())).sum(),
        Err(_) => fs::metadata(path).map_or(0, |it| it.len()),
    }
}
