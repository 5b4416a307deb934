//! `local-cluster[N,C,M]`: executors as child processes of the driver.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io;
use std::process::Stdio;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use firesteel_conf::SparkConf;
use firesteel_scheduler::allocation::{self, ExecutorBounds};
use parking_lot::{Condvar, Mutex};
use tokio::process::{Child, Command};
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use super::{BackendContext, DriverHandle, ExecutorProvider, local_application_id};
use crate::closure::running_executable;
use crate::storage::LocalDirs;
use crate::{BoxError, conf, executor_env, max_executor_failures};

/// How long an executor that has disconnected, or has been told to exit, has to do so before it is killed.
const EXIT_GRACE: Duration = Duration::from_secs(2);

pub(crate) struct LocalCluster(Arc<Cluster>);

struct Cluster {
    conf: SparkConf,
    arguments: Vec<OsString>,
    bounds: ExecutorBounds,
    /// How many executors to keep.
    target: AtomicU32,
    driver: OnceLock<DriverHandle>,
    cores: u32,
    max_failures: u32,
    runtime: Handle,
    last_id: AtomicU32,
    failures: AtomicU32,
    stopping: CancellationToken,
    /// Those that have not been reaped.
    children: Mutex<HashMap<String, Process>>,
    reaped: Condvar,
}

struct Process {
    kill: CancellationToken,
    /// The driver has done with it, so its end is no failure.
    is_leaving: bool,
}

impl LocalCluster {
    pub(crate) fn new(context: &BackendContext, executors: u32, cores: u32) -> Result<Self, BoxError> {
        if executor_env::read(executor_env::EXECUTOR_ID).is_some() {
            // Each of its children would do the same, without end.
            return Err(
                format!("this process was started as an executor ({} is set)", executor_env::EXECUTOR_ID).into()
            );
        }
        let conf = context.conf();
        let mut bounds = ExecutorBounds { min: executors, initial: executors, max: executors };
        if conf.get(&allocation::conf::ENABLED)? {
            let ExecutorBounds { min, initial, max } = ExecutorBounds::new(conf)?;
            bounds =
                ExecutorBounds { min: min.min(executors), initial: initial.min(executors), max: max.min(executors) };
        }
        Ok(Self(Arc::new(Cluster {
            conf: conf.clone(),
            arguments: context.executor_arguments()?,
            bounds,
            target: AtomicU32::new(bounds.initial),
            driver: OnceLock::new(),
            cores,
            max_failures: max_executor_failures(conf, executors)?,
            runtime: context.env.rpc.runtime().clone(),
            last_id: AtomicU32::new(0),
            failures: AtomicU32::new(0),
            stopping: CancellationToken::new(),
            children: Mutex::default(),
            reaped: Condvar::new(),
        })))
    }
}

impl ExecutorProvider for LocalCluster {
    fn default_application_id(&self) -> String {
        local_application_id()
    }

    fn requested_cores(&self) -> usize {
        self.0.bounds.planned_cores(self.0.cores)
    }

    fn executor_cores(&self) -> Option<u32> {
        Some(self.0.cores)
    }

    fn request_total_executors(&self, total: u32) {
        self.0.target.store(total.min(self.0.bounds.max), Ordering::Relaxed);
        self.0.replenish();
    }

    fn start(&self, driver: DriverHandle) -> Result<(), BoxError> {
        Ok(self.0.launch_missing(self.0.driver.get_or_init(|| driver))?)
    }

    fn executor_disconnected(&self, executor_id: &str) {
        // Nearly always it has exited, and its status is about to say why.
        if let Some(kill) = self.0.children.lock().get(executor_id).map(|process| process.kill.clone()) {
            self.0.runtime.spawn(async move {
                tokio::time::sleep(EXIT_GRACE).await;
                kill.cancel();
            });
        }
    }

    fn kill_executor(&self, executor_id: &str) {
        self.executor_leaving(executor_id);
        if let Some(process) = self.0.children.lock().get(executor_id) {
            process.kill.cancel();
        }
    }

