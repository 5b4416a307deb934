//! Files and folders in an object store, which has only keys.

use std::io::{self, ErrorKind};
use std::sync::Arc;

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use object_store::path::Path;
use object_store::{Error, ObjectMeta, ObjectStore, ObjectStoreExt, PutMode};

use super::client::{Client, Pending};
use super::{Depth, Entry, FileStatus, Listing, Location, if_found};
use crate::error::Result;

/// How many requests one call has under way.
const CONCURRENCY: usize = 32;

pub(super) fn client(location: &Location) -> io::Result<Client> {
    Client::of(location.bucket.as_ref().ok_or_else(|| io::Error::other("it is not in an object store"))?)
}

pub(super) fn key(location: &Location) -> io::Result<Path> {
    Path::parse(&location.path).map_err(io::Error::other)
}

/// Starts the request that `make` makes for `location`.
pub(super) fn start<T: Send + 'static, F: Future<Output = object_store::Result<T>> + Send + 'static>(
    location: &Location,
    make: impl FnOnce(Arc<dyn ObjectStore>, Path) -> F,
) -> io::Result<Pending<T>> {
    let client = client(location)?;
    Ok(client.start(make(Arc::clone(&client.store), key(location)?)))
}

fn located(beside: &Location, key: &Path) -> Location {
    beside.root().child(key.as_ref())
}

fn status(beside: &Location, object: ObjectMeta) -> FileStatus {
    FileStatus::new(
        located(beside, &object.location),
        object.size,
        object.last_modified.timestamp_micros(),
        object.e_tag,
    )
}

pub(super) fn stat(location: &Location) -> io::Result<Option<Entry>> {
    let within = start(location, |store, key| async move { store.list(Some(&key)).next().await.transpose() })?;
    if location.path.is_empty() {
        return within.wait().map(|_| Some(Entry::Folder));
    }
    let object = start(location, |store, key| async move { store.head(&key).await })?;
    match (if_found(object.wait()), within) {
        (Ok(Some(object)), _) if object.size > 0 => Ok(Some(Entry::File(status(location, object)))),
        // Some tools mark a folder with an empty object. A listing also says why it is refused, which `head` does not.
        (object, within) => match within.wait()? {
            Some(_) => Ok(Some(Entry::Folder)),
            None => Ok(object?.map(|object| Entry::File(status(location, object)))),
        },
    }
}

pub(super) fn list(folder: &Location) -> io::Result<Listing> {
    let found = start(folder, |store, key| async move { store.list_with_delimiter(Some(&key)).await })?.wait()?;
    let files = found.objects.into_iter().map(|object| status(folder, object));
    Ok(Listing {
        files: files.filter(|file| file.location.path != folder.path).collect(),
        folders: found.common_prefixes.iter().map(|key| located(folder, key)).collect(),
    })
}

/// One listing of all keys takes a request for each thousand files, where a walk would take one for each folder.
pub(super) fn walk(root: &Location, depth: Depth) -> io::Result<Listing> {
    let objects = start(root, |store, key| store.list(Some(&key)).try_collect::<Vec<_>>())?.wait()?;
    let mut listing = Listing::default();
    for file in objects.into_iter().map(|object| status(root, object)) {
        let Some(relative) = file.location.relative_to(root).filter(|relative| !relative.is_empty()) else { continue };
        let mut ends = relative.match_indices('/').map(|(end, _)| &relative[..end]);
        let closed = match depth {
            Depth::Into(enter) => ends.find(|folder| !enter(folder.rsplit('/').next().unwrap_or(folder))),
            Depth::Owned => None,
        };
        match closed {
            Some(folder) => listing.folders.push(root.child(folder)),
            None => listing.files.push(file),
        }
    }
    // The marker of a folder comes back as an empty file of the folder's name.
    if listing.files.iter().any(|file| file.size == 0) {
        let ancestors = listing
            .files
            .iter()
            .map(|file| &file.location)
            .chain(&listing.folders)
            .flat_map(|location| location.path.match_indices('/').map(|(end, _)| &location.path[..end]));
        let folders: foldhash::HashSet<_> = ancestors.collect();
        let is_file = |file: &FileStatus| file.size > 0 || !folders.contains(file.location.path.as_str());
        let mut is_file = listing.files.iter().map(is_file).collect::<Vec<_>>().into_iter();
        listing.files.retain(|_| is_file.next().unwrap_or(true));
    }
    Ok(listing)
}

