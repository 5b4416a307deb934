//! What the allocator knows of one executor.

use std::time::{Duration, Instant};

use crate::{Blame, PodState};

/// How long the kubelet gets to say why an executor has disconnected. Its tasks wait meanwhile.
const REASON_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a created pod may stay out of the watch, or unnoticed by its node.
const UNSEEN_TIMEOUT: Duration = Duration::from_secs(60);
/// How long a running executor has to register. One that cannot reach the driver exits sooner by itself.
const REGISTRATION_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Link {
    Awaited,
    Registered,
    Disconnected { at: Instant },
}

#[derive(Debug)]
pub(super) struct Executor {
    pub(super) link: Link,
    pub(super) is_leaving: bool,
    /// `None` until the watch shows it.
    pub(super) pod: Option<PodState>,
    pub(super) node: Option<String>,
    pub(super) requested_at: Instant,
    /// When `pod` last changed its kind.
    pub(super) since: Instant,
}

/// When to stop waiting for news of an executor, and what to make of it then.
pub(super) struct Expiry {
    pub(super) at: Instant,
    pub(super) reason: &'static str,
    pub(super) blame: Blame,
}

impl Executor {
    pub(super) fn new(now: Instant) -> Self {
        Self { link: Link::Awaited, is_leaving: false, pod: None, node: None, requested_at: now, since: now }
    }

    /// One that has disconnected or is leaving never comes back, so it is replaced before it has ended.
    pub(super) fn is_live(&self) -> bool {
        !self.is_leaving && !matches!(self.link, Link::Disconnected { .. })
    }

    pub(super) fn is_pending(&self) -> bool {
        self.link == Link::Awaited && self.pod != Some(PodState::Running)
    }

    pub(super) fn expiry(&self) -> Option<Expiry> {
        let (at, reason, blame) = match (self.link, &self.pod) {
            (Link::Disconnected { at }, _) if self.is_leaving => (at + REASON_TIMEOUT, "it has left", Blame::Nobody),
            (Link::Disconnected { at }, _) => {
                (at + REASON_TIMEOUT, "it disconnected from the driver, and its pod does not say why", Blame::Tasks)
            }
            (Link::Awaited, None) => (self.since + UNSEEN_TIMEOUT, "its pod never appeared", Blame::Nobody),
            (Link::Awaited, Some(PodState::Assigned)) => {
                (self.since + UNSEEN_TIMEOUT, "its node has not taken its pod up, and may be down", Blame::Nobody)
            }
            (Link::Awaited, Some(PodState::Running)) => {
                (self.since + REGISTRATION_TIMEOUT, "it runs, but has not registered with the driver", Blame::Executor)
            }
            _ => return None,
        };
        Some(Expiry { at, reason, blame })
    }
}
