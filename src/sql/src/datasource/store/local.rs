//! Local and mounted volumes. They are used directly, which is faster than through `object_store` and takes any name.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::{Depth, Entry, FileStatus, Listing, Location, if_found};
use crate::error::{Result, SqlError};

pub(super) fn path(location: &Location) -> &Path {
    Path::new(if location.path.is_empty() { "/" } else { &location.path })
}

/// Executors may have another working folder, so a path is made absolute on the driver.
pub(super) fn absolute(path: &str) -> Result<String> {
    let cannot = |why: &dyn std::fmt::Display| SqlError::other(format!("Cannot use the path '{path}': {why}"));
    let absolute = std::path::absolute(path).map_err(|error| cannot(&error))?;
    absolute.into_os_string().into_string().map_err(|_| cannot(&"the working folder's name is not UTF-8"))
}

fn status(location: Location, metadata: &Metadata) -> FileStatus {
    // Hadoop knows times to the millisecond.
    let millis = metadata.mtime().saturating_mul(1000).saturating_add(metadata.mtime_nsec() / 1_000_000);
    FileStatus::new(location, metadata.len(), millis.saturating_mul(1000), None)
}

pub(super) fn stat(location: &Location) -> io::Result<Option<Entry>> {
    let entry = |metadata: Metadata| {
        if metadata.is_dir() { Entry::Folder } else { Entry::File(status(location.clone(), &metadata)) }
    };
    Ok(if_found(fs::metadata(path(location)))?.map(entry))
}

pub(super) fn list(root: &Location, depth: Depth) -> io::Result<Listing> {
    let (mut listing, mut pending) = (Listing::default(), vec![root.clone()]);
    while let Some(folder) = pending.pop() {
        let within = |at: &Location, error: io::Error| {
            if at == root { error } else { io::Error::new(error.kind(), format!("{at}: {error}")) }
        };
        let Some(entries) = if_found(fs::read_dir(path(&folder))).map_err(|error| within(&folder, error))? else {
            continue;
        };
        for entry in entries {
            let entry = entry.map_err(|error| within(&folder, error))?;
            let not_text = |name| within(&folder, io::Error::other(format!("the name {name:?} is not UTF-8")));
            let child = folder.child(&entry.file_name().into_string().map_err(not_text)?);
            let metadata = match (entry.file_type(), depth) {
                (Ok(kind), Depth::Into(_)) if kind.is_symlink() => fs::metadata(path(&child)),
                _ => entry.metadata(),
            };
            // It may have been removed since the folder was read.
            let Some(metadata) = if_found(metadata).map_err(|error| within(&child, error))? else { continue };
            match depth {
                _ if !metadata.is_dir() => listing.files.push(status(child, &metadata)),
                Depth::Into(enter) if !enter(child.name()) => listing.folders.push(child),
                _ => pending.push(child),
            }
        }
    }
    Ok(listing)
}

pub(super) fn sample_names(folder: &Location, limit: usize) -> io::Result<Vec<String>> {
    match if_found(fs::read_dir(path(folder))) {
        Ok(Some(entries)) => entries.take(limit).map(|entry| Ok(entry?.file_name().to_string_lossy().into())).collect(),
        Err(error) if error.kind() != ErrorKind::PermissionDenied => Err(error),
        _ => Ok(Vec::new()),
    }
}

/// Does `action`, which makes something at `location`, and makes the folders above if it turns out to need them.
fn with_parents<T>(location: &Location, action: impl Fn() -> io::Result<T>) -> io::Result<T> {
    match (action(), path(location).parent()) {
        (Err(error), Some(parent)) if error.kind() == ErrorKind::NotFound => {
            fs::create_dir_all(parent)?;
            action()
        }
        (result, _) => result,
    }
}

/// Whether the file was written.
pub(super) fn put(location: &Location, bytes: &[u8], replace: bool) -> io::Result<bool> {
    let (target, folder) = (path(location), path(location).parent().ok_or(ErrorKind::IsADirectory)?);
    // The name hides it from readers, and the mode is that of any other new file.
    let create = || tempfile::Builder::new().prefix(".tmp").make_in(folder, |path| File::create_new(path));
    let mut file = with_parents(location, create)?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    match if replace { file.persist(target) } else { file.persist_noclobber(target) } {
        Ok(_) => sync(folder).map(|()| true),
        Err(failure) if !replace && failure.error.kind() == ErrorKind::AlreadyExists => Ok(false),
        Err(failure) => Err(failure.error),
    }
}

/// Whether there was something to move.
pub(super) fn rename(from: &Location, to: &Location) -> io::Result<bool> {
    with_parents(to, || match fs::rename(path(from), path(to)) {
        Err(_) if if_found(fs::symlink_metadata(path(from)))?.is_none() => Ok(false),
        other => other.map(|()| true),
    })
}

pub(super) fn delete_tree(location: &Location) -> io::Result<()> {
    let delete = |metadata: Metadata| {
        if metadata.is_dir() { fs::remove_dir_all(path(location)) } else { fs::remove_file(path(location)) }
    };
    if_found(fs::symlink_metadata(path(location)).and_then(delete)).map(drop)
}

pub(super) fn delete_if_empty(location: &Location) -> io::Result<()> {
    match if_found(fs::remove_dir(path(location))) {
        // Some file systems say that it exists, and a mount point is busy.
        Err(error)
            if matches!(
                error.kind(),
                ErrorKind::DirectoryNotEmpty | ErrorKind::AlreadyExists | ErrorKind::ResourceBusy
            ) =>
        {
            Ok(())
        }
        other => other.map(drop),
    }
}

pub(super) fn sync(path: &Path) -> io::Result<()> {
    match File::open(path)?.sync_all() {
        // Some network file systems have no such call for a folder.
        Err(error) if matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) => Ok(()),
        other => other,
    }
}
