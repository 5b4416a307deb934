//! Leader election on a Lease, in the form that client-go uses.
//!
//! No two clocks are compared. A standby takes the Lease once it has seen no change for the lease duration. The leader
//! gives up once the shorter renew deadline has passed since it *sent* its last good renewal, which is before any
//! standby saw that renewal. Every write is conditional on the version that was read, so only one candidate wins.

use std::pin::pin;
use std::time::Duration;

use futures::StreamExt;
use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{MicroTime, ObjectMeta};
use kube::api::{ListParams, PostParams};
use kube::runtime::WatchStreamExt;
use kube::runtime::watcher::watch_object;
use kube::{Api, Client};
use tokio::time::{Instant, sleep, sleep_until, timeout, timeout_at};
use tracing::{info, warn};

use crate::scope::{StartError, check_access};

/// How long an exiting leader tries to hand over. Failing that, the Lease runs out.
const RELEASE_TIMEOUT: Duration = Duration::from_secs(5);

/// Whether and how replicas elect a leader.
#[derive(Clone, Debug, clap::Args)]
#[group(id = "leader")]
#[command(next_help_heading = "Leader election")]
pub struct Options {
    /// Work only while holding a Lease, so that several replicas can run.
    #[arg(long = "leader-election", value_name = "BOOL", action = clap::ArgAction::Set, default_value_t = false)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub is_elected: bool,
    /// The Lease's name.
    #[arg(long = "leader-election-lock-name", value_name = "NAME", default_value = "firesteel-controller-lock")]
    pub lock_name: String,
    /// The Lease's namespace. The default is that of the pod, or of the current context.
    #[arg(long = "leader-election-lock-namespace", value_name = "NAME")]
    pub lock_namespace: Option<String>,
    /// How long a standby waits for a silent leader.
    #[arg(long = "leader-election-lease-duration", value_name = "TIME", default_value = "15s", value_parser = duration)]
    pub lease_duration: Duration,
    /// How long a leader carries on without renewing.
    #[arg(long = "leader-election-renew-deadline", value_name = "TIME", default_value = "10s", value_parser = duration)]
    pub renew_deadline: Duration,
    /// The time between renewals.
    #[arg(long = "leader-election-retry-period", value_name = "TIME", default_value = "2s", value_parser = duration)]
    pub retry_period: Duration,
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    let parsed = text.trim().parse::<SignedDuration>().ok();
    let allowed = parsed.filter(|time| time.is_positive() && *time <= SignedDuration::from_hours(24));
    allowed.map(SignedDuration::unsigned_abs).ok_or("expected a time such as 500ms, 15s or 1m30s, of at most 24h")
}

impl Options {
    /// Whether the times are such that a leader stops before another can start.
    pub fn is_safe(&self) -> bool {
        self.retry_period < self.renew_deadline && self.renew_deadline < self.lease_duration
    }
}

/// Why this process no longer leads. It must stop at once.
#[derive(Debug, thiserror::Error)]
pub enum Deposed {
    #[error("lost the leadership: the Lease was not renewed for {0:?}")]
    Expired(Duration),
    #[error("lost the leadership: the Lease is now held by {0:?}")]
    Replaced(String),
}

/// This process, as one that may lead.
pub struct Candidate {
    leases: Api<Lease>,
    identity: String,
    options: Options,
}

/// A Lease that this process holds.
pub struct Term {
    lease: Lease,
    /// When the write that gave `lease` was sent.
    renewed: Instant,
}

impl Candidate {
    /// A candidate whose identity is the pod's name and a part that no restart repeats.
    pub fn new(client: Client, options: Options) -> Self {
        let namespace = options.lock_namespace.clone().unwrap_or_else(|| client.default_namespace().to_owned());
        let host = std::env::var("HOSTNAME").unwrap_or_else(|_| "firesteel-operator".to_owned());
        Self {
            leases: Api::namespaced(client, &namespace),
            identity: format!("{host}_{}", uuid::Uuid::new_v4()),
            options,
        }
    }

    /// Checks that the Lease can be read.
    pub async fn check_access(&self) -> Result<(), StartError> {
        let by_name = ListParams::default().fields(&format!("metadata.name={}", self.options.lock_name));
        check_access(&self.leases, by_name).await
    }

    /// Waits until this process leads. It watches the Lease, so it takes one that is released at once.
    pub async fn acquire(&self) -> Term {
        let mut versions = pin!(watch_object(self.leases.clone(), &self.options.lock_name).default_backoff());
        let mut seen: Option<Lease> = None;
        // When to try for the Lease. There is no such time before it has been read.
        let mut due: Option<Instant> = None;
        loop {
            tokio::select! {
                Some(version) = versions.next() => match version {
                    Ok(Some(lease)) if Some(&lease) != seen.as_ref() => {
                        let leader = holder(&lease);
                        if !leader.is_empty() && seen.as_ref().map(holder) != Some(leader) {
                            info!(leader, "standing by");
                        }
                        due = Some(Instant::now() + self.time_left(&lease));
                        seen = Some(lease);
                    }
                    Ok(Some(_)) => {}
                    // A leader whose Lease was deleted does not know yet, so its time still runs.
                    Ok(None) => (seen, due) = (None, due.or(Some(Instant::now()))),
                    Err(error) => warn!(%error, "cannot watch the Lease"),
                },
                () = sleep_until(due.unwrap_or_else(Instant::now)), if due.is_some() => {
                    match timeout(self.options.renew_deadline, self.claim(seen.clone())).await {
                        Ok(Ok(term)) => {
                            info!(identity = self.identity, "leading");
                            return term;
                        }
                        Ok(Err(error)) if is_lost_race(&error) => {}
                        Ok(Err(error)) => warn!(%error, "cannot take the Lease"),
                        Err(_) => warn!("cannot take the Lease: the API server did not answer"),
                    }
                    due = Some(Instant::now() + self.options.retry_period);
                }
            }
        }
    }

