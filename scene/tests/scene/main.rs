//! Scenes in virtual time, and what the CPU twin makes of them.

mod children;
mod commands;
mod edits;
mod emission;
mod looks;
mod models;
mod physics;
mod recovery;
mod shapes;
mod solids;
mod steering;
mod support;
mod timers;
