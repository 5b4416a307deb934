//! What clients upload: the data of large local relations, and files for Python functions.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Seek, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;
use firesteel_conf::{ConfError, SparkConf};
use firesteel_sql::error::{Result, SqlError};
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::conf::MAX_ARTIFACT_SIZE;
use crate::error::{invalid_plan, needs_jvm, required};
use crate::proto::add_artifacts_request::{ArtifactChunk, Payload};
use crate::proto::add_artifacts_response::ArtifactSummary;

/// Where the artifacts of all sessions are kept: in memory up to a quarter of the driver's, and then on disk.
pub(crate) struct Storage {
    memory: Arc<Semaphore>,
    folder: PathBuf,
    max_size: u64,
    /// The application's own modules, which every session starts with.
    python_files: Vec<(String, Bytes)>,
}

impl Storage {
    pub(crate) fn new(conf: &SparkConf, python_files: Vec<(String, Bytes)>) -> Result<Self, ConfError> {
        Ok(Self {
            memory: Arc::new(Semaphore::new((conf.get(&firesteel_conf::keys::DRIVER_MEMORY)? / 4) as usize)),
            folder: std::env::temp_dir(),
            max_size: conf.get(&MAX_ARTIFACT_SIZE)?,
            python_files,
        })
    }
}

enum Blob {
    Memory {
        data: Bytes,
        _room: OwnedSemaphorePermit,
    },
    /// A part of the session's file.
    Disk(Range<u64>),
}

/// The artifacts of one session, by names such as `cache/HASH` and `pyfiles/module.py`.
pub(crate) struct Artifacts {
    storage: Arc<Storage>,
    blobs: Mutex<BTreeMap<String, Blob>>,
    /// One for all that memory has no room for. It has no name, and is gone once it is closed.
    file: Mutex<Option<File>>,
}

impl Artifacts {
    pub(crate) fn new(storage: Arc<Storage>) -> Self {
        Self { storage, blobs: Mutex::default(), file: Mutex::default() }
    }

    pub(crate) fn contains(&self, name: &str) -> bool {
        self.blobs.lock().contains_key(name)
    }

    pub(crate) fn get(&self, name: &str) -> Result<Bytes> {
        match self.blobs.lock().get(name) {
            Some(Blob::Memory { data, .. }) => Ok(data.clone()),
            Some(Blob::Disk(range)) => {
                let mut data = vec![0; (range.end - range.start) as usize];
                let read = self.with_file(|file| file.read_exact_at(&mut data, range.start));
                read.map_err(|error| SqlError::other(format!("Cannot read the artifact {name}: {error}")))?;
                Ok(data.into())
            }
            None => Err(invalid_plan(format!("the session has no artifact {name}"))),
        }
    }

    /// The plain names and the contents of the files for Python functions.
    pub(crate) fn files(&self) -> Result<Vec<(String, Bytes)>> {
        let names: Vec<_> = self.blobs.lock().keys().filter(|name| !name.starts_with("cache/")).cloned().collect();
        let file = |name: &String| Ok((name.rsplit('/').next().unwrap_or(name).to_owned(), self.get(name)?));
        self.storage.python_files.iter().cloned().map(Ok).chain(names.iter().map(file)).collect()
    }

    fn with_file<T>(&self, work: impl FnOnce(&mut File) -> io::Result<T>) -> io::Result<T> {
        match &mut *self.file.lock() {
            Some(file) => work(file),
            none => work(none.insert(tempfile::tempfile_in(&self.storage.folder)?)),
        }
    }

    fn store(&self, data: Bytes) -> io::Result<Blob> {
        let memory = Arc::clone(&self.storage.memory);
        if let Some(_room) = u32::try_from(data.len()).ok().and_then(|size| memory.try_acquire_many_owned(size).ok()) {
            return Ok(Blob::Memory { data, _room });
        }
        self.with_file(|file| {
            let start = file.stream_position()?;
            file.write_all(&data)?;
            Ok(Blob::Disk(start..start + data.len() as u64))
        })
    }

