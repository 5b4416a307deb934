//! The names of a log's files, which are Spark's.

use std::collections::BTreeMap;
use std::time::SystemTime;

use super::{Codec, LogFile};

pub(super) const ROLLING_PREFIX: &str = "eventlog_v2_";
const EVENTS_PREFIX: &str = "events_";
const STATUS_PREFIX: &str = "appstatus_";
const IN_PROGRESS: &str = ".inprogress";
/// Spark's History Server can replace the first files of a log with one that holds less.
const COMPACTED: &str = ".compact";

/// The paths of a log that is being written.
pub(super) struct Layout {
    name: String,
    pub(super) codec: Codec,
    pub(super) is_rolling: bool,
}

impl Layout {
    pub(super) fn new(application_id: &str, codec: Codec, is_rolling: bool) -> Self {
        let plain = |ch: char| match ch {
            ' ' | ':' | '/' => '-',
            '.' | '$' | '{' | '}' | '\'' | '"' => '_',
            ch if ch.is_control() => '_',
            ch => ch,
        };
        Self { name: application_id.to_lowercase().chars().map(plain).collect(), codec, is_rolling }
    }

    /// The finished log: a folder or a file.
    pub(super) fn root(&self) -> String {
        let Self { name, codec, is_rolling } = self;
        if *is_rolling { format!("{ROLLING_PREFIX}{name}") } else { format!("{name}{}", codec.extension()) }
    }

    /// The file of events number `index`, counted from 1.
    pub(super) fn events(&self, index: u64) -> String {
        if self.is_rolling {
            format!("{}/{EVENTS_PREFIX}{index}_{}{}", self.root(), self.name, self.codec.extension())
        } else {
            self.unfinished()
        }
    }

    /// The file whose name says that the log is finished: an empty one, or the log itself.
    pub(super) fn finished(&self) -> String {
        if self.is_rolling { format!("{}/{STATUS_PREFIX}{}", self.root(), self.name) } else { self.root() }
    }

    /// The name of that file until then.
    pub(super) fn unfinished(&self) -> String {
        self.finished() + IN_PROGRESS
    }
}

/// What may be one application's log.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Log {
    /// The files of events, in their order.
    pub(crate) events: Vec<LogFile>,
    /// The empty file of a rolling log.
    pub(crate) status: Option<LogFile>,
}

impl Log {
    /// Sorts files into logs, by the name of their folder or only file.
    pub(crate) fn group(files: Vec<LogFile>) -> BTreeMap<String, Self> {
        let mut logs = BTreeMap::<_, Self>::new();
        for file in files {
            match file.path.split_once('/') {
                None if !file.path.starts_with('.') => logs.entry(file.path.clone()).or_default().events.push(file),
                Some((folder, name)) if folder.starts_with(ROLLING_PREFIX) => {
                    let log = logs.entry(folder.to_owned()).or_default();
                    // In an object store both names exist for a moment.
                    if name.starts_with(STATUS_PREFIX) && !log.is_finished() {
                        log.status = Some(file);
                    } else if position(&file).is_some() {
                        log.events.push(file);
                    }
                }
                _ => {}
            }
        }
        for log in logs.values_mut() {
            log.events.sort_by_key(position);
            log.events.drain(..log.events.iter().rposition(|file| file.path.ends_with(COMPACTED)).unwrap_or(0));
        }
        logs.retain(|_, log| log.size() > 0);
        logs
    }

    /// Whether its driver closed it.
    pub(crate) fn is_finished(&self) -> bool {
        let only_file = self.events.first().filter(|file| !file.path.contains('/'));
        self.status.as_ref().or(only_file).is_some_and(|file| !file.path.ends_with(IN_PROGRESS))
    }

    pub(crate) fn size(&self) -> u64 {
        self.events.iter().map(|file| file.size).sum()
    }

    pub(crate) fn modified(&self) -> SystemTime {
        self.events.iter().map(|file| file.modified).max().unwrap_or(SystemTime::UNIX_EPOCH)
    }
}

/// Where a file of events comes in a rolling log.
fn position(file: &LogFile) -> Option<(u64, bool)> {
    let (index, _) = file.path.split_once('/')?.1.strip_prefix(EVENTS_PREFIX)?.split_once('_')?;
    Some((index.parse().ok()?, file.path.ends_with(COMPACTED)))
}

/// The codec that a file's name gives.
pub(super) fn codec_of(path: &str) -> Result<Codec, &'static str> {
    match path.trim_end_matches(COMPACTED).trim_end_matches(IN_PROGRESS).rsplit_once('.') {
        Some((_, "lzf")) => Err("it is compressed with lzf, and only zstd, lz4 and snappy can be read"),
        Some((_, extension)) => Ok(extension.parse().unwrap_or(Codec::None)),
        None => Ok(Codec::None),
    }
}
