//! Why an application is pending or has failed, and what to change. It makes no API call.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use firesteel_api::{ApplicationType, Engine, ExecutorState, Role, State, labels};
use firesteel_operator::application::Application;
use firesteel_operator::cure::{cause_in, cure};
use firesteel_operator::lifecycle::{START_PATIENCE, awaited_pod, current_driver, silent_pod};
use firesteel_operator::pods::{Ending, PodView, Pods, main_exit};
use jiff::Timestamp;
use k8s_openapi::api::apps::v1::Deployment;
use k8s_openapi::api::core::v1::{Event, Pod};
use kube::ResourceExt;
use serde::Serialize;

/// How long a new application waits before its operator is looked for.
const OPERATOR_PATIENCE: Duration = Duration::from_secs(5);
/// How long an operator gets that is known to have been there. It, or a kubelet, may only be busy.
const BUSY_PATIENCE: Duration = Duration::from_secs(60);
/// The reasons of the operator's events about what it has passed over.
const OMISSIONS: [&str; 2] = ["SparkApplicationFieldIgnored", "SparkApplicationObjectNotCreated"];
/// The longest line of a log that is quoted, in bytes.
const MAX_QUOTE: usize = 1000;

/// What is known of an application at one moment.
pub struct Facts {
    pub app: Arc<Application>,
    /// The pods that carry its name.
    pub pods: Vec<Arc<Pod>>,
    /// Events of type `Warning`. Those about other objects are passed over.
    pub events: Vec<Arc<Event>>,
    /// The end of the driver's log, if [`Self::needs_log`].
    pub driver_log: String,
    /// The cluster's operators, if [`Self::is_unattended`] and the user may list them.
    pub operators: Option<Vec<Deployment>>,
    pub now: Timestamp,
}

/// Something that is wrong.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    pub cause: String,
    /// What to change, if that is known and the cause does not say it.
    pub cure: Option<String>,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause)?;
        self.cure.iter().try_for_each(|cure| write!(f, "\nTo fix: {cure}"))
    }
}

/// All that is wrong with an application.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Diagnosis {
    /// Why it is pending or has failed.
    pub problem: Option<Finding>,
    /// What it runs in spite of.
    pub warnings: Vec<Finding>,
}

/// Explains the application.
pub fn diagnose(facts: &Facts) -> Diagnosis {
    let (app, pods) = (&*facts.app, facts.views());
    let found = |cause: String| Finding { cure: cure(app, &cause), cause };
    let problem = if facts.is_unattended() {
        Some(missing_operator(app, facts.operators.as_deref()))
    } else if facts.state() == State::Suspended {
        Some(suspension(app))
    } else {
        facts.cause(&pods).map(found)
    };
    let is_omission = |event: &&Arc<Event>| {
        event.involved_object.uid == app.metadata.uid
            && event.reason.as_deref().is_some_and(|reason| OMISSIONS.contains(&reason))
            && event.metadata.creation_timestamp >= app.status.last_submission_attempt_time
    };
    let omissions = facts.events.iter().filter(is_omission).filter_map(|event| event.message.clone());
    let mut warnings: Vec<_> = omissions.map(|cause| Finding { cause, cure: None }).collect();
    warnings.sort_by(|a, b| a.cause.cmp(&b.cause));
    warnings.dedup();
    if problem.is_none() && facts.state().is_active() {
        warnings.extend(facts.shortage_of_executors(&pods).map(found));
    }
    Diagnosis { problem, warnings }
}

impl Facts {
    /// Those of an application alone.
    pub fn of(app: Arc<Application>) -> Self {
        let (pods, events) = Default::default();
        Self { app, pods, events, driver_log: String::new(), operators: None, now: Timestamp::now() }
    }

    pub fn state(&self) -> State {
        self.app.status.application_state.state
    }

    /// Whether the application has ended, and has not been edited since.
    pub fn has_ended(&self) -> bool {
        let observed = self.app.status.observed_generation;
        self.state().is_terminal() && (observed.is_none() || observed == self.app.metadata.generation)
    }

