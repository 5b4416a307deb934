//! The folder that holds logs, on a volume or in an object store.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use firesteel_conf::{ConfigEntry, SparkConf};
use firesteel_core::BoxError;

use super::layout::ROLLING_PREFIX;

/// A file, as it was when it was listed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LogFile {
    /// Its path within the folder of logs.
    pub path: String,
    pub size: u64,
    pub modified: SystemTime,
}

/// A folder in an object store. Paths are relative to it. Neither its name nor its errors show credentials.
pub trait Bucket: fmt::Display + Send + Sync {
    /// All files below `folder`, which may be empty or missing.
    fn list(&self, folder: &str) -> io::Result<Vec<LogFile>>;

    /// A file's bytes from `start` on.
    fn read(&self, path: &str, start: u64) -> io::Result<Box<dyn Read + Send>>;

    /// Writes or replaces a file. A reader sees all of it or none.
    fn write(&self, path: &str, contents: &mut dyn Read) -> io::Result<()>;

    /// Removes a file, which may be missing.
    fn delete(&self, path: &str) -> io::Result<()>;
}

/// Makes the [`Bucket`] that a URL names, with an application's settings for its store.
pub type OpenBucket = fn(&str, &SparkConf) -> Result<Arc<dyn Bucket>, BoxError>;

#[derive(Clone)]
pub(crate) enum Folder {
    Volume(PathBuf),
    Bucket(Arc<dyn Bucket>),
}

impl Folder {
    /// The folder that `setting` names. One on a volume must exist.
    pub(crate) fn open(conf: &SparkConf, setting: &ConfigEntry<String>, bucket: OpenBucket) -> Result<Self, BoxError> {
        let (text, key) = (conf.get(setting)?, setting.key());
        let local = ["file://localhost", "file://", "file:"].iter().find_map(|scheme| text.strip_prefix(scheme));
        if local.is_none() && text.contains("://") {
            return bucket(&text, conf).map(Self::Bucket).map_err(|cause| format!("cannot use {key}: {cause}").into());
        }
        let path = std::path::absolute(local.unwrap_or(&text)).map_err(|cause| format!("cannot use {key}: {cause}"))?;
        let cause = match fs::metadata(&path) {
            Ok(found) if found.is_dir() => return Ok(Self::Volume(path)),
            Ok(_) => "it is not a folder".to_owned(),
            Err(error) if error.kind() == ErrorKind::NotFound => "there is no such folder; create or mount it".into(),
            Err(error) => error.to_string(),
        };
        Err(format!("cannot use {} ({key}): {cause}", path.display()).into())
    }

    /// The files that may belong to logs.
    pub(crate) fn list(&self) -> io::Result<Vec<LogFile>> {
        match self {
            Self::Volume(root) => list_volume(root, ""),
            Self::Bucket(bucket) => bucket.list(""),
        }
    }

    pub(crate) fn read(&self, path: &str, start: u64) -> io::Result<Box<dyn Read + Send>> {
        match self {
            Self::Volume(root) => {
                let mut file = File::open(root.join(path))?;
                file.seek(SeekFrom::Start(start))?;
                Ok(Box::new(file))
            }
            Self::Bucket(bucket) => bucket.read(path, start),
        }
    }
}

impl fmt::Display for Folder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Volume(root) => root.display().fmt(f),
            Self::Bucket(bucket) => bucket.fmt(f),
        }
    }
}

/// `within` is empty, or ends in a slash.
fn list_volume(root: &Path, within: &str) -> io::Result<Vec<LogFile>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(root.join(within))? {
        let entry = entry?;
        // It may have been renamed since the folder was read.
        let (Ok(name), Ok(found)) = (entry.file_name().into_string(), fs::metadata(entry.path())) else { continue };
        let path = format!("{within}{name}");
        if found.is_file() {
            files.push(LogFile { path, size: found.len(), modified: found.modified()? });
        } else if within.is_empty() && name.starts_with(ROLLING_PREFIX) {
            // A log that is closed to us is given as a file, so that whoever tries to read it learns why.
            let closed = |_| vec![LogFile { path: path.clone(), size: 1, modified: SystemTime::UNIX_EPOCH }];
            files.extend(list_volume(root, &format!("{path}/")).unwrap_or_else(closed));
        }
    }
    Ok(files)
}
