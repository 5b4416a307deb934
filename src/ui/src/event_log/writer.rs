//! Writing lines to a log's files.
//!
//! On a volume they are appended to. An object cannot grow, and an upload that is not completed leaves nothing. So for
//! an object store they are temporary files, and the last is uploaded again whole as it grows.

use std::collections::VecDeque;
use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Read, Seek};
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::Path;
use std::sync::Arc;

use firesteel_conf::{SparkConf, keys};
use firesteel_core::BoxError;
use parking_lot::Mutex;

use super::layout::Layout;
use super::{Bucket, Codec, Folder, conf};

/// In an object store a rolling log begins a new file at this size, so that uploading the last one stays cheap.
const MAX_OBJECT_SIZE: u64 = 2 << 20;

pub(super) struct Writer {
    pub(super) folder: Folder,
    layout: Layout,
    buffer_size: usize,
    max_file_size: u64,
    state: Mutex<State>,
}

struct State {
    /// Lines that are in no file yet.
    buffer: Vec<u8>,
    /// How much the last file has been given, before compression.
    given: u64,
    last: Part,
    /// The earlier files that wait to be uploaded.
    full: VecDeque<Part>,
    /// A write has failed, so more would leave a gap in the log.
    is_broken: bool,
}

/// A file of events.
#[derive(Clone)]
struct Part {
    index: u64,
    file: Arc<File>,
    size: u64,
}

impl Writer {
    /// Begins a log, and so finds out whether one can be written.
    pub(super) fn create(folder: Folder, conf: &SparkConf) -> Result<Self, BoxError> {
        let codec = if conf.get(&conf::COMPRESS)? { conf.get(&conf::CODEC)? } else { Codec::None };
        let layout = Layout::new(&conf.get(&keys::APP_ID)?, codec, conf.get(&conf::ROLLING)?);
        let (buffer_size, max_file_size) = (conf.get(&conf::BUFFER)? as usize, conf.get(&conf::MAX_FILE_SIZE)?);
        let overwrite = conf.get(&conf::OVERWRITE)?;
        let claimed = match &folder {
            Folder::Volume(root) => claim_on_volume(root, &layout, overwrite),
            Folder::Bucket(bucket) => claim_in_bucket(&**bucket, &layout, overwrite),
        };
        let last = claimed.and_then(|()| Part::create(&folder, &layout, 1)).map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => format!(
                "the event log {} is in {folder} already; set {} to replace it",
                layout.root(),
                conf::OVERWRITE.key()
            ),
            _ => format!("cannot write an event log in {folder} ({}): {error}", conf::DIR.key()),
        })?;
        tracing::info!("logging events to {folder}/{}", layout.root());
        let state = State { buffer: Vec::new(), given: 0, last, full: VecDeque::new(), is_broken: false };
        Ok(Self { folder, layout, buffer_size, max_file_size, state: Mutex::new(state) })
    }

    /// Adds a line. It never waits for an object store.
    pub(super) fn append(&self, line: &[u8]) {
        self.change(|state| {
            let is_full = state.given + line.len() as u64 > self.max_file_size
                || (matches!(self.folder, Folder::Bucket(_)) && state.last.size >= MAX_OBJECT_SIZE);
            if self.layout.is_rolling && is_full && state.given > 0 {
                state.flush(self.layout.codec)?;
                let next = Part::create(&self.folder, &self.layout, state.last.index + 1)?;
                let full = std::mem::replace(&mut state.last, next);
                state.full.extend(matches!(self.folder, Folder::Bucket(_)).then_some(full));
                state.given = 0;
            }
            state.buffer.extend_from_slice(line);
            state.given += line.len() as u64;
            if state.buffer.len() >= self.buffer_size { state.flush(self.layout.codec) } else { Ok(()) }
        });
    }

    /// Makes all lines so far outlast the process. After an error it can be tried again.
    pub(super) fn sync(&self) -> io::Result<()> {
        self.sync_as(|index| self.layout.events(index))
    }

    /// Syncs, and marks the log as finished.
    pub(super) fn finish(&self) -> io::Result<()> {
        let (unfinished, finished) = (self.layout.unfinished(), self.layout.finished());
        if self.layout.is_rolling { self.sync() } else { self.sync_as(|_| finished.clone()) }?;
        match &self.folder {
            _ if self.state.lock().is_broken => Ok(()),
            Folder::Volume(root) => fs::rename(root.join(unfinished), root.join(finished)),
            Folder::Bucket(bucket) => {
                if self.layout.is_rolling {
                    bucket.write(&finished, &mut io::empty())?;
                }
                bucket.delete(&unfinished)
            }
        }
    }

    fn sync_as(&self, path: impl Fn(u64) -> String) -> io::Result<()> {
        self.change(|state| state.flush(self.layout.codec));
        let Folder::Bucket(bucket) = &self.folder else { return Ok(()) };
        // In their order, because Spark refuses a log that lacks a file.
        loop {
            let (part, is_last) = {
                let state = self.state.lock();
                (state.full.front().unwrap_or(&state.last).clone(), state.full.is_empty())
            };
            (&*part.file).rewind()?;
            bucket.write(&path(part.index), &mut (&*part.file).take(part.size))?;
            if is_last {
                return Ok(());
            }
            self.state.lock().full.pop_front();
        }
    }

    /// The application matters more than its log, so it goes on after a failure.
    fn change(&self, change: impl FnOnce(&mut State) -> io::Result<()>) {
        let state = &mut *self.state.lock();
        if !state.is_broken
            && let Err(error) = change(state)
        {
            state.is_broken = true;
            tracing::error!("cannot write the event log in {}, so it ends here: {error}", self.folder);
        }
    }
}

