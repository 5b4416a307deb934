//! Keeps other sites' scripts from reading a server on loopback, by pointing a name of theirs at it (DNS rebinding).

use std::net::IpAddr;
use std::sync::Arc;

use axum::Router;
use axum::extract::Request;
use axum::http::uri::Authority;
use axum::http::{StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::IntoResponse;
use firesteel_conf::SparkConf;

use crate::conf::UI_ALLOWED_HOSTS;

/// Has `router` refuse requests for any host but an IP address, `localhost` and `spark.firesteel.ui.allowedHosts`.
pub fn check_host(router: Router, conf: &SparkConf) -> Router {
    let key = UI_ALLOWED_HOSTS.key();
    let allowed: Arc<str> = conf.get_raw(key).unwrap_or_default().to_ascii_lowercase().into();
    router.layer(middleware::from_fn(move |request: Request, next: Next| {
        // A browser always names the host.
        let is_allowed = request.headers().get(header::HOST).is_none_or(|host| is_allowed(host.as_bytes(), &allowed));
        async move {
            if is_allowed {
                return next.run(request).await;
            }
            let message = format!("This server answers at localhost. To reach it by another name, add that to {key}.");
            (StatusCode::FORBIDDEN, message).into_response()
        }
    }))
}

fn is_allowed(host_and_port: &[u8], allowed: &str) -> bool {
    let Ok(authority) = Authority::try_from(host_and_port) else { return false };
    let host = authority.host().to_ascii_lowercase();
    host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
        || host.rsplit('.').next() == Some("localhost")
        || allowed.split(',').map(str::trim).any(|name| name == "*" || name == host)
}
