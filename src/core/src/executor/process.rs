//! The life of an executor process: register, obey the driver, and exit when told to or when the driver is gone.

use std::net::SocketAddr;
use std::num::NonZero;
use std::str::FromStr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock, mpsc};
use std::time::Duration;
use std::{io, mem, thread};

use firesteel_scheduler::ExecutorId;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use super::Executor;
use super::protocol::{Command, ExecutorCommand, RegisterExecutor, Registration};
use crate::backend::{Decommissioning, address_towards};
use crate::closure::BuildId;
use crate::env::SparkEnv;
use crate::extensions::GetExtensions;
use crate::heartbeat::Heartbeat;
use crate::rpc::{Connection, Ping, RpcEnv, RpcError, SecurityManager};
use crate::{BoxError, conf, executor_env};

/// The waits double from 20 ms, and add up to about 10 s.
const CONNECT_RETRIES: usize = 9;

/// `spark.network.timeout` is not known before the reply to the registration, so this is its default.
const REGISTRATION_TIMEOUT: Duration = Duration::from_secs(120);

/// Why an executor process ended without being told to.
#[derive(Debug, thiserror::Error)]
pub enum ExecutorError {
    /// A variable of [`executor_env`] is missing or malformed.
    #[error("the environment variable {name} {problem}")]
    Environment { name: &'static str, problem: String },
    /// One of its services could not start.
    #[error("the executor cannot start: {0}")]
    Start(BoxError),
    /// The driver could not be reached, or refused it.
    #[error("cannot register with the driver at {driver}: {cause}")]
    Registration { driver: SocketAddr, cause: RpcError },
    /// The driver hung up, or stopped answering heartbeats.
    #[error("lost the driver: {0}")]
    DriverLost(RpcError),
    /// It was sent SIGTERM after it had registered.
    #[error("the executor was terminated")]
    Terminated,
}

impl ExecutorError {
    /// The status for the process to exit with.
    pub fn exit_code(&self) -> u8 {
        match self {
            Self::DriverLost(RpcError::Timeout(_)) => 56,
            Self::Terminated => 128 + 15,
            _ => 1,
        }
    }

