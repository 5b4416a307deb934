//! Where files are: on a volume, or in S3, Google Cloud Storage or Azure Storage.
//!
//! Every call blocks, and works on any thread. A [`Location`] carries its store's settings, so it can be sent to a task.

mod client;
mod local;
mod output;
mod read;
mod remote;
mod settings;

use std::fmt;
use std::io;
use std::sync::Arc;

use bytes::Bytes;
use firesteel_conf::SparkConf;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde::{Deserialize, Serialize};

pub use self::output::Output;
pub use self::read::FileStatus;
pub(super) use self::read::{RandomAccess, StoreFailure, read_ahead};
use self::settings::Bucket;
pub(super) use self::settings::HadoopConf;
use super::parallel::in_parallel;
use crate::error::{Result, SqlError};

/// A file or a folder, which need not exist. Neither its `Display` nor its `Debug` shows credentials.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Location {
    /// Absent for the local file system.
    bucket: Option<Arc<Bucket>>,
    /// Each name with a slash before it, so the root is empty.
    path: String,
}

/// What is at a [`Location`].
#[derive(Clone, Debug)]
pub enum Entry {
    File(FileStatus),
    Folder,
}

/// Files and folders, each in the order of their paths.
#[derive(Debug, Default)]
pub struct Listing {
    pub files: Vec<FileStatus>,
    pub folders: Vec<Location>,
}

/// How far a listing goes.
#[derive(Clone, Copy)]
enum Depth {
    /// Into the folders whose name passes. The others are given as folders.
    Into(fn(&str) -> bool),
    /// Into all folders, but not through symbolic links, which are given as files.
    Owned,
}

impl Location {
    /// Reads a path or a URL as Hadoop does, with no percent-decoding. The store's settings are `spark.hadoop.fs.*`.
    pub fn parse(text: &str, conf: &SparkConf) -> Result<Self> {
        Self::with_settings(text, &HadoopConf::new(conf, Vec::new()))
    }

    pub(super) fn with_settings(text: &str, conf: &HadoopConf) -> Result<Self> {
        if text.is_empty() {
            return Err(SqlError::other("A path cannot be empty."));
        }
        let is_scheme = |text: &str| !text.is_empty() && text.chars().all(|ch| ch.is_ascii_alphanumeric() || ch == '+');
        let (bucket, path) = match text.split_once("://").filter(|(scheme, _)| is_scheme(scheme)) {
            Some((scheme, rest)) if !scheme.eq_ignore_ascii_case("file") => {
                let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
                (Some(Arc::new(Bucket::new(scheme, authority, conf)?)), path.to_owned())
            }
            Some((_, rest)) => (None, local::absolute(rest.strip_prefix("localhost/").map_or(rest, |_| &rest[9..]))?),
            None => (None, local::absolute(text.strip_prefix("file:").unwrap_or(text))?),
        };
        let mut location = Self { bucket, path: String::new() };
        for name in path.split('/') {
            match name {
                "" | "." => {}
                ".." => location.path.truncate(location.path.rfind('/').unwrap_or(0)),
                name => location.path.extend(["/", name]),
            }
        }
        Ok(location)
    }

    fn at(&self, path: String) -> Self {
        Self { bucket: self.bucket.clone(), path }
    }

    /// What is at `relative` below this folder. It is taken literally, and may have several names.
    #[must_use]
    pub fn child(&self, relative: &str) -> Self {
        match relative.trim_matches('/') {
            "" => self.clone(),
            relative => self.at([&self.path, "/", relative].concat()),
        }
    }

    /// The folder that holds it. A root has none.
    pub fn parent(&self) -> Option<Self> {
        Some(self.at(self.folder_path()?.to_owned()))
    }

    /// The root of its file system or bucket.
    pub(super) fn root(&self) -> Self {
        self.at(String::new())
    }

    /// Its last name.
    pub fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    /// Its names, each with a slash before it.
    pub(super) fn path(&self) -> &str {
        &self.path
    }

