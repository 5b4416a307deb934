//! Faulty wrappers around the state machines, which show that the simulation notices what it claims to.

use std::sync::Arc;

use firesteel_kubernetes as pods;
use firesteel_scheduler::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Bug {
    /// The tasks of a lost executor are left waiting for the reason.
    ForgetsWhyExecutorsDisconnect,
    SetsNoTimers,
    /// A task that succeeds is taken for a result, even if it is not the first.
    DeliversEverySuccess,
    MergesRecomputedAccumulators,
    GrantsEveryCommit,
    /// Their reports are dropped.
    IgnoresKilledTasks,
    OverbooksExecutors,
    IgnoresDecommissioning,
    TakesAllForDeterminate,
    KeepsRolledBackBlocks,
    BlamesDeletedPods,
    /// The pods of executors that were given up, or never registered, stay.
    NeverForcesDeletions,
}

pub fn before_scheduler(bug: Option<Bug>, mut event: Event) -> Event {
    match (bug, &mut event) {
        (Some(Bug::ForgetsWhyExecutorsDisconnect), Event::ExecutorLost { executor, .. }) => {
            return Event::ExecutorDisconnected { executor: executor.clone() };
        }
        (Some(Bug::IgnoresKilledTasks), Event::TaskEnded { outcome: Err(TaskFailure::Killed { .. }), .. })
        | (Some(Bug::IgnoresDecommissioning), Event::ExecutorDecommissioned { .. }) => {
            return Event::DeadlineReached;
        }
        (Some(Bug::OverbooksExecutors), Event::ExecutorAdded { cores, .. }) => *cores += 1,
        (Some(Bug::BlamesDeletedPods), Event::ExecutorLost { reason, .. }) => reason.caused_by_app = true,
        (Some(Bug::TakesAllForDeterminate), Event::JobSubmitted { lineage, .. }) => *lineage = determinate(lineage),
        _ => {}
    }
    event
}

pub fn after_scheduler(bug: Option<Bug>, mut actions: Vec<Action>) -> Vec<Action> {
    let is_counted = actions.iter().any(|action| matches!(action, Action::MergeAccumulators { .. }));
    match (bug, actions.first()) {
        (Some(Bug::KeepsRolledBackBlocks), _) => actions.retain(|it| !matches!(it, Action::DropCachedBlocks { .. })),
        (Some(bug), Some(Action::TaskEnded { task, failure: None })) if !is_counted => match (bug, task.kind) {
            (Bug::DeliversEverySuccess, StageKind::Result(job)) => {
                actions.push(Action::DeliverResult { job, index: 0 })
            }
            (Bug::MergesRecomputedAccumulators, _) => actions.push(Action::MergeAccumulators { task: task.id }),
            _ => {}
        },
        _ => {}
    }
    actions
}

pub fn after_allocator(bug: Option<Bug>, mut actions: Vec<pods::Action>) -> Vec<pods::Action> {
    if bug == Some(Bug::NeverForcesDeletions) {
        actions.retain(|action| !matches!(action, pods::Action::DeletePod { graceful: false, .. }));
    }
    actions
}

fn determinate(lineage: &Lineage) -> Arc<Lineage> {
    let copy = |dependency: &Dependency| match dependency {
        Dependency::Narrow(parent, partitions) => Dependency::Narrow(determinate(parent), partitions.clone()),
        Dependency::Shuffle(shuffle, partitions) => Dependency::Shuffle(
            Arc::new(Shuffle { input: determinate(&shuffle.input), ..**shuffle }),
            partitions.clone(),
        ),
    };
    let mut copy = Lineage::new("copy", lineage.num_partitions, lineage.dependencies.iter().map(copy).collect());
    copy.cache = lineage.cache;
    Arc::new(copy)
}
