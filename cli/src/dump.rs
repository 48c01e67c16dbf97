//! Writes particles as CSV.

use std::path::Path;

use serde::Serialize;
use sparkcast_protocol::TICKS_PER_SECOND;
use sparkcast_sim::{Appearance, Sighting, appearance};

#[rustfmt::skip]
const COLUMNS: [&str; 16] = [
    "layer", "age", "x", "y", "z", "vx", "vy", "vz", "size", "rotation", "r", "g", "b", "a", "life", "id",
];

pub fn write(path: &Path, particles: &[Sighting]) -> csv::Result<()> {
    let mut file = csv::WriterBuilder::new().has_headers(false).from_path(path)?;
    file.write_record(COLUMNS)?;
    particles.iter().try_for_each(|sighting| file.serialize(row(sighting)))?;
    Ok(file.flush()?)
}

fn row(sighting: &Sighting) -> impl Serialize {
    let Sighting { layer, particle } = sighting;
    let Appearance { size, rotation, color } = appearance(&layer.look, particle);
    let [age, life] =
        [particle.age, particle.life].map(|it| f64::from(it) / TICKS_PER_SECOND as f64);
    let (position, velocity) = (particle.position.to_units(), sighting.velocity());
    (&layer.name, age, position, velocity, size, rotation, color, life, particle.key)
}
