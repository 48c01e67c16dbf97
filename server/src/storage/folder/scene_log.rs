//! The scenes' logs, in SQLite.

use std::io;

use rusqlite::{Connection, OptionalExtension};
use sparkcast_protocol::ProgramHash;
use sparkcast_scene::{Checkpoint, Command, Entry, Programs, Recipe};

use super::Folder;
use crate::base::Cause;
use crate::storage::rows::to_recipes;

impl Folder {
    /// Adds all of the commands to a scene's log, or none, and returns once they would survive a
    /// crash. Each scene makes one call at a time.
    pub async fn append(&self, scene: &str, commands: Vec<Command>) -> io::Result<Vec<Entry>> {
        let (scene, stamp, copies) = (scene.to_owned(), self.clock.now(), commands.clone());
        self.write(move |db| insert(db, &scene, stamp, copies)).await?;
        Ok(commands.into_iter().map(|command| Entry { stamp, command }).collect())
    }

    /// Replaces all of a scene's log with a checkpoint, or with nothing. Gives its size in bytes.
    pub async fn compact(&self, scene: &str, checkpoint: Option<Checkpoint>) -> io::Result<usize> {
        // A large one would hold up other scenes' commits, or their sockets.
        let encode = move || checkpoint.as_ref().map(serde_json::to_string).transpose();
        let state = tokio::task::spawn_blocking(encode).await??;
        let (scene, size) = (scene.to_owned(), state.as_ref().map_or(0, String::len));
        self.write(move |db| replace(db, &scene, state.as_deref())).await.map(|()| size)
    }
}

fn insert(db: &Connection, scene: &str, stamp: i64, commands: Vec<Command>) -> Result<(), Cause> {
    let (commands, programs) = to_recipes(commands);
    let mut add_entry = db.prepare_cached("INSERT INTO entries VALUES (NULL, ?1, ?2, ?3)")?;
    add_entry.execute((scene, stamp, serde_json::to_string(&commands)?))?;
    let mut known = db.prepare_cached("SELECT 1 FROM programs WHERE scene = ?1 AND hash = ?2")?;
    for (ProgramHash(hash), program) in programs {
        if !known.exists((scene, &hash))? {
            let program = serde_json::to_string(&program)?;
            db.execute("INSERT INTO programs VALUES (?1, ?2, ?3)", (scene, hash, program))?;
        }
    }
    Ok(())
}

/// Replaces all of a scene's rows with an encoded checkpoint, or with nothing.
pub(crate) fn replace(db: &Connection, scene: &str, state: Option<&str>) -> Result<(), Cause> {
    for table in ["entries", "programs", "checkpoints"] {
        db.prepare_cached(&format!("DELETE FROM {table} WHERE scene = ?1"))?.execute([scene])?;
    }
    if let Some(state) = state {
        db.execute("INSERT INTO checkpoints VALUES (?1, ?2)", (scene, state))?;
    }
    Ok(())
}

pub(crate) fn scene_names(db: &Connection) -> Result<Vec<String>, Cause> {
    let mut names = db.prepare("SELECT scene FROM checkpoints UNION SELECT scene FROM entries")?;
    Ok(names.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
}

/// A scene's checkpoint, and its entries since.
pub(crate) fn read(
    db: &Connection,
    scene: &str,
) -> Result<(Option<Checkpoint>, Vec<Entry>), Cause> {
    let mut states = db.prepare_cached("SELECT state FROM checkpoints WHERE scene = ?1")?;
    let state: Option<String> = states.query_row([scene], |row| row.get(0)).optional()?;
    let checkpoint = state.as_deref().map(serde_json::from_str).transpose()?;

    let mut programs = Programs::new();
    let mut rows = db.prepare_cached("SELECT hash, program FROM programs WHERE scene = ?1")?;
    for row in rows.query_map([scene], |row| <(String, String)>::try_from(row))? {
        let (hash, program) = row?;
        programs.insert(ProgramHash(hash), serde_json::from_str(&program)?);
    }
    let mut entries = Vec::new();
    let mut rows =
        db.prepare_cached("SELECT stamp, command FROM entries WHERE scene = ?1 ORDER BY position")?;
    for row in rows.query_map([scene], |row| <(i64, String)>::try_from(row))? {
        let (stamp, text) = row?;
        for command in serde_json::from_str::<Vec<Command<Recipe>>>(&text)? {
            let command = command.map_effect(&mut |it| it.resolve(&programs))?;
            entries.push(Entry { stamp, command });
        }
    }
    Ok((checkpoint, entries))
}
