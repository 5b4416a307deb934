//! A worker process, and the frames that it exchanges: a letter, a length and that many bytes.
//!
//! `worker/channel.py` lists the letters. Only one side speaks at a time, so neither can block the other.

use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command};
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use datafusion::arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions};
use datafusion::arrow::buffer::Buffer;
use datafusion::arrow::datatypes::{Field, Fields, Schema};
use datafusion::arrow::ipc::reader::StreamDecoder;
use datafusion::arrow::ipc::writer::StreamWriter;
use firesteel_core::TaskContext;

use super::PYTHON_EXCEPTION;
use crate::error::{Result, SqlError};
use crate::types::{export, import, plain_arrow};

const PACKAGE: &str = "_firesteel_worker";
const MODULES: [(&str, &str); 6] = [
    ("__init__.py", include_str!("worker/__init__.py")),
    ("channel.py", include_str!("worker/channel.py")),
    ("columns.py", include_str!("worker/columns.py")),
    ("functions.py", include_str!("worker/functions.py")),
    ("main.py", include_str!("worker/main.py")),
    ("objects.py", include_str!("worker/objects.py")),
];

/// How often a task that waits for its worker looks whether it has been killed.
const KILL_CHECK: Duration = Duration::from_millis(100);

/// What a worker says while it runs a function.
pub(super) enum Reply {
    Rows(RecordBatch),
    /// The same from one that would next ask for input, and can be spared the question.
    RowsForInput(RecordBatch),
    WantsInput,
    Done(Bytes),
}

/// Dropping it ends the process, and any that it has started.
pub(super) struct Process {
    child: Child,
    socket: UnixStream,
    /// Frames wait here until an answer is due, because each write wakes the worker.
    outbox: Vec<u8>,
    /// The worker has the kernel kill its process group when this closes, however this process ends.
    _lifeline: PipeWriter,
    /// The worker's end of that pipe. It closes later, so that the children of a dead worker are killed too.
    _watched: PipeReader,
    /// Holds its program and the session's files.
    folder: tempfile::TempDir,
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

impl Process {
    pub(super) fn spawn(python: &Path, parent: &Path) -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix("python-").tempdir_in(parent)?;
        let package = folder.path().join(PACKAGE);
        std::fs::create_dir(&package)?;
        MODULES.iter().try_for_each(|(name, text)| std::fs::write(package.join(name), text))?;
        let ((socket, theirs), (_watched, _lifeline)) = (UnixStream::pair()?, io::pipe()?);
        socket.set_read_timeout(Some(KILL_CHECK))?;
        socket.set_write_timeout(Some(KILL_CHECK))?;
        let start = format!("import sys; sys.path.insert(0, sys.argv[1]); from {PACKAGE}.main import main; main()");
        let mut command = Command::new(python);
        command
            .args(["-c", &start])
            .arg(folder.path())
            .stdin(OwnedFd::from(theirs))
            .stdout(_watched.try_clone()?)
            .process_group(0);
        // A task has one core. Strings must hash alike in all workers, or attempts at a task would differ.
        for (name, value) in [("OMP_NUM_THREADS", "1"), ("PYTHONHASHSEED", "0")] {
            command.env(name, std::env::var_os(name).unwrap_or(value.into()));
        }
        Ok(Self { child: command.spawn()?, socket, outbox: Vec::new(), _lifeline, _watched, folder })
    }

    pub(super) fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub(super) fn is_alive(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    /// Queues a frame.
    pub(super) fn send(&mut self, kind: u8, payload: &[u8]) {
        self.outbox.push(kind);
        self.outbox.extend((payload.len() as u64).to_le_bytes());
        self.outbox.extend_from_slice(payload);
    }

    /// Writes the frames that wait. Like [`Self::receive`], it gives up once `task` is killed.
    pub(super) fn flush(&mut self, task: Option<&TaskContext>) -> Result<()> {
        let frames = std::mem::take(&mut self.outbox);
        self.transfer(frames.len(), task, |socket, done| socket.write(&frames[done..]))
    }

    /// Queues `rows` rows of `columns`.
    pub(super) fn send_rows(&mut self, columns: &[ArrayRef], rows: usize) -> Result<()> {
        let columns = columns.iter().map(|column| export(column, &plain_arrow(column.data_type())));
        let columns = columns.collect::<Result<Vec<_>, _>>()?;
        let field = |(at, column): (usize, &ArrayRef)| Field::new(format!("_{at}"), column.data_type().clone(), true);
        let schema = Arc::new(Schema::new(columns.iter().enumerate().map(field).collect::<Fields>()));
        let options = RecordBatchOptions::new().with_row_count(Some(rows));
        let batch = RecordBatch::try_new_with_options(schema, columns, &options)?;
        self.send(b'B', &[]);
        let start = self.outbox.len();
        StreamWriter::try_new(&mut self.outbox, batch.schema_ref())?.write(&batch)?;
        let length = (self.outbox.len() - start) as u64;
        self.outbox[start - size_of::<u64>()..start].copy_from_slice(&length.to_le_bytes());
        Ok(())
    }

    pub(super) fn receive(&mut self, task: Option<&TaskContext>) -> Result<Reply> {
        self.flush(task)?;
        let mut header = [0; 9];
        self.transfer(header.len(), task, |socket, done| socket.read(&mut header[done..]))?;
        let [kind, length @ ..] = header;
        let mut payload = vec![0; u64::from_le_bytes(length) as usize];
        self.transfer(payload.len(), task, |socket, done| socket.read(&mut payload[done..]))?;
        match kind {
            b'B' | b'W' => {
                let batch =
                    StreamDecoder::new().decode(&mut Buffer::from(Bytes::from(payload)))?.map(import).transpose()?;
                batch.map(if kind == b'B' { Reply::Rows } else { Reply::RowsForInput }).ok_or_else(out_of_turn)
            }
            b'N' => Ok(Reply::WantsInput),
            b'D' => Ok(Reply::Done(payload.into())),
            _ => Err(SqlError::new(PYTHON_EXCEPTION, String::from_utf8_lossy(&payload))),
        }
    }

    /// Repeats `step`, which is told how many bytes have moved so far, until `length` have.
    fn transfer(
        &mut self,
        length: usize,
        task: Option<&TaskContext>,
        mut step: impl FnMut(&mut UnixStream, usize) -> io::Result<usize>,
    ) -> Result<()> {
        let mut done = 0;
        while done < length {
            match step(&mut self.socket, done) {
                Ok(count @ 1..) => done += count,
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {
                    // A child of the worker may keep the socket open.
                    if !self.is_alive() {
                        return Err(self.crashed());
                    }
                }
                Ok(0) | Err(_) => return Err(self.crashed()),
            }
            if task.is_some_and(TaskContext::is_killed) {
                return Err(SqlError::other("The task was killed."));
            }
        }
        Ok(())
    }

    /// It has no class, so the task is tried again.
    fn crashed(&mut self) -> SqlError {
        let end = self.child.kill().and_then(|()| self.child.wait());
        let end = end.map_or_else(|error| error.to_string(), |status| status.to_string());
        SqlError::other(format!("Python worker exited unexpectedly (crashed), with {end}. The log may say why."))
    }
}

pub(super) fn out_of_turn() -> SqlError {
    SqlError::other("A Python worker spoke out of turn.")
}
