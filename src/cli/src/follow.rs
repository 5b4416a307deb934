//! Follows an application to its end, and says on stderr what becomes of it.

use std::collections::HashSet;
use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use firesteel_api::State;
use k8s_openapi::api::core::v1::Pod;

use crate::cluster::Cluster;
use crate::diagnosis::{Facts, diagnose};
use crate::observer::Observer;
use crate::output::note;
use crate::report::state_name;

/// A diagnosis depends on the time too.
const TICK: Duration = Duration::from_secs(1);

/// Tells of each state as it is entered, and of each finding once.
#[derive(Default)]
struct Narrator {
    state: State,
    told: HashSet<String>,
}

impl Narrator {
    fn tell(&mut self, facts: &Facts) {
        let (state, diagnosis) = (facts.state(), diagnose(facts));
        // The outcome is for the caller to tell, after the log. One that a retry follows is told here.
        let is_last = state.has_outcome() && !is_retried(facts);
        if state != self.state && !is_last {
            self.state = state;
            note(format!("{}: {}", facts.app.name(), state_name(state)));
        }
        for finding in diagnosis.warnings.iter().chain(diagnosis.problem.iter().filter(|_| !is_last)) {
            // A kubelet words one obstacle in several ways, which all have one cure.
            let gist = finding.cure.as_ref().unwrap_or(&finding.cause);
            if self.told.insert(format!("{} {gist}", facts.app.status.submission_id)) {
                note(format!("warning: {finding}"));
            }
        }
    }
}

fn is_retried(facts: &Facts) -> bool {
    firesteel_operator::lifecycle::retry_time(&facts.app, &facts.app.status).is_some()
}

/// Runs `attend` on each pod that `choose` gives, one after another, until the application has ended.
///
/// Returns the observer of how it ended. An error of `attend` ends the following.
pub async fn follow(
    cluster: &Cluster,
    name: &str,
    choose: impl Fn(&Facts) -> Option<Arc<Pod>>,
    attend: impl AsyncFn(Arc<Pod>) -> anyhow::Result<()>,
) -> anyhow::Result<Observer> {
    let mut observer = Observer::new(cluster, name).await?;
    let (mut narrator, mut attended, mut work) = (Narrator::default(), HashSet::new(), None);
    let mut is_fresh = true;
    loop {
        let facts = match observer.facts().await {
            Ok(facts) => facts,
            Err(deleted) => {
                // The last of the log may still be on its way.
                if let Some(work) = work {
                    tokio::time::timeout(TICK, work).await.ok();
                }
                return Err(deleted);
            }
        };
        narrator.tell(&facts);
        if work.is_none() {
            let pod = choose(&facts).filter(|pod| attended.insert(pod.metadata.uid.clone()));
            work = pod.map(|pod| Box::pin(attend(pod)));
        }
        if work.is_none() && facts.has_ended() {
            if is_fresh {
                return Ok(observer);
            }
            // The watch on pods may be behind that on the application, which may be gone by now, with no time to live.
            let Ok(fresh) = Observer::new(cluster, name).await else { return Ok(observer) };
            (observer, is_fresh) = (fresh, true);
            continue;
        }
        is_fresh &= facts.has_ended();
        let current = async {
            match &mut work {
                Some(work) => work.await,
                None => pending().await,
            }
        };
        tokio::select! {
            outcome = current => {
                outcome?;
                work = None;
            }
            () = observer.changed(), if !facts.has_ended() => {}
            () = tokio::time::sleep(TICK) => {}
        }
    }
}
