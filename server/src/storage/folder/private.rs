//! Files that only this user can read: the database holds the signing key.

use std::fs::File;
use std::io;
use std::path::Path;

/// Opens a file, or makes it.
pub(crate) fn private_file(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.write(true).create(true).truncate(false).open(path)?;
    if cfg!(windows) {
        drop_inherited_rights(path)?;
    }
    Ok(file)
}

/// On Windows a file takes its folder's permissions. This leaves it to its owner and the system.
fn drop_inherited_rights(path: &Path) -> io::Result<()> {
    const OWNER: &str = "*S-1-3-4:F";
    const SYSTEM: &str = "*S-1-5-18:F";
    let mut command = std::process::Command::new("icacls");
    let done = command
        .arg(std::path::absolute(path)?)
        .args(["/inheritance:r", "/grant:r", OWNER, SYSTEM])
        .output()?;
    match done.status.success() {
        true => Ok(()),
        false => Err(io::Error::other(format!(
            "icacls: {}",
            String::from_utf8_lossy(&done.stderr).trim()
        ))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nobody_else_can_read_it() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("secret");
        private_file(&path).unwrap();
        #[cfg(unix)]
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o077, 0);
        #[cfg(windows)]
        {
            let listed = std::process::Command::new("icacls").arg(&path).output().unwrap().stdout;
            let listed = String::from_utf8_lossy(&listed);
            assert!(listed.matches(":(F)").count() == 2 && !listed.contains("(I)"), "{listed}");
        }
    }
}
