//! Applications whose status or pods Kubeflow's operator left.
//!
//! Its status has no spec hash and its drivers have no such annotation. The first write of this operator takes the
//! spec as it then stands for the one that is running, so nothing restarts.

use firesteel_api::{CreatedObject, Role, State};

use super::DRIVER_NOT_FOUND;
use crate::application::Application;
use crate::pods::{Phase, PodView, Pods};

/// Whether this operator has yet to write the application's status.
pub(super) fn is_untouched(app: &Application) -> bool {
    app.status.spec_hash.is_empty()
}

fn is_kubeflows_driver(app: &Application, pod: &PodView) -> bool {
    pod.role == Role::Driver && pod.spec_hash.is_empty() && pod.owner.as_deref() == Some(app.uid()) && !pod.is_gone
}

/// Whether Kubeflow's operator was stopped between creating this driver and naming it in the status.
pub(super) fn is_unrecorded_driver(app: &Application, pod: &PodView) -> bool {
    let state = app.status.application_state.state;
    is_untouched(app)
        && matches!(state, State::New | State::PendingRerun | State::Resuming | State::SubmissionFailed)
        && is_kubeflows_driver(app, pod)
        && pod.submission_id != app.status.submission_id
        && pod.deletion_deadline.is_none()
}

/// Whether `pod` belongs to a run that goes on although Kubeflow lost track of it and called the application failed.
pub(super) fn is_lost_run(app: &Application, pods: &Pods, pod: &PodView) -> bool {
    let status = &app.status;
    status.application_state.state == State::Failed
        && (pod.submission_id != status.submission_id || status.application_state.error_message == DRIVER_NOT_FOUND)
        && pods
            .of_attempt(Role::Driver, &pod.submission_id)
            .any(|driver| is_kubeflows_driver(app, driver) && driver.phase == Phase::Running)
}

/// What Kubeflow may have created beside the driver. Spark's own objects belong to the pod, and go with it.
pub(super) fn created_objects(app: &Application) -> Vec<CreatedObject> {
    let (name, driver) = (app.name(), &app.status.driver_info);
    let mut objects = Vec::new();
    let mut add = |api_version: &str, kind: &str, name: Option<String>| {
        let (api_version, kind) = (api_version.to_owned(), kind.to_owned());
        objects.extend(name.map(|name| CreatedObject { api_version, kind, name, ends_with_run: true }));
    };
    add("v1", "Service", driver.web_ui_service_name.clone());
    add("networking.k8s.io/v1", "Ingress", driver.web_ui_ingress_name.clone());
    let Some(spec) = app.spec.as_ref().ok().filter(|_| !driver.pod_name.is_empty()) else { return objects };
    for options in &spec.driver_ingress_options {
        let port = options.service.service_port;
        add("v1", "Service", port.map(|port| format!("{name}-driver-{port}")));
        add("networking.k8s.io/v1", "Ingress", port.map(|port| format!("{name}-ing-{port}")));
    }
    // Kubeflow removes these two itself when an application ends.
    if !app.status.application_state.state.is_terminal() {
        let has_budget = spec.driver_pod_disruption_budget == Some(true);
        add("policy/v1", "PodDisruptionBudget", has_budget.then(|| driver.pod_name.clone()));
        match spec.batch_scheduler.as_deref() {
            None | Some("" | "yunikorn") => {}
            Some("volcano") => add("scheduling.volcano.sh/v1beta1", "PodGroup", Some(format!("spark-{name}-pg"))),
            Some(_) => add("scheduling.x-k8s.io/v1alpha1", "PodGroup", Some(format!("{name}-pg"))),
        }
    }
    objects
}