    fn executor_leaving(&self, executor_id: &str) {
        if let Some(process) = self.0.children.lock().get_mut(executor_id) {
            process.is_leaving = true;
        }
        self.0.replenish();
    }

    fn stopping(&self) {
        self.0.stopping.cancel();
    }

    fn stop(&self) {
        let mut children = self.0.children.lock();
        self.0.reaped.wait_while_for(&mut children, |children| !children.is_empty(), EXIT_GRACE);
        children.values().for_each(|process| process.kill.cancel());
        self.0.reaped.wait_while(&mut children, |children| !children.is_empty());
    }
}

impl Cluster {
    fn replenish(self: &Arc<Self>) {
        if let Some(driver) = self.driver.get()
            && let Err(error) = self.launch_missing(driver)
        {
            driver.fail_application(error);
        }
    }

    fn launch_missing(self: &Arc<Self>, driver: &DriverHandle) -> Result<(), String> {
        let mut children = self.children.lock();
        if self.stopping.is_cancelled() || self.failures.load(Ordering::Relaxed) > self.max_failures {
            return Ok(());
        }
        let staying = children.values().filter(|process| !process.is_leaving).count() as u32;
        (staying..self.target.load(Ordering::Relaxed))
            .try_for_each(|_| self.launch(driver, &mut children))
            .map_err(|error| format!("cannot start an executor: {error}"))
    }

    fn launch(self: &Arc<Self>, driver: &DriverHandle, children: &mut HashMap<String, Process>) -> io::Result<()> {
        let id = (self.last_id.fetch_add(1, Ordering::Relaxed) + 1).to_string();
        // The driver owns the folders, so that they are removed even if the executor is killed.
        let dirs = LocalDirs::create(&self.conf, &format!("executor-{id}"))?;
        let paths: Vec<_> = dirs.paths().into_iter().map(|path| path.into_os_string()).collect();
        let _entered = self.runtime.enter();
        let child = Command::new(running_executable()?)
            .args(&self.arguments)
            .envs(driver.executor_env(&id, self.cores))
            .env(executor_env::AUTH_SECRET, driver.secret())
            .env(executor_env::LOCAL_DIRS, paths.join(",".as_ref()))
            .env_remove(executor_env::EXECUTOR_POD_IP)
            .stdin(Stdio::null())
            // Standard output is for results.
            .stdout(Stdio::null())
            // Ctrl-C then reaches the driver alone, which would otherwise replace the executors that it ends.
            .process_group(0)
            .kill_on_drop(true)
            .spawn()?;
        let kill = CancellationToken::new();
        children.insert(id.clone(), Process { kill: kill.clone(), is_leaving: false });
        self.runtime.spawn(self.clone().supervise(driver.clone(), id, child, dirs, kill));
        Ok(())
    }

    async fn supervise(
        self: Arc<Self>,
        driver: DriverHandle,
        id: String,
        mut child: Child,
        dirs: LocalDirs,
        kill: CancellationToken,
    ) {
        if kill.run_until_cancelled(child.wait()).await.is_none() {
            // This fails only if the child has exited meanwhile.
            child.start_kill().ok();
        }
        let message = match child.wait().await {
            Ok(status) => format!("its process ended with {status}"),
            Err(error) => format!("its process cannot be waited for: {error}"),
        };
        tokio::task::spawn_blocking(move || drop(dirs)).await.ok();
        let was_leaving = self.children.lock().remove(&id).is_some_and(|process| process.is_leaving);
        self.reaped.notify_all();
        if self.stopping.is_cancelled() {
            return;
        }
        driver.executor_lost(&id, &message, true);
        if was_leaving {
            return;
        }
        let failures = self.failures.fetch_add(1, Ordering::Relaxed) + 1;
        if failures > self.max_failures {
            let key = conf::MAX_EXECUTOR_FAILURES.key();
            driver.fail_application(format!(
                "{failures} executors failed, which is more than {key} allows; the last was executor {id}: {message}"
            ));
        }
        self.replenish();
    }
}
