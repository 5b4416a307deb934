//! What the operator answers over HTTP: the kubelet's probes and Prometheus' scrapes.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;

use axum::Router;
use axum::http::{StatusCode, Uri, header};
use axum::response::IntoResponse;
use axum::routing::get;
use tokio::net::TcpListener;
use tokio::sync::watch;

use crate::metrics::Metrics;

/// `/healthz` and `/readyz`.
pub fn probes(ready: watch::Receiver<bool>) -> Router {
    let readiness = move || {
        let answer =
            if *ready.borrow() { (StatusCode::OK, "ok") } else { (StatusCode::SERVICE_UNAVAILABLE, "starting") };
        std::future::ready(answer)
    };
    Router::new().route("/healthz", get(async || "ok")).route("/readyz", get(readiness))
}

/// The metrics, at `path`.
pub fn scrapes(path: String, metrics: Arc<Metrics>) -> Router {
    // A route would read braces and colons in the user's path as a pattern.
    Router::new().fallback(get(move |uri: Uri| {
        std::future::ready(if uri.path() == path {
            ([(header::CONTENT_TYPE, prometheus::TEXT_FORMAT)], metrics.render()).into_response()
        } else {
            StatusCode::NOT_FOUND.into_response()
        })
    }))
}

/// Listens on `port` of every address, and answers in the background. Returns the port that it got.
pub async fn serve(port: u16, routes: Router) -> io::Result<u16> {
    // The first takes both families. The second is for hosts without IPv6.
    let addresses = [SocketAddr::from((Ipv6Addr::UNSPECIFIED, port)), SocketAddr::from((Ipv4Addr::UNSPECIFIED, port))];
    let listener = TcpListener::bind(addresses.as_slice()).await?;
    let port = listener.local_addr()?.port();
    tokio::spawn(axum::serve(listener, routes).into_future());
    Ok(port)
}
