//! Random effects. The modules and the numbers have separate seeds, since only new modules cost a
//! shader compilation.

use fastrand::Rng;
use serde_json::{Value, json};

pub struct Author {
    modules: Rng,
    numbers: Rng,
    is_local: bool,
    has_params: bool,
    is_tethered: bool,
    assembles: bool,
    is_in_level: bool,
    /// The size of the effect, from centimetres to thousands of pixels.
    pub scale: f64,
}

/// Puts limited parameters in place of the first life, and of its modules' main numbers.
fn make_params(effect: &mut Value) {
    let mut declared = json!({});
    let mut replace = |value: &mut Value, name: String| {
        let [low, high] = [0, 1].map(|end| value.get(end).unwrap_or(value).as_f64());
        let Some((low, high)) = low.zip(high) else { return };
        let (min, max) =
            if low < 0.0 { (2.0 * low, high.max(0.0)) } else { (low / 2.0, 1.5 * high) };
        declared[&name] = json!({ "default": value, "min": min, "max": max });
        *value = json!({ "param": name });
    };
    replace(&mut effect["layers"][0]["life"], "life".into());
    for (index, layer) in effect["layers"].as_array_mut().unwrap().iter_mut().enumerate() {
        for list in ["init", "update"] {
            for (place, module) in layer[list].as_array_mut().unwrap().iter_mut().enumerate() {
                let is_vector = module["type"] == "gravity";
                for key in ["acceleration", "speed", "per_second", "to", "particle_radius"] {
                    let is_point = key == "to" && module["type"] != "speed_over_life"
                        || module["type"] == "velocity_over_life";
                    if let Some(value) = module.get_mut(key).filter(|_| !is_point) {
                        replace(
                            if is_vector { &mut value[0] } else { value },
                            format!("{list}{index}{place}{key}"),
                        );
                    }
                }
            }
        }
    }
    effect["params"] = declared;
}

impl Author {
    pub fn new(modules: u64, numbers: u64) -> Author {
        let mut numbers = Rng::with_seed(numbers);
        Author {
            modules: Rng::with_seed(modules),
            scale: 10f64.powf(numbers.f64() * 6.0 - 2.5),
            numbers,
            is_local: false,
            has_params: modules % 3 == 1,
            is_tethered: modules % 4 == 2,
            assembles: modules % 5 == 3,
            is_in_level: modules >= 30,
        }
    }

    pub fn effect(&mut self) -> Value {
        let count = self.modules.usize(1..=3);
        self.is_local = self.modules.u8(..5) == 0 && !self.is_in_level;
        let layers: Vec<_> = (0..count).map(|index| self.layer(index, count)).collect();
        let mut schedule = match self.numbers.bool() {
            true => json!({ "active": self.range(0.0, 1.0), "sleep": self.range(0.0, 0.6) }),
            false => json!({ "delay": self.range(0.0, 0.3) }),
        };
        if self.numbers.u8(..4) == 0 {
            schedule["prewarm"] = json!(self.numbers.f64() * 3.0);
        }
        let mut effect = json!({ "schedule": schedule, "layers": layers });
        if self.has_params {
            make_params(&mut effect);
        }
        effect
    }

    /// A burst with every module that uses the level.
    pub fn spray(&mut self, has_children: bool) -> Value {
        let mut update = self.level_modules();
        update.push(json!({ "type": "gravity", "acceleration": [0.0, -30.0 * self.scale] }));
        let init = json!([
            { "type": "sphere", "radius": 2.0 * self.scale },
            { "type": "velocity", "spread": 180, "speed": [0.0, 30.0 * self.scale] },
        ]);
        let mut layers =
            vec![json!({ "life": 0.6, "init": init, "update": update, "events": ["collided"] })];
        if has_children {
            layers.push(layers[0].clone());
            layers[0]["on_collision"] = json!([{ "layer": "1", "align": true }]);
        }
        layers[0]["emit"] = json!({ "burst": 128 });
        json!({ "layers": layers })
    }

