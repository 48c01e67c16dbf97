//! Compares imports with the Godot that `SPARKCAST_GODOT` names, which needs a display.
//!
//! Each emitter of the fixtures is measured alone, and in its place in the scene. So is each under
//! `SPARKCAST_GODOT_CORPUS`, alone.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use super::extents::{self, Extent, agrees, least_length, load};
use crate::corpus::files;
use crate::support::fixtures;

/// Alone, an emitter is run until it has borne this many particles a cycle, within some bounds.
const PARTICLES: f64 = 1600.0;
const RUNS_ALONE: [f64; 2] = [16.0, 64.0];
const RUNS_IN_PLACE: f64 = 12.0;
/// Of a life. The second moment of an emitter that repeats is in its second cycle.
const MOMENTS: [[f64; 2]; 2] = [[0.4, 0.8], [0.4, 1.7]];

struct Case {
    scene: PathBuf,
    /// From the staged project's root.
    staged: PathBuf,
    path: String,
    is_2d: bool,
    is_alone: bool,
    is_fixture: bool,
    /// Whether it has a process shader of its own, or turbulence.
    is_exempt: bool,
    frames: [i64; 2],
    runs: f64,
}

#[test]
#[ignore = "needs Godot"]
fn particles_reach_as_far_as_in_godot() {
    let project = tempfile::tempdir().unwrap();
    let mut cases = stage(&fixtures().join("godot"), project.path(), true);
    if let Some(corpus) = std::env::var_os("SPARKCAST_GODOT_CORPUS") {
        cases.extend(stage(Path::new(&corpus), project.path(), false));
    }
    let (mut faults, mut judged, mut passed) = (Vec::new(), 0, 0);
    for (case, runs) in cases.iter().zip(measure(&cases, project.path())) {
        let name = format!(
            "{} {} {}",
            case.staged.display(),
            case.path,
            if case.is_alone { "alone" } else { "in place" }
        );
        assert_eq!(runs.len(), 2, "{name}");
        let imported = load(&case.scene, case.is_alone.then_some(&case.path)).unwrap();
        let layer = case.path.rsplit('/').next().filter(|_| !case.is_alone);
        let mut is_close = true;
        for (frame, runs) in case.frames.into_iter().zip(runs) {
            let up = |[x, y, z, far_x, far_y, far_z]: Extent| [x, -far_y, z, far_x, -y, far_z];
            let godot = extents::mean(&runs).map(|it| if case.is_2d { up(it) } else { it });
            let ours = extents::ours(&imported, layer, frame);
            let error = extents::error(godot, ours, least_length(case.is_2d));
            println!(
                "{:3.0}% {name}, frame {frame}: Godot {godot:.2?}, ours {ours:.2?}",
                error * 100.0
            );
            is_close &= agrees(error);
        }
        match case {
            Case { is_exempt: true, .. } => println!("exempt: {name}"),
            Case { is_fixture: true, .. } => faults.extend((!is_close).then_some(name)),
            _ if is_close => (judged, passed) = (judged + 1, passed + 1),
            _ => {
                judged += 1;
                println!("miss: {name}");
            }
        }
    }
    println!("{passed} of the corpus's {judged} emitters agree");
    assert!(faults.is_empty() && passed * 10 >= judged * 9, "{faults:#?}");
}

/// Copies the scenes and resources of many projects into one, and lists their emitters.
fn stage(folder: &Path, project: &Path, is_fixture: bool) -> Vec<Case> {
    let (under, mut cases) =
        (Path::new(if is_fixture { "fixtures" } else { "corpus" }), Vec::new());
    let is_text = |it: &PathBuf| {
        it.extension()
            .is_some_and(|it| ["tscn", "tres", "gdshader"].iter().any(|known| it == *known))
    };
    for scene in files(folder).into_iter().filter(is_text) {
        let text = String::from_utf8_lossy(&fs::read(&scene).unwrap()).into_owned();
        let root = scene.ancestors().find(|it| it.join("project.godot").exists());
        let staged_as =
            |path: &Path| under.join(path.strip_prefix(folder).unwrap_or(Path::new("")));
        let (staged, prefix) = (staged_as(&scene), staged_as(root.unwrap_or(folder)).join(""));
        fs::create_dir_all(project.join(&staged).parent().unwrap()).unwrap();
        let moved = inert(&text).replace("res://", &format!("res://{}", prefix.display()));
        fs::write(project.join(&staged), moved).unwrap();

        for (path, is_2d, section) in declared_emitters(&text) {
            let failed = |error| panic!("{} {path}: {error}", scene.display());
            let [_, alone] = [None, Some(&*path)].map(|it| load(&scene, it).unwrap_or_else(failed));
            let causes = ["process_material: the custom shader", "turbulence_enabled"];
            let is_exempt =
                alone.warnings.iter().any(|it| causes.iter().any(|cause| it.contains(cause)));
            let value = |key: &str| {
                section.lines().find_map(|it| it.strip_prefix(key)?.strip_prefix(" = "))
            };
            let number = |key| value(key).map_or(1.0, |it| it.trim().parse::<f64>().unwrap());
            let shares = MOMENTS[usize::from(value("one_shot").is_none())];
            // The GPU's classes take a step on every other frame.
            let frame = |share: f64| {
                (share * number("lifetime") / number("speed_scale") * 30.0).ceil() as i64 * 2
            };
            for is_alone in [true, false].into_iter().filter(|&it| it || is_fixture && path != ".")
            {
                let (scene, staged, path, frames) =
                    (scene.clone(), staged.clone(), path.clone(), shares.map(frame));
                let amount = value("amount").map_or(8.0, |_| number("amount"));
                let runs = (PARTICLES / amount).round().clamp(RUNS_ALONE[0], RUNS_ALONE[1]);
                let runs = if is_alone { runs } else { RUNS_IN_PLACE };
                cases.push(Case {
                    runs,
                    scene,
                    staged,
                    path,
                    is_2d,
                    is_alone,
                    is_fixture,
                    is_exempt,
                    frames,
                });
            }
        }
    }
    assert!(!cases.is_empty(), "{} has no emitters", folder.display());
    cases
}

