//! `sparkcast backup`.

use std::path::PathBuf;

use anyhow::Result;

use crate::output;
use crate::serve::DataFolder;

#[derive(clap::Args)]
pub struct Backup {
    /// A new folder. To restore, serve it with --data
    to: PathBuf,
    #[command(flatten)]
    data: DataFolder,
}

impl Backup {
    pub fn run(self) -> Result<()> {
        sparkcast_server::backup(&self.data.path()?, &self.to)?;
        output::line(self.to.display())
    }
}
