//! Creates the objects of one attempt. Every call here is safe to repeat.

use std::fmt::Debug;

use firesteel_api::{DriverInfo, SparkApplicationStatus, labels};
use futures::future::join_all;
use jiff::Timestamp;
use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::api::core::v1::{ConfigMap, Pod};
use kube::api::DynamicObject;
use kube::{Resource, ResourceExt};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Context;
use super::reconcile::Error;
use crate::application::Application;
use crate::companions::{self, Companion, CreateError, is_refusal, post_params};
use crate::lifecycle::{self, AttemptRecord, Event, Rejection};
use crate::pods::PodView;
use crate::submission::{self, Defaults, Submission};

/// Why there is no driver pod.
enum Failure {
    Rejected(Rejection),
    /// The namespace has no service account of the default name.
    NoDefaultAccount,
    /// It is not known whether there is one, so the attempt must not be counted.
    Undecided(Error),
}

impl From<kube::Error> for Failure {
    fn from(error: kube::Error) -> Self {
        Self::Undecided(error.into())
    }
}

/// Makes the attempt `id`. Returns the status that records its outcome, and warnings.
pub(super) async fn submit(
    context: &Context,
    app: &Application,
    id: &str,
) -> Result<(SparkApplicationStatus, Vec<Event>), Error> {
    let defaults = &context.options.defaults;
    let mut result = create_attempt(context, app, id, defaults).await;
    if matches!(result, Err(Failure::NoDefaultAccount)) {
        result = create_with_own_account(context, app, id).await;
    }
    let rejection = match result {
        Ok((driver, warnings)) => {
            let status = lifecycle::submitted(app, &driver);
            context.index.with(&app.metadata, |entry| entry.unrecorded_driver = Some(Box::new(driver)));
            return Ok((status, warnings));
        }
        Err(Failure::Undecided(error)) => return Err(error),
        Err(Failure::Rejected(rejection)) => rejection,
        Err(Failure::NoDefaultAccount) => {
            Rejection::Refused(submission::account_instructions(app.namespace(), &defaults.driver_service_account))
        }
    };
    Ok((lifecycle::rejected(app, id, rejection, Timestamp::now()), Vec::new()))
}

async fn create_attempt(
    context: &Context,
    app: &Application,
    id: &str,
    defaults: &Defaults,
) -> Result<(PodView, Vec<Event>), Failure> {
    let auth_secret = submission::random_secret();
    let config_map = match submission::spark_config_map(app) {
        Some(name) => match context.api::<ConfigMap>(app).get(name).await {
            Err(kube::Error::Api(status)) if is_refusal(&status) => None,
            result => Some(result?),
        },
        None => None,
    };
    let built = submission::build_with(app, id, &auth_secret, defaults, config_map.as_ref());
    let Submission { secret, companions, mut driver, driver_info, uses_default_account, warnings } =
        built.map_err(|error| Failure::Rejected(Rejection::InvalidSpec(error.to_string())))?;
    let mut warnings: Vec<Event> = warnings.into_iter().map(Event::ignored_field).collect();

    // All else goes first: a kubelet that misses a volume waits before it looks again, and a driver that exists
    // must need nothing more from an operator that has been killed.
    let creations =
        companions.iter().map(|companion| companions::create(&context.client, app.namespace(), id, companion));
    let (secret, creations) = tokio::join!(create_once(context, app, &secret), join_all(creations));
    let mut refusal = match secret {
        Err(kube::Error::Api(status)) if is_refusal(&status) => {
            Some(format!("cannot create the driver's Secret: {}", status.message))
        }
        result => result.map(|()| None)?,
    };
    let mut record = AttemptRecord { driver_info, created_objects: Vec::new() };
    for (companion, creation) in companions.iter().zip(creations) {
        match creation {
            Ok(object) => {
                note_address(&mut record.driver_info, companion, &object);
                record.created_objects.push(companion.reference());
            }
            Err(CreateError::Refused(message)) if companion.is_required => refusal = refusal.or(Some(message)),
            Err(CreateError::NameInUse(name)) if companion.is_required => {
                return Err(Failure::Undecided(Error::NameInUse(name)));
            }
            Err(CreateError::Api(error)) if companion.is_required => return Err(error.into()),
            Err(error) => {
                let reference = companion.reference();
                warnings.push(Event::warning("SparkApplicationObjectNotCreated", error.to_string()));
                withdraw_address(&mut record.driver_info, &reference.kind, &reference.name);
                // The request may have had its effect all the same.
                record.created_objects.extend(matches!(error, CreateError::Api(_)).then_some(reference));
            }
        }
    }
    driver.annotations_mut().extend(record.annotation());

    let message = match create_driver(context, app, id, &driver, refusal).await? {
        Ok(driver) => return Ok((driver, warnings)),
        Err(message) => message,
    };
    context.remove_objects(app, &record.created_objects).await?;
    context.delete_secret(app, id).await?;
    if uses_default_account && message.contains("error looking up service account") {
        return Err(Failure::NoDefaultAccount);
    }
    Err(Failure::Rejected(Rejection::Refused(message)))
}

