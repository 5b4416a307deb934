//! Made-up applications, and folders for their logs.

use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, ErrorKind, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use fastrand::Rng;
use firesteel_conf::SparkConf;
use firesteel_core::status::{AppStatusStore, ApplicationInfo, BlockSize, Operator, SQL_EXECUTION_ID, StartupStep};
use firesteel_core::{BoxError, ListenerEvent, OperatorMetrics, SparkListener, StorageLevel, TaskMetrics};
use firesteel_scheduler::*;
use firesteel_ui::api::Applications;
use firesteel_ui::event_log::{Bucket, EventLog, LogFile};
use firesteel_ui::history::History;
use parking_lot::Mutex;

pub const CODECS: [&str; 4] = ["none", "zstd", "lz4", "snappy"];

pub type Events = Vec<(ListenerEvent, SystemTime)>;

/// The settings of a driver that logs to `dir`, and of a history server that reads there.
pub fn conf(dir: impl fmt::Display, id: &str, more: &[(&str, &str)]) -> SparkConf {
    let conf = more.iter().map(|&(key, value)| (format!("spark.eventLog.{key}"), value)).collect::<SparkConf>();
    let conf = conf.with("spark.eventLog.enabled", true).with("spark.app.id", id);
    conf.with("spark.eventLog.dir", &dir).with("spark.history.fs.logDirectory", dir)
}

pub fn start(conf: &SparkConf) -> Result<EventLog, BoxError> {
    let log = EventLog::new(conf, open_bucket).unwrap();
    log.start(conf).map(|()| log)
}

pub fn feed(log: &EventLog, events: &[(ListenerEvent, SystemTime)]) {
    events.iter().for_each(|(event, time)| log.on_event(event, *time));
}

pub fn write(conf: &SparkConf, events: &Events) {
    feed(&start(conf).unwrap(), events);
}

pub fn history(conf: &SparkConf) -> History {
    History::open(conf, open_bucket).unwrap()
}

pub fn ids(history: &History) -> Vec<String> {
    history.list().iter().map(|application| application.info.id.clone()).collect()
}

pub fn replayed(history: &History, id: &str) -> Arc<AppStatusStore> {
    history.store(id).unwrap().unwrap()
}

/// Checks that `replayed` is the store that `events` make, but for how many events it has heard.
#[track_caller]
pub fn assert_same(replayed: &AppStatusStore, events: &[(ListenerEvent, SystemTime)]) {
    let live = AppStatusStore::new(&SparkConf::new()).unwrap();
    events.iter().for_each(|(event, time)| live.record(event, *time));
    let mut overview = replayed.overview();
    overview.revision = live.overview().revision;
    assert_eq!(overview, live.overview());
    assert_eq!(replayed.jobs(), live.jobs());
    assert_eq!(replayed.stages(), live.stages());
    assert_eq!(Vec::from_iter(replayed.tasks().iter()), Vec::from_iter(live.tasks().iter()));
    assert_eq!(replayed.executors(), live.executors());
    assert_eq!(replayed.datasets(), live.datasets());
    assert_eq!(replayed.sql_executions(), live.sql_executions());
}

