//! All that can be asked of a server, as functions of an [`App`] and a [`Caller`]. They know no HTTP:
//! routes and sockets read a request, call one of them, and write its answer or its [`Problem`].

mod app;
pub(crate) mod assets;
mod callers;
mod camera;
pub(crate) mod commands;
pub(crate) mod edits;
pub(crate) mod effects;
pub(crate) mod imports;
mod last_calls;
mod light;
mod lists;
mod players;
pub(crate) mod previews;
mod problem;
pub(crate) mod queries;
mod reader;
pub(crate) mod scenes;
pub(crate) mod shows;
pub(crate) mod status;
pub(crate) mod tokens;
pub(crate) mod triggers;

pub(crate) use self::app::{App, parse_body};
pub(crate) use self::callers::{Caller, Guard};
pub(crate) use self::last_calls::LastCall;
pub(crate) use self::lists::{Page, Precondition, Saved};
pub(crate) use self::players::{Player, PlayerEvent};
pub(crate) use self::problem::{Problem, Result};
