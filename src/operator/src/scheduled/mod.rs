//! The controller of `ScheduledSparkApplication`. It wakes at each tick, and leaves the deciding to [`decision`].

pub mod cron;
pub mod decision;

use std::sync::Arc;
use std::time::Duration;

use firesteel_api::{ScheduledSparkApplication, ScheduledSparkApplicationStatus, labels};
use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, OwnerReference};
use kube::api::{ApiResource, DynamicObject, ListParams, Preconditions};
use kube::runtime::controller::{Action, Controller};
use kube::runtime::watcher;
use kube::{Api, Client, Resource, ResourceExt};
use serde::Deserialize;
use serde_json::{Value, json};
use tracing::info;

use self::decision::{Outlook, Precision, Run, Tick};
use crate::application::{Cached, decode};
use crate::companions::{self, is_refusal, post_params};
use crate::reconciler::{self, RETRY};
use crate::scope::{Scope, StartError};

/// A timer does not follow the wall clock when that is set or the machine sleeps, so none runs for longer.
const LONGEST_SLEEP: Duration = Duration::from_secs(600);

/// How runs are named.
#[derive(Clone, Copy, Debug, clap::Args)]
#[group(id = "scheduled")]
pub struct Options {
    /// The unit of the time in the name of a scheduled run.
    #[arg(long = "scheduled-spark-application-timestamp-precision", value_name = "UNIT", default_value = "nanos")]
    pub precision: Precision,
}

/// A scheduled application that always decodes. Its template goes into each run as it was written.
#[derive(Clone, Debug, Deserialize, Resource)]
#[resource(inherit = ScheduledSparkApplication)]
struct Stored {
    metadata: ObjectMeta,
    #[serde(default, deserialize_with = "crate::json::shallow")]
    spec: Value,
    #[serde(default)]
    status: Value,
}

struct Context {
    client: Client,
    options: Options,
}

/// Starts the controller. The future that it returns runs it until `scope` is stopped.
pub async fn start(scope: &Scope, options: Options) -> Result<impl Future<Output = ()> + use<>, StartError> {
    scope.check_access::<Stored>().await?;
    let controller = Controller::new(scope.api::<Stored>(), watcher::Config::default());
    Ok(reconciler::run(controller, scope, Context { client: scope.client.clone(), options }, reconcile))
}

async fn reconcile(cached: Arc<Stored>, context: Arc<Context>) -> kube::Result<Action> {
    let look_ahead = |parent: &Stored| {
        let old = ScheduledSparkApplicationStatus::deserialize(&parent.status).unwrap_or_default();
        (decision::look_ahead(decode("spec", &parent.spec.to_string()), &old, Timestamp::now()), old)
    };
    let (mut parent, (mut outlook, mut old)) = (cached.clone(), look_ahead(&cached));
    // The watch may lag behind a status that has already moved past this tick, or behind a suspension.
    if matches!(outlook, Outlook::Due(_)) {
        let api = Api::<Stored>::namespaced(context.client.clone(), &cached.namespace().unwrap_or_default());
        let Some(fresh) = api.get_opt(&cached.name_any()).await? else { return Ok(Action::await_change()) };
        parent = Arc::new(fresh);
        (outlook, old) = look_ahead(&parent);
    }
    if parent.metadata.deletion_timestamp.is_some() {
        return Ok(Action::await_change());
    }
    let mut status = match outlook {
        Outlook::Wait(status) => status,
        Outlook::Due(tick) => context.serve(&parent, tick).await?,
    };
    status.observed_generation = parent.metadata.generation;
    if status != old {
        reconciler::write_status(&context.client, &*parent, &status).await?;
    }
    Ok(match status.next_run.filter(|_| parent.spec["suspend"] != true) {
        None => Action::await_change(),
        Some(next) if status.reason.starts_with(REFUSED) && next.0 <= Timestamp::now() => Action::requeue(RETRY),
        Some(next) => {
            let wait = Duration::try_from(next.0.duration_since(Timestamp::now())).unwrap_or_default();
            Action::requeue(wait.min(LONGEST_SLEEP))
        }
    })
}

/// How the status' reason begins while the cluster refuses a run.
const REFUSED: &str = "cannot create the run";

impl Context {
    /// Acts on a tick, and returns the status that records it.
    async fn serve(&self, parent: &Stored, tick: Tick) -> kube::Result<ScheduledSparkApplicationStatus> {
        let (parent_name, namespace) = (parent.name_any(), parent.namespace().unwrap_or_default());
        let applications = Api::<Cached>::namespaced(self.client.clone(), &namespace);
        let labelled = ListParams::default().labels(&format!("{}={parent_name}", labels::SCHEDULED_APP_NAME));
        let runs = applications.list(&labelled).await?.into_iter().filter_map(|app| run_of(parent, &app)).collect();
        let name = decision::run_name(&parent_name, tick.time, self.options.precision);
        let step = tick.decide(&name, runs, Timestamp::now());

        for Run { name, uid, .. } in step.delete {
            companions::delete(&applications, &name, Preconditions { uid: Some(uid), resource_version: None }).await?;
        }
        if step.starts_run {
            let resource = ApiResource::erase::<Cached>(&());
            let mut run = DynamicObject::new(&name, &resource).data(json!({ "spec": parent.spec["template"] }));
            run.labels_mut().clone_from(parent.labels());
            run.labels_mut().insert(labels::SCHEDULED_APP_NAME.to_owned(), parent_name);
            let owner = parent.owner_ref(&()).map(|owner| OwnerReference { block_owner_deletion: Some(true), ..owner });
            run.owner_references_mut().extend(owner);
            match Api::namespaced_with(self.client.clone(), &namespace, &resource).create(&post_params(), &run).await {
                Ok(_) => info!(name, "started a run"),
                Err(kube::Error::Api(status)) if status.is_already_exists() => {}
                Err(kube::Error::Api(status)) if is_refusal(&status) => {
                    return Ok(tick.refused(format!("{REFUSED} {name}: {}", status.message)));
                }
                Err(error) => return Err(error),
            }
        }
        Ok(step.status)
    }
}

/// A copy that somebody made of a run has its label too, and is not the schedule's to count or to delete.
fn run_of(parent: &Stored, app: &Cached) -> Option<Run> {
    app.owner_references().iter().find(|owner| Some(&owner.uid) == parent.metadata.uid.as_ref())?;
    Some(Run {
        name: app.name_any(),
        uid: app.uid()?,
        created: app.creation_timestamp()?.0,
        state: app.status.application_state.state,
    })
}
