use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::{Path, PathBuf};

use bytes::Bytes;
use firesteel_conf::{SparkConf, keys};
use tempfile::{TempDir, TempPath};

use crate::executor_env;

/// A private folder in each of those named by `SPARK_LOCAL_DIRS`, or else by `spark.local.dir`. Drop removes them.
pub(crate) struct LocalDirs(Vec<TempDir>);

impl LocalDirs {
    pub(crate) fn create(conf: &SparkConf, name: &str) -> io::Result<Self> {
        let from_environment = executor_env::read(executor_env::LOCAL_DIRS);
        let listed = from_environment.as_deref().or(conf.get_raw(keys::LOCAL_DIR.key())).unwrap_or_default().split(',');
        let mut roots: Vec<_> = listed.map(str::trim).filter(|root| !root.is_empty()).map(PathBuf::from).collect();
        if roots.is_empty() {
            roots.push(std::env::temp_dir());
        }
        // The name holds the application's id, which users may set to any text.
        let name: String = name.chars().take(80).map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect();
        let prefix = format!("firesteel-{name}-");
        let create = |root: &PathBuf| {
            let private = fs::Permissions::from_mode(0o700);
            fs::create_dir_all(root)
                .and_then(|()| tempfile::Builder::new().prefix(&prefix).permissions(private).tempdir_in(root))
                .map_err(|error| describe(error, "create a folder in", root))
        };
        roots.iter().map(create).collect::<io::Result<_>>().map(Self)
    }

    pub(crate) fn paths(&self) -> Vec<PathBuf> {
        self.0.iter().map(|dir| dir.path().to_owned()).collect()
    }

    pub(super) fn new_spill_file(&self) -> io::Result<SpillFile> {
        let dir = self.0[fastrand::usize(..self.0.len())].path();
        let file = tempfile::Builder::new().prefix("block-").tempfile_in(dir);
        Ok(SpillFile(file.map_err(|error| describe(error, "create a file in", dir))?.into_temp_path()))
    }
}

/// The spilled chunks of one block. It is opened for each use, because there may be more blocks than descriptors.
pub(super) struct SpillFile(TempPath);

impl SpillFile {
    pub(super) fn appender(&self) -> io::Result<Appender<'_>> {
        let open = || {
            let file = OpenOptions::new().append(true).open(&self.0)?;
            Ok(Appender { length: file.metadata()?.len(), file, path: &self.0 })
        };
        open().map_err(|error| describe(error, "open", &self.0))
    }

    pub(super) fn read(&self, offset: u64, length: usize) -> io::Result<Bytes> {
        let mut bytes = vec![0; length];
        let read = File::open(&self.0).and_then(|file| file.read_exact_at(&mut bytes, offset));
        read.map_err(|error| describe(error, "read", &self.0))?;
        Ok(bytes.into())
    }
}

pub(super) struct Appender<'a> {
    file: File,
    path: &'a Path,
    length: u64,
}

impl Appender<'_> {
    /// Returns the offset at which `bytes` now lie.
    pub(super) fn append(&mut self, bytes: &[u8]) -> io::Result<u64> {
        self.file.write_all(bytes).map_err(|error| describe(error, "write", self.path))?;
        let offset = self.length;
        self.length += bytes.len() as u64;
        Ok(offset)
    }
}

fn describe(error: io::Error, action: &str, path: &Path) -> io::Error {
    let setting =
        executor_env::read(executor_env::LOCAL_DIRS).map_or(keys::LOCAL_DIR.key(), |_| executor_env::LOCAL_DIRS);
    io::Error::new(error.kind(), format!("cannot {action} {} ({setting}): {error}", path.display()))
}