    /// The current attempt's pods in `role`.
    pub fn pods_of(&self, role: Role) -> impl Iterator<Item = &Arc<Pod>> {
        let (role, attempt) = (role.to_string(), &self.app.status.submission_id);
        self.pods.iter().filter(move |pod| {
            pod.labels().get(labels::SPARK_ROLE) == Some(&role)
                && pod.labels().get(labels::SUBMISSION_ID) == Some(attempt)
        })
    }

    /// Whether an operator should have acted by now, and has not.
    pub fn is_unattended(&self) -> bool {
        let is_served = self.operators.iter().flatten().any(|it| is_ready(it) && watches(it, self.app.namespace()));
        let (created, state) = (self.app.metadata.creation_timestamp.as_ref(), self.state());
        let ended = self.pods_of(Role::Driver).find_map(|pod| main_exit(pod, Role::Driver)?.finished_at.as_ref());
        let (since, patience) = match state {
            State::New => (created, if is_served { BUSY_PATIENCE } else { OPERATOR_PATIENCE }),
            _ => (ended.filter(|_| state.is_active()), BUSY_PATIENCE),
        };
        since.is_some_and(|time| self.has_passed(time.0, patience))
    }

    /// Whether only the driver's log can tell the cause. The native engine puts its own errors in the status.
    pub fn needs_log(&self) -> bool {
        let Ok(spec) = &self.app.spec else { return false };
        match self.state() {
            State::Failing | State::Failed => spec.type_ != ApplicationType::Sql,
            State::Running => spec.engine() == Engine::Spark && self.pods_of(Role::Executor).next().is_none(),
            _ => false,
        }
    }

    fn has_passed(&self, since: Timestamp, time: Duration) -> bool {
        Duration::try_from(self.now.duration_since(since)).is_ok_and(|age| age >= time)
    }

    fn views(&self) -> Pods {
        let mut pods = Pods::default();
        self.pods.iter().filter_map(|pod| PodView::of(pod)).for_each(|pod| pods.observe(pod));
        pods
    }

    /// What a pod waits for, by its status or else its events.
    fn complaint(&self, pod: &PodView) -> Option<String> {
        let is_slow = self.has_passed(pod.created, START_PATIENCE);
        pod.complaint().or_else(|| is_slow.then(|| pod.explained_by(self.events.iter().map(|it| &**it)).complaint())?)
    }

    fn cause(&self, pods: &Pods) -> Option<String> {
        let (app, lines) = (&*self.app, || self.driver_log.lines().rev().map(str::trim));
        let quote = |cause: &str, line: &str| {
            format!("{cause}\nThe driver's log says: {}", &line[..line.floor_char_boundary(MAX_QUOTE)])
        };
        let stated = Some(cause_in(&app.status.application_state.error_message)).filter(|cause| !cause.is_empty());
        if !self.state().is_active() {
            let exception = lines().find(|line| is_exception(line)).filter(|_| stated.is_some_and(has_exited));
            return stated.map(|cause| exception.map_or_else(|| cause.to_owned(), |line| quote(cause, line)));
        }
        // The pods come first, because the status follows them.
        let pod = awaited_pod(app, pods).or_else(|| Some(silent_pod(app, pods)?.0));
        pod.and_then(|pod| self.complaint(pod)).or(stated.map(str::to_owned)).or_else(|| {
            let refusal =
                lines().find_map(|line| Some(&line[line.find("pods \"").filter(|_| line.contains("forbidden"))?..]));
            refusal.map(|line| quote("the driver has no executor pod", line))
        })
    }

    /// What keeps some executors from running, while others do.
    fn shortage_of_executors(&self, pods: &Pods) -> Option<String> {
        // Executors do not outlive their driver, and that is no fault of theirs.
        let (status, driver) = (&self.app.status, current_driver(&self.app, pods).filter(|it| it.ending.is_none())?);
        let executors = || pods.of_attempt(Role::Executor, &status.submission_id);
        let failure = |pod: &PodView| match &pod.ending {
            Some(Ending::Failed(how)) => Some(format!("executor pod {}: {how}", pod.name)),
            _ => None,
        };
        let pending = executors().filter(|pod| pod.is_pending()).find_map(|pod| self.complaint(pod));
        let refused = || Some(format!("at one time, {}", self.complaint(driver)?));
        pending.or_else(|| executors().find_map(failure)).or_else(refused).or_else(|| {
            let has_failures = status.executor_state.values().any(|state| *state == ExecutorState::Failed);
            has_failures.then(|| "executors have been lost: the driver's log says why".to_owned())
        })
    }
}

