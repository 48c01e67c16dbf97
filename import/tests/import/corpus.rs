//! Every effect among the fixtures, and in the folder that `SPARKCAST_CORPUS` names.
//!
//! A `reference.json` has figures for the files below it: from the real runtime, or worked out.

use std::path::{Path, PathBuf};

use serde_json::Value;
use sparkcast_import::{Folder, Imported, Options, import};

use crate::support::{Seen, fixtures, mean, seen, seen_with};

const SEEDS: u32 = 20;
const TOLERANCE: f64 = 0.1;
/// A difference of this many standard errors, of the two sets of runs together, is noise.
const NOISE: f64 = 3.0;
/// Samples that may be twice as far off. docs/importing.md has the causes.
const EXCEPTIONS: [(&str, &str); 2] =
    [("editor-v5/bubbleStreamPath.json", "t_1s"), ("editor-v5/coins.json", "early")];

pub fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap_or_else(|error| panic!("{}: {error}", folder.display()));
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
        .into_iter()
        .flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] })
        .collect()
}

fn load(path: &Path) -> Result<Imported, String> {
    let imported =
        import(&std::fs::read(path).unwrap(), &Options::default(), &mut Folder::beside(path));
    imported.map_err(|error| error.to_string())?.ok_or_else(|| "no format knows it".to_owned())
}

#[test]
fn every_effect_imports_draws_and_agrees_with_its_reference() {
    let (mut effects, mut faults) = (0, Vec::new());
    let folders =
        [fixtures()].into_iter().chain(std::env::var_os("SPARKCAST_CORPUS").map(PathBuf::from));
    let paths: Vec<_> = folders.flat_map(|folder| files(&folder)).collect();
    assert!(paths.iter().any(|path| path.ends_with("reference.json")));
    for path in paths {
        if path.ends_with("reference.json") {
            faults.extend(disagreements(&path));
        } else if path
            .extension()
            .is_some_and(|it| ["plist", "pex", "json", "p", "xml"].iter().any(|known| it == *known))
        {
            let is_visible = |it: &Seen| it.look.size > 0.0 && it.look.color[3] > 0.0;
            match load(&path) {
                Ok(imported)
                    if [0.1, 0.4, 1.5]
                        .into_iter()
                        .any(|time| seen(&imported, time).iter().any(is_visible)) =>
                {
                    effects += 1
                }
                Err(cause) if cause.contains("sprite sheet") => {}
                outcome => faults.push(format!(
                    "{}: {}",
                    path.display(),
                    outcome.err().unwrap_or("it draws nothing".into())
                )),
            }
        }
    }
    println!("{effects} effects");
    assert!(effects > 0 && faults.is_empty(), "{}", faults.join("\n"));
}

fn disagreements(path: &Path) -> Vec<String> {
    let reference: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let up = if reference["method"].as_str().unwrap().contains("y down") { -1.0 } else { 1.0 };
    let (mut faults, mut compared) = (Vec::new(), 0);
    for (name, entry) in reference["files"].as_object().unwrap() {
        let imported = load(&path.with_file_name(name)).unwrap();
        // Pixi's are measured in two versions of its runtime.
        let runs = ["v5", "v4"]
            .map(|version| &entry[version])
            .into_iter()
            .chain([entry])
            .filter(|it| it["early"].is_object());
        for (moment, expected) in
            runs.flat_map(|it| it.as_object().unwrap()).filter(|it| it.1.is_object())
        {
            compared += 1;
            let slack = if EXCEPTIONS.contains(&(name, moment)) { 2.0 } else { 1.0 };
            faults.extend(
                compare(&imported, expected, up, slack)
                    .map(|fault| format!("{name} {moment}: {fault}")),
            );
        }
    }
    println!("{compared} samples of {}", path.display());
    assert!(compared > 0);
    faults
}

fn compare(
    imported: &Imported,
    expected: &Value,
    up: f64,
    slack: f64,
) -> impl Iterator<Item = String> {
    let times =
        match expected["t"].as_array().map(|ends| [0, 1].map(|end| ends[end].as_f64().unwrap())) {
            Some([first, last]) => {
                (0..18).map(|step| first + (last - first) * f64::from(step) / 17.0).collect()
            }
            None => vec![expected["t"].as_f64().unwrap()],
        };
    let run =
        |seed| times.iter().flat_map(|&time| seen_with(imported, seed, time)).collect::<Vec<_>>();
    let pooled: Vec<_> = (0..SEEDS).flat_map(run).collect();
    let figure = |key: &str| expected[key].as_f64().unwrap_or(0.0);
    let noise = |key: &str| {
        NOISE * figure(&format!("{key}_sd_between_runs")) * (2.0 / f64::from(SEEDS)).sqrt()
    };

    let live = pooled.len() as f64 / f64::from(SEEDS) / times.len() as f64;
    let mut checks =
        vec![("live".to_owned(), live, (figure("live") * TOLERANCE).max(noise("live")))];
    if figure("live") > 0.0 && live > 0.0 {
        // The reference gives no noise for these, so it is taken from how many particles it had.
        let sampling = NOISE * (2.0 / (figure("live") * f64::from(SEEDS))).sqrt();
        for (axis, of) in
            [("x", (|it, _| it.x) as fn(&Seen, f64) -> f64), ("y", |it, up| it.y * up)]
        {
            let (middle, spread) = (mean(&pooled, |it| of(it, up)), figure(&format!("std_{axis}")));
            let (key, deviation) =
                (format!("mean_{axis}"), mean(&pooled, |it| (of(it, up) - middle).powi(2)).sqrt());
            checks.push((
                format!("std_{axis}"),
                deviation,
                spread * TOLERANCE.max(sampling / 2f64.sqrt()),
            ));
            checks.push((key.clone(), middle, (spread * TOLERANCE).max(noise(&key))));
        }
        let alpha = mean(&pooled, |it| it.look.color[3].into());
        let deviation = mean(&pooled, |it| (f64::from(it.look.color[3]) - alpha).powi(2)).sqrt();
        checks.push((
            "mean_alpha".to_owned(),
            alpha,
            (figure("mean_alpha") * TOLERANCE).max(deviation * sampling),
        ));
    }
    let judge = |(key, found, allowed): (String, f64, f64)| {
        ((found - figure(&key)).abs() > allowed * slack + 1e-3)
            .then(|| format!("{key} is {found:.4}, not {} ± {allowed:.4}", figure(&key)))
    };
    checks.into_iter().filter_map(judge).collect::<Vec<_>>().into_iter()
}