    fn layer(&mut self, index: usize, count: usize) -> Value {
        let mut init: Vec<_> = (0..self.modules.usize(0..=4)).map(|_| self.init()).collect();
        if !self.is_local && self.modules.u8(..5) == 0 {
            init.push(json!({ "type": "inherit_velocity", "share": self.range(-1.0, 1.0), "limit": self.scale * 20.0 }));
        }
        let mut update: Vec<_> = (0..self.modules.usize(0..=3)).map(|_| self.update()).collect();
        if self.is_in_level {
            let modules = self.level_modules();
            update.extend(modules.into_iter().filter(|_| self.modules.u8(..4) > 0));
        }
        if self.is_tethered && index == 0 {
            init.push(json!({ "type": "line", "from": self.point(), "to": "target" }));
        }
        if self.assembles {
            let from_radius = self.range(0.0, self.scale * 3.0);
            update.push(json!({ "type": "assemble", "from_radius": from_radius, "by": self.range(0.0, 1.0) }));
        }
        // Each late change to a level replays all that use it.
        let longest = if self.numbers.u8(..4) == 0 && !self.is_in_level { 6.0 } else { 0.8 };
        let mut layer = json!({ "life": self.range(0.1, longest), "init": init, "update": update });
        if index == 0 {
            layer["emit"] =
                json!({ "rate": self.range(20.0, 300.0), "burst": [0, self.numbers.u32(..90)] });
            layer["space"] = json!(if self.is_local { "local" } else { "world" });
            self.add_timing(&mut layer["emit"]);
            if self.modules.bool() {
                layer["emit"]["population"] = json!([1, self.numbers.u32(1..150)]);
                layer["emit"]["first_life"] = self.range(0.0, 1.0);
            }
        }
        if index + 1 < count {
            let (next, count) =
                ((index + 1).to_string(), [self.numbers.u32(..2), self.numbers.u32(2..6)]);
            let mut child =
                json!({ "layer": next, "count": count, "inherit_velocity": self.range(-1.0, 1.0) });
            let list = ["on_death", "on_collision", "on_path"][self.modules.usize(..3)];
            if list == "on_path" {
                child.as_object_mut().unwrap().remove("count");
                child["rate"] = json!(self.numbers.f64() * 6.0 / longest + 1.0);
            } else if list == "on_collision" {
                let solid = self.solid("collide");
                child["align"] = json!(self.is_in_level);
                let update = layer["update"].as_array_mut().unwrap();
                // A layer may have eight.
                update.truncate(7);
                update.push(solid);
            }
            layer[list] = json!([child]);
        }
        layer
    }

    fn add_timing(&mut self, emit: &mut Value) {
        match self.numbers.u8(..5) {
            0 => emit["per_distance"] = json!((10.0 / self.scale).max(0.01)),
            1 => {
                emit["bursts"] = json!([{ "at": 0.1, "count": [5, 40] }, { "at": 0.5, "count": 9 }])
            }
            2 => {
                emit["rate"] = json!({ "from": 300, "to": 20, "ease": "out" });
                (emit["delay"], emit["duration"]) = (json!(0.02), json!(30));
            }
            _ => {}
        }
    }