/// Returns the attempt's driver, or why it has none. After a `refusal` of what the pod needs, it is only looked for.
async fn create_driver(
    context: &Context,
    app: &Application,
    id: &str,
    driver: &Pod,
    refusal: Option<String>,
) -> Result<Result<PodView, String>, Failure> {
    let (pods, name) = (context.api::<Pod>(app), driver.name_any());
    let (created, refusal) = match refusal {
        Some(refusal) => (None, Some(refusal)),
        None => match pods.create(&post_params(), driver).await {
            Err(kube::Error::Api(status)) if status.is_already_exists() => (None, None),
            Err(kube::Error::Api(status)) if is_refusal(&status) => {
                (None, Some(format!("cannot create the driver pod: {}", status.message)))
            }
            result => (Some(result?), None),
        },
    };
    // An earlier try may have created the pod. Admission comes first, so even a full quota does not rule that out.
    let existing = if created.is_some() { created } else { pods.get_opt(&name).await? };
    let view = existing.as_ref().and_then(PodView::of);
    if let Some(driver) = view.clone().filter(|pod| pod.submission_id == id) {
        return Ok(Ok(driver));
    }
    let is_earlier_driver = existing.as_ref().is_some_and(|pod| {
        view.is_some_and(|view| view.owner.is_some())
            && pod.labels().get(labels::APP_NAME) == app.metadata.name.as_ref()
    });
    match (existing, refusal) {
        (Some(pod), _) if !is_earlier_driver && pod.metadata.deletion_timestamp.is_none() => Ok(Err(format!(
            "a pod named {name} already exists and is not this application's; delete it, or set driver.podName"
        ))),
        (None, Some(refusal)) => Ok(Err(refusal)),
        _ => Err(Failure::Undecided(Error::NameInUse(format!("Pod {name}")))),
    }
}

/// Only the API server knows which address the web page's Service gets.
fn note_address(info: &mut DriverInfo, companion: &Companion, created: &DynamicObject) {
    if companion.reference().kind == "Service"
        && info.web_ui_service_name == created.metadata.name
        && let Some((address, port)) = created.data["spec"]["clusterIP"].as_str().zip(info.web_ui_port)
    {
        let is_v6 = address.contains(':');
        info.web_ui_address = Some(if is_v6 { format!("[{address}]:{port}") } else { format!("{address}:{port}") });
    }
}

fn withdraw_address(info: &mut DriverInfo, kind: &str, name: &str) {
    if kind == "Service" && info.web_ui_service_name.as_deref() == Some(name) {
        *info = DriverInfo::default();
    } else if kind == "Ingress" && info.web_ui_ingress_name.as_deref() == Some(name) {
        (info.web_ui_ingress_name, info.web_ui_ingress_address) = (None, None);
    }
}

/// The chart does not allow this by default. An administrator's KUBECONFIG does.
async fn create_with_own_account(
    context: &Context,
    app: &Application,
    id: &str,
) -> Result<(PodView, Vec<Event>), Failure> {
    let own = submission::own_account(app);
    let created = async {
        create_once(context, app, &own.role).await?;
        create_once(context, app, &own.binding).await?;
        create_once(context, app, &own.account).await
    };
    match created.await {
        Err(kube::Error::Api(status)) if is_refusal(&status) => return Err(Failure::NoDefaultAccount),
        result => result?,
    }
    let defaults = Defaults { driver_service_account: own.name, ..context.options.defaults.clone() };
    create_attempt(context, app, id, &defaults).await
}

/// Creates an object whose name is this application's alone, so that one which exists is from an earlier try.
async fn create_once<K>(context: &Context, app: &Application, object: &K) -> kube::Result<()>
where
    K: Resource<DynamicType = (), Scope = NamespaceResourceScope> + Clone + Debug + Serialize + DeserializeOwned,
{
    match context.api(app).create(&post_params(), object).await {
        Err(kube::Error::Api(status)) if status.is_already_exists() => Ok(()),
        result => result.map(drop),
    }
}
