//! The browser viewer and the studio, as files for a server to embed.
