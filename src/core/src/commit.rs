//! Lets tasks ask the driver's `OutputCommitCoordinator` for the right to commit.

use std::sync::Arc;

use firesteel_scheduler::{OutputCommitCoordinator, StageId, TaskDescription, TaskId};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::env::Authority;
use crate::rpc::{Message, RpcEnv};
use crate::{TaskContext, TaskError};

#[derive(Serialize, Deserialize)]
struct CanCommit {
    stage: StageId,
    partition: usize,
    task: TaskId,
}

impl Message for CanCommit {
    const ENDPOINT: &'static str = "can-commit";
    type Reply = bool;
}

/// Makes the driver's coordinator, and serves it to executors.
pub(crate) fn start_coordinator(rpc: &RpcEnv) -> Arc<Mutex<OutputCommitCoordinator>> {
    let coordinator = Arc::<Mutex<OutputCommitCoordinator>>::default();
    let served = coordinator.clone();
    rpc.set_endpoint(move |request: CanCommit, call| {
        let granted = answer(&mut served.lock(), request);
        call.reply(&granted);
    });
    coordinator
}

pub(crate) fn can_commit(
    coordinator: &Authority<OutputCommitCoordinator>,
    description: &TaskDescription,
    task: &TaskContext,
) -> Result<bool, TaskError> {
    let request = CanCommit { stage: description.stage.stage, partition: description.partition, task: description.id };
    coordinator.ask(request, task, answer)
}

fn answer(coordinator: &mut OutputCommitCoordinator, request: CanCommit) -> bool {
    coordinator.can_commit(request.stage, request.partition, request.task)
}
