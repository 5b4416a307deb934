//! What the [`super::Allocator`] is told, and what it answers. Executors are named by their ids.

use crate::PodState;

/// Something that has happened.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// The allocator may begin, or the time has come that [`super::Allocator::next_deadline`] named.
    Woken,
    /// The API server's answer to an [`Action::CreatePod`]. Each gets exactly one.
    CreateAnswered(u32, Result<(), CreateError>),
    /// The watch, or a list, shows a pod.
    PodSeen(u32, PodState),
    /// The watch shows that a pod has been given this node.
    PodScheduled(u32, String),
    /// The watch is about to list all pods, because it is new or has lost its place.
    ListStarted,
    /// Every pod of that list has been reported as seen.
    ListFinished,
    /// An executor has registered with the driver.
    Registered(u32),
    /// An executor's connection has closed. The driver waits to be told why.
    Disconnected(u32),
    /// The driver has given an executor up, for this reason. Its node may be at fault.
    Abandoned(u32, String),
    /// An executor's pod is of no use as it was built, for this reason.
    Misbuilt(u32, String),
    /// An executor gets no more tasks, and will exit by itself.
    Leaving(u32),
    /// The driver wants this many executors.
    TargetSet(u32),
    /// The scheduler no longer gives this node tasks, or does so again.
    NodeExcluded(String, bool),
    /// The application is ending, and executors are about to be told to exit. None is replaced from now on.
    Stopping,
    /// They have been told, so their pods can go.
    Stopped,
}

/// Why a pod was not created.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CreateError {
    /// A pod of an earlier run has the name.
    NameTaken,
    /// It is forbidden or invalid, and will stay so until somebody acts.
    Refused(String),
    /// There is no room for it now, in a quota for instance.
    Deferred(String),
    /// There was no clear answer, so the pod may exist all the same.
    Unknown(String),
}

/// Something for the shell to do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// Create an executor's pod.
    CreatePod(u32),
    /// Delete an executor's pod, if it exists.
    DeletePod {
        id: u32,
        /// Whether it has been told to exit, or has exited. Any other has nothing to finish.
        graceful: bool,
    },
    /// Tell the driver that an executor is gone, and whether its tasks are charged with that.
    RemoveExecutor { id: u32, reason: String, caused_by_app: bool },
    /// Tell the driver that an executor has its pod's grace period left, to finish and hand over in.
    Decommission { id: u32, reason: String },
    /// Tell the user why the application is short of executors.
    Warn(String),
    /// Give up. No pod is created after this.
    FailApplication(String),
}
