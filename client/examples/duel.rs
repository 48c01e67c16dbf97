//! A game for two in the terminal, with no GPU and no game server.
//!
//! Each player steers a ship and lobs shells at the other's. The server says where each shell dies,
//! and both players have the same tracks, so they keep the same score without exchanging it.
//!
//! ```sh
//! sparkcast push client/examples/shell.json
//! cargo run --example duel -- http://localhost:7878/view/duel left
//! cargo run --example duel -- http://localhost:7878/view/duel right --bot
//! ```

use std::io::{Write, stdout};
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use crossterm::event::{self, KeyCode, KeyEventKind};
use crossterm::style::{Color, Print, ResetColor, SetForegroundColor};
use crossterm::{cursor, execute, queue, terminal};
use sparkcast_client::serde_json::json;
use sparkcast_client::{Client, ClientEvent, Connection, ParticleEvent, SceneUrl, Tick, Timeline};

const SIDES: [&str; 2] = ["left", "right"];
/// From the middle to the edges, in world units.
const ARENA: [f64; 2] = [20.0, 10.0];
const BLAST_RADIUS: f64 = 2.5;
const WINNING_SCORE: u32 = 5;
const RELOAD_TICKS: i64 = 30;
/// Twenty moves a second are enough: each glides over the gap since the last.
const FRAME: Duration = Duration::from_millis(50);

struct Game {
    client: Client,
    timeline: Timeline,
    side: usize,
    place: [f64; 3],
    heading: [f64; 2],
    loaded: Tick,
    score: [u32; 2],
}

impl Game {
    /// Where a side's ship is, if it is in the game.
    fn ship(&self, side: usize, tick: Tick) -> Option<[f64; 3]> {
        let id = SIDES[side];
        self.timeline.position_of(id, tick).filter(|_| self.timeline.is_awake(id, tick))
    }

    fn winner(&self) -> Option<&str> {
        self.score.iter().position(|&score| score >= WINNING_SCORE).map(|side| SIDES[side])
    }

    /// Hears the server, and gives the tick to show.
    fn update(&mut self) -> Result<Option<Tick>> {
        let mut events = Vec::new();
        let moment = self.client.update(&mut self.timeline, |event| events.push(event));
        for event in events {
            match event {
                // The ship is tied to the connection, so it goes when its player does.
                ClientEvent::Connected => {
                    let params = json!({ "color": (["#40c0ff", "#ff60a0"][self.side]) });
                    let ship = json!({ "id": SIDES[self.side], "position": self.place, "params": params, "tied": true });
                    self.client.spawn("wand", ship);
                }
                ClientEvent::Particle(burst) if self.winner().is_none() => self.count(&burst),
                ClientEvent::Missed => bail!("the link was down for too long to keep the score"),
                // A move may come before its ship does.
                ClientEvent::Answered(_, answer) if answer.status != 404 => {
                    answer.problem.map_or(Ok(()), |problem| Err(anyhow!(problem.detail)))?;
                }
                _ => {}
            }
        }
        match self.client.connection() {
            Connection::Refused(cause) => bail!("{cause}"),
            _ => Ok(moment.map(|moment| moment.tick)),
        }
    }

    fn count(&mut self, burst: &ParticleEvent) {
        let shooter = usize::from(burst.emitter.starts_with(SIDES[1]));
        let distance = |[x, y, _]: [f64; 3]| (x - burst.position[0]).hypot(y - burst.position[1]);
        let is_hit =
            self.ship(1 - shooter, burst.tick).is_some_and(|it| distance(it) <= BLAST_RADIUS);
        self.score[shooter] += u32::from(is_hit);
    }

    fn fly(&mut self) {
        for (axis, edge) in ARENA.into_iter().enumerate() {
            let stride = self.heading[axis] * 6.0 * FRAME.as_secs_f64();
            self.place[axis] = (self.place[axis] + stride).clamp(-edge, edge);
        }
        self.client.move_to(SIDES[self.side], self.place);
    }

    /// A shell bursts after a second, where the other ship is now.
    fn fire(&mut self, now: Tick) {
        let Some([x, y, _]) = self.ship(1 - self.side, now).filter(|_| now >= self.loaded) else {
            return;
        };
        let (across, up) = (x - self.place[0], y - self.place[1]);
        self.loaded = now + RELOAD_TICKS;
        let shell = json!({
            "id": format!("{}-{now}", SIDES[self.side]),
            "position": self.place,
            "rotation": up.atan2(across).to_degrees(),
            "params": { "range": across.hypot(up) },
        });
        self.client.spawn("shell", shell);
    }

