//! `local-cluster[N,C,M]`: executors as child processes of the driver.

use std::collections::HashMap;
use std::io;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use firesteel_conf::SparkConf;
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
    arguments: String,
    executors: u32,
    cores: u32,
    max_failures: u32,
    runtime: Handle,
    last_id: AtomicU32,
    failures: AtomicU32,
    stopping: CancellationToken,
    /// For each child that has not been reaped, the token that kills it.
    children: Mutex<HashMap<String, CancellationToken>>,
    reaped: Condvar,
}

impl LocalCluster {
    pub(crate) fn new(context: &BackendContext, executors: u32, cores: u32) -> Result<Self, BoxError> {
        let conf = context.conf();
        Ok(Self(Arc::new(Cluster {
            conf: conf.clone(),
            arguments: conf.get(&conf::LOCAL_CLUSTER_EXECUTOR_ARGS)?,
            executors,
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
        (self.0.executors * self.0.cores) as usize
    }

    fn start(&self, driver: DriverHandle) -> Result<(), BoxError> {
        let launched = (0..self.0.executors).try_for_each(|_| self.0.launch(&driver));
        Ok(launched.map_err(|error| format!("cannot start an executor: {error}"))?)
    }

    fn executor_disconnected(&self, executor_id: &str) {
        // Nearly always it has exited, and its status is about to say why.
        if let Some(kill) = self.0.children.lock().get(executor_id).cloned() {
            self.0.runtime.spawn(async move {
                tokio::time::sleep(EXIT_GRACE).await;
                kill.cancel();
            });
        }
    }

    fn kill_executor(&self, executor_id: &str) {
        if let Some(kill) = self.0.children.lock().get(executor_id) {
            kill.cancel();
        }
    }

    fn stopping(&self) {
        self.0.stopping.cancel();
    }

    fn stop(&self) {
        let mut children = self.0.children.lock();
        self.0.reaped.wait_while_for(&mut children, |children| !children.is_empty(), EXIT_GRACE);
        children.values().for_each(CancellationToken::cancel);
        self.0.reaped.wait_while(&mut children, |children| !children.is_empty());
    }
}

impl Cluster {
    fn launch(self: &Arc<Self>, driver: &DriverHandle) -> io::Result<()> {
        let mut children = self.children.lock();
        if self.stopping.is_cancelled() {
            return Ok(());
        }
        let id = (self.last_id.fetch_add(1, Ordering::Relaxed) + 1).to_string();
        // The driver owns the folders, so that they are removed even if the executor is killed.
        let dirs = LocalDirs::create(&self.conf, &format!("executor-{id}"))?;
        let paths: Vec<_> = dirs.paths().into_iter().map(|path| path.into_os_string()).collect();
        let _entered = self.runtime.enter();
        let child = Command::new(running_executable()?)
            .args(self.arguments.split_whitespace())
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
        children.insert(id.clone(), kill.clone());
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
        self.children.lock().remove(&id);
        self.reaped.notify_all();
        if self.stopping.is_cancelled() {
            return;
        }
        driver.executor_lost(&id, &message, true);
        let failures = self.failures.fetch_add(1, Ordering::Relaxed) + 1;
        if failures > self.max_failures {
            let key = conf::MAX_EXECUTOR_FAILURES.key();
            driver.fail_application(format!(
                "{failures} executors failed, which is more than {key} allows; the last was executor {id}: {message}"
            ));
        } else if let Err(error) = self.launch(&driver) {
            driver.fail_application(format!("cannot replace executor {id}: {error}"));
        }
    }
}