    fn init(&mut self) -> Value {
        let scale = self.scale;
        let surface = self.numbers.bool();
        match self.modules.u8(..20) {
            19 => json!({
                "type": "velocity_3d", "angle": self.range(-720.0, 720.0),
                "elevation": self.range(-180.0, 180.0), "speed": self.signed(),
            }),
            18 => {
                json!({ "type": "mesh", "mesh": if surface { "rock" } else { "cone" }, "size": self.range(0.0, scale) })
            }
            15 => {
                json!({ "type": "polyline", "points": ([(); 5].map(|()| self.point())), "closed": surface })
            }
            16 => json!({ "type": "sphere", "radius": self.range(0.0, scale), "evenly": 37 }),
            17 => json!({ "type": "velocity", "spread": 70, "speed": self.signed(), "evenly": 37 }),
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
                let of = if kind % 2 == 1 { "position" } else { "velocity" };
                json!({ "type": "transform", "of": of, "matrix": ([(); 3].map(row)) })
            }
        }
    }

    fn update(&mut self) -> Value {
        let scale = self.scale;
        match self.modules.u8(..20) {
            19 => json!({ "type": "thrust", "acceleration": self.signed() }),
            17 => json!({
                "type": "velocity_over_life",
                "speed": { "from": self.signed(), "to": self.signed(), "independent": true },
                "turn": { "from": self.range(-400.0, 400.0), "by": self.range(-90.0, 90.0) },
                "x": if self.numbers.bool() { json!({ "keys": [[0.2, self.signed()], [0.7, self.signed()]] }) } else { self.signed() },
                "y": self.signed(),
            }),
            18 => json!({ "type": "radius_over_life", "to": self.range(0.0, scale) }),
            8..=10 => {
                let to = [json!("emitter"), json!("target"), json!(self.point())]
                    [self.modules.usize(..3)]
                .clone();
                let falloff = ["linear", "inverse_square"][self.numbers.usize(..2)];
                let kill_radius = f64::from(self.modules.bool()) * scale * 0.02;
                json!({ "type": "attract", "to": to, "acceleration": self.signed(), "falloff": falloff, "radius": scale * 3.0, "kill_radius": kill_radius })
            }
            11 | 12 => self.solid("collide"),
            13 => self.solid("kill"),
            14 => {
                json!({ "type": "orbit", "axis": self.axis(), "center": self.point(), "speed": self.range(-900.0, 900.0) })
            }
            15 | 16 => json!({
                "type": "turbulence", "acceleration": self.range(0.0, 9.0 * scale),
                "size": scale * (0.2 + self.numbers.f64()), "drift": self.numbers.f64(), "flat": self.numbers.bool(),
            }),
            6 => json!({ "type": "speed_limit", "speed": self.range(0.0, scale) }),
            7 => {
                json!({ "type": "vortex", "axis": self.axis(), "center": self.point(), "acceleration": self.signed() })
            }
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

    fn level_modules(&mut self) -> Vec<Value> {
        let mut collide =
            json!({ "type": "collide", "with": "scene", "max_speed": 40.0 * self.scale });
        (collide["bounce"], collide["friction"]) = (self.range(0.0, 1.0), self.range(0.0, 1.0));
        collide["particle_radius"] = self.range(0.0, 0.1 * self.scale);
        vec![
            json!({ "type": "wind", "per_second": self.range(0.0, 3.0) }),
            json!({ "type": "forces", "share": self.range(0.0, 1.0) }),
            json!({ "type": "kill", "with": "scene", "group": "a" }),
            collide,
        ]
    }

    /// One that leaves the origin free.
    fn solid(&mut self, kind: &str) -> Value {
        let (scale, is_inverted) = (self.scale, self.numbers.bool());
        let position =
            if is_inverted { self.point().map(|it| it / 2.0) } else { [0.0, -2.0 * scale, 0.0] };
        let mut solid = match self.modules.u8(..3) {
            0 => {
                json!({ "position": [0.0, -0.3 * scale], "normal": [self.numbers.f64() - 0.5, 1] })
            }
            1 => {
                json!({ "shape": "sphere", "radius": 1.5 * scale, "position": position, "inverted": is_inverted })
            }
            _ => {
                json!({ "shape": "box", "size": [3.0 * scale, 3.5 * scale, 2.0 * scale], "position": position, "inverted": is_inverted })
            }
        };
        solid["type"] = json!(kind);
        if kind == "collide" {
            (solid["bounce"], solid["friction"]) = (self.range(0.0, 1.0), self.range(0.0, 1.0));
            solid["particle_radius"] = self.range(0.0, 0.1 * scale);
            solid["kill"] = json!(self.modules.u8(..4) == 0);
        }
        if !self.is_local && self.numbers.u8(..4) == 0 {
            solid["relative_to"] = json!("world");
        }
        solid
    }

    fn point(&mut self) -> [f64; 3] {
        self.axis().map(|it| it * 2.0 * self.scale)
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