/// Whether the driver ended by itself. Otherwise an exception in its log is not the cause.
fn has_exited(cause: &str) -> bool {
    cause.starts_with("driver container failed") && !cause.contains("OOMKilled")
}

/// Whether a line of a log is how the JVM, Python or Spark's launcher reports an error.
fn is_exception(line: &str) -> bool {
    let thrown = line.strip_prefix("Exception in thread \"").and_then(|rest| rest.split_once("\" "));
    let line = thrown.map_or(line, |(_, rest)| rest).trim_start_matches("Caused by: ").trim_start_matches(": ");
    let class = line.split(':').next().unwrap_or_default();
    let is_class = !class.contains(' ') && (class.ends_with("Error") || class.ends_with("Exception"));
    is_class || line.contains(": can't open file ")
}

fn suspension(app: &Application) -> Finding {
    let (namespace, name) = (app.namespace(), app.name());
    let (cause, cure) = if app.labels().keys().any(|key| key.starts_with(labels::KUEUE_PREFIX)) {
        ("it waits for Kueue to admit it", format!("`kubectl -n {namespace} describe workloads` says what for"))
    } else {
        let patch = r#"--type=merge -p '{"spec":{"suspend":false}}'"#;
        ("suspend is true", format!("`kubectl -n {namespace} patch sparkapp {name} {patch}`"))
    };
    Finding { cause: cause.to_owned(), cure: Some(cure) }
}

fn missing_operator(app: &Application, operators: Option<&[Deployment]>) -> Finding {
    let namespace = app.namespace();
    let watch = format!("add {namespace} to the chart's spark.jobNamespaces");
    let inspect = |operator: &Deployment, verb: &str| {
        format!("`kubectl -n {} {verb} deployment/{}`", operator.namespace().unwrap_or_default(), operator.name_any())
    };
    let (why, cure) = match operators.map(|all| (all.iter().find(|it| watches(it, namespace)), all.first())) {
        None => (String::new(), format!("check that Firesteel's chart is installed and its pod is ready, and {watch}")),
        Some((_, None)) => (": none is installed".to_owned(), "install Firesteel's chart".to_owned()),
        Some((Some(it), _)) if is_ready(it) => (String::new(), format!("read {}", inspect(it, "logs"))),
        Some((Some(it), _)) => (": it has no ready pod".to_owned(), format!("see why in {}", inspect(it, "describe"))),
        Some((None, Some(it))) => match flag(it, "--namespace-selector=") {
            Some(labels) => {
                (format!(": it watches namespaces labelled {labels}"), format!("label {namespace} so, or {watch}"))
            }
            None => (
                format!(": it watches only {}", flag(it, "--namespaces=").unwrap_or_default()),
                format!("use one of those namespaces, or {watch}"),
            ),
        },
    };
    Finding { cause: format!("no operator is acting on it{why}"), cure: Some(cure) }
}

/// Whether an operator watches `namespace` whatever its labels.
fn watches(operator: &Deployment, namespace: &str) -> bool {
    match flag(operator, "--namespaces=") {
        Some(names) => names.split(',').any(|name| name == namespace || name.is_empty()),
        None => flag(operator, "--namespace-selector=").is_none(),
    }
}

fn is_ready(operator: &Deployment) -> bool {
    operator.status.as_ref().is_some_and(|status| status.ready_replicas > Some(0))
}

/// What follows `prefix` in the arguments of an operator.
pub(crate) fn flag(operator: &Deployment, prefix: &str) -> Option<String> {
    let containers = operator.spec.template.spec.iter().flat_map(|pod| &pod.containers);
    containers.flat_map(|it| &it.args).flatten().find_map(|arg| Some(arg.strip_prefix(prefix)?.to_owned()))
}