    /// Says whether the player goes on.
    fn read_keys(&mut self, now: Tick) -> Result<bool> {
        while event::poll(Duration::ZERO)? {
            let key = event::read()?.as_key_event().filter(|it| it.kind != KeyEventKind::Release);
            match key.map(|key| key.code) {
                Some(KeyCode::Left) => self.heading = [-1.0, 0.0],
                Some(KeyCode::Right) => self.heading = [1.0, 0.0],
                Some(KeyCode::Up) => self.heading = [0.0, 1.0],
                Some(KeyCode::Down) => self.heading = [0.0, -1.0],
                Some(KeyCode::Char(' ')) => self.fire(now),
                Some(KeyCode::Char('q' | 'c') | KeyCode::Esc) => return Ok(false),
                _ => {}
            }
        }
        Ok(true)
    }

    /// The particles come from the CPU twin, so they are those that a GPU viewer shows.
    fn draw(&self, now: Tick) -> Result<()> {
        let ((columns, rows), mut screen) = (terminal::size()?, Vec::new());
        let cell = |[x, y, _]: [f64; 3]| {
            let (across, down) = ((x / ARENA[0] + 1.0) / 2.0, (1.0 - y / ARENA[1]) / 2.0);
            let part = |share: f64, of: u16| {
                (share.clamp(0.0, 1.0) * f64::from(of.saturating_sub(2))) as u16
            };
            cursor::MoveTo(part(across, columns), part(down, rows) + 1)
        };
        queue!(screen, terminal::Clear(terminal::ClearType::All))?;
        for particle in sparkcast_client::particles(&self.timeline, now, 1500) {
            let [r, g, b, _] = particle.color.map(|channel| (channel * 255.0) as u8);
            let mark = if particle.layer == "shell" { 'O' } else { '·' };
            let place = cell(particle.position);
            queue!(screen, place, SetForegroundColor(Color::Rgb { r, g, b }), Print(mark))?;
        }
        let ([left, right], side) = (self.score, SIDES[self.side]);
        let state =
            self.client.connection().trouble().unwrap_or("arrows steer, space fires, q quits");
        let head = Print(format!("left {left} : {right} right   You are {side}: {state}"));
        queue!(screen, ResetColor, cell(self.place), Print('@'), cursor::MoveTo(0, 0), head)?;
        Ok(stdout().write_all(&screen).and_then(|()| stdout().flush())?)
    }

    fn play(&mut self, is_bot: bool) -> Result<()> {
        while self.winner().is_none() {
            if let Some(now) = self.update()? {
                if is_bot {
                    self.heading = [0.0, 0.5 * (now.0 as f64 / 50.0 + self.side as f64).sin()];
                    self.fire(now);
                } else if self.read_keys(now)? {
                    self.draw(now)?;
                } else {
                    break;
                }
                self.fly();
            }
            std::thread::sleep(FRAME);
        }
        Ok(())
    }
}

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let side = arguments.get(1).and_then(|given| SIDES.iter().position(|side| side == given));
    let Some(side) = side else { bail!("usage: duel URL left|right [--bot]") };
    let url: SceneUrl = arguments[0].parse()?;
    let mut game = Game {
        client: Client::connect(&url),
        timeline: Timeline::default(),
        side,
        place: [[-12.0, 12.0][side], 0.0, 0.0],
        heading: [0.0; 2],
        loaded: Tick(0),
        score: [0; 2],
    };
    if arguments.get(2).is_some_and(|it| it == "--bot") {
        game.play(true)?;
    } else {
        terminal::enable_raw_mode()?;
        execute!(stdout(), terminal::EnterAlternateScreen, cursor::Hide)?;
        let played = game.play(false);
        execute!(stdout(), terminal::LeaveAlternateScreen, cursor::Show)?;
        terminal::disable_raw_mode()?;
        played?;
    }
    println!("{} wins, {} : {}", game.winner().unwrap_or("nobody"), game.score[0], game.score[1]);
    Ok(())
}
