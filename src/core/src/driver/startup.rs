//! The ten steps that start a driver. Each takes what earlier ones made, so a wrong order does not compile.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use firesteel_conf::{ConfError, SparkConf, keys};
use firesteel_scheduler::{DagScheduler, Scheduler};

use super::SparkContextBuilder;
use super::event_loop::{EventLoop, LoopMessage, SchedulerRef};
use crate::backend::{self, BackendContext, LocalMaster};
use crate::env::{BaseEnv, DriverServices, SparkEnv};
use crate::extensions::GetExtensions;
use crate::heartbeat::HeartbeatReceiver;
use crate::listener::LiveListenerBus;
use crate::memory::MemoryManager;
use crate::plugin::PluginContainer;
use crate::rpc::{RpcEnv, SecurityManager};
use crate::status::{self, AppStatusStore, ApplicationInfo, StartupStep};
use crate::web::{WebContext, WebServer};
use crate::{BoxError, ListenerEvent, StartError, conf, threads};

/// Spark's settings that name classes. A Rust application gives the builder its extensions.
const JVM_EXTENSIONS: [&str; 4] =
    ["spark.plugins", "spark.extraListeners", "spark.shuffle.manager", "spark.metrics.conf"];

/// A driver that has started.
pub(super) struct Driver {
    pub(super) conf: SparkConf,
    pub(super) application_id: String,
    pub(super) is_local: bool,
    pub(super) default_parallelism: usize,
    pub(super) env: Arc<SparkEnv>,
    pub(super) scheduler: SchedulerRef,
    pub(super) services: DriverServices,
    pub(super) status: Arc<AppStatusStore>,
    pub(super) web_address: Option<SocketAddr>,
}

type Stop = Box<dyn FnOnce() + Send>;

/// The parts that have started. Dropping this stops them in reverse order, after a failed step as at the end.
#[derive(Default)]
pub(super) struct Parts {
    steps: Vec<StartupStep>,
    started: Vec<(&'static str, Stop)>,
}

impl Parts {
    fn step<T>(
        &mut self,
        name: &'static str,
        run: impl FnOnce(&mut Self) -> Result<T, BoxError>,
    ) -> Result<T, StartError> {
        self.steps.push(StartupStep { name: name.to_owned(), started: status::now(), duration: Duration::ZERO });
        let step = self.steps.len() as u8;
        let _span = tracing::info_span!("startup", step).entered();
        let made = run(self).map_err(|cause| StartError { step, name, cause })?;
        let duration = self.time_step();
        tracing::info!(?duration, "started {name}");
        Ok(made)
    }

    /// Notes how long the last step has taken.
    fn time_step(&mut self) -> Duration {
        let step = self.steps.last_mut().expect("a step has begun");
        step.duration = status::now().duration_since(step.started).unwrap_or_default();
        step.duration
    }

    fn on_stop<P: Send + 'static>(&mut self, name: &'static str, part: P, stop: fn(P)) {
        self.started.push((name, Box::new(move || stop(part))));
    }
}

impl Drop for Parts {
    fn drop(&mut self) {
        while let Some((name, stop)) = self.started.pop() {
            stop();
            tracing::debug!("stopped {name}");
        }
    }
}

