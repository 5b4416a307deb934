//! The kubelet's probes: `/healthz` and `/readyz`.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};

use axum::Router;
use axum::http::StatusCode;
use axum::routing::get;
use tokio::net::TcpListener;
use tokio::sync::watch;

/// Listens on `port` of every address, and answers probes in the background. Returns the port that it got.
pub async fn serve(port: u16, ready: watch::Receiver<bool>) -> io::Result<u16> {
    // The first takes both families. The second is for hosts without IPv6.
    let addresses = [SocketAddr::from((Ipv6Addr::UNSPECIFIED, port)), SocketAddr::from((Ipv4Addr::UNSPECIFIED, port))];
    let listener = TcpListener::bind(addresses.as_slice()).await?;
    let port = listener.local_addr()?.port();
    let readiness = move || {
        let answer =
            if *ready.borrow() { (StatusCode::OK, "ok") } else { (StatusCode::SERVICE_UNAVAILABLE, "starting") };
        std::future::ready(answer)
    };
    let routes = Router::new().route("/healthz", get(async || "ok")).route("/readyz", get(readiness));
    tokio::spawn(axum::serve(listener, routes).into_future());
    Ok(port)
}
