//! The history server: the driver's page and REST API, for the applications whose event logs are in a folder.

pub mod conf;
mod download;
mod listing;
mod replay;

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind};
use std::net::TcpListener;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use axum::Router;
use axum::extract::{Path, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use firesteel_conf::SparkConf;
use firesteel_core::status::{AppStatusStore, ApplicationData};
use firesteel_core::{BoxError, check_host};
use parking_lot::Mutex;

use self::listing::Listing;
use self::replay::Replayer;
use crate::api::{self, Applications};
use crate::event_log::reader::ReadError;
use crate::event_log::{Folder, Log, OpenBucket};
use crate::page;

/// How many logs may be replayed at once.
const REPLAYS: usize = 4;

/// The applications in a folder of event logs.
pub struct History {
    conf: SparkConf,
    replayer: Replayer,
    interval: Duration,
    listing: Mutex<Arc<Listing>>,
    scanning: Mutex<()>,
    cache: Mutex<Cache>,
    /// An application always takes the same one, so that those who ask for it together share one replay.
    replaying: [Mutex<()>; REPLAYS],
    hasher: RandomState,
}

impl History {
    /// Lists the folder that `spark.history.fs.logDirectory` names.
    pub fn open(conf: &SparkConf, open_bucket: OpenBucket) -> Result<Self, BoxError> {
        conf::check(conf)?;
        let (max_count, max_size) = (conf.get(&conf::RETAINED_APPLICATIONS)?, conf.get(&conf::RETAINED_SIZE)?);
        let history = Self {
            conf: conf.clone(),
            replayer: Replayer::new(Folder::open(conf, &conf::LOG_DIRECTORY, open_bucket)?, conf)?,
            interval: conf.get(&conf::UPDATE_INTERVAL)?,
            listing: Mutex::default(),
            scanning: Mutex::default(),
            cache: Mutex::new(Cache { max_count, max_size, replayed: VecDeque::new() }),
            replaying: Default::default(),
            hasher: RandomState::new(),
        };
        history.scan().map(|()| history)
    }

    /// Looks for logs that are new, have grown or are gone.
    pub fn scan(&self) -> Result<(), BoxError> {
        let _only = self.scanning.lock();
        let (key, folder) = (conf::LOG_DIRECTORY.key(), &self.replayer.folder);
        let next =
            self.listing().scan(&self.replayer).map_err(|error| format!("cannot use {folder} ({key}): {error}"))?;
        *self.listing.lock() = Arc::new(next);
        Ok(())
    }

    /// Answers on `listener`, and scans at intervals, for as long as the process runs.
    pub fn serve(self, listener: TcpListener) -> io::Result<()> {
        let history = Arc::new(self);
        let logs = Router::new().route("/api/v1/applications/{id}/logs", get(logs)).with_state(history.clone());
        let mut router = api::router(history.clone()).merge(page::router()).merge(logs);
        if listener.local_addr()?.ip().is_loopback() {
            router = check_host(router, &history.conf);
        }
        thread::Builder::new().name("scan".to_owned()).spawn(move || history.keep_scanning())?;
        listener.set_nonblocking(true)?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        runtime.block_on(async { axum::serve(tokio::net::TcpListener::from_std(listener)?, router).await })
    }

    fn keep_scanning(&self) {
        let mut has_failed = false;
        loop {
            if has_failed || !self.listing().is_partial {
                thread::sleep(self.interval);
            }
            has_failed = self.scan().inspect_err(|error| tracing::warn!("the list stays as it was: {error}")).is_err();
        }
    }

    fn listing(&self) -> Arc<Listing> {
        self.listing.lock().clone()
    }

    fn log(&self, id: &str) -> Option<Log> {
        self.listing().applications.get(id).map(|(_, log)| log.clone())
    }

    fn replayed(&self, id: &str) -> Result<Option<Arc<AppStatusStore>>, ReadError> {
        let Some(log) = self.log(id) else { return Ok(None) };
        let cached = || self.cache.lock().get(id, &log);
        if let Some(store) = cached() {
            return Ok(Some(store));
        }
        let _turn = self.replaying[self.hasher.hash_one(id) as usize % REPLAYS].lock();
        if let Some(store) = cached() {
            return Ok(Some(store));
        }
        let (store, size) = self.replayer.replay(&log)?;
        let store = Arc::new(store);
        self.cache.lock().insert(Replayed { id: id.to_owned(), log, store: store.clone(), size });
        Ok(Some(store))
    }
}

impl Applications for History {
    fn list(&self) -> Vec<ApplicationData> {
        self.listing().applications.values().map(|(application, _)| application.clone()).collect()
    }

    fn store(&self, id: &str) -> Result<Option<Arc<AppStatusStore>>, BoxError> {
        // Since the last scan its driver may have renamed the file, or replaced the object in mid-read.
        let replayed = match self.replayed(id) {
            Err(ReadError::Unavailable(error)) if error.kind() == ErrorKind::NotFound => {
                self.scan().map(|()| self.replayed(id))?
            }
            replayed => replayed.or_else(|_| self.replayed(id)),
        };
        replayed.map_err(|error| format!("the log of this application: {error}").into())
    }

    fn is_history(&self) -> bool {
        true
    }
}

async fn logs(State(history): State<Arc<History>>, Path(id): Path<String>) -> Response {
    let Some(log) = history.log(&id) else { return (StatusCode::NOT_FOUND, "no such application").into_response() };
    let name: String = id.chars().map(|ch| if ch.is_ascii_alphanumeric() { ch } else { '-' }).collect();
    let headers = [
        (header::CONTENT_TYPE, "application/zip".to_owned()),
        (header::CONTENT_DISPOSITION, format!("attachment; filename=eventLogs-{name}.zip")),
    ];
    (headers, download::zip(history.replayer.folder.clone(), log)).into_response()
}

/// The applications that were asked for last, the latest first.
struct Cache {
    max_count: usize,
    max_size: u64,
    replayed: VecDeque<Replayed>,
}

struct Replayed {
    id: String,
    log: Log,
    store: Arc<AppStatusStore>,
    /// That of its lines, which is several times that of the store.
    size: u64,
}

impl Cache {
    fn get(&mut self, id: &str, log: &Log) -> Option<Arc<AppStatusStore>> {
        let position = self.replayed.iter().position(|it| it.id == id && it.log == *log)?;
        self.replayed.make_contiguous()[..=position].rotate_right(1);
        Some(self.replayed[0].store.clone())
    }

    fn insert(&mut self, new: Replayed) {
        let mut size = new.size;
        self.replayed.retain(|old| old.id != new.id);
        let fitting = self.replayed.iter().take(self.max_count - 1).take_while(|old| {
            size += old.size;
            size <= self.max_size
        });
        self.replayed.truncate(fitting.count());
        self.replayed.push_front(new);
    }
}
