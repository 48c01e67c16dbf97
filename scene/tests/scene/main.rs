//! Scenes in virtual time, and what the CPU twin makes of them.

mod commands;
mod emission;
mod models;
mod physics;
mod recovery;
mod shapes;
mod support;
mod timers;
