//! The driver's HTTP server. It serves metrics, and whatever routes the application adds.

mod host;
mod prometheus;

use std::collections::VecDeque;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::os::fd::AsFd;
use std::sync::Arc;

use axum::Router;
use axum::serve::ListenerExt;
use firesteel_conf::SparkConf;
use tokio::runtime;

pub use self::host::check_host;
use crate::status::AppStatusStore;
use crate::threads::RuntimeThread;
use crate::{BoxError, MetricsSystem, conf};

const MAX_CONNECTIONS: usize = 64;

/// What the driver's routes may read.
#[derive(Clone)]
pub struct WebContext {
    /// The application's settings, with `spark.app.id`. They may hold credentials.
    pub conf: Arc<SparkConf>,
    /// Its jobs, stages and executors.
    pub status: Arc<AppStatusStore>,
    /// The driver's metrics.
    pub metrics: Arc<MetricsSystem>,
}

/// Makes routes for the server.
pub(crate) type Routes = Box<dyn FnOnce(&WebContext) -> Router + Send + Sync>;

/// It has a thread of its own, so that no request can hold up a heartbeat or a task.
pub(crate) struct WebServer {
    pub(crate) address: SocketAddr,
    thread: RuntimeThread,
}

impl WebServer {
    /// Listens on `ip`, unless `spark.ui.enabled` is off.
    pub(crate) fn start(ip: IpAddr, context: &WebContext, routes: Vec<Routes>) -> Result<Option<Self>, BoxError> {
        if !context.conf.get(&conf::UI_ENABLED)? {
            return Ok(None);
        }
        let router = routes.into_iter().fold(prometheus::routes(context)?, |router, more| router.merge(more(context)));
        let listener = bind(ip, &context.conf)?;
        let address = listener.local_addr()?;
        // `kubectl port-forward` connects to loopback.
        let forwarded = (!ip.is_loopback()).then(|| TcpListener::bind((Ipv4Addr::LOCALHOST, address.port())).ok());
        let thread = RuntimeThread::spawn("web", &mut runtime::Builder::new_current_thread())?;
        for listener in [listener].into_iter().chain(forwarded.flatten()) {
            let is_loopback = listener.local_addr()?.ip().is_loopback();
            let router = if is_loopback { check_host(router.clone(), &context.conf) } else { router.clone() };
            let listener = thread.adopt(listener)?.tap_io(close_oldest());
            thread.handle().spawn(axum::serve(listener, router).into_future());
        }
        Ok(Some(Self { address, thread }))
    }

    pub(crate) fn stop(&self) {
        self.thread.stop();
    }
}

/// Clients that connect and never leave must not use up the descriptors that the application needs.
fn close_oldest() -> impl FnMut(&mut tokio::net::TcpStream) {
    let mut newest = VecDeque::new();
    move |stream| {
        newest.extend(stream.as_fd().try_clone_to_owned().map(TcpStream::from));
        if newest.len() > MAX_CONNECTIONS {
            // This fails only if the connection has ended.
            newest.pop_front().and_then(|oldest| oldest.shutdown(Shutdown::Both).ok());
        }
    }
}

/// Tries `spark.ui.port` and the ports after it. If nobody chose that port, any free one will do in the end.
fn bind(ip: IpAddr, conf: &SparkConf) -> Result<TcpListener, BoxError> {
    let (first, key) = (conf.get(&conf::UI_PORT)?, conf::UI_PORT.key());
    let last = if first == 0 { 0 } else { first.saturating_add(conf.get(&conf::PORT_MAX_RETRIES)?) };
    let ports = (first..=last).chain((!conf.contains(key)).then_some(0));
    let addresses: Vec<_> = ports.map(|port| SocketAddr::new(ip, port)).collect();
    let describe = |error: io::Error| format!("cannot listen on {ip}, ports {first} to {last} ({key}): {error}").into();
    TcpListener::bind(addresses.as_slice()).map_err(describe)
}
