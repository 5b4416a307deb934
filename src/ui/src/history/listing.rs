//! The applications in a folder. A log is read only when it is new or has been finished.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::{io, thread};

use firesteel_core::status::ApplicationData;

use super::replay::Replayer;
use crate::event_log::Log;
use crate::event_log::reader::ReadError;

/// How many logs one scan reads, the newest first, so that a long history shows before all of it is read.
const BATCH: usize = 1000;
const READERS: usize = 8;

#[derive(Default)]
pub(super) struct Listing {
    /// By the name of the file or folder.
    entries: BTreeMap<String, Arc<Entry>>,
    /// By the application's id.
    pub(super) applications: HashMap<String, (ApplicationData, Log)>,
    /// Whether the scan left logs unread.
    pub(super) is_partial: bool,
}

struct Entry {
    log: Log,
    summary: Result<Option<ApplicationData>, String>,
    /// Whether to read it again even if it stays as it is.
    was_unavailable: bool,
}

impl Listing {
    /// The listing that follows this one.
    pub(super) fn scan(&self, replayer: &Replayer) -> io::Result<Self> {
        let (mut entries, mut unread) = (BTreeMap::new(), Vec::new());
        for (name, log) in Log::group(replayer.folder.list()?) {
            match self.entries.get(&name) {
                Some(known) if known.log == log && !known.was_unavailable => drop(entries.insert(name, known.clone())),
                Some(known) if matches!(known.summary, Ok(Some(_))) && has_only_grown(&known.log, &log) => {
                    let entry = Entry { log, summary: known.summary.clone(), was_unavailable: false };
                    entries.insert(name, Arc::new(entry));
                }
                known => {
                    entries.extend(known.map(|known| (name.clone(), known.clone())));
                    unread.push((known.is_some_and(|known| known.was_unavailable), name, log));
                }
            }
        }
        unread.sort_by_cached_key(|(is_retry, _, log)| (*is_retry, Reverse(log.modified())));
        let is_partial = unread.get(BATCH).is_some_and(|(is_retry, ..)| !is_retry);
        unread.truncate(BATCH);
        thread::scope(|scope| {
            let read = |(_, name, log): &(_, String, Log)| (name.clone(), Arc::new(self.read(replayer, name, log)));
            let shares = unread.chunks(unread.len().div_ceil(READERS).max(1));
            let readers: Vec<_> =
                shares.map(|logs| scope.spawn(move || Vec::from_iter(logs.iter().map(read)))).collect();
            entries.extend(readers.into_iter().flat_map(|reader| reader.join().unwrap_or_default()));
        });
        Ok(Self { applications: by_id(&entries), entries, is_partial })
    }

    fn read(&self, replayer: &Replayer, name: &str, log: &Log) -> Entry {
        let summary = replayer.summarize(log);
        let was_unavailable = matches!(summary, Err(ReadError::Unavailable(_)));
        let summary = summary.map_err(|error| error.to_string());
        if let Err(fault) = &summary
            && self.entries.get(name).is_none_or(|known| known.summary.is_ok())
        {
            tracing::warn!("{}/{name} is not listed: {fault}", replayer.folder);
        }
        Entry { log: log.clone(), summary, was_unavailable }
    }
}

fn has_only_grown(old: &Log, new: &Log) -> bool {
    !old.is_finished() && !new.is_finished() && old.size() <= new.size()
}

/// Of an application's several logs, such as those of its attempts, the latest counts.
fn by_id(entries: &BTreeMap<String, Arc<Entry>>) -> HashMap<String, (ApplicationData, Log)> {
    let listed = entries.values().filter_map(|entry| Some((entry.summary.as_ref().ok()?.clone()?, &entry.log)));
    let mut listed: Vec<_> = listed.collect();
    listed.sort_by_key(|(application, log)| (application.span.started, log.is_finished()));
    let row = |(mut application, log): (ApplicationData, &Log)| {
        application.updated = application.span.ended.unwrap_or_else(|| log.modified().max(application.updated));
        (application.info.id.clone(), (application, log.clone()))
    };
    listed.into_iter().map(row).collect()
}