    /// The [path](Self::path) of its parent.
    pub(super) fn folder_path(&self) -> Option<&str> {
        Some(self.path.rsplit_once('/')?.0)
    }

    /// The way from `base` down to here, which is empty for `base` itself. There is none if this is not within `base`.
    pub fn relative_to(&self, base: &Self) -> Option<&str> {
        let is_same_store = match (&self.bucket, &base.bucket) {
            (Some(ours), Some(theirs)) => ours.is_same(theirs),
            (ours, theirs) => ours.is_none() && theirs.is_none(),
        };
        let rest = self.path.strip_prefix(&base.path).filter(|_| is_same_store)?;
        if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
    }

    /// Whether it is on a volume, where a rename is atomic and cheap.
    pub fn is_local(&self) -> bool {
        self.bucket.is_none()
    }

    /// Its path on a volume.
    pub fn local_path(&self) -> Option<&std::path::Path> {
        self.is_local().then(|| local::path(self))
    }

    /// As a URL, escaped as Java's `URI` does it. A local one begins with `local_start`.
    pub(crate) fn to_url(&self, local_start: &str) -> String {
        #[rustfmt::skip]
        const ESCAPED: &AsciiSet = &CONTROLS
            .add(b' ').add(b'"').add(b'#').add(b'%').add(b'<').add(b'>').add(b'?').add(b'[').add(b'\\').add(b']')
            .add(b'^').add(b'`').add(b'{').add(b'|').add(b'}');
        let mut url = self.bucket.as_ref().map_or_else(|| local_start.to_owned(), ToString::to_string);
        for ch in self.path.chars() {
            if ch.is_ascii() || ch.is_control() || ch.is_whitespace() {
                url.extend(utf8_percent_encode(ch.encode_utf8(&mut [0; 4]), ESCAPED));
            } else {
                url.push(ch);
            }
        }
        url
    }

    /// What is here, if anything. In an object store, a folder exists while there is something in it.
    pub fn stat(&self) -> Result<Option<Entry>> {
        let entry = if self.is_local() { local::stat(self) } else { remote::stat(self) };
        entry.map_err(self.cannot("read"))
    }

    /// What this folder holds directly. A missing folder holds nothing.
    pub fn list(&self) -> Result<Listing> {
        self.sorted(if self.is_local() { local::list(self, Depth::Into(|_| false)) } else { remote::list(self) })
    }

    /// All files below this folder, hidden ones too. A symbolic link counts as a file.
    pub fn list_all(&self) -> Result<Vec<FileStatus>> {
        Ok(self.walk(Depth::Owned)?.files)
    }

    /// The files here and in the folders whose name passes `enter`, and the folders that were not entered.
    pub(super) fn list_tree(&self, enter: fn(&str) -> bool) -> Result<Listing> {
        self.walk(Depth::Into(enter))
    }

    fn walk(&self, depth: Depth) -> Result<Listing> {
        self.sorted(if self.is_local() { local::list(self, depth) } else { remote::walk(self, depth) })
    }

    fn sorted(&self, listing: io::Result<Listing>) -> Result<Listing> {
        let mut listing = listing.map_err(self.cannot("list"))?;
        listing.files.sort_unstable_by(|left, right| left.location.path.cmp(&right.location.path));
        listing.folders.sort_unstable_by(|left, right| left.path.cmp(&right.path));
        listing.folders.dedup_by(|left, right| left.path == right.path);
        Ok(listing)
    }

    /// The whole file, or nothing if it is missing.
    pub fn read(&self) -> Result<Option<Bytes>> {
        let bytes = if self.is_local() { std::fs::read(&self.path).map(Bytes::from) } else { remote::read(self) };
        if_found(bytes).map_err(self.cannot("read"))
    }

    /// Writes a small file. A reader sees all of it or none, even after a crash.
    pub fn put(&self, bytes: Bytes) -> Result<()> {
        self.put_file(bytes, true).map(drop)
    }

