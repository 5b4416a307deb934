//! Reading a file: by ranges, or as a stream.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use bytes::{Buf, Bytes};
use object_store::{Error, GetOptions};
use serde::{Deserialize, Serialize};

use super::client::Pending;
use super::{Location, remote};

/// The most that one request asks for. A stream starts with less, since its reader may want only a line.
const MAX_REQUEST: u64 = 8 << 20;
const FIRST_REQUEST: u64 = 256 << 10;
/// Two ranges with no more than this between them are cheaper as one request.
const MAX_GAP: u64 = 256 << 10;
/// How many requests a task has under way for the ranges or small files that it will read next.
const READ_AHEAD: usize = 16;
const SMALL_FILE: u64 = 512 << 10;

/// A file, as it was when it was listed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FileStatus {
    pub location: Location,
    pub size: u64,
    /// Microseconds since 1970.
    pub modified: i64,
    e_tag: Option<String>,
    #[serde(skip)]
    contents: Option<Bytes>,
}

/// The store could not deliver a file, which says nothing against the file.
#[derive(Debug, thiserror::Error)]
#[error("{PREFIX}{0}", PREFIX = Self::PREFIX)]
pub(crate) struct StoreFailure(io::Error);

impl StoreFailure {
    const PREFIX: &str = "The store failed: ";

    fn wrap(error: io::Error) -> io::Error {
        io::Error::new(error.kind(), Self(error))
    }

    /// Whether `message` tells of one. Decoders pass on the text of their input's errors, and not the type.
    pub(crate) fn is_in(message: &str) -> bool {
        message.contains(Self::PREFIX)
    }
}

impl FileStatus {
    pub(super) fn new(location: Location, size: u64, modified: i64, e_tag: Option<String>) -> Self {
        // Only S3 is known to list the very tag that it then compares.
        let e_tag = e_tag.filter(|_| location.bucket.as_ref().is_some_and(|bucket| bucket.is_s3()));
        Self { location, size, modified, e_tag, contents: None }
    }

    /// Exactly these bytes.
    pub fn read_range(&self, range: Range<u64>) -> io::Result<Bytes> {
        self.open()?.read(range)
    }

    /// The bytes from `start` to the end. They are fetched as they are read.
    pub fn stream(&self, start: u64) -> io::Result<Box<dyn Read + Send>> {
        Ok(match self.open()? {
            RandomAccess::Memory(bytes) => Box::new(bytes.slice(bytes.len().min(start as usize)..).reader()),
            RandomAccess::Local(mut file) => {
                if start > 0 {
                    file.seek(SeekFrom::Start(start)).map_err(StoreFailure::wrap)?;
                }
                Box::new(LocalStream(file))
            }
            RandomAccess::Remote(file) => {
                Box::new(RemoteStream { file, start, next: start, chunk: Bytes::new(), requests: VecDeque::new() })
            }
        })
    }

    pub(in crate::datasource) fn open(&self) -> io::Result<RandomAccess> {
        Ok(match &self.contents {
            Some(bytes) => RandomAccess::Memory(bytes.clone()),
            None if self.location.is_local() => {
                RandomAccess::Local(File::open(&self.location.path).map_err(StoreFailure::wrap)?)
            }
            None => RandomAccess::Remote(self.clone()),
        })
    }

    /// It fails if the object has been replaced, so that the parts of two files are never read as one.
    fn request(&self, range: Range<u64>) -> io::Result<Pending<Bytes>> {
        let (size, options) = (self.size, GetOptions::new().with_range(Some(range)).with_if_match(self.e_tag.clone()));
        remote::start(&self.location, |store, key| async move {
            match store.get_opts(&key, options).await {
                Ok(reply) if reply.meta.size == size => reply.bytes().await,
                Ok(_) | Err(Error::Precondition { .. }) => {
                    Err(Error::Generic { store: "read", source: "the file has changed since it was listed".into() })
                }
                Err(error) => Err(error),
            }
        })
    }
}

fn received(request: io::Result<Pending<Bytes>>) -> io::Result<Bytes> {
    request.and_then(Pending::wait).map_err(StoreFailure::wrap)
}

/// An open file.
pub(crate) enum RandomAccess {
    Memory(Bytes),
    Local(File),
    Remote(FileStatus),
}

