CREATE TABLE shows (name TEXT PRIMARY KEY, definition TEXT NOT NULL) STRICT;
CREATE TABLE triggers (scene TEXT NOT NULL, name TEXT NOT NULL, description TEXT NOT NULL, PRIMARY KEY (scene, name)) STRICT;
-- From here on, an entry's command may also be a list of commands that share its stamp.
