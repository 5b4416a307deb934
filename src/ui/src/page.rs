//! The web page, which is compiled in. It gets all that it shows from the REST API.

use axum::Router;
use axum::http::header;
use axum::response::IntoResponse;
use axum::routing::get;

/// Only the page's own files may load, and no string may become markup. The hash is of the script in `index.html`.
const POLICY: &str = "default-src 'none'; script-src 'self' 'sha256-k9WAWzhqGkJ1eyIX5TRhaG+6tGDrqzPoHBv2FlL+Ysk='; \
    style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; \
    frame-ancestors 'self'; require-trusted-types-for 'script'";

macro_rules! assets {
    ($($name:literal,)*) => { &[$((concat!("/assets/", $name), include_str!(concat!("../assets/", $name)))),*] };
}

/// Each file's path and text.
const ASSETS: &[(&str, &str)] = assets![
    "api.js",
    "charts.css",
    "charts/graph.js",
    "charts/lanes.js",
    "charts/plan.js",
    "dom.js",
    "format.js",
    "icon.svg",
    "lists.js",
    "main.js",
    "page.css",
    "route.js",
    "table.js",
    "views/applications.js",
    "views/executors.js",
    "views/jobs.js",
    "views/overview.js",
    "views/settings.js",
    "views/sql.js",
    "views/stage.js",
    "views/stages.js",
    "views/startup.js",
    "views/storage.js",
    "views/timeline.js",
    "widgets.css",
    "widgets.js",
];

/// Serves the page at `/`, and its files under `/assets`.
pub fn router<S: Clone + Send + Sync + 'static>() -> Router<S> {
    let files = [("/", include_str!("../assets/index.html"))].into_iter().chain(ASSETS.iter().copied());
    files.fold(Router::new(), |router, (path, text)| router.route(path, get(move || async move { file(path, text) })))
}

fn file(path: &str, text: &'static str) -> impl IntoResponse + use<> {
    let content_type = match path.rsplit('.').next() {
        Some("js") => "text/javascript; charset=utf-8",
        Some("css") => "text/css; charset=utf-8",
        Some("svg") => "image/svg+xml",
        _ => "text/html; charset=utf-8",
    };
    let headers = [
        (header::CONTENT_TYPE, content_type),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        // The next driver on this port may be of another version.
        (header::CACHE_CONTROL, "no-cache"),
    ];
    (headers, text)
}