    /// Like [`Self::put`], but gives `false` and changes nothing if the file exists.
    pub fn put_if_absent(&self, bytes: Bytes) -> Result<bool> {
        self.put_file(bytes, false)
    }

    fn put_file(&self, bytes: Bytes, replace: bool) -> Result<bool> {
        let put = if self.is_local() { local::put(self, &bytes, replace) } else { remote::put(self, bytes, replace) };
        put.map_err(self.cannot("write"))
    }

    /// Starts a file, in a folder that exists.
    pub fn create(&self) -> Result<Output> {
        Output::new(self).map_err(self.cannot("write"))
    }

    /// Makes this folder and those above it. An object store has none to make.
    pub fn create_folder(&self) -> Result<()> {
        if self.is_local() { std::fs::create_dir_all(local::path(self)).map_err(self.cannot("create")) } else { Ok(()) }
    }

    /// Removes this file, or this folder with all that it holds.
    pub fn delete_tree(&self) -> Result<()> {
        let deleted = if self.is_local() { local::delete_tree(self) } else { remote::delete_tree(self) };
        deleted.map_err(self.cannot("delete"))
    }

    /// Removes this folder if it holds nothing.
    pub fn delete_if_empty(&self) -> Result<()> {
        if self.is_local() { local::delete_if_empty(self).map_err(self.cannot("delete")) } else { Ok(()) }
    }

    fn cannot(&self, action: &str) -> impl FnOnce(io::Error) -> SqlError {
        move |cause| SqlError::other(format!("Cannot {action} {self}: {cause}"))
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = if self.path.is_empty() { "/" } else { &self.path };
        match &self.bucket {
            Some(bucket) => write!(f, "{bucket}{path}"),
            None => write!(f, "file:{path}"),
        }
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Up to `limit` names from within each of `folders`. One that is missing or closed to us has none.
pub(super) fn sample_names(folders: &[Location], limit: usize) -> Result<Vec<Vec<String>>> {
    if folders.iter().all(Location::is_local) {
        folders.iter().map(|folder| local::sample_names(folder, limit).map_err(folder.cannot("list"))).collect()
    } else {
        remote::sample_names(folders, limit)
    }
}

/// Moves files within one store, over any that are in their way. Gives back the sources that were missing.
///
/// An object store copies and then deletes, and S3 copies at most 5 GB.
pub fn rename_all(moves: &[(Location, Location)]) -> Result<Vec<Location>> {
    if !moves.iter().all(|(from, _)| from.is_local()) {
        return remote::rename_all(moves);
    }
    let mut missing = Vec::new();
    for (from, to) in moves {
        if !local::rename(from, to).map_err(to.cannot("write"))? {
            missing.push(from.clone());
        }
    }
    Ok(missing)
}

/// Removes files of one store. They may be missing already.
pub fn delete_all(files: &[Location]) -> Result<()> {
    match files.first() {
        Some(first) if !first.is_local() => remote::delete_all(files).map_err(first.cannot("delete the files beside")),
        _ => files
            .iter()
            .try_for_each(|file| if_found(std::fs::remove_file(&file.path)).map(drop).map_err(file.cannot("delete"))),
    }
}

/// Makes finished files survive a loss of power. In an object store they do already.
pub fn sync_all(files: &[Location]) -> Result<()> {
    let files = files.iter().filter(|file| file.is_local());
    let folders: std::collections::BTreeSet<_> = files.clone().filter_map(Location::parent).collect();
    // A file system writes out in one go what several threads ask for.
    let sync = |location: &&Location| local::sync(local::path(location)).map_err(location.cannot("write"));
    in_parallel(&files.chain(&folders).collect::<Vec<_>>(), sync).map(drop)
}

fn if_found<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error)
            if matches!(
                error.kind(),
                io::ErrorKind::NotFound | io::ErrorKind::NotADirectory | io::ErrorKind::InvalidFilename
            ) =>
        {
            Ok(None)
        }
        other => other.map(Some),
    }
}
