//! `status.executorState`.
//!
//! A driver deletes its executors just before it exits, and the deletions are often seen first. So a deleted
//! executor is UNKNOWN until one of two things settles it: the driver replaces it, which means that it was lost
//! in mid-run, or the driver ends, and it shares that outcome. Under dynamic allocation a driver lets idle executors
//! go all the time, so there one that is gone without having failed has completed.

use std::collections::BTreeMap;

use firesteel_api::{ExecutorState, Role, SparkApplicationStatus, State};

use super::Limits;
use crate::application::Application;
use crate::pods::{Ending, Phase, PodView, Pods};
use crate::submission::DELETE_ON_TERMINATION;

/// Brings the executors' states up to date with their pods and with the application's state.
pub(super) fn update(app: &Application, status: &mut SparkApplicationStatus, pods: &Pods, limits: &Limits) {
    let outcome = match status.application_state.state {
        State::Succeeding | State::Completed => Some(ExecutorState::Completed),
        State::Failing | State::Failed => Some(ExecutorState::Failed),
        state if state.is_active() => None,
        _ => return,
    };
    let pods: BTreeMap<&str, &PodView> =
        pods.of_attempt(Role::Executor, &status.submission_id).map(|pod| (pod.name.as_str(), pod)).collect();
    let states = &mut status.executor_state;
    let is_elastic = app.policy.has_dynamic_allocation;
    let replaced = if is_elastic { ExecutorState::Completed } else { ExecutorState::Failed };
    let missing = if is_elastic { ExecutorState::Completed } else { ExecutorState::Unknown };

    // These went while the operator was down, so only a newcomer can show that they were replaced.
    let has_newcomer = pods.values().any(|pod| pod.ending.is_none() && !states.contains_key(&pod.name));
    for (_, state) in states.iter_mut().filter(|(name, state)| !state.is_final() && !pods.contains_key(name.as_str())) {
        *state = if has_newcomer { replaced } else { outcome.unwrap_or(missing) };
    }
    for pod in pods.values() {
        let state = states.entry(pod.name.clone()).or_insert(ExecutorState::Pending);
        if state.is_final() {
            continue;
        }
        *state = match (&pod.ending, outcome) {
            (Some(Ending::Succeeded), _) => ExecutorState::Completed,
            (Some(Ending::Failed(_)), _) => ExecutorState::Failed,
            _ if pod.is_replaced => replaced,
            (_, Some(outcome)) => outcome,
            _ if pod.is_gone => missing,
            // A terminating pod's phase reflects the signal that it was sent.
            (Some(Ending::Deleted), None) => *state,
            (None, None) => match pod.phase {
                Phase::Pending => ExecutorState::Pending,
                Phase::Running => ExecutorState::Running,
                Phase::Unknown => ExecutorState::Unknown,
            },
        };
    }
    drop_oldest(states, limits.max_tracked_executor_per_app);
}

fn drop_oldest(states: &mut BTreeMap<String, ExecutorState>, limit: usize) {
    if states.len() <= limit {
        return;
    }
    let mut finished: Vec<String> =
        states.iter().filter(|(_, state)| state.is_final()).map(|(name, _)| name.clone()).collect();
    // The names differ only in their ids and are in text order, so this stable sort orders them by id.
    finished.sort_by_key(String::len);
    for name in &finished[..finished.len().saturating_sub(limit)] {
        states.remove(name);
    }
}

/// Whether the manifest asks for executor pods to stay after the run.
pub(super) fn are_kept(app: &Application) -> bool {
    let Ok(spec) = &app.spec else { return false };
    let setting = spec.spark_conf.get(DELETE_ON_TERMINATION.key());
    let delete = spec.executor.delete_on_termination.or_else(|| DELETE_ON_TERMINATION.parse(setting?).ok());
    delete == Some(false)
}
