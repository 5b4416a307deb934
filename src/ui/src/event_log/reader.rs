//! Reading the lines of a log's file, which may be cut short, damaged, or no log at all.

use std::io::{self, BufRead, ErrorKind, Read};
use std::ops::ControlFlow;

use super::layout::codec_of;
use super::{Folder, LogFile};

/// How much of a file is read to find its last events.
const TAIL: u64 = 256 << 10;

/// Why a file was not read to its end.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ReadError {
    /// The volume or the store failed, and may do better later.
    #[error("cannot read it: {0}")]
    Unavailable(io::Error),
    /// The file itself is at fault.
    #[error("{0}")]
    Damaged(String),
}

impl From<io::Error> for ReadError {
    fn from(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(|error: io::Error| match error.kind() {
            ErrorKind::UnexpectedEof => Self::Damaged("it is cut short".to_owned()),
            _ => Self::Damaged(format!("it is damaged: {error}")),
        })
    }
}

/// Marks its errors, so that they can be told from a decoder's.
struct Source(Box<dyn Read + Send>);

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| io::Error::new(error.kind(), ReadError::Unavailable(error)))
    }
}

/// Gives each line that is not blank to `take`, until that has had enough.
pub(crate) fn read_lines(
    folder: &Folder,
    file: &LogFile,
    max_line: u64,
    take: impl FnMut(&[u8]) -> ControlFlow<()>,
) -> Result<(), ReadError> {
    let codec = codec_of(&file.path).map_err(|cause| ReadError::Damaged(cause.to_owned()))?;
    let source = Source(folder.read(&file.path, 0).map_err(ReadError::Unavailable)?);
    each_line(codec.decompress(source)?, max_line, take)
}

/// [`read_lines`], for some of the last lines. It may give none, and the first may lack its start.
pub(crate) fn read_last_lines(
    folder: &Folder,
    file: &LogFile,
    take: impl FnMut(&[u8]) -> ControlFlow<()>,
) -> Result<(), ReadError> {
    let (Ok(codec), Some(start)) = (codec_of(&file.path), file.size.checked_sub(TAIL)) else { return Ok(()) };
    let mut tail = Vec::new();
    let read = folder.read(&file.path, start).and_then(|source| source.take(TAIL).read_to_end(&mut tail));
    read.map_err(ReadError::Unavailable)?;
    // What looks like the start of a piece may be none, which says nothing against the file.
    _ = codec.first_piece(&tail).map(|start| each_line(codec.decompress(&tail[start..])?, TAIL, take));
    Ok(())
}

fn each_line(
    mut lines: impl BufRead,
    max_line: u64,
    mut take: impl FnMut(&[u8]) -> ControlFlow<()>,
) -> Result<(), ReadError> {
    let mut line = Vec::new();
    loop {
        line.clear();
        match lines.by_ref().take(max_line).read_until(b'\n', &mut line)? as u64 {
            0 => return Ok(()),
            length if length == max_line => {
                return Err(ReadError::Damaged(format!("it has a line of over {} MiB", max_line >> 20)));
            }
            _ => {}
        }
        let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
        if !text.is_empty() && take(text).is_break() {
            return Ok(());
        }
    }
}