impl RandomAccess {
    /// Exactly these bytes. The caller keeps them within the size that was listed.
    pub(crate) fn read(&self, range: Range<u64>) -> io::Result<Bytes> {
        let too_short = || io::Error::new(ErrorKind::UnexpectedEof, "the file ends too soon");
        match self {
            _ if range.is_empty() => Ok(Bytes::new()),
            Self::Memory(bytes) if range.end > bytes.len() as u64 => Err(too_short()),
            Self::Memory(bytes) => Ok(bytes.slice(range.start as usize..range.end as usize)),
            Self::Local(file) => {
                let mut bytes = vec![0; (range.end - range.start) as usize];
                match file.read_exact_at(&mut bytes, range.start) {
                    Ok(()) => Ok(bytes.into()),
                    Err(error) if error.kind() == ErrorKind::UnexpectedEof => Err(too_short()),
                    Err(error) => Err(StoreFailure::wrap(error)),
                }
            }
            Self::Remote(file) if range.end > file.size => Err(too_short()),
            Self::Remote(file) => received(file.request(range)),
        }
    }

    /// Fetches `ranges` of a remote file side by side, and gives pieces that cover them, each with its start.
    /// Other files are as fast to read bit by bit, and give none.
    pub(crate) fn prefetch(&self, mut ranges: Vec<Range<u64>>) -> io::Result<Vec<(u64, Bytes)>> {
        let Self::Remote(file) = self else { return Ok(Vec::new()) };
        ranges.retain(|range| !range.is_empty() && range.end <= file.size);
        ranges.sort_unstable_by_key(|range| range.start);
        ranges.dedup_by(|next, joined| {
            let joins = next.start <= joined.end + MAX_GAP && next.end - joined.start <= MAX_REQUEST;
            joined.end = if joins { joined.end.max(next.end) } else { joined.end };
            joins
        });
        let mut pieces = Vec::new();
        for ranges in ranges.chunks(READ_AHEAD) {
            let requests: Vec<_> = ranges.iter().map(|range| file.request(range.clone())).collect();
            for (range, request) in ranges.iter().zip(requests) {
                pieces.push((range.start, received(request)?));
            }
        }
        Ok(pieces)
    }
}

struct LocalStream(File);

impl Read for LocalStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(StoreFailure::wrap)
    }
}

/// Reads by ranges, so that no connection has to stay open for as long as a slow task takes.
struct RemoteStream {
    file: FileStatus,
    start: u64,
    /// The first byte that has not been asked for.
    next: u64,
    chunk: Bytes,
    requests: VecDeque<io::Result<Pending<Bytes>>>,
}

impl Read for RemoteStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.chunk.is_empty() {
            let under_way = if self.next == self.start { 1 } else { 3 };
            while self.requests.len() < under_way && self.next < self.file.size {
                let end = self.file.size.min(self.next + (self.next - self.start).clamp(FIRST_REQUEST, MAX_REQUEST));
                self.requests.push_back(self.file.request(self.next..end));
                self.next = end;
            }
            self.chunk = self.requests.pop_front().map(received).transpose()?.unwrap_or_default();
        }
        let length = buffer.len().min(self.chunk.len());
        self.chunk.copy_to_slice(&mut buffer[..length]);
        Ok(length)
    }
}

/// Gives `items` back in order, with their small remote files in memory. Many of those are fetched at once.
pub(crate) fn read_ahead<T>(items: Vec<T>, file_of: fn(&mut T) -> &mut FileStatus) -> impl Iterator<Item = T> {
    let (mut items, mut ahead) = (items.into_iter(), VecDeque::new());
    std::iter::from_fn(move || {
        ahead.extend(items.by_ref().take(READ_AHEAD - ahead.len()).map(|mut item| {
            let file = file_of(&mut item);
            let is_worth_it = !file.location.is_local() && (1..=SMALL_FILE).contains(&file.size);
            let request = is_worth_it.then(|| file.request(0..file.size));
            (item, request)
        }));
        let (mut item, request) = ahead.pop_front()?;
        // A failure is left for the reader to meet again.
        file_of(&mut item).contents = request.and_then(|request| received(request).ok());
        Some(item)
    })
}
