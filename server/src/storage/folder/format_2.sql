CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
CREATE TABLE effects (name TEXT PRIMARY KEY, definition TEXT NOT NULL) STRICT;
CREATE TABLE textures (name TEXT PRIMARY KEY, description TEXT NOT NULL, bytes BLOB NOT NULL) STRICT;
CREATE TABLE revocations (token_id TEXT PRIMARY KEY) STRICT;
-- The claims that were minted under an Idempotency-Key. Tokens themselves are never stored.
CREATE TABLE mintings (key TEXT PRIMARY KEY, digest TEXT NOT NULL, claims TEXT NOT NULL, made INTEGER NOT NULL) STRICT;
CREATE INDEX mintings_by_age ON mintings (made);

-- A scene is its checkpoint, if it has one, and then its entries. An entry's command may be a list of
-- commands that share its stamp.
CREATE TABLE checkpoints (scene TEXT PRIMARY KEY, state TEXT NOT NULL) STRICT;
CREATE TABLE entries (position INTEGER PRIMARY KEY, scene TEXT NOT NULL, stamp INTEGER NOT NULL, command TEXT NOT NULL) STRICT;
CREATE INDEX entries_by_scene ON entries (scene);
-- What the entries name. A checkpoint holds its own.
CREATE TABLE programs (scene TEXT NOT NULL, hash TEXT NOT NULL, program TEXT NOT NULL, PRIMARY KEY (scene, hash)) STRICT;

CREATE TABLE shows (name TEXT PRIMARY KEY, definition TEXT NOT NULL) STRICT;
CREATE TABLE triggers (scene TEXT NOT NULL, name TEXT NOT NULL, description TEXT NOT NULL, PRIMARY KEY (scene, name)) STRICT;