pub(super) fn start(builder: SparkContextBuilder) -> Result<(Driver, Parts), StartError> {
    let SparkContextBuilder { mut conf, cluster_managers, plugins, listeners, extensions, routes } = builder;
    let mut parts = Parts::default();

    let (master, local) = parts.step("SparkConf", |_| validate(&mut conf))?;
    let is_local = matches!(local, Some(LocalMaster::Threads { .. }));

    let (listener_bus, status) = parts.step("LiveListenerBus and AppStatusStore", |parts| {
        let bus = LiveListenerBus::new(&conf)?;
        parts.on_stop("LiveListenerBus", bus.clone(), |bus| bus.stop());
        let status = bus.status.clone();
        listeners.iter().try_for_each(|listener| bus.add(listener.clone()))?;
        Ok((bus, status))
    })?;

    let (scheduler, inbox) = SchedulerRef::channel();
    let (base_env, services) = parts.step("SparkEnv", |parts| {
        let ip = match local {
            Some(_) => Ipv4Addr::LOCALHOST.into(),
            None => backend::driver_address(&conf, &master, &cluster_managers)?,
        };
        let rpc = RpcEnv::bind(ip, conf.get(&conf::DRIVER_PORT)?, SecurityManager::for_driver())?;
        parts.on_stop("RpcEnv", rpc.clone(), |rpc| rpc.stop());
        let (env, services) = BaseEnv::for_driver(&conf, &rpc, &listener_bus, &scheduler)?;
        parts.on_stop("SparkEnv", env.clone(), |env| env.stop());
        Ok((env, services))
    })?;

    let heartbeats = parts.step("HeartbeatReceiver", |parts| {
        let receiver = HeartbeatReceiver::start(&conf, &base_env.rpc, &services.listener_bus)?;
        parts.on_stop("HeartbeatReceiver", receiver.clone(), |receiver| receiver.stop());
        Ok(receiver)
    })?;

    let (plugins, extensions) = parts.step("PluginContainer", |parts| {
        let plugins = PluginContainer::start(&plugins, &mut conf, &base_env.rpc)?;
        parts.on_stop("PluginContainer", plugins.clone(), |plugins| plugins.stop());
        conf::validate(&conf)?;
        let extensions = extensions.pack(&base_env.closure_serializer)?;
        let served = extensions.clone();
        base_env.rpc.set_endpoint(move |GetExtensions, call| call.reply(&served));
        Ok((plugins, extensions))
    })?;

    let env = parts.step("ShuffleManager and MemoryManager", |parts| {
        let env = SparkEnv::new(base_env, &conf, MemoryManager::driver_memory(&conf, is_local)?, extensions)?;
        parts.on_stop("ShuffleManager and MemoryManager", env.clone(), |env| env.stop_managers());
        Ok(env)
    })?;

    let (task_scheduler, backend) = parts.step("TaskScheduler and SchedulerBackend", |parts| {
        let context = BackendContext::new(&master, &env, &heartbeats, &scheduler)?;
        let (task_scheduler, backend) = backend::create(&context, local, &cluster_managers)?;
        parts.on_stop("SchedulerBackend", backend.clone(), |backend| backend.stop());
        Ok((task_scheduler, backend))
    })?;

    parts.step("DagScheduler", |parts| {
        let schedulers = Scheduler::new(DagScheduler::new(&conf)?, task_scheduler);
        let thread = EventLoop::spawn(schedulers, &backend, &env, &services, inbox)?;
        parts.on_stop("DagScheduler", (scheduler.clone(), thread), |(scheduler, thread)| {
            scheduler.post(LoopMessage::Stop);
            threads::join(thread);
        });
        let scheduler = scheduler.clone();
        env.rpc.set_endpoint(move |tasks, _| scheduler.post(LoopMessage::TaskProgress(tasks)));
        heartbeats.scheduler_is_set(backend.clone());
        Ok(())
    })?;

    let application_id = parts.step("the request for executors", |_| backend.start())?;
    conf.set(keys::APP_ID.key(), &application_id);

    let (default_parallelism, web_address) = parts.step("BlockManager, metrics and events", |parts| {
        env.initialize(&application_id)?;
        plugins.register_metrics(&application_id, &env.metrics)?;
        let web = WebContext { conf: Arc::new(conf.clone()), status: status.clone(), metrics: env.metrics.clone() };
        let web_address = WebServer::start(env.rpc.address().ip(), &web, routes)?.map(|server| {
            let address = server.address;
            parts.on_stop("the HTTP server", server, |server| server.stop());
            address
        });
        listeners.iter().try_for_each(|listener| listener.start(&conf))?;
        parts.time_step();
        listener_bus.post(ListenerEvent::ApplicationStart(Arc::new(ApplicationInfo {
            id: application_id.clone(),
            name: conf.get(&keys::APP_NAME)?,
            user: status::current_user(),
            spark_version: status::SPARK_VERSION.to_owned(),
            started: parts.steps[0].started,
            driver: env.rpc.address().to_string(),
            settings: conf.iter().map(|(key, value)| (key.to_owned(), value.to_owned())).collect(),
            startup: parts.steps.clone(),
        })));
        web_address.inspect(|address| tracing::info!("the web page and metrics are at http://{address}"));
        listener_bus.start()?;
        backend.driver_is_ready(&conf);
        let default_parallelism = conf.get_optional(&conf::DEFAULT_PARALLELISM)?;
        Ok((default_parallelism.unwrap_or_else(|| backend.default_parallelism()), web_address))
    })?;

    Ok((
        Driver { conf, application_id, is_local, default_parallelism, env, scheduler, services, status, web_address },
        parts,
    ))
}

/// Returns the master URL, and what it means if it is built in.
fn validate(conf: &mut SparkConf) -> Result<(String, Option<LocalMaster>), BoxError> {
    let master = conf.get(&keys::MASTER)?.trim().to_owned();
    conf::validate(conf)?;
    for key in JVM_EXTENSIONS.into_iter().filter(|key| conf.contains(key)) {
        tracing::warn!(key, "this setting is for the JVM, and has no effect on the native engine");
    }
    let local = LocalMaster::parse(&master)?;
    if let Some(LocalMaster::Cluster { memory_mib, .. }) = local {
        let key = keys::EXECUTOR_MEMORY.key();
        conf.set_if_missing(key, format!("{memory_mib}m"));
        if conf.get(&keys::EXECUTOR_MEMORY)? > u64::from(memory_mib) << 20 {
            let reason = format!("it is more than the {memory_mib} MiB that {master} gives each executor");
            return Err(ConfError::invalid(key, conf.get_raw(key).unwrap_or_default(), reason).into());
        }
    }
    Ok((master, local))
}
