//! An application's way in, and its way out.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak, mpsc};
use std::time::Duration;
use std::{env, fmt, io, thread};

use firesteel_conf::{ConfError, SparkConf, keys, properties};
use firesteel_core::{SparkContextBuilder, StartError, executor_env};
use firesteel_rdd::{SparkContext, WeakSparkContext};
use parking_lot::Mutex;
use tracing::level_filters::LevelFilter;

use crate::process;

/// How long an exit waits for the context to stop. The thread that exits may be one that stopping waits for.
const EXIT_GRACE: Duration = Duration::from_secs(25);

/// What `get_or_create` returns. The context outlives its session if the application keeps a clone or a dataset.
struct Active {
    session: Weak<Inner>,
    context: WeakSparkContext,
}

static ACTIVE: Mutex<Option<Active>> = Mutex::new(None);

/// Why there is no session.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SessionError {
    /// The properties file could not be read.
    #[error(transparent)]
    Settings(#[from] ConfError),
    /// The driver could not start.
    #[error(transparent)]
    Start(#[from] StartError),
    /// A task asked for it.
    #[error("only the driver can use the SparkSession, and this is an executor")]
    InExecutor,
    /// The process could not arrange to stop in good order.
    #[error("cannot watch for signals: {0}")]
    Signals(io::Error),
}

type Extension = Box<dyn FnOnce(SparkContextBuilder) -> SparkContextBuilder>;

/// Gathers a [`SparkSession`]'s settings. As in Spark, they win over those that the application was submitted with.
#[derive(Default)]
#[must_use]
pub struct SparkSessionBuilder {
    conf: SparkConf,
    extensions: Vec<Extension>,
}

impl SparkSessionBuilder {
    /// Where tasks run: `local`, `local[N]`, `local[*]`, `local[N,F]`, `local-cluster[N,C,M]` or `k8s://URL`.
    ///
    /// Leave it out of an application that the operator runs. The default is then its cluster, and else `local[*]`.
    pub fn master(self, url: impl ToString) -> Self {
        self.config(keys::MASTER.key(), url)
    }

    /// The application's name. The default is the submitted one, or else the program's.
    pub fn app_name(self, name: impl ToString) -> Self {
        self.config(keys::APP_NAME.key(), name)
    }

    /// One of Spark's settings.
    pub fn config(mut self, key: impl Into<String>, value: impl ToString) -> Self {
        self.conf.set(key, value);
        self
    }

    /// Adds listeners, plugins or cluster managers: `.extend_context(|context| context.listener(MyListener))`.
    pub fn extend_context(mut self, extend: impl FnOnce(SparkContextBuilder) -> SparkContextBuilder + 'static) -> Self {
        self.extensions.push(Box::new(extend));
        self
    }

    /// Returns the process's session, and starts one if there is none. It does not wait for executors.
    ///
    /// **Call it early in `main`.** An executor is this same program, with the same arguments. There this call runs
    /// tasks and never returns, so what comes before it runs in every process, and what follows only in the driver.
    ///
    /// It logs to standard error, unless a `tracing` subscriber is set already. From now on the context is stopped when
    /// the process exits, and SIGINT and SIGTERM make it exit, with status 130 and 143.
    pub fn get_or_create(self) -> Result<SparkSession, SessionError> {
        if env::var_os(executor_env::EXECUTOR_ID).is_some_and(|id| !id.is_empty()) {
            static IS_RUNNING: AtomicBool = AtomicBool::new(false);
            if IS_RUNNING.swap(true, Ordering::Relaxed) {
                return Err(SessionError::InExecutor);
            }
            std::process::exit(process::run_executor().into());
        }
        self.start(&mut ACTIVE.lock()).inspect_err(|error| process::write_termination_log(&error.to_string()))
    }

    fn start(self, active: &mut Option<Active>) -> Result<SparkSession, SessionError> {
        let file = env::var_os(executor_env::PROPERTIES_FILE).filter(|file| !file.is_empty());
        if active.is_none() {
            // A submitted application has a log to fill. One that is run by hand shares a terminal with its results.
            process::log_to_stderr(if file.is_some() { LevelFilter::INFO } else { LevelFilter::WARN });
            stop_at_exit().map_err(SessionError::Signals)?;
        }
        let active = active.get_or_insert_with(|| Active { session: Weak::new(), context: Default::default() });
        let running = active.context.upgrade().filter(|context| !context.is_stopped());
        let mut conf = match &running {
            Some(context) => context.conf().clone(),
            None => file.map(|file| properties::read(Path::new(&file))).transpose()?.unwrap_or_default(),
        };
        conf.extend(self.conf.iter());
        let program = env::current_exe().unwrap_or_default();
        conf.set_if_missing(keys::APP_NAME.key(), program.file_name().unwrap_or_default().display());
        conf.set_if_missing(keys::MASTER.key(), "local[*]");
        // With a context running, this only warns of the settings that come too late.
        let builder = self.extensions.into_iter().fold(process::context_builder(&conf), |it, extend| extend(it));
        let core = builder.get_or_create()?;
        if let Some(session) = active.session.upgrade().filter(|_| running.is_some()) {
            return Ok(SparkSession(session));
        }
        let session = Arc::new(Inner {
            #[cfg(feature = "sql")]
            sql: Mutex::default(),
            context: running.unwrap_or_else(|| core.into()),
        });
        *active = Active { session: Arc::downgrade(&session), context: session.context.downgrade() };
        Ok(SparkSession(session))
    }
}

fn active_context() -> Option<SparkContext> {
    ACTIVE.lock().as_ref().and_then(|active| active.context.upgrade())
}

/// Leaves no executor or spilled file behind after a signal, a call of `exit`, or a `main` that a thread outlives.
#[expect(unsafe_code, reason = "the standard library has no hook for a process's exit")]
fn stop_at_exit() -> io::Result<()> {
    extern "C" fn stop() {
        // On a new thread, because the one that exits has lost its thread-local values by now.
        let (running, stopped) = mpsc::channel::<()>();
        let stop = move || {
            let _running = running;
            active_context().inspect(|context| context.stop());
        };
        if thread::Builder::new().spawn(stop).is_ok() {
            stopped.recv_timeout(EXIT_GRACE).ok();
        }
    }
    process::on_signal(|signal| {
        eprintln!("error: {signal}");
        process::write_termination_log(&signal.to_string());
        active_context().inspect(|context| context.report_failure(&signal.to_string()));
        std::process::exit(signal.exit_code().into());
    })?;
    // SAFETY: `stop` is a plain function of the executable, which takes nothing and does not unwind.
    if unsafe { libc::atexit(stop) } == 0 { Ok(()) } else { Err(io::ErrorKind::OutOfMemory.into()) }
}

/// A running Spark application. Clones share it.
///
/// It stops when the last clone, and all that was made from it, is dropped, or else when the process exits.
#[derive(Clone)]
pub struct SparkSession(Arc<Inner>);

struct Inner {
    /// Made at first use, so that a program that runs no SQL has next to none of the engine in its binary.
    #[cfg(feature = "sql")]
    sql: Mutex<Option<Arc<dyn std::any::Any + Send + Sync>>>,
    context: SparkContext,
}

impl SparkSession {
    /// Begins a session.
    pub fn builder() -> SparkSessionBuilder {
        SparkSessionBuilder::default()
    }

    /// What makes RDDs, broadcast variables and accumulators.
    pub fn spark_context(&self) -> &SparkContext {
        &self.0.context
    }

    /// Carries out one SQL statement. A query runs when its rows are asked for. Views and settings last.
    #[cfg(feature = "sql")]
    pub fn sql(&self, statement: &str) -> firesteel_sql::error::Result<firesteel_sql::DataFrame> {
        let session = match &mut *self.0.sql.lock() {
            Some(session) => session.clone(),
            empty => empty.insert(Arc::new(firesteel_sql::SparkSession::new((*self.0.context).clone())?)).clone(),
        };
        session.downcast_ref::<firesteel_sql::SparkSession>().expect("it was made above").sql(statement)
    }

    /// Fails the running jobs, ends the executors and removes their files. A new session may be started afterwards.
    pub fn stop(&self) {
        self.0.context.stop();
    }
}

impl fmt::Debug for SparkSession {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SparkSession").field(&self.0.context.application_id()).finish()
    }
}
