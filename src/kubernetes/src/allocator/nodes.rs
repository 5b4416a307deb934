//! The nodes that new pods should keep off.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

/// Kubernetes goes on giving pods to a dead node for most of a minute, and likes it best because it is empty.
const SUSPICION: Duration = Duration::from_secs(300);

#[derive(Debug, Default)]
pub(super) struct Nodes {
    /// Those on which an executor fell silent, and when.
    suspected: BTreeMap<String, Instant>,
    excluded: BTreeSet<String>,
}

impl Nodes {
    pub(super) fn suspect(&mut self, node: String, now: Instant) {
        self.suspected.retain(|_, &mut since| now - since < SUSPICION);
        self.suspected.insert(node, now);
    }

    pub(super) fn set_excluded(&mut self, node: String, is_excluded: bool) {
        if is_excluded {
            self.excluded.insert(node);
        } else {
            self.excluded.remove(&node);
        }
    }

    pub(super) fn avoided(&self, now: Instant) -> BTreeSet<&str> {
        let suspected = self.suspected.iter().filter(|&(_, &since)| now - since < SUSPICION).map(|(node, _)| node);
        suspected.chain(&self.excluded).map(String::as_str).collect()
    }
}
