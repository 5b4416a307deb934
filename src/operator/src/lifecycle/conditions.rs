//! `status.conditions`. They follow from the state, so they cost no write of their own.

use firesteel_api::{ApplicationCondition, SparkApplicationStatus, State};
use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;

/// Brings the conditions up to date. `stuck_on` is the reason why a pod does not start or does not go.
pub(super) fn update(status: &mut SparkApplicationStatus, stuck_on: Option<&str>, now: Timestamp) {
    let state = status.application_state.state;
    let has_driver = !status.driver_info.pod_name.is_empty() && (state.is_active() || state.has_outcome());
    let facts = [
        ("Submitted", has_driver),
        ("Running", state == State::Running),
        ("Completed", state == State::Completed),
        ("Failed", state == State::Failed),
        ("Finished", state.is_terminal()),
        ("Suspended", state == State::Suspended),
        ("Stuck", stuck_on.is_some()),
    ];
    // An application that ended under Kubeflow did not do so just now.
    let time = status.termination_time.clone().filter(|_| state.is_terminal()).unwrap_or(Time(now));
    for (type_, holds) in facts {
        let position = status.conditions.iter().position(|condition| condition.type_ == type_);
        let condition = match position {
            Some(position) => &mut status.conditions[position],
            None if holds => {
                status.conditions.push_mut(ApplicationCondition { type_: type_.to_owned(), ..Default::default() })
            }
            None => continue,
        };
        let truth = if holds { "True" } else { "False" };
        if condition.status != truth {
            condition.status = truth.to_owned();
            condition.reason = format!("{state:?}");
            condition.last_transition_time = Some(time.clone());
        }
        if let ("Stuck", Some(reason)) = (type_, stuck_on) {
            reason.clone_into(&mut condition.reason);
        }
        let has_cause = holds && matches!(type_, "Failed" | "Stuck");
        condition.message = if has_cause { status.application_state.error_message.clone() } else { String::new() };
    }
}
