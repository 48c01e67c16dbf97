//! Scenes in virtual time, and what the CPU twin makes of them.

mod alerts;
mod children;
mod commands;
mod contacts;
mod edits;
mod emission;
mod incidents;
mod leaks;
mod level;
mod lines;
mod looks;
mod models;
mod outages;
mod params;
mod physics;
mod players;
mod populations;
mod recovery;
mod room;
mod shapes;
mod shows;
mod solids;
mod steering;
mod support;
mod timers;
