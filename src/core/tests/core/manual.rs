//! A cluster manager that leaves it to the test to start executors and to report their loss.

use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use firesteel_conf::SparkConf;
use firesteel_core::{
    BackendContext, BoxError, CoarseGrainedSchedulerBackend, DriverHandle, ExecutorProvider, ExternalClusterManager,
    SchedulerBackend, SparkContext, TaskScheduler, executor_env,
};
use parking_lot::Mutex;

use crate::support::{EXECUTOR_ARGS, eventually};

/// Notes the calls that it gets, and fails the one that it is told to.
#[derive(Clone, Default)]
pub struct Calls {
    made: Arc<Mutex<Vec<String>>>,
    failing: Option<&'static str>,
}

impl Calls {
    pub fn failing(call: &'static str) -> Self {
        Self { failing: Some(call), ..Self::default() }
    }

    pub fn note(&self, call: &str) -> Result<(), BoxError> {
        self.made.lock().push(call.to_owned());
        if self.failing == Some(call) { Err(format!("{call} went wrong").into()) } else { Ok(()) }
    }

    pub fn made(&self) -> Vec<String> {
        self.made.lock().clone()
    }

    pub fn wait_for(&self, call: &str) {
        eventually(call, || self.made().iter().any(|made| made == call));
    }
}

#[derive(Clone, Default)]
pub struct Manual {
    pub calls: Calls,
    driver: Arc<Mutex<Option<DriverHandle>>>,
}

impl Manual {
    pub const URL: &str = "manual://here";

    pub fn with_calls(calls: &Calls) -> Self {
        Self { calls: calls.clone(), ..Self::default() }
    }

    pub fn context(conf: &SparkConf) -> (SparkContext, Self) {
        let manual = Self::default();
        (SparkContext::builder(conf).cluster_manager(manual.clone()).create().unwrap(), manual)
    }

    pub fn driver(&self) -> DriverHandle {
        self.driver.lock().clone().unwrap()
    }

    pub fn launch(&self, id: &str) -> Process {
        self.launch_with(&std::env::current_exe().unwrap(), id, &[])
    }

    pub fn launch_with(&self, program: &Path, id: &str, overrides: &[(&str, &str)]) -> Process {
        let driver = self.driver();
        let dir = tempfile::tempdir().unwrap();
        let child = Command::new(program)
            .args(EXECUTOR_ARGS.split(' '))
            .envs(driver.executor_env(id, 1))
            .env(executor_env::AUTH_SECRET, driver.secret())
            .env(executor_env::LOCAL_DIRS, dir.path())
            .envs(overrides.iter().copied())
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        Process { child, dir }
    }
}

impl ExternalClusterManager for Manual {
    fn name(&self) -> &str {
        "manual"
    }

    fn can_create(&self, master: &str) -> bool {
        master.starts_with("manual://")
    }

    fn create_scheduler_backend(&self, context: &BackendContext) -> Result<Arc<dyn SchedulerBackend>, BoxError> {
        self.calls.note(&format!("create backend for {:?}", context.deploy_mode()))?;
        Ok(CoarseGrainedSchedulerBackend::create(context, self.clone()))
    }

    fn initialize(&self, _: &mut TaskScheduler, _: &Arc<dyn SchedulerBackend>) -> Result<(), BoxError> {
        self.calls.note("initialize")
    }
}

impl ExecutorProvider for Manual {
    fn default_application_id(&self) -> String {
        "manual-1".to_owned()
    }

    fn requested_cores(&self) -> usize {
        6
    }

    fn start(&self, driver: DriverHandle) -> Result<(), BoxError> {
        *self.driver.lock() = Some(driver);
        self.calls.note("start backend")
    }

    fn admit(&self, executor_id: &str) -> Result<(), String> {
        self.calls.note(&format!("admit {executor_id}")).unwrap();
        if executor_id == "stranger" { Err("nobody asked for it".to_owned()) } else { Ok(()) }
    }

    fn executor_disconnected(&self, executor_id: &str) {
        self.calls.note(&format!("disconnected {executor_id}")).unwrap();
    }

    fn kill_executor(&self, executor_id: &str) {
        self.calls.note(&format!("kill {executor_id}")).unwrap();
    }

    fn stopping(&self) {
        self.calls.note("about to stop").unwrap();
    }

    fn stop(&self) {
        self.calls.note("stop backend").unwrap();
    }
}

/// An executor. It is killed on drop.
pub struct Process {
    child: Child,
    pub dir: tempfile::TempDir,
}

impl Process {
    pub fn pid(&self) -> u64 {
        self.child.id().into()
    }

    /// Waits for it to exit, and returns its status and what it wrote to standard error.
    pub fn exit(&mut self) -> (i32, String) {
        eventually("the executor exits", || self.child.try_wait().unwrap().is_some());
        let stderr = std::io::read_to_string(self.child.stderr.take().unwrap()).unwrap();
        (self.child.wait().unwrap().code().unwrap(), stderr)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
