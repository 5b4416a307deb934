//! From a log to what it says: a little for the list, or all.

use std::ops::ControlFlow::{self, Break, Continue};

use firesteel_conf::{ConfError, SparkConf};
use firesteel_core::status::{AppStatusStore, ApplicationData, Redactor};

use crate::event_log::protocol::{Decoder, LineError};
use crate::event_log::reader::{ReadError, read_last_lines, read_lines};
use crate::event_log::{Folder, Log};

/// Apache Spark writes a query's whole plan in one line.
const MAX_LINE: u64 = 256 << 20;
/// How much of a file may come before the application's start.
const MAX_HEAD: u64 = 16 << 20;

/// Reads the logs of a folder.
pub(super) struct Replayer {
    pub(super) folder: Folder,
    conf: SparkConf,
    redactor: Redactor,
}

impl Replayer {
    pub(super) fn new(folder: Folder, conf: &SparkConf) -> Result<Self, ConfError> {
        AppStatusStore::new(conf)?;
        Ok(Self { folder, conf: conf.clone(), redactor: Redactor::new(conf)? })
    }

    fn empty_store(&self) -> AppStatusStore {
        AppStatusStore::new(&self.conf).expect("the settings have been checked")
    }

    /// The application of a log, from its first lines and its last. There is none until it has started.
    pub(super) fn summarize(&self, log: &Log) -> Result<Option<ApplicationData>, ReadError> {
        let ([first, ..], [.., last]) = (&log.events[..], &log.events[..]) else { return Ok(None) };
        let store = self.empty_store();
        let mut decoder = Decoder::new(&store, &self.redactor);
        let application = || store.overview().application;

        let (mut size, mut fault) = (0, None);
        let damage_at_head = damage(read_lines(&self.folder, first, MAX_HEAD, |line| {
            if size == 0 || Decoder::is_for_listing(line) {
                fault = decoder.read(line).err().or(fault.take());
            }
            size += line.len() as u64;
            let is_foreign = matches!(fault, Some(LineError::NoEvent | LineError::Later(_)));
            stop_if(is_foreign || size > MAX_HEAD || application().is_some())
        }))?;
        let is_later = matches!(fault, Some(LineError::Later(_)));
        if !log.is_finished() && !is_later {
            return Ok(application());
        }
        if application().is_none() {
            let fault = fault.map(|fault| fault.to_string()).or(damage_at_head);
            return Err(ReadError::Damaged(fault.unwrap_or_else(|| "it has no application's start".to_owned())));
        }

        let has_ended = || application().is_some_and(|application| application.span.ended.is_some());
        let mut find_end =
            |line: &[u8]| stop_if(Decoder::is_for_listing(line) && decoder.read(line).is_ok() && has_ended());
        read_last_lines(&self.folder, last, &mut find_end)?;
        if !has_ended() {
            damage(read_lines(&self.folder, last, MAX_LINE, find_end))?;
        }
        Ok(application())
    }

    /// All that can be read of a log, and the size of those lines.
    pub(super) fn replay(&self, log: &Log) -> Result<(AppStatusStore, u64), ReadError> {
        let (store, mut size) = (self.empty_store(), 0);
        let mut decoder = Decoder::new(&store, &self.redactor);
        for file in &log.events {
            let mut first_fault = None;
            let damage = damage(read_lines(&self.folder, file, MAX_LINE, |line| {
                size += line.len() as u64;
                first_fault = first_fault.take().or(decoder.read(line).err());
                Continue(())
            }))?;
            // The end of a log that is not finished may be only half written.
            if let Some(fault) = first_fault.map(|fault| fault.to_string()).or(damage).filter(|_| log.is_finished()) {
                tracing::warn!("a part of {}/{} is left out: {fault}", self.folder, file.path);
            }
        }
        decoder.finish();
        Ok((store, size))
    }
}

fn stop_if(is_done: bool) -> ControlFlow<()> {
    if is_done { Break(()) } else { Continue(()) }
}

/// What is wrong with a file that was read as far as it could be. Only a failure of its store is an error.
fn damage(read: Result<(), ReadError>) -> Result<Option<String>, ReadError> {
    match read {
        Err(ReadError::Damaged(damage)) => Ok(Some(damage)),
        read => read.map(|()| None),
    }
}
