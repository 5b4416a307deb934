//! The controller of `SparkConnect`. It keeps one server pod that runs the current spec, and a Service before it.
//!
//! A server's Secret, headless Service and executors all belong to its pod, and go with it. So nothing has to be
//! remembered of a pod that is replaced.

mod report;
pub mod server;

use std::sync::Arc;
use std::time::Duration;

use firesteel_api::{CreatedObject, SparkConnect, SparkConnectSpec, SparkConnectStatus, labels};
use futures::{StreamExt, TryStreamExt};
use jiff::Timestamp;
use k8s_openapi::api::core::v1::{Pod, Service};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{ObjectMeta, Time};
use kube::api::Preconditions;
use kube::runtime::controller::{Action, Controller};
use kube::runtime::reflector::{self, ObjectRef, Store};
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, Client, Resource, ResourceExt};
use serde::Deserialize;
use serde_json::Value;
use tracing::info;
use uuid::Uuid;

use self::report::{Findings, Lag};
use self::server::Server;
use crate::application::{decode, hash};
use crate::companions::{self, Companion, CreateError, is_refusal, post_params};
use crate::reconciler::{self, RETRY};
use crate::scope::{Scope, StartError};
use crate::submission::Defaults;

/// The least time from one server pod's creation to the next's, when the server keeps ending.
/// Services are not watched, so it is also how often each is looked at.
const RECHECK: Duration = Duration::from_secs(60);

/// A `SparkConnect` that always decodes.
#[derive(Clone, Debug, Deserialize, Resource)]
#[resource(inherit = SparkConnect)]
pub struct Connect {
    metadata: ObjectMeta,
    #[serde(default, deserialize_with = "crate::json::shallow")]
    spec: Value,
    #[serde(default)]
    status: Value,
}

impl Connect {
    /// The spec, or why it does not fit the Rust types.
    pub fn spec(&self) -> Result<SparkConnectSpec, String> {
        decode("spec", &self.spec.to_string())
    }

    /// A digest of the parts of the spec whose change replaces the server pod.
    fn spec_hash(&self) -> String {
        let mut spec = self.spec.clone();
        spec.get_mut("server").and_then(Value::as_object_mut).map(|server| server.shift_remove("service"));
        hash(spec).into()
    }

    fn owns(&self, object: &impl Resource) -> bool {
        object.owner_references().iter().any(|owner| Some(&owner.uid) == self.metadata.uid.as_ref())
    }
}

struct Context {
    client: Client,
    defaults: Defaults,
    pods: Store<Pod>,
}

/// Starts the controller. The future that it returns runs it until `scope` is stopped.
pub async fn start(scope: &Scope, defaults: &Defaults) -> Result<impl Future<Output = ()> + use<>, StartError> {
    scope.check_access::<Connect>().await?;
    let (pods, writer) = reflector::store();
    let events = watcher(scope.api::<Pod>(), watcher::Config::default().labels(labels::CONNECT_NAME));
    let mut events = events.default_backoff().modify(|pod| pod.managed_fields_mut().clear()).reflect(writer).boxed();
    // A server must not be judged before its pods are known.
    while !matches!(events.try_next().await, Ok(Some(watcher::Event::InitDone))) {}

    let owner = |pod: Pod| Some(ObjectRef::new(pod.labels().get(labels::CONNECT_NAME)?).within(&pod.namespace()?));
    let controller = Controller::new(scope.api::<Connect>(), watcher::Config::default())
        .watches_stream(events.touched_objects(), owner);
    let context = Context { client: scope.client.clone(), defaults: defaults.clone(), pods };
    Ok(reconciler::run(controller, scope, context, reconcile))
}

async fn reconcile(connect: Arc<Connect>, context: Arc<Context>) -> kube::Result<Action> {
    if connect.metadata.deletion_timestamp.is_some() {
        return Ok(Action::await_change());
    }
    let old = SparkConnectStatus::deserialize(&connect.status).unwrap_or_default();
    let mut pods = context.pods.state();
    pods.retain(|pod| {
        pod.metadata.namespace == connect.metadata.namespace
            && pod.labels().get(labels::CONNECT_NAME) == connect.metadata.name.as_ref()
    });
    let name = server::pod_name(&connect);
    let mut pass = Pass {
        context: &context,
        connect: &connect,
        namespace: connect.namespace().unwrap_or_default(),
        pod: pods.iter().find(|pod| pod.name_any() == name && connect.owns(&***pod)).cloned(),
        status: SparkConnectStatus { observed_generation: connect.metadata.generation, ..old.clone() },
        warnings: Vec::new(),
        recheck_after: RECHECK,
    };
    let lag = match connect.spec() {
        Ok(spec) => pass.keep_pod(&spec).await?.or(pass.keep_service(&spec).await?),
        Err(reason) => Some(Lag::InvalidSpec(reason)),
    };
    let Pass { pod, mut status, warnings, recheck_after, .. } = pass;
    let recheck_after = if matches!(lag, Some(Lag::Refused(_))) { RETRY } else { recheck_after };
    let executors = pods.iter().map(Arc::as_ref).filter(|pod| report::is_executor(pod)).collect();
    let now = Timestamp::now();
    report::update(&mut status, Findings { server: pod.as_deref(), executors, lag, warnings }, now);
    if status != old {
        status.last_update_time = Some(Time(now));
        reconciler::write_status(&context.client, &*connect, &status).await?;
    }
    Ok(Action::requeue(recheck_after))
}

/// One pass over one `SparkConnect`.
struct Pass<'a> {
    context: &'a Context,
    connect: &'a Connect,
    namespace: String,
    pod: Option<Arc<Pod>>,
    status: SparkConnectStatus,
    warnings: Vec<String>,
    recheck_after: Duration,
}

