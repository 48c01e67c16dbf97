//! Files in, particles out: each import is run on the CPU twin.

mod bounds;
mod corpus;
mod designer;
mod godot;
mod libgdx;
mod pixi;
mod spellings;
mod support;
mod textures;
mod timed;
