//! Random effects. The modules and the numbers have separate seeds, since only new modules cost a
//! shader compilation.

use fastrand::Rng;
use serde_json::{Value, json};

pub struct Author {
    modules: Rng,
    numbers: Rng,
    /// The size of the effect, from centimetres to thousands of pixels.
    pub scale: f64,
}

impl Author {
    pub fn new(modules: u64, numbers: u64) -> Author {
        let mut numbers = Rng::with_seed(numbers);
        Author {
            modules: Rng::with_seed(modules),
            scale: 10f64.powf(numbers.f64() * 6.0 - 2.5),
            numbers,
        }
    }

    pub fn effect(&mut self) -> Value {
        let count = self.modules.usize(1..=3);
        let layers: Vec<_> = (0..count).map(|index| self.layer(index, count)).collect();
        let schedule = match self.numbers.bool() {
            true => json!({ "active": self.range(0.0, 1.0), "sleep": self.range(0.0, 0.6) }),
            false => json!({ "delay": self.range(0.0, 0.3) }),
        };
        json!({ "schedule": schedule, "layers": layers })
    }

    fn layer(&mut self, index: usize, count: usize) -> Value {
        let init: Vec<_> = (0..self.modules.usize(0..=4)).map(|_| self.init()).collect();
        let update: Vec<_> = (0..self.modules.usize(0..=3)).map(|_| self.update()).collect();
        let longest = if self.numbers.u8(..4) == 0 { 6.0 } else { 0.8 };
        let mut layer = json!({ "life": self.range(0.1, longest), "init": init, "update": update });
        if index == 0 {
            layer["emit"] =
                json!({ "rate": self.range(20.0, 300.0), "burst": [0, self.numbers.u32(..90)] });
            if self.modules.bool() {
                layer["emit"]["population"] = json!([1, self.numbers.u32(1..150)]);
                layer["emit"]["first_life"] = self.range(0.0, 1.0);
            }
        }
        if index + 1 < count {
            let (next, count) =
                ((index + 1).to_string(), [self.numbers.u32(..2), self.numbers.u32(2..6)]);
            layer["on_death"] = json!([{ "layer": next, "count": count, "inherit_velocity": self.range(-1.0, 1.0) }]);
        }
        layer
    }

    fn init(&mut self) -> Value {
        let scale = self.scale;
        let surface = self.numbers.bool();
        match self.modules.u8(..15) {
            9 => {
                json!({ "type": "line", "from": self.vector(-scale, scale), "to": self.vector(-scale, scale) })
            }
            10 => {
                json!({ "type": "circle", "radius": self.range(0.0, scale), "arc": self.range(-400.0, 400.0), "axis": self.axis(), "surface": surface })
            }
            11 => {
                json!({ "type": "hemisphere", "radius": self.range(0.0, scale), "surface": surface })
            }
            12 => {
                json!({ "type": "cone", "radius": self.range(0.0, scale), "height": self.signed(), "surface": surface })
            }
            13 => {
                json!({ "type": "torus", "radius": scale, "tube_radius": scale * self.numbers.f64(), "surface": surface })
            }
            14 => json!({ "type": "box", "size": self.vector(0.0, scale), "surface": true }),
            0 => json!({ "type": "sphere", "radius": self.range(0.0, scale), "surface": surface }),
            1 => json!({ "type": "box", "size": self.vector(0.0, scale) }),
            2 => json!({
                "type": "velocity", "direction": self.vector(-1.0, 1.0),
                "spread": self.range(0.0, 180.0), "speed": self.signed(),
            }),
            3 => {
                json!({ "type": "velocity_2d", "angle": self.range(-720.0, 720.0), "speed": self.signed() })
            }
            4 => json!({ "type": "radial_velocity", "speed": self.signed() }),
            5 => json!({ "type": "constant", "position": self.vector(-scale, scale) }),
            6 => json!({ "type": "constant", "velocity": self.vector(-scale, scale) }),
            kind => {
                let row =
                    |_| [3.0, 3.0, 3.0, scale].map(|size| (self.numbers.f64() * 2.0 - 1.0) * size);
                let of = if kind == 7 { "position" } else { "velocity" };
                json!({ "type": "transform", "of": of, "matrix": ([(); 3].map(row)) })
            }
        }
    }

    fn update(&mut self) -> Value {
        let scale = self.scale;
        match self.modules.u8(..8) {
            6 => json!({ "type": "speed_limit", "speed": self.range(0.0, scale) }),
            7 => json!({ "type": "vortex", "axis": self.axis(), "acceleration": self.signed() }),
            0 => json!({ "type": "gravity", "acceleration": self.vector(-scale, scale) }),
            1 => json!({ "type": "drag", "per_second": self.range(0.0, 6.0) }),
            2 => json!({ "type": "speed_over_life", "to": self.signed() }),
            3 => json!({ "type": "attract", "to": "emitter", "acceleration": self.signed() }),
            4 => json!({ "type": "attract", "to": "target", "acceleration": self.signed() }),
            _ => {
                json!({ "type": "attract", "to": self.vector(-scale, scale), "acceleration": self.signed() })
            }
        }
    }

    fn range(&mut self, low: f64, high: f64) -> Value {
        let [a, b] = [(); 2].map(|()| low + (high - low) * self.numbers.f64());
        if self.numbers.bool() { json!(a) } else { json!([a.min(b), a.max(b)]) }
    }

    fn axis(&mut self) -> [f64; 3] {
        [(); 3].map(|()| self.numbers.f64() - 0.5)
    }

    fn signed(&mut self) -> Value {
        self.range(-3.0 * self.scale, 9.0 * self.scale)
    }

    fn vector(&mut self, low: f64, high: f64) -> Value {
        json!([(); 3].map(|()| self.range(low, high)))
    }
}