pub(super) fn sample_names(folders: &[Location], limit: usize) -> Result<Vec<Vec<String>>> {
    let name = |object: ObjectMeta| object.location.filename().unwrap_or_default().to_owned();
    let sample = |folder| start(folder, |store, key| store.list(Some(&key)).take(limit).map_ok(name).try_collect());
    let mut samples = Vec::new();
    for folders in folders.chunks(CONCURRENCY) {
        for (folder, names) in folders.iter().zip(folders.iter().map(sample).collect::<Vec<_>>()) {
            samples.push(match names.and_then(Pending::wait) {
                Err(error) if error.kind() == ErrorKind::PermissionDenied => Vec::new(),
                names => names.map_err(folder.cannot("list"))?,
            });
        }
    }
    Ok(samples)
}

pub(super) fn read(file: &Location) -> io::Result<Bytes> {
    start(file, |store, key| async move { store.get(&key).await?.bytes().await })?.wait()
}

/// Whether the file was written.
pub(super) fn put(file: &Location, bytes: Bytes, replace: bool) -> io::Result<bool> {
    let mode = if replace { PutMode::Overwrite } else { PutMode::Create };
    let put = start(file, |store, key| async move {
        match store.put_opts(&key, bytes.clone().into(), mode.into()).await {
            // It may be ours, from an attempt whose reply was lost.
            Err(Error::AlreadyExists { .. }) if !replace => Ok(store.get(&key).await?.bytes().await? == bytes),
            other => other.map(|_| true),
        }
    });
    put?.wait()
}

pub(super) fn rename_all(moves: &[(Location, Location)]) -> Result<Vec<Location>> {
    let copy = |(from, to): &(Location, Location)| {
        let target = key(to)?;
        start(from, |store, source| async move { store.copy(&source, &target).await })
    };
    let (mut waiting, mut copies) = (moves.iter(), std::collections::VecDeque::new());
    let (mut copied, mut missing) = (Vec::new(), Vec::new());
    for (from, to) in moves {
        copies.extend(waiting.by_ref().take(CONCURRENCY - copies.len()).map(copy));
        let Some(copy) = copies.pop_front() else { break };
        match copy.and_then(Pending::wait) {
            Ok(()) => copied.push(from.clone()),
            // Servers differ in how they say that the source is missing.
            Err(_) if from.stat()?.is_none() => missing.push(from.clone()),
            Err(error) => return Err(to.cannot("write")(error)),
        }
    }
    super::delete_all(&copied)?;
    Ok(missing)
}

pub(super) fn delete_all(files: &[Location]) -> io::Result<()> {
    let Some(first) = files.first() else { return Ok(()) };
    let keys = files.iter().map(key).collect::<io::Result<Vec<_>>>()?;
    let delete = start(first, |store, _| {
        let is_failure = |deleted: &_| !matches!(deleted, Ok(_) | Err(Error::NotFound { .. }));
        let deleted = store.delete_stream(stream::iter(keys).map(Ok).boxed());
        deleted.filter(move |deleted| std::future::ready(is_failure(deleted))).try_for_each(|_| async { Ok(()) })
    });
    delete?.wait()
}

pub(super) fn delete_tree(root: &Location) -> io::Result<()> {
    let mut files: Vec<_> = walk(root, Depth::Owned)?.files.into_iter().map(|file| file.location).collect();
    if files.is_empty() && matches!(stat(root)?, Some(Entry::File(_))) {
        files.push(root.clone());
    }
    delete_all(&files)
}
