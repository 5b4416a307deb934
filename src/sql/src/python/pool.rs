//! The workers of this process that are between calls, and the functions that they have loaded.

use std::sync::Once;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use firesteel_conf::SparkConf;
use firesteel_core::TaskContext;
use parking_lot::Mutex;

use super::Definition;
use super::process::Process;
use crate::error::{Result, SqlError};
use crate::types::json;

/// How long a worker that no task uses is kept.
const IDLE_TIMEOUT: Duration = Duration::from_secs(60);

/// Each takes about 100 MB, and every session has its own.
const MAX_UNUSED: usize = 16;

/// Latest last.
static POOL: Mutex<Vec<Worker>> = Mutex::new(Vec::new());

/// One use of a function by one task. Each gets a fresh copy of the function, and of whatever state that holds.
#[derive(Debug)]
pub(super) struct Instance {
    pub(super) definition: Definition,
    id: u64,
}

impl Instance {
    pub(super) fn new(definition: Definition) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self { definition, id: NEXT.fetch_add(1, Ordering::Relaxed) }
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        let mut pool = POOL.lock();
        if let Some(worker) = pool.iter_mut().find(|worker| worker.loaded.contains(&self.id)) {
            worker.loaded.retain(|id| *id != self.id);
            worker.last_used = Instant::now();
            // The few bytes fit in the socket. A worker that has died is passed over when one is next needed.
            worker.process.send(b'F', &self.id.to_le_bytes());
            let _ = worker.process.flush(None);
        }
    }
}

/// Dropping it ends it, so only one that is between calls is [released](Self::release).
pub(super) struct Worker {
    pub(super) process: Process,
    session: String,
    /// The session's files so far. A session cannot change a file that it has added.
    files: Vec<String>,
    /// While it has any instance loaded, it serves only `task`, so that a function's state stays in one place.
    loaded: Vec<u64>,
    task: Option<u64>,
    last_used: Instant,
}

impl Worker {
    /// A worker that is about to run `instance`. With no `task`, that is for the driver.
    pub(super) fn start(instance: &Instance, conf: &SparkConf, task: Option<&TaskContext>) -> Result<Self> {
        let (session, attempt) = (&instance.definition.function.session, task.map(TaskContext::task_attempt_id));
        let found = {
            let mut pool = POOL.lock();
            pool.retain_mut(|worker| !worker.loaded.is_empty() || worker.process.is_alive());
            let is_ours = |it: &Self| it.session == *session && attempt.is_some() && it.task == attempt;
            let is_free = |it: &Self| it.session == *session && it.loaded.is_empty();
            let at = pool.iter().rposition(|worker| worker.loaded.contains(&instance.id));
            let at = at.or_else(|| pool.iter().rposition(is_ours)).or_else(|| pool.iter().rposition(is_free));
            at.map(|at| pool.remove(at))
        };
        let mut worker = found.map_or_else(|| Self::spawn(session, conf, task), Ok)?;
        worker.task = attempt;
        if !worker.loaded.contains(&instance.id) {
            worker.load(instance, task)?;
        }
        worker.process.send(b'R', &instance.id.to_le_bytes());
        Ok(worker)
    }

    fn spawn(session: &str, conf: &SparkConf, task: Option<&TaskContext>) -> Result<Self> {
        static SWEEPER: Once = Once::new();
        SWEEPER.call_once(|| {
            std::thread::spawn(|| {
                loop {
                    std::thread::sleep(IDLE_TIMEOUT / 4);
                    sweep();
                }
            });
        });
        let python = super::executable(conf);
        let parent = task.and_then(|task| task.local_dirs().pop()).unwrap_or_else(std::env::temp_dir);
        let process = Process::spawn(&python, &parent).map_err(|error| {
            let python = python.display();
            SqlError::other(format!("Cannot start the Python worker {python}: {error}. Set PYSPARK_PYTHON."))
        })?;
        let (session, last_used) = (session.to_owned(), Instant::now());
        Ok(Self { process, session, files: Vec::new(), loaded: Vec::new(), task: None, last_used })
    }

    fn load(&mut self, Instance { definition, id }: &Instance, task: Option<&TaskContext>) -> Result<()> {
        let Definition { function, inputs, keys, mark, is_lateral, outputs, analysis, zone, settings } = definition;
        for (name, content) in &function.files {
            if !self.files.contains(name) {
                std::fs::write(self.process.folder().join(name), content)
                    .map_err(|error| SqlError::other(format!("Cannot give {name} to a Python worker: {error}")))?;
                self.files.push(name.clone());
            }
        }
        let header = serde_json::json!({
            "id": id,
            "name": function.name,
            "kind": function.kind,
            "form": function.form,
            "version": function.python_version,
            "files": self.files,
            "inputs": inputs,
            "keys": keys,
            "mark": mark,
            "lateral": is_lateral,
            "outputs": json::write_schema(outputs),
            "zone": zone,
            "settings": settings,
            "task": task.map(|it| (it.partition_id(), it.attempt_number(), it.task_attempt_id())),
        });
        self.loaded.push(*id);
        let frames = [header.to_string().into(), function.command.clone(), analysis.clone()];
        frames.iter().for_each(|frame| self.process.send(b'L', frame));
        Ok(())
    }

    pub(super) fn release(mut self) {
        self.last_used = Instant::now();
        POOL.lock().push(self);
        sweep();
    }

    /// Releases it with no memory of `instance`, which has run to its end.
    pub(super) fn release_from(mut self, instance: &Instance) {
        self.loaded.retain(|id| *id != instance.id);
        self.process.send(b'F', &instance.id.to_le_bytes());
        if self.process.flush(None).is_ok() {
            self.release();
        }
    }
}

/// Ends the workers that have been unused for too long, and the oldest of those that are too many.
fn sweep() {
    let mut pool = POOL.lock();
    let mut unused = pool.iter().filter(|worker| worker.loaded.is_empty()).count();
    let is_spare = |worker: &mut Worker| {
        let is_spare = worker.loaded.is_empty() && (unused > MAX_UNUSED || worker.last_used.elapsed() > IDLE_TIMEOUT);
        unused -= usize::from(is_spare);
        is_spare
    };
    let spare: Vec<_> = pool.extract_if(.., is_spare).collect();
    // Waiting for their ends must not hold up tasks.
    drop(pool);
    drop(spare);
}
