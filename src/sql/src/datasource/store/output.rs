//! Writing a file from its start to its end.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufWriter, Write};

use object_store::{MultipartUpload, ObjectStoreExt};

use super::client::Pending;
use super::{Location, local, remote};
use crate::error::Result;

const LOCAL_BUFFER: usize = 32 << 10;
/// Some servers want all parts of one size. An upload has at most 10,000.
const PART: usize = 8 << 20;
const PARTS_UNDER_WAY: usize = 2;

/// A file that is being written. Unless it is [finished](Self::finish), it is removed.
pub struct Output {
    location: Location,
    written: u64,
    /// Absent once it is finished.
    sink: Option<Sink>,
}

enum Sink {
    Local(BufWriter<File>),
    Remote(Upload),
}

impl Output {
    pub(super) fn new(location: &Location) -> io::Result<Self> {
        let sink = if location.is_local() {
            let file = File::create(local::path(location))?;
            Sink::Local(BufWriter::with_capacity(LOCAL_BUFFER, file))
        } else {
            Sink::Remote(Upload::default())
        };
        Ok(Self { location: location.clone(), written: 0, sink: Some(sink) })
    }

    /// How many bytes it has been given.
    pub fn written(&self) -> u64 {
        self.written
    }

    /// The memory that it holds.
    pub fn buffered(&self) -> usize {
        match &self.sink {
            Some(Sink::Remote(upload)) => upload.part.capacity() + upload.sending.len() * PART,
            _ => LOCAL_BUFFER,
        }
    }

    /// Ends the file, and gives its size.
    pub fn finish(mut self) -> Result<u64> {
        let flushed = match &mut self.sink {
            Some(Sink::Remote(upload)) => upload.complete(&self.location, self.written),
            _ => self.flush(),
        };
        flushed.map_err(self.location.cannot("write"))?;
        if let Some(Sink::Local(file)) = self.sink.take() {
            // A network file system may report a full disk only now, and dropping a file ignores that.
            nix::unistd::close(file.into_parts().0).map_err(io::Error::from).map_err(self.location.cannot("write"))?;
        }
        Ok(self.written)
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = match &mut self.sink {
            Some(Sink::Local(file)) => file.write(bytes),
            Some(Sink::Remote(upload)) => upload.write(&self.location, bytes),
            None => Ok(0),
        }?;
        self.written += written as u64;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        if let Some(Sink::Local(file)) = &mut self.sink { file.flush() } else { Ok(()) }
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        match self.sink.take() {
            Some(Sink::Local(file)) => {
                drop(file.into_parts());
                _ = std::fs::remove_file(local::path(&self.location));
            }
            Some(Sink::Remote(Upload { multipart: Some(mut multipart), .. })) => {
                Pending::start(async move { Ok(multipart.abort().await) }).detach();
            }
            _ => {}
        }
    }
}

/// A file of one part or less is sent with a single request.
#[derive(Default)]
struct Upload {
    part: Vec<u8>,
    multipart: Option<Box<dyn MultipartUpload>>,
    sending: VecDeque<Pending<()>>,
}

impl Upload {
    fn write(&mut self, location: &Location, bytes: &[u8]) -> io::Result<usize> {
        if self.part.len() == PART {
            self.send_part(location)?;
            self.part.reserve_exact(PART);
        }
        let length = bytes.len().min(PART - self.part.len());
        self.part.extend_from_slice(&bytes[..length]);
        Ok(length)
    }

    fn send_part(&mut self, location: &Location) -> io::Result<()> {
        let multipart = match &mut self.multipart {
            Some(multipart) => multipart,
            absent => absent
                .insert(remote::start(location, |store, key| async move { store.put_multipart(&key).await })?.wait()?),
        };
        if self.sending.len() == PARTS_UNDER_WAY {
            self.sending.pop_front().map(Pending::wait).transpose()?;
        }
        let request = multipart.put_part(std::mem::take(&mut self.part).into());
        self.sending.push_back(remote::client(location)?.start(request));
        Ok(())
    }

    fn complete(&mut self, location: &Location, size: u64) -> io::Result<()> {
        if self.multipart.is_some() {
            self.send_part(location)?;
            self.sending.drain(..).try_for_each(Pending::wait)?;
        }
        let Some(mut multipart) = self.multipart.take() else {
            return remote::put(location, std::mem::take(&mut self.part).into(), true).map(drop);
        };
        let completion = remote::start(location, |store, key| async move {
            let Err(error) = multipart.complete().await else { return Ok(()) };
            // If the reply to an earlier attempt was lost, the upload is gone because it has become the file.
            if matches!(error, object_store::Error::NotFound { .. })
                && store.head(&key).await.is_ok_and(|object| object.size == size)
            {
                return Ok(());
            }
            _ = multipart.abort().await;
            Err(error)
        });
        completion?.wait()
    }
}