/// Waits for what a log's own thread does.
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let mut tries = 0..12_000;
    while !holds() {
        tries.next().expect("it never came to hold");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// An application with every kind of event, whose stages have up to `tasks` tasks.
pub fn application(id: &str, seed: u64, jobs: u32, tasks: usize) -> Events {
    let started = SystemTime::UNIX_EPOCH + Duration::from_secs(1_800_000_000 + seed) + Duration::from_micros(7);
    let mut run = Run { rng: Rng::with_seed(seed), time: started, events: Vec::new(), next_id: 0 };
    run.add_executor(0);
    let step = StartupStep { name: run.text(), started, duration: Duration::from_nanos(run.number()) };
    let info = ApplicationInfo {
        id: id.to_owned(),
        name: run.text(),
        user: run.text(),
        spark_version: firesteel_core::status::SPARK_VERSION.to_owned(),
        started,
        driver: "10.0.0.1:7078".to_owned(),
        settings: vec![("spark.a".to_owned(), run.text()), ("spark.b".to_owned(), String::new())],
        startup: vec![step],
    };
    run.post(ListenerEvent::ApplicationStart(Arc::new(info)));
    (0..jobs).for_each(|job| run.job(job, tasks));
    let failure = run.failure();
    run.post(ListenerEvent::ApplicationEnd { failure });
    run.events
}

struct Run {
    rng: Rng,
    time: SystemTime,
    events: Events,
    next_id: u64,
}

impl Run {
    fn post(&mut self, event: ListenerEvent) {
        self.time += Duration::from_micros(self.rng.u64(..3000));
        self.events.push((event, self.time));
    }

    fn id(&mut self) -> u64 {
        self.next_id += 1;
        self.next_id
    }

    fn number(&mut self) -> u64 {
        self.rng.u64(..1 << 50) >> self.rng.u32(..50)
    }

    fn text(&mut self) -> String {
        const PIECES: [&str; 9] = ["a", "\"", "\\", "\n", "\r", "\0", "é😀", "{\"Event\":\"x\"}", " "];
        (0..self.rng.usize(1..6)).map(|_| self.rng.choice(PIECES).unwrap()).collect()
    }

    fn failure(&mut self) -> Option<String> {
        self.rng.bool().then(|| self.text())
    }

    fn loss(&mut self) -> ExecutorLossReason {
        ExecutorLossReason { message: self.text(), caused_by_app: self.rng.bool() }
    }

    fn add_executor(&mut self, id: u32) {
        let (address, host) = (format!("[fd00::{id}]:7079"), self.rng.bool().then(|| HostId::new("node")));
        self.post(ListenerEvent::ExecutorAdded { executor: ExecutorId::new(id), address, host, cores: id + 1 });
    }

    /// Each job runs on the executor of its own number, which is then replaced.
    fn job(&mut self, job: u32, tasks: usize) {
        let (execution, executor, rdd) = (u64::from(job), ExecutorId::new(job), RddId(job));
        let (description, name) = (self.text(), self.text());
        self.post(ListenerEvent::SqlStart { execution, description });
        let level = self.rng.choice([StorageLevel::DISK_ONLY_2, StorageLevel::MEMORY_ONLY]).unwrap();
        self.post(ListenerEvent::DatasetPersisted { rdd, name, level, num_partitions: 3 });
        let (scan, join) = (self.id(), self.id());
        let mut operator = |id, inputs| Operator { id, name: self.text(), detail: self.text(), inputs };
        let operators = vec![operator(scan, vec![]), operator(join, vec![scan, scan])];
        self.post(ListenerEvent::SqlPlan { execution, operators });

        let mut stage = |id, kind, parents| StageInfo { id, kind, name: self.text(), num_partitions: tasks, parents };
        let map = stage(StageId(2 * job), StageKind::ShuffleMap(ShuffleId(job + 5)), vec![]);
        let result = stage(StageId(2 * job + 1), StageKind::Result(JobId(job)), vec![map.id]);
        let mut properties = JobProperties::default();
        properties.set(SQL_EXECUTION_ID, Some(&execution.to_string()));
        properties.set(JobProperties::DESCRIPTION, self.failure().as_deref());
        self.post(ListenerEvent::JobStart { job: JobId(job), stages: vec![map.clone(), result.clone()], properties });
        let attempts = [(&map, 0), (&map, 1), (&result, 0)];
        for (stage, attempt) in attempts.into_iter().skip(2 * self.rng.usize(..2)) {
            let (id, num_tasks) = (StageAttempt { stage: stage.id, attempt }, self.rng.usize(tasks / 2..=tasks));
            self.post(ListenerEvent::StageSubmitted { stage: stage.clone(), attempt, num_tasks });
            (0..num_tasks).for_each(|partition| self.task(&executor, id, stage.kind, partition, [scan, join]));
            let failure = self.failure();
            self.post(ListenerEvent::StageCompleted { stage: id, failure });
        }

        self.add_executor(job + 1);
        for partition in 0..4 {
            let metrics = [("memory.resident".to_owned(), self.number())].into();
            self.post(ListenerEvent::ExecutorMetrics { executor: ExecutorId::new(job + partition % 2), metrics });
            let size = self.rng.bool().then(|| BlockSize { memory: self.number(), disk: self.number() });
            let (partition, executor) = (partition as usize % 3, ExecutorId::new(job + 1));
            self.post(ListenerEvent::BlockUpdated { rdd, partition, executor, size });
        }
        let targets = [TaskLocation::Executor(executor.clone()), TaskLocation::Host(HostId::new("node"))];
        let (target, excluded) = (self.rng.choice(targets).unwrap(), self.rng.bool());
        self.post(ListenerEvent::Exclusion { target, excluded });
        let (reason, was_retired, failure) = (self.loss(), self.rng.bool(), self.failure());
        self.post(ListenerEvent::ExecutorRemoved { executor, reason, was_retired });
        self.post(ListenerEvent::JobEnd { job: JobId(job), failure: failure.clone() });
        self.post(ListenerEvent::SqlEnd { execution, failure });
        if self.rng.bool() {
            self.post(ListenerEvent::DatasetUnpersisted { rdd });
        }
    }

    fn task(&mut self, executor: &ExecutorId, stage: StageAttempt, kind: StageKind, partition: usize, ids: [u64; 2]) {
        let task = TaskDescription {
            id: TaskId(self.id()),
            executor: executor.clone(),
            stage,
            kind,
            partition,
            attempt: self.rng.u32(..3),
            epoch: self.number(),
            locality: self
                .rng
                .choice([TaskLocality::ProcessLocal, TaskLocality::NodeLocal, TaskLocality::Any])
                .unwrap(),
            speculative: self.rng.bool(),
        };
        self.post(ListenerEvent::TaskStart { task: task.clone() });
        let (message, named) = (self.text(), self.rng.bool().then(|| executor.clone()));
        let failure = match self.rng.u8(..10) {
            0 => Some(TaskFailure::Exception { class: self.failure(), message, retryable: self.rng.bool() }),
            1 => Some(TaskFailure::FetchFailed(FetchFailure { shuffle: ShuffleId(3), executor: named, message })),
            2 => Some(TaskFailure::Killed { reason: message }),
            3 => Some(TaskFailure::CommitDenied),
            4 => Some(TaskFailure::ExecutorLost { executor: executor.clone(), reason: self.loss() }),
            _ => None,
        };
        let metrics = (self.rng.u8(..10) > 0).then(|| TaskMetrics {
            run_time: Duration::from_nanos(self.number()),
            input_records: self.number(),
            input_bytes: self.number(),
            output_records: self.number(),
            output_bytes: self.number(),
            shuffle_read_records: self.number(),
            shuffle_read_local_bytes: self.number(),
            shuffle_read_remote_bytes: self.number(),
            shuffle_read_local_blocks: self.number(),
            shuffle_read_remote_blocks: self.number(),
            shuffle_write_records: self.number(),
            shuffle_write_bytes: self.number(),
            spilled_bytes: self.number(),
            peak_memory: self.number(),
            result_bytes: self.number(),
        });
        let operators = ids.map(|id| OperatorMetrics {
            id,
            rows: self.number(),
            time: Duration::from_nanos(self.number()),
            spilled_bytes: self.number(),
        });
        let is_lost = failure.is_none() && self.rng.u8(..5) == 0;
        self.post(ListenerEvent::TaskEnd { task: task.clone(), failure, metrics, operators: operators.into() });
        if is_lost {
            let failure = Some(TaskFailure::Resubmitted);
            self.post(ListenerEvent::TaskEnd { task, failure, metrics: None, operators: Vec::new() });
        }
    }
}

/// An object store in memory.
#[derive(Default)]
pub struct Memory {
    pub objects: Mutex<BTreeMap<String, (Vec<u8>, SystemTime)>>,
    pub is_down: AtomicBool,
    pub refused: AtomicU64,
    pub bytes_read: Arc<AtomicU64>,
}

/// The one that `url` names.
pub fn memory(url: &str) -> Arc<Memory> {
    static BUCKETS: Mutex<BTreeMap<String, Arc<Memory>>> = Mutex::new(BTreeMap::new());
    BUCKETS.lock().entry(url.to_owned()).or_default().clone()
}

pub fn open_bucket(url: &str, _: &SparkConf) -> Result<Arc<dyn Bucket>, BoxError> {
    Ok(memory(url))
}

impl Memory {
    pub fn put(&self, path: &str, bytes: &[u8]) {
        self.write(path, &mut &bytes[..]).unwrap();
    }

    pub fn get(&self, path: &str) -> Vec<u8> {
        self.objects.lock()[path].0.clone()
    }

    pub fn paths(&self) -> Vec<String> {
        self.objects.lock().keys().cloned().collect()
    }

    fn answer(&self) -> io::Result<()> {
        let is_down = self.is_down.load(Ordering::SeqCst);
        self.refused.fetch_add(is_down.into(), Ordering::SeqCst);
        if is_down { Err(io::Error::other("the store is down")) } else { Ok(()) }
    }
}

impl Bucket for Memory {
    fn list(&self, folder: &str) -> io::Result<Vec<LogFile>> {
        let objects = self.objects.lock();
        let within = objects.iter().filter(|(path, _)| folder.is_empty() || path.starts_with(&format!("{folder}/")));
        Ok(within
            .map(|(path, (bytes, time))| LogFile { path: path.clone(), size: bytes.len() as u64, modified: *time })
            .collect())
    }

    fn read(&self, path: &str, start: u64) -> io::Result<Box<dyn Read + Send>> {
        struct Counted(io::Cursor<Vec<u8>>, Arc<AtomicU64>);
        impl Read for Counted {
            fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
                self.0.read(buffer).inspect(|&length| _ = self.1.fetch_add(length as u64, Ordering::SeqCst))
            }
        }
        self.answer()?;
        let bytes = self.objects.lock().get(path).ok_or(ErrorKind::NotFound)?.0[start as usize..].to_vec();
        Ok(Box::new(Counted(io::Cursor::new(bytes), self.bytes_read.clone())))
    }

    fn write(&self, path: &str, contents: &mut dyn Read) -> io::Result<()> {
        self.answer()?;
        let mut bytes = Vec::new();
        contents.read_to_end(&mut bytes)?;
        self.objects.lock().insert(path.to_owned(), (bytes, SystemTime::now()));
        Ok(())
    }

    fn delete(&self, path: &str) -> io::Result<()> {
        self.answer().map(|()| drop(self.objects.lock().remove(path)))
    }
}

impl fmt::Display for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("memory://")
    }
}
