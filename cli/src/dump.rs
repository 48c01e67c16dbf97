//! Writes particles as CSV.

use std::path::Path;

use serde::Serialize;
use sparkcast_protocol::TICKS_PER_SECOND;
use sparkcast_sim::{Appearance, Sighting};

#[rustfmt::skip]
const COLUMNS: [&str; 17] = [
    "layer", "age", "x", "y", "z", "vx", "vy", "vz", "size", "rotation", "r", "g", "b", "a", "life", "id", "height",
];

pub fn write(path: &Path, particles: &[Sighting]) -> csv::Result<()> {
    let mut file = csv::WriterBuilder::new().has_headers(false).from_path(path)?;
    file.write_record(COLUMNS)?;
    particles.iter().try_for_each(|sighting| file.serialize(row(sighting)))?;
    Ok(file.flush()?)
}

fn row(sighting: &Sighting) -> impl Serialize {
    let Sighting { layer, particle, velocity, appearance, .. } = *sighting;
    let Appearance { size, height, rotation, color } = appearance;
    let [age, life] =
        [particle.age, particle.life].map(|it| f64::from(it) / TICKS_PER_SECOND as f64);
    let position = particle.position.to_units();
    (&layer.name, age, position, velocity, size, rotation, color, life, particle.key, height)
}
