//! What an application has done, for people and programs: the status REST API, the web page and event logs.

pub mod api;
pub mod event_log;
pub mod history;
pub mod page;

use std::sync::Arc;

use firesteel_core::WebContext;

/// A driver's web page and REST API, for [`firesteel_core::SparkContextBuilder::routes`].
pub fn routes(context: &WebContext) -> axum::Router {
    api::router(Arc::new(api::Live(context.status.clone()))).merge(page::router())
}