impl Pass<'_> {
    async fn keep_pod(&mut self, spec: &SparkConnectSpec) -> kube::Result<Option<Lag>> {
        let (api, wanted) =
            (Api::<Pod>::namespaced(self.context.client.clone(), &self.namespace), self.connect.spec_hash());
        // Kubeflow's pods have neither an id nor a digest. They are taken to run the spec that was first seen here.
        let own_id = self.pod.as_ref().and_then(|pod| pod.labels().get(labels::SUBMISSION_ID).cloned());
        match self.pod.as_ref().and_then(|pod| pod.annotations().get(labels::SPEC_HASH)) {
            Some(hash) => self.status.spec_hash.clone_from(hash),
            None if self.pod.is_none() || self.status.spec_hash.is_empty() => self.status.spec_hash.clone_from(&wanted),
            None => {}
        }
        let is_current = self.status.spec_hash == wanted;
        let is_adopted = self.pod.is_some() && own_id.is_none();
        let id = own_id.unwrap_or_else(|| Uuid::new_v4().to_string());
        // A server that works is not given up for a spec that cannot.
        let server = match server::build(self.connect, spec, &id, &self.context.defaults) {
            Ok(server) => server,
            Err(error) => return Ok(Some(Lag::InvalidSpec(error.to_string()))),
        };
        self.warnings.clone_from(&server.warnings);

        let Some(pod) = self.pod.clone() else { return self.create_pod(&api, server, &id).await };
        let is_leaving = pod.metadata.deletion_timestamp.is_some();
        let mut is_spent = false;
        if report::ending(&pod).is_some() {
            let age = pod.creation_timestamp().map(|Time(created)| Timestamp::now().duration_since(created));
            let wait = RECHECK.saturating_sub(age.unwrap_or_default().try_into().unwrap_or_default());
            is_spent = wait.is_zero();
            self.recheck_after = wait.max(RETRY);
        }
        if !is_leaving && (is_spent || !is_current) {
            info!(is_spent, "replacing the server pod");
            companions::delete(&api, &pod.name_any(), Preconditions { uid: pod.uid(), resource_version: None }).await?;
        }
        if !is_current {
            return Ok(Some(Lag::Replacing));
        }
        // The operator may have been stopped between creating the pod and what it needs.
        if report::phase(&pod) == "Pending" && !is_adopted && !is_leaving {
            return self.create_companions(&pod, server, &id).await;
        }
        Ok(None)
    }

    async fn create_pod(&mut self, api: &Api<Pod>, server: Server, id: &str) -> kube::Result<Option<Lag>> {
        let refusal = match api.create(&post_params(), &server.pod).await {
            Ok(pod) => {
                let lag = self.create_companions(&pod, server, id).await?;
                self.pod = Some(Arc::new(pod));
                return Ok(lag);
            }
            Err(kube::Error::Api(status)) if is_refusal(&status) => status,
            Err(error) => return Err(error),
        };
        Ok(match api.get_opt(&server.pod.name_any()).await? {
            // The watch has yet to show it, and will bring another pass when it does.
            Some(pod) if self.connect.owns(&pod) => {
                self.pod = Some(Arc::new(pod));
                None
            }
            _ => Some(Lag::Refused(format!("cannot create the server pod: {}", refusal.message))),
        })
    }

    async fn create_companions(&self, pod: &Pod, server: Server, id: &str) -> kube::Result<Option<Lag>> {
        let owned = server.companions.into_iter().map(|mut companion| {
            companion.object.owner_references_mut().extend(pod.controller_owner_ref(&()));
            companion
        });
        for companion in server.token.iter().map(Companion::required).chain(owned) {
            match companions::create(&self.context.client, &self.namespace, id, &companion).await {
                Ok(_) => {}
                Err(CreateError::Api(error)) => return Err(error),
                Err(refusal) => return Ok(Some(Lag::Refused(refusal.to_string()))),
            }
        }
        Ok(None)
    }

    async fn keep_service(&mut self, spec: &SparkConnectSpec) -> kube::Result<Option<Lag>> {
        let (client, mut wanted) = (&self.context.client, server::service(self.connect, spec));
        let (api, name) = (Api::<Service>::namespaced(client.clone(), &self.namespace), wanted.name_any());
        let written = async {
            let Some(mut existing) = api.get_opt(&name).await? else {
                return api.create(&post_params(), &wanted).await.map(|_| true);
            };
            let is_own = self.connect.owns(&existing);
            if is_own && existing.annotations().get(labels::SPEC_HASH) != wanted.annotations().get(labels::SPEC_HASH) {
                // In place, so that the API server keeps the addresses and node ports that it has given out.
                existing.spec = wanted.spec.take();
                existing.labels_mut().append(wanted.labels_mut());
                existing.annotations_mut().append(wanted.annotations_mut());
                api.replace(&name, &post_params(), &existing).await?;
            }
            Ok(is_own)
        };
        let refused = |why: &str| Ok(Some(Lag::Refused(format!("cannot write Service {name}: {why}"))));
        match written.await {
            Ok(true) => {}
            Ok(false) => return refused("it already exists and belongs to something else"),
            Err(kube::Error::Api(status)) if !status.is_conflict() => return refused(&status.message),
            Err(error) => return Err(error),
        }
        let former = std::mem::replace(&mut self.status.server.service_name, name.clone());
        if !former.is_empty() && former != name {
            let (api_version, kind) = (Service::api_version(&()).into(), Service::kind(&()).into());
            let former = CreatedObject { api_version, kind, name: former, ends_with_run: false };
            companions::remove(client, &self.connect.metadata, &former).await?;
        }
        Ok(None)
    }
}
