-- From here on, programs are for version 2 of the simulation. Those from before are converted as they
-- are read.

-- The claims of the tokens that last. Tokens themselves are never stored.
CREATE TABLE tokens (id TEXT PRIMARY KEY, claims TEXT NOT NULL) STRICT;

-- The table `textures` also holds meshes and fonts, under "mesh/NAME" and "font/NAME".
