//! Creates the objects of one attempt. Every call here is safe to repeat.

use std::fmt::Debug;

use firesteel_api::{SparkApplicationStatus, labels};
use jiff::Timestamp;
use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::api::core::v1::Pod;
use kube::core::Status;
use kube::{Resource, ResourceExt};
use serde::Serialize;
use serde::de::DeserializeOwned;
use uuid::Uuid;

use super::Context;
use super::reconcile::{Error, post_params};
use crate::application::Application;
use crate::lifecycle::{self, Rejection};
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

/// Makes the attempt `id`. Returns the status that records its outcome, and warnings about the spec.
pub(super) async fn submit(
    context: &Context,
    app: &Application,
    id: &str,
) -> Result<(SparkApplicationStatus, Vec<String>), Error> {
    let mut result = create_driver(context, app, id, &context.defaults).await;
    if matches!(result, Err(Failure::NoDefaultAccount)) {
        result = create_with_own_account(context, app, id).await;
    }
    let rejection = match result {
        Ok((driver, warnings)) => return Ok((lifecycle::submitted(app, &driver), warnings)),
        Err(Failure::Undecided(error)) => return Err(error),
        Err(Failure::Rejected(rejection)) => rejection,
        Err(Failure::NoDefaultAccount) => Rejection::Refused(submission::account_instructions(
            app.namespace(),
            &context.defaults.driver_service_account,
        )),
    };
    Ok((lifecycle::rejected(app, id, rejection, Timestamp::now()), Vec::new()))
}

async fn create_driver(
    context: &Context,
    app: &Application,
    id: &str,
    defaults: &Defaults,
) -> Result<(PodView, Vec<String>), Failure> {
    let auth_secret = format!("{}{}", Uuid::new_v4().simple(), Uuid::new_v4().simple());
    let Submission { secret, driver, uses_default_account, warnings } =
        submission::build(app, id, &auth_secret, defaults)
            .map_err(|error| Failure::Rejected(Rejection::InvalidSpec(error.to_string())))?;
    let (pods, name) = (context.api::<Pod>(app), driver.name_any());

    // The Secret goes first, because a kubelet that misses it waits before it looks again.
    let created = match create_once(context, app, &secret).await {
        Ok(()) => pods.create(&post_params(), &driver).await,
        Err(error) => Err(error),
    };
    let (existing, refusal) = match created {
        Ok(pod) => (Some(pod), None),
        // An earlier try may have created the pod. Admission comes first, so even a full quota does not rule that out.
        Err(kube::Error::Api(status)) if is_refusal(&status) => (pods.get_opt(&name).await?, Some(status)),
        Err(error) => return Err(error.into()),
    };
    let view = existing.as_ref().and_then(PodView::of);
    if let Some(driver) = view.clone().filter(|pod| pod.submission_id == id) {
        return Ok((driver, warnings));
    }
    let is_earlier_driver = existing.as_ref().is_some_and(|pod| {
        view.is_some_and(|view| view.owner.is_some())
            && pod.labels().get(labels::APP_NAME) == app.metadata.name.as_ref()
    });
    let message = match (existing, refusal) {
        (Some(pod), _) if !is_earlier_driver && pod.metadata.deletion_timestamp.is_none() => {
            format!("a pod named {name} already exists and is not this application's; delete it, or set driver.podName")
        }
        (None, Some(status)) if !status.is_already_exists() => status.message,
        _ => return Err(Failure::Undecided(Error::NameInUse(name))),
    };
    match context.delete_secret(app, id).await {
        // Whatever kept the operator from creating the Secret keeps it from this too.
        Err(kube::Error::Api(status)) if status.is_forbidden() => {}
        result => result?,
    }
    if uses_default_account && message.contains("error looking up service account") {
        return Err(Failure::NoDefaultAccount);
    }
    Err(Failure::Rejected(Rejection::Refused(format!("cannot create the driver pod: {message}"))))
}

/// The chart does not allow this by default. An administrator's KUBECONFIG does.
async fn create_with_own_account(
    context: &Context,
    app: &Application,
    id: &str,
) -> Result<(PodView, Vec<String>), Failure> {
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
    create_driver(context, app, id, &Defaults { driver_service_account: own.name, ..context.defaults.clone() }).await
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

/// Whether the API server has turned a write down, as opposed to being too busy or failing midway.
fn is_refusal(status: &Status) -> bool {
    matches!(status.code, 400 | 403 | 404 | 413 | 422)
        || status.is_already_exists()
        || status.message.contains("webhook")
}