    /// Renews the Lease for as long as that works.
    pub async fn hold(&self, mut term: Term) -> Deposed {
        loop {
            let deadline = term.renewed + self.options.renew_deadline;
            match timeout_at(deadline, self.renew(term.lease)).await {
                Ok(Ok(renewed)) => term = renewed,
                Ok(Err(deposed)) => return deposed,
                Err(_) => return Deposed::Expired(self.options.renew_deadline),
            }
        }
    }

    /// Frees the Lease if this process holds it. The controllers must have stopped.
    pub async fn release(&self) {
        let release = async {
            loop {
                let Some(mut lease) = self.leases.get_opt(&self.options.lock_name).await? else { return Ok(()) };
                if holder(&lease) != self.identity {
                    return Ok(());
                }
                lease.spec.get_or_insert_default().holder_identity = None;
                match self.leases.replace(&self.options.lock_name, &PostParams::default(), &lease).await {
                    // The last renewal was still on its way.
                    Err(error) if is_lost_race(&error) => {}
                    result => return result.map(|_| info!("released the Lease")),
                }
            }
        };
        match timeout(RELEASE_TIMEOUT, release).await {
            Ok(Ok(())) => {}
            Ok(Err(error)) => warn!(%error, "cannot release the Lease"),
            Err(_) => warn!("cannot release the Lease: the API server did not answer"),
        }
    }

    async fn renew(&self, lease: Lease) -> Result<Term, Deposed> {
        let mut current = Some(lease);
        loop {
            sleep(self.options.retry_period).await;
            let mut result = self.claim(current.clone()).await;
            // The Lease was edited or deleted, or an earlier renewal went through and its answer was lost.
            if matches!(&result, Err(kube::Error::Api(status)) if matches!(status.code, 404 | 409)) {
                result = match self.leases.get_opt(&self.options.lock_name).await {
                    Ok(Some(lease)) if holder(&lease) != self.identity => {
                        return Err(Deposed::Replaced(holder(&lease).to_owned()));
                    }
                    Ok(found) => {
                        current = found;
                        self.claim(current.clone()).await
                    }
                    Err(error) => Err(error),
                };
            }
            match result {
                Ok(term) => return Ok(term),
                Err(error) => warn!(%error, "cannot renew the Lease"),
            }
        }
    }

    /// Names this process as the holder, unless the Lease has changed since `current`.
    async fn claim(&self, current: Option<Lease>) -> kube::Result<Term> {
        let (renewed, now) = (Instant::now(), Some(MicroTime(Timestamp::now())));
        let name = &self.options.lock_name;
        let exists = current.is_some();
        let metadata = ObjectMeta { name: Some(name.clone()), ..ObjectMeta::default() };
        let mut lease = current.unwrap_or(Lease { metadata, spec: None });
        let is_takeover = holder(&lease) != self.identity;
        let spec: &mut LeaseSpec = lease.spec.get_or_insert_default();
        if is_takeover {
            spec.holder_identity = Some(self.identity.clone());
            spec.acquire_time.clone_from(&now);
            spec.lease_transitions = Some(spec.lease_transitions.map_or(0, |count| count.saturating_add(1)));
        }
        spec.renew_time = now;
        spec.lease_duration_seconds = Some(self.options.lease_duration.as_secs_f64().ceil() as i32);
        let lease = if exists {
            self.leases.replace(name, &PostParams::default(), &lease).await?
        } else {
            self.leases.create(&PostParams::default(), &lease).await?
        };
        Ok(Term { lease, renewed })
    }

    /// How long the holder of a Lease that has just changed may still be leading.
    fn time_left(&self, lease: &Lease) -> Duration {
        if holder(lease).is_empty() || holder(lease) == self.identity {
            return Duration::ZERO;
        }
        let seconds = lease.spec.as_ref().and_then(|spec| spec.lease_duration_seconds);
        seconds.map_or(self.options.lease_duration, |seconds| Duration::from_secs(seconds.unsigned_abs().into()))
    }
}

fn holder(lease: &Lease) -> &str {
    lease.spec.as_ref().and_then(|spec| spec.holder_identity.as_deref()).unwrap_or_default()
}

fn is_lost_race(error: &kube::Error) -> bool {
    matches!(error, kube::Error::Api(status) if status.code == 409)
}