    fn start(cause: impl Into<BoxError>) -> Self {
        Self::Start(cause.into())
    }
}

/// Runs this process as the executor that the variables of [`executor_env`] describe, until its driver stops it.
///
/// The process must be the same executable as the driver, and should exit when this returns.
pub fn run_executor() -> Result<(), ExecutorError> {
    let driver: SocketAddr = variable(executor_env::DRIVER_URL)?;
    let ip = match executor_env::read(executor_env::EXECUTOR_POD_IP) {
        Some(_) => variable(executor_env::EXECUTOR_POD_IP)?,
        None => address_towards(driver).map_err(ExecutorError::start)?,
    };
    let security = SecurityManager::new(&variable::<String>(executor_env::AUTH_SECRET)?);
    let rpc = RpcEnv::bind_closed(ip, 0, security).map_err(ExecutorError::start)?;
    let outcome = register_and_serve(&rpc, driver);
    rpc.stop();
    outcome
}

/// If a driver launched this process as an executor, runs it as one and exits. Otherwise returns at once.
///
/// A program that has no `executor` subcommand calls this first.
pub fn run_executor_if_launched() {
    if executor_env::read(executor_env::EXECUTOR_ID).is_some() {
        let code = run_executor().inspect_err(|error| eprintln!("{error}")).map_or_else(|e| e.exit_code(), |()| 0);
        std::process::exit(code.into());
    }
}

/// What the main thread acts on: a command, or a reason to exit.
type Inbox = mpsc::Sender<Result<Command, ExecutorError>>;

/// What the other threads know of the executor.
#[derive(Default)]
struct Started {
    executor: OnceLock<Arc<Executor>>,
    /// The commands that the main thread has been sent and has not carried out.
    backlog: AtomicUsize,
}

impl Started {
    /// A launch is quick, so it does not wake the main thread unless it must follow another command there.
    fn deliver(&self, command: Command, inbox: &Inbox) {
        match (&command, self.executor.get()) {
            (Command::LaunchTask { .. }, Some(executor)) if self.backlog.load(Ordering::Acquire) == 0 => {
                executor.handle(command);
            }
            _ => {
                self.backlog.fetch_add(1, Ordering::Relaxed);
                inbox.send(Ok(command)).ok();
            }
        }
    }
}

fn register_and_serve(rpc: &Arc<RpcEnv>, driver: SocketAddr) -> Result<(), ExecutorError> {
    let request = RegisterExecutor {
        build: BuildId::of_this_process().map_err(ExecutorError::start)?,
        application_id: variable(executor_env::APPLICATION_ID)?,
        executor_id: ExecutorId::new(variable::<String>(executor_env::EXECUTOR_ID)?),
        cores: variable::<NonZero<u32>>(executor_env::EXECUTOR_CORES)?.get(),
        address: rpc.address(),
        node: executor_env::read(executor_env::NODE_NAME),
    };
    // Tasks may follow the reply at once, and wait here while the services start.
    let (inbox, received) = mpsc::channel();
    let started = Arc::<Started>::default();
    let (sender, shared) = (inbox.clone(), started.clone());
    rpc.set_endpoint(move |ExecutorCommand(command), _| shared.deliver(command, &sender));
    let terminated = watch_for_sigterm(rpc, inbox.clone()).map_err(ExecutorError::start)?;

    let connection = rpc.connect_with_retries(driver, CONNECT_RETRIES);
    let (registration, extensions) = (connection.ask(&request), connection.ask(&GetExtensions));
    let replies = registration.wait(REGISTRATION_TIMEOUT, || terminated.is_cancelled()).and_then(|reply| match reply {
        Registration::Accepted(conf) => Ok(Some((conf, extensions.wait(REGISTRATION_TIMEOUT, || false)?))),
        Registration::DriverIsStopping => Ok(None),
    });
    let (conf, extensions) = match replies {
        Ok(Some(accepted)) => accepted,
        // A short application ends before all its executors have joined it, and then removes them.
        Ok(None) | Err(RpcError::Cancelled) => return Ok(()),
        Err(cause) => return Err(ExecutorError::Registration { driver, cause }),
    };
    let sender = inbox.clone();
    connection.on_close(move |cause| drop(sender.send(Err(ExecutorError::DriverLost(cause.clone())))));

    let env = SparkEnv::for_executor(&request.executor_id, &conf, extensions, rpc, &connection)
        .map_err(ExecutorError::Start)?;
    let to_driver = connection.clone();
    let serve = || {
        env.initialize(&request.application_id).map_err(ExecutorError::start)?;
        rpc.open();
        let decommissions = conf.get(&conf::DECOMMISSION_ENABLED).map_err(ExecutorError::start)?;
        // Heartbeats begin first, because a plugin may be slow to start.
        let _heartbeats =
            send_heartbeats(&env, started.clone(), connection.clone(), inbox.clone()).map_err(ExecutorError::Start)?;
        let executor = Executor::start(&env, request.cores, move |update| to_driver.send(&update));
        let executor = Arc::new(executor.map_err(ExecutorError::Start)?);
        tracing::info!(executor = %request.executor_id, cores = request.cores, %driver, "registered with the driver");
        started.executor.get_or_init(|| executor.clone());
        let mut is_leaving = false;
        let outcome = loop {
            match received.recv().unwrap_or(Ok(Command::Stop)) {
                Ok(Command::Stop) => break Ok(()),
                Ok(Command::Decommission) if !mem::replace(&mut is_leaving, true) => {
                    if let Err(error) = leave(executor.clone(), connection.clone(), inbox.clone()) {
                        break Err(ExecutorError::start(error));
                    }
                }
                Ok(command) => {
                    executor.handle(command);
                    started.backlog.fetch_sub(1, Ordering::Release);
                }
                // The driver answers with `Decommission`, after the last task that it has already sent.
                Err(ExecutorError::Terminated) if decommissions => {
                    connection.send(&Decommissioning { executor_id: request.executor_id.clone() });
                }
                Err(error) => break Err(error),
            }
        };
        // The driver is to see a lost executor, and not tasks that were killed or could not find their blocks.
        rpc.stop();
        executor.stop();
        outcome
    };
    let outcome = serve();
    env.stop_managers();
    env.stop();
    outcome
}

/// Has the executor finish its tasks, hand its blocks over and stop. Meanwhile the main thread still obeys the driver.
fn leave(executor: Arc<Executor>, driver: Arc<Connection>, inbox: Inbox) -> io::Result<()> {
    tracing::info!("decommissioning: this executor exits once its tasks have ended and its blocks have moved");
    let drain = move || {
        executor.drain();
        // The last tasks' results are still on their way until this is answered.
        driver.ask(&Ping).wait(REGISTRATION_TIMEOUT, || false).ok();
        inbox.send(Ok(Command::Stop)).ok();
    };
    thread::Builder::new().name("decommission".to_owned()).spawn(drain).map(drop)
}

/// The first process of a container ignores SIGTERM unless it handles it.
fn watch_for_sigterm(rpc: &RpcEnv, inbox: Inbox) -> io::Result<CancellationToken> {
    let _entered = rpc.runtime().enter();
    let mut sigterm = signal(SignalKind::terminate())?;
    let terminated = CancellationToken::new();
    let token = terminated.clone();
    tokio::spawn(async move {
        sigterm.recv().await;
        token.cancel();
        inbox.send(Err(ExecutorError::Terminated)).ok();
    });
    Ok(terminated)
}

/// Heartbeats go on until the result is dropped. They come with the tasks' progress.
fn send_heartbeats(
    env: &SparkEnv,
    started: Arc<Started>,
    driver: Arc<Connection>,
    inbox: Inbox,
) -> Result<mpsc::Sender<()>, BoxError> {
    let (interval, timeout) = (env.conf.get(&conf::HEARTBEAT_INTERVAL)?, env.conf.get(&conf::NETWORK_TIMEOUT)?);
    let (executor_id, metrics) = (env.executor_id.clone(), env.metrics.clone());
    let (guard, dropped) = mpsc::channel();
    thread::Builder::new().name("heartbeat".to_owned()).spawn(move || {
        while dropped.recv_timeout(interval) == Err(mpsc::RecvTimeoutError::Timeout) {
            if let Some(progress) = started.executor.get().and_then(|executor| executor.progress()) {
                driver.send(&progress);
            }
            let heartbeat = Heartbeat { executor_id: executor_id.clone(), metrics: metrics.snapshot() };
            if let Err(cause) = driver.ask(&heartbeat).wait(timeout, || false) {
                inbox.send(Err(ExecutorError::DriverLost(cause))).ok();
                return;
            }
        }
    })?;
    Ok(guard)
}

fn variable<T: FromStr<Err: std::fmt::Display>>(name: &'static str) -> Result<T, ExecutorError> {
    let invalid = |problem| ExecutorError::Environment { name, problem };
    let text = executor_env::read(name).ok_or_else(|| invalid("must be set".to_owned()))?;
    text.parse().map_err(|error| invalid(format!("has the invalid value {text:?}: {error}")))
}