    fn add(&self, name: String, data: Bytes) -> Result<()> {
        if self.contains(&name) {
            let message = format!("The artifact {name} already exists, with other content. Choose another name.");
            let is_same = self.get(&name)? == data;
            return is_same.then_some(()).ok_or_else(|| SqlError::new("ARTIFACT_ALREADY_EXISTS", message));
        }
        let blob = self.store(data);
        let blob = blob.map_err(|error| SqlError::other(format!("Cannot store the artifact {name}: {error}")))?;
        self.blobs.lock().insert(name, blob);
        Ok(())
    }
}

/// Fails unless `name` is a plain file name in one of the folders that the native engine has a use for.
fn check_name(name: &str) -> Result<()> {
    let is_plain = |file: &str| !matches!(file, "" | "." | "..") && !file.contains(['/', '\0']);
    match name.split_once('/') {
        Some(("cache" | "pyfiles" | "files", file)) if is_plain(file) => Ok(()),
        Some(("jars" | "classes", file)) => Err(needs_jvm(format!("the code in {file}"))),
        Some(("archives", _)) => Err(SqlError::unsupported("archives as artifacts")),
        Some(("forward_to_fs", _)) => Err(SqlError::unsupported("copyFromLocalToFs")),
        _ => Err(invalid_plan(format!("{name} is not the name of an artifact"))),
    }
}

/// An artifact whose chunks are still coming.
struct Partial {
    name: String,
    size: u64,
    data: Vec<u8>,
}

/// One call of `AddArtifacts`, which may bring many.
#[derive(Default)]
pub(crate) struct Upload {
    partial: Option<Partial>,
    done: Vec<ArtifactSummary>,
}

impl Upload {
    pub(crate) fn receive(&mut self, payload: Option<Payload>, artifacts: &Artifacts) -> Result<()> {
        match required(payload, "an artifact")? {
            Payload::Batch(batch) => batch.artifacts.into_iter().try_for_each(|artifact| {
                let chunk = artifact.data.unwrap_or_default();
                self.begin(artifact.name, chunk.data.len() as i64, artifacts)?;
                self.append(&chunk, artifacts)
            }),
            Payload::BeginChunk(first) => {
                self.begin(first.name, first.total_bytes, artifacts)?;
                self.append(&first.initial_chunk.unwrap_or_default(), artifacts)
            }
            Payload::Chunk(chunk) => self.append(&chunk, artifacts),
        }
    }

    fn begin(&mut self, name: String, size: i64, artifacts: &Artifacts) -> Result<()> {
        self.check_complete()?;
        check_name(&name)?;
        let limit = artifacts.storage.max_size;
        let size = u64::try_from(size).ok().filter(|size| *size <= limit).ok_or_else(|| {
            SqlError::other(format!("The artifact {name} is larger than {}, {limit} bytes.", MAX_ARTIFACT_SIZE.key()))
        })?;
        self.partial = Some(Partial { name, size, data: Vec::with_capacity(size as usize) });
        Ok(())
    }

    fn append(&mut self, chunk: &ArtifactChunk, artifacts: &Artifacts) -> Result<()> {
        let mut partial = required(self.partial.take(), "the start of an artifact")?;
        if i64::from(crc32fast::hash(&chunk.data)) != chunk.crc {
            return Err(invalid_plan(format!("the checksum of the artifact {} is wrong", partial.name)));
        }
        partial.data.extend_from_slice(&chunk.data);
        match (partial.data.len() as u64).cmp(&partial.size) {
            std::cmp::Ordering::Less => self.partial = Some(partial),
            std::cmp::Ordering::Equal => {
                self.done.push(ArtifactSummary { name: partial.name.clone(), is_crc_successful: true });
                artifacts.add(partial.name, partial.data.into())?;
            }
            std::cmp::Ordering::Greater => {
                return Err(invalid_plan(format!("the artifact {} is longer than it was said to be", partial.name)));
            }
        }
        Ok(())
    }

    fn check_complete(&self) -> Result<()> {
        self.partial.as_ref().map_or(Ok(()), |it| Err(invalid_plan(format!("the artifact {} is cut short", it.name))))
    }

    pub(crate) fn finish(self) -> Result<Vec<ArtifactSummary>> {
        self.check_complete()?;
        Ok(self.done)
    }
}
