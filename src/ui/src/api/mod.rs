//! Spark's REST API under `/api/v1`, and the few resources of our own that the web page needs.
//!
//! Spark's objects have all of Spark's fields. What the native engine does not have or measure is 0 or empty.

mod application;
mod executors;
mod findings;
mod jobs;
mod json;
mod request;
mod sql;
mod tasks;
mod timeline;

use std::sync::Arc;
use std::time::SystemTime;

use axum::Router;
use axum::extract::{Path, Query, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use firesteel_core::BoxError;
use firesteel_core::status::{AppStatusStore, ApplicationData, Overview, SPARK_VERSION};
use serde_json::json;
use tokio::sync::Semaphore;

use self::json::reply;
use self::request::{Error, Params, Result, id};

/// How many answers are worked out at once. Each takes a thread.
const MAX_RUNNING_REQUESTS: usize = 8;

/// The applications that a server shows. Its methods may block.
pub trait Applications: Send + Sync + 'static {
    /// All of them, in any order.
    fn list(&self) -> Vec<ApplicationData>;

    /// `None` if there is no such application.
    fn store(&self, id: &str) -> Result<Option<Arc<AppStatusStore>>, BoxError>;

    /// Whether they come from event logs, so that time stands still at the last event of each.
    fn is_history(&self) -> bool;
}

/// A driver's own application.
pub struct Live(pub Arc<AppStatusStore>);

impl Applications for Live {
    fn list(&self) -> Vec<ApplicationData> {
        Vec::from_iter(self.0.overview().application)
    }

    fn store(&self, id: &str) -> Result<Option<Arc<AppStatusStore>>, BoxError> {
        Ok(self.list().iter().any(|application| application.info.id == id).then(|| self.0.clone()))
    }

    fn is_history(&self) -> bool {
        false
    }
}

/// Answers `GET /api/v1/...`.
pub fn router(applications: Arc<dyn Applications>) -> Router {
    let permits = Arc::new(Semaphore::new(MAX_RUNNING_REQUESTS));
    Router::new().route("/api/v1/{*path}", get(serve)).with_state((applications, permits))
}

async fn serve(
    State((applications, permits)): State<(Arc<dyn Applications>, Arc<Semaphore>)>,
    Path(path): Path<String>,
    Query(params): Query<Vec<(String, String)>>,
) -> Response {
    let permit = permits.acquire_owned().await;
    let answered = tokio::task::spawn_blocking(move || {
        let _permit = permit;
        let path: Vec<_> = path.split('/').filter(|segment| !segment.is_empty()).collect();
        answer(&*applications, &path, &Params(params))
    });
    let answer = answered.await.unwrap_or_else(|error| Err(Error::Unreadable(error.into())));
    let mut response = answer.into_response();
    response.headers_mut().extend([
        (header::CACHE_CONTROL, HeaderValue::from_static("no-store")),
        // An error repeats what the request said, and must not be taken for a page.
        (header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff")),
    ]);
    response
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let status = match self {
            Self::NotFound(_) => StatusCode::NOT_FOUND,
            Self::BadParameter { .. } => StatusCode::BAD_REQUEST,
            Self::Unreadable(_) => StatusCode::INTERNAL_SERVER_ERROR,
        };
        (status, self.to_string()).into_response()
    }
}

/// One application, as a request finds it.
struct View {
    store: Arc<AppStatusStore>,
    overview: Overview,
    application: ApplicationData,
    /// Until when the things that have not ended have run.
    now: SystemTime,
}

impl View {
    fn new(applications: &dyn Applications, id: &str) -> Result<Self> {
        let unknown = || Error::NotFound(format!("no such app: {id}"));
        let store = applications.store(id).map_err(Error::Unreadable)?.ok_or_else(unknown)?;
        let overview = store.overview();
        let application = overview.application.clone().ok_or_else(unknown)?;
        Ok(Self { now: now(applications, &application), store, overview, application })
    }
}

fn now(applications: &dyn Applications, application: &ApplicationData) -> SystemTime {
    if applications.is_history() { application.updated } else { SystemTime::now() }
}

fn answer(applications: &dyn Applications, path: &[&str], params: &Params) -> Result<Response> {
    let (view, resource) = match path {
        ["version"] => {
            let (firesteel, history) = (env!("CARGO_PKG_VERSION"), applications.is_history());
            return reply(json!({ "spark": SPARK_VERSION, "firesteel": firesteel, "history": history }));
        }
        ["applications"] => return application::list(applications, params),
        ["applications", id] => return application::one(applications, id),
        ["applications", id, resource @ ..] => (View::new(applications, id)?, resource),
        _ => return Err(Error::no_resource(path)),
    };
    match *resource {
        ["summary"] => application::summary(&view),
        ["startup"] => application::startup(&view),
        ["environment"] => application::environment(&view),
        ["jobs"] => jobs::list(&view, params),
        ["jobs", job] => jobs::one(&view, id(job, "job")?),
        ["stages"] => jobs::stages(&view, params),
        ["stages", stage] => jobs::attempts(&view, id(stage, "stage")?, params),
        ["stages", stage, attempt, ref rest @ ..] => {
            let stage = jobs::find_attempt(&view, id(stage, "stage")?, id(attempt, "attempt")?)?;
            match rest {
                [] => jobs::attempt(&view, stage, params),
                ["taskList"] => tasks::list(&view, stage.id, params),
                ["taskSummary"] => tasks::summary(&view, stage.id, params),
                _ => Err(Error::no_resource(path)),
            }
        }
        ["executors"] => executors::list(&view, true),
        ["allexecutors"] => executors::list(&view, false),
        ["storage", "rdd"] => executors::datasets(&view),
        ["storage", "rdd", rdd] => executors::dataset(&view, id(rdd, "rdd")?),
        ["sql"] => sql::list(&view, params),
        ["sql", execution] => sql::one(&view, id(execution, "query execution")?, params),
        ["timeline"] => timeline::answer(&view, params),
        ["findings"] => findings::answer(&view, params),
        _ => Err(Error::no_resource(path)),
    }
}
