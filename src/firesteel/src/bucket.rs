//! Event logs in object stores, through the SQL engine's clients.

use std::fmt;
use std::io::{self, ErrorKind, Read};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use firesteel_conf::SparkConf;
use firesteel_core::BoxError;
use firesteel_sql::datasource::store::delete_all;
use firesteel_sql::datasource::{Entry, FileStatus, Location};
use firesteel_ui::event_log::{Bucket, LogFile};

/// The folder at `url`, with the store's settings from `spark.hadoop.fs.*`.
pub fn open_bucket(url: &str, conf: &SparkConf) -> Result<Arc<dyn Bucket>, BoxError> {
    Ok(Arc::new(Folder(Location::parse(url, conf)?)))
}

struct Folder(Location);

impl Bucket for Folder {
    fn list(&self, folder: &str) -> io::Result<Vec<LogFile>> {
        let convert = |file: FileStatus| {
            let modified = SystemTime::UNIX_EPOCH + Duration::from_micros(file.modified.try_into().unwrap_or(0));
            Some(LogFile { path: file.location.relative_to(&self.0)?.to_owned(), size: file.size, modified })
        };
        Ok(self.0.child(folder).list_all().map_err(io::Error::other)?.into_iter().filter_map(convert).collect())
    }

    fn read(&self, path: &str, start: u64) -> io::Result<Box<dyn Read + Send>> {
        match self.0.child(path).stat().map_err(io::Error::other)? {
            Some(Entry::File(file)) => file.stream(start),
            Some(Entry::Folder) | None => Err(ErrorKind::NotFound.into()),
        }
    }

    fn write(&self, path: &str, contents: &mut dyn Read) -> io::Result<()> {
        let mut output = self.0.child(path).create().map_err(io::Error::other)?;
        io::copy(contents, &mut output)?;
        output.finish().map(drop).map_err(io::Error::other)
    }

    fn delete(&self, path: &str) -> io::Result<()> {
        delete_all(&[self.0.child(path)]).map_err(io::Error::other)
    }
}

impl fmt::Display for Folder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