impl State {
    fn flush(&mut self, codec: Codec) -> io::Result<()> {
        if !self.buffer.is_empty() {
            self.last.append(&codec.compress(&self.buffer)?)?;
            self.buffer.clear();
        }
        Ok(())
    }
}

impl Part {
    fn create(folder: &Folder, layout: &Layout, index: u64) -> io::Result<Self> {
        let file = match folder {
            Folder::Volume(root) => create_shared(&root.join(layout.events(index)))?,
            Folder::Bucket(_) => tempfile::tempfile()?,
        };
        let mut part = Self { index, file: Arc::new(file), size: 0 };
        part.append(layout.codec.header()).map(|()| part)
    }

    /// It leaves the file's position to an upload that may be under way.
    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all_at(bytes, self.size)?;
        self.size += bytes.len() as u64;
        Ok(())
    }
}

fn claim_on_volume(root: &Path, layout: &Layout, overwrite: bool) -> io::Result<()> {
    for old in [layout.root(), layout.unfinished()].map(|path| root.join(path)) {
        match fs::symlink_metadata(&old) {
            Ok(_) if !overwrite => return Err(ErrorKind::AlreadyExists.into()),
            Ok(found) if found.is_dir() => fs::remove_dir_all(old)?,
            Ok(_) => fs::remove_file(old)?,
            Err(_) => {}
        }
    }
    if layout.is_rolling {
        let folder = root.join(layout.root());
        fs::create_dir(&folder)?;
        share(&folder, 0o770);
        create_shared(&root.join(layout.unfinished()))?;
    }
    Ok(())
}

fn claim_in_bucket(bucket: &dyn Bucket, layout: &Layout, overwrite: bool) -> io::Result<()> {
    let mut old = Vec::new();
    if layout.is_rolling {
        old.extend(bucket.list(&layout.root())?.into_iter().map(|file| file.path));
    } else {
        for path in [layout.finished(), layout.unfinished()] {
            match bucket.read(&path, 0) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                found => old.push(found.map(|_| path)?),
            }
        }
    }
    if !old.is_empty() && !overwrite {
        return Err(ErrorKind::AlreadyExists.into());
    }
    old.iter().try_for_each(|path| bucket.delete(path))?;
    bucket.write(&layout.unfinished(), &mut io::empty())
}

fn create_shared(path: &Path) -> io::Result<File> {
    File::create_new(path).inspect(|_| share(path, 0o660))
}

/// Opens a file to its group, for a history server, and closes it to others. Some file systems have no modes.
fn share(path: &Path, mode: u32) {
    // A folder keeps the bit by which its files get the volume's group.
    let inherited = fs::metadata(path).map_or(0, |found| found.permissions().mode() & 0o2000);
    _ = fs::set_permissions(path, Permissions::from_mode(mode | inherited));
}
