//! An application's log as a zip file, which is made as it is sent.

use std::io::{self, BufWriter, Write};

use axum::body::Body;
use flate2::Compression;
use flate2::write::DeflateEncoder;
use rawzip::{CompressionMethod, ZipArchiveWriter};
use tokio::sync::mpsc;

use crate::event_log::{Folder, Log};

pub(super) fn zip(folder: Folder, log: Log) -> Body {
    let (sender, mut pieces) = mpsc::channel(4);
    tokio::task::spawn_blocking(move || {
        // An error breaks off the reply, so that the client does not take a part for the whole.
        if let Err(error) = write_zip(&folder, &log, BufWriter::with_capacity(64 << 10, Pieces(sender.clone()))) {
            tracing::warn!("a download from {folder} broke off: {error}");
            _ = sender.blocking_send(Err(io::Error::other(error.to_string())));
        }
    });
    Body::from_stream(futures::stream::poll_fn(move |context| pieces.poll_recv(context)))
}

fn write_zip(folder: &Folder, log: &Log, output: impl Write) -> Result<(), Box<dyn std::error::Error>> {
    let mut archive = ZipArchiveWriter::new(output);
    for file in log.events.iter().chain(&log.status) {
        // Java cannot stream an entry that is stored as it is, unless its size comes first.
        let (mut entry, config) =
            archive.new_file(file.path.as_str()).compression_method(CompressionMethod::DEFLATE).start()?;
        let mut writer = config.wrap(DeflateEncoder::new(&mut entry, Compression::fast()));
        io::copy(&mut folder.read(&file.path, 0)?, &mut writer)?;
        let (encoder, descriptor) = writer.finish()?;
        encoder.finish()?;
        entry.finish(descriptor)?;
    }
    Ok(archive.finish()?.flush()?)
}

struct Pieces(mpsc::Sender<io::Result<Vec<u8>>>);

impl Write for Pieces {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.blocking_send(Ok(bytes.to_vec())).map(|()| bytes.len()).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
