use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytes::Bytes;
use firesteel_conf::{SparkConf, keys};
use tempfile::{TempDir, TempPath};

use crate::executor_env;

const WRITE_BUFFER: usize = 64 << 10;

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

    /// `used` counts the file's bytes for as long as it exists.
    pub(super) fn new_spill_file(&self, used: &Arc<AtomicU64>) -> io::Result<SpillFile> {
        let dir = self.0[fastrand::usize(..self.0.len())].path();
        let file = tempfile::Builder::new().prefix("block-").tempfile_in(dir);
        let path = file.map_err(|error| describe(error, "create a file in", dir))?.into_temp_path();
        Ok(SpillFile { path, length: AtomicU64::new(0), used: used.clone() })
    }
}

/// The spilled chunks of one block. It is opened for each use, because there may be more blocks than descriptors.
pub(super) struct SpillFile {
    path: TempPath,
    length: AtomicU64,
    used: Arc<AtomicU64>,
}

impl SpillFile {
    pub(super) fn size(&self) -> u64 {
        self.length.load(Ordering::Relaxed)
    }

    /// It writes over whatever an appender that did not finish has left.
    pub(super) fn appender(&self) -> io::Result<Appender<'_>> {
        let start = self.length.load(Ordering::Relaxed);
        let open = || {
            let mut file = OpenOptions::new().write(true).open(&self.path)?;
            file.seek(SeekFrom::Start(start))?;
            Ok(Appender { file: self, writer: BufWriter::with_capacity(WRITE_BUFFER, file), start, end: start })
        };
        open().map_err(|error| describe(error, "open", &self.path))
    }

    /// `open` keeps the file open between one reader's calls.
    pub(super) fn read(&self, open: &mut Option<File>, offset: u64, length: usize) -> io::Result<Bytes> {
        let mut read = || {
            let file = match open {
                Some(file) => file,
                None => open.insert(File::open(&self.path)?),
            };
            let mut bytes = vec![0; length];
            file.read_exact_at(&mut bytes, offset).map(|()| bytes.into())
        };
        read().map_err(|error| describe(error, "read", &self.path))
    }
}

impl Drop for SpillFile {
    fn drop(&mut self) {
        self.used.fetch_sub(*self.length.get_mut(), Ordering::Relaxed);
    }
}

pub(super) struct Appender<'a> {
    file: &'a SpillFile,
    writer: BufWriter<File>,
    start: u64,
    end: u64,
}

impl Appender<'_> {
    /// Returns the offset at which `bytes` lie once the appender has finished.
    pub(super) fn append(&mut self, bytes: &[u8]) -> io::Result<u64> {
        self.writer.write_all(bytes).map_err(|error| describe(error, "write", &self.file.path))?;
        let offset = self.end;
        self.end += bytes.len() as u64;
        Ok(offset)
    }

    /// Returns how many bytes were added.
    pub(super) fn finish(mut self) -> io::Result<u64> {
        self.writer.flush().map_err(|error| describe(error, "write", &self.file.path))?;
        self.file.length.store(self.end, Ordering::Relaxed);
        self.file.used.fetch_add(self.end - self.start, Ordering::Relaxed);
        Ok(self.end - self.start)
    }
}

fn describe(error: io::Error, action: &str, path: &Path) -> io::Error {
    let setting =
        executor_env::read(executor_env::LOCAL_DIRS).map_or(keys::LOCAL_DIR.key(), |_| executor_env::LOCAL_DIRS);
    io::Error::new(error.kind(), format!("cannot {action} {} ({setting}): {error}", path.display()))
}