/// Without scripts, which would start and stop emitters, and with plain nodes for models, which need the editor.
fn inert(text: &str) -> String {
    let attribute = |line: &str, key| heading(line, key).unwrap_or_default().to_owned();
    let externals = text.lines().filter(|it| it.starts_with("[ext_resource"));
    let models = externals.filter(|it| {
        attribute(it, "type") == "PackedScene" && !attribute(it, "path").ends_with(".tscn")
    });
    let models = Vec::from_iter(
        models.map(|it| format!("instance=ExtResource(\"{}\")", attribute(it, "id"))),
    );
    let is_script = |it: &&str| {
        it.starts_with("script = ")
            || it.starts_with("[ext_resource") && attribute(it, "type") == "Script"
    };
    let plain = |line: &str| {
        models.iter().fold(format!("{line}\n"), |line, it| line.replace(it, "type=\"Node3D\""))
    };
    text.lines().filter(|it| !is_script(it)).map(plain).collect()
}

fn heading<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    line.lines().next()?.split_once(&format!(" {key}=\""))?.1.split('"').next()
}

/// Each one's path, whether it is 2D, and its text. They are found without the importer.
fn declared_emitters(text: &str) -> Vec<(String, bool, &str)> {
    let emitter = |section| {
        let class = heading(section, "type")
            .filter(|it| it.get(1..it.len().saturating_sub(2)) == Some("PUParticles"))?;
        let path = match (heading(section, "parent"), heading(section, "name")?) {
            (None, _) => ".".to_owned(),
            (Some("."), name) => name.to_owned(),
            (Some(parent), name) => format!("{parent}/{name}"),
        };
        Some((path, class.ends_with("2D"), section))
    };
    text.split("\n[node").skip(1).filter_map(emitter).collect()
}

/// For each case and each of its frames, the boxes of its runs.
fn measure(cases: &[Case], project: &Path) -> Vec<Vec<Vec<Extent>>> {
    let godot = std::env::var_os("SPARKCAST_GODOT").expect("SPARKCAST_GODOT names Godot's binary");
    let ask = |it: &Case| {
        let scene = format!("res://{}", it.staged.display());
        json!({ "scene": scene, "path": it.path, "alone": it.is_alone, "frames": it.frames, "runs": it.runs })
    };
    let [asked, answered] = ["cases.json", "results.json"].map(|it| project.join(it));
    fs::write(&asked, Value::from_iter(cases.iter().map(ask)).to_string()).unwrap();
    fs::write(project.join("project.godot"), "config_version=5\n").unwrap();
    fs::write(project.join("measure.gd"), include_str!("../../godot/measure.gd")).unwrap();
    // A script that fails leaves Godot running.
    let frames = cases.iter().map(|it| it.frames[1]).max().unwrap() + 10;
    let flags = format!(
        "--rendering-method mobile --audio-driver Dummy --fixed-fps 60 --resolution 64x64 --quit-after {frames} -s measure.gd --"
    );
    let mut command = Command::new(godot);
    let output = command
        .arg("--path")
        .arg(project)
        .args(flags.split(' '))
        .args([&asked, &answered])
        .output()
        .unwrap();
    let results = fs::read(answered)
        .unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)));
    let results: Vec<_> = serde_json::from_slice(&results).unwrap();
    assert_eq!(results.len(), cases.len());
    results
}
