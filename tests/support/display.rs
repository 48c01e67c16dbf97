use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use super::{Backend, Running, eventually, sparkcast};

const WIDTH: usize = 640;
const HEIGHT: usize = 400;

/// An X server of 640 × 400 pixels, with no window manager.
pub struct Display {
    pub name: String,
    _server: Running,
    folder: tempfile::TempDir,
}

impl Display {
    pub fn start() -> Display {
        Display::sized(WIDTH, HEIGHT)
    }

    /// Its pixels cannot be read.
    pub fn sized(width: usize, height: usize) -> Display {
        let folder = tempfile::tempdir().unwrap();
        let mut command = Command::new("Xvfb");
        command.args([
            "-displayfd",
            "1",
            "-screen",
            "0",
            &format!("{width}x{height}x24"),
            "-noreset",
            "-fbdir",
        ]);
        let mut server = Running::start(command.arg(folder.path()).stdout(Stdio::piped()));
        let number =
            BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Display { name: format!(":{number}"), _server: server, folder }
    }

    pub fn xdotool(&self, arguments: &str) -> String {
        let output =
            Command::new("xdotool").args(arguments.split(' ')).env("DISPLAY", &self.name).output();
        String::from_utf8(output.expect("xdotool is not installed").stdout).unwrap()
    }

    /// `sparkcast view` with these arguments.
    pub fn view(&self, arguments: &[&str]) -> Command {
        let mut command = sparkcast(&["view"]);
        command.args(arguments).env("DISPLAY", &self.name).env("WINIT_X11_SCALE_FACTOR", "1");
        Backend::Lavapipe.select(&mut command);
        command
    }

    pub fn title(&self) -> String {
        self.xdotool("search --name Sparkcast getwindowname")
    }

    #[track_caller]
    pub fn await_title(&self, part: &str) {
        eventually(&format!("the title has {part:?}"), || {
            self.title().contains(part).then_some(())
        });
    }

    pub fn focus(&self) {
        self.xdotool("search --name Sparkcast windowfocus --sync");
    }

    /// How many pixels are bright and blue within 30 of a point.
    pub fn lit_near(&self, x: usize, y: usize) -> usize {
        let file = std::fs::read(self.folder.path().join("Xvfb_screen0")).unwrap();
        let pixels = file[file.len() - WIDTH * HEIGHT * 4..].as_chunks::<4>().0;
        let near = (y - 30..y + 30).flat_map(|y| &pixels[y * WIDTH + x - 30..y * WIDTH + x + 30]);
        near.filter(|[blue, ..]| *blue > 150).count()
    }
}
