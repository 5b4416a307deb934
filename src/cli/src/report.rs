//! `firesteel status` and `firesteel list`.

use std::sync::Arc;

use firesteel_api::{ApplicationType, Engine, ExecutorState, State};
use firesteel_operator::application::Application;
use jiff::Timestamp;
use kube::Api;
use kube::api::ListParams;
use serde::Serialize;

use crate::cluster::{Flags, application_name};
use crate::diagnosis::{Diagnosis, Facts, diagnose};
use crate::observer::Observer;
use crate::output::{note, print, table};

const PAGE_SIZE: u32 = 500;
/// How many characters of a cause fit a row of the list.
const CAUSE_WIDTH: usize = 100;

/// What is shown of an application. It has nothing of the spec that may be a credential.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    name: String,
    namespace: String,
    #[serde(rename = "type")]
    type_: Option<ApplicationType>,
    engine: Option<Engine>,
    state: String,
    application_id: Option<String>,
    driver_pod: Option<String>,
    attempts: u32,
    executors: Executors,
    created: Option<Timestamp>,
    started: Option<Timestamp>,
    ended: Option<Timestamp>,
    #[serde(flatten)]
    pub diagnosis: Diagnosis,
}

#[derive(Serialize)]
struct Executors {
    running: usize,
    pending: usize,
    completed: usize,
    failed: usize,
}

impl Report {
    pub fn new(facts: &Facts) -> Self {
        let (app, status) = (&facts.app, &facts.app.status);
        let given = |text: &String| (!text.is_empty()).then(|| text.clone());
        let count = |wanted| status.executor_state.values().filter(|state| **state == wanted).count();
        Self {
            name: app.name().to_owned(),
            namespace: app.namespace().to_owned(),
            type_: app.spec.as_ref().ok().map(|spec| spec.type_),
            engine: app.spec.as_ref().ok().map(|spec| spec.engine()),
            state: state_name(facts.state()),
            application_id: given(&status.spark_application_id),
            driver_pod: given(&status.driver_info.pod_name),
            attempts: status.execution_attempts,
            executors: Executors {
                running: count(ExecutorState::Running),
                pending: count(ExecutorState::Pending),
                completed: count(ExecutorState::Completed),
                failed: count(ExecutorState::Failed),
            },
            created: app.metadata.creation_timestamp.as_ref().map(|time| time.0),
            started: status.last_submission_attempt_time.as_ref().map(|time| time.0),
            ended: status.termination_time.as_ref().map(|time| time.0),
            diagnosis: diagnose(facts),
        }
    }

    fn duration(&self) -> String {
        elapsed(self.started, self.ended.unwrap_or_else(Timestamp::now))
    }

    fn in_full(&self) -> String {
        let Executors { running, pending, completed, failed } = self.executors;
        let counts = [(running, "running"), (pending, "pending"), (completed, "completed"), (failed, "failed")];
        let counts = counts.into_iter().filter(|&(count, _)| count > 0).map(|(count, how)| format!("{count} {how}"));
        let started = |time| format!("{time}, {} ago", elapsed(Some(time), Timestamp::now()));
        let mut fields = vec![
            ("Name", self.name.clone()),
            ("Namespace", self.namespace.clone()),
            ("Type", word(self.type_)),
            ("Engine", word(self.engine)),
            ("State", self.state.clone()),
            ("Attempts", if self.attempts > 1 { self.attempts.to_string() } else { String::new() }),
            ("Started", self.started.map(started).unwrap_or_default()),
            ("Duration", self.duration()),
            ("Driver", self.driver_pod.clone().unwrap_or_default()),
            ("Executors", counts.collect::<Vec<_>>().join(", ")),
        ];
        let Diagnosis { problem, warnings } = &self.diagnosis;
        for (title, finding) in problem.iter().map(|it| ("Cause", it)).chain(warnings.iter().map(|it| ("Warning", it)))
        {
            fields.extend([(title, finding.cause.clone()), ("To fix", finding.cure.clone().unwrap_or_default())]);
        }
        let line = |(title, text): (&str, String)| {
            format!("{:12}{}", format!("{title}:"), text.replace('\n', "\n            "))
        };
        fields.into_iter().filter(|(_, text)| !text.is_empty()).map(line).collect::<Vec<_>>().join("\n")
    }

    fn row(&self) -> [String; 9] {
        let cause =
            self.diagnosis.problem.as_ref().and_then(|problem| problem.cause.lines().next()).unwrap_or_default();
        let cut = cause.char_indices().nth(CAUSE_WIDTH).map(|(end, _)| format!("{}...", &cause[..end]));
        [
            self.namespace.clone(),
            self.name.clone(),
            word(self.type_),
            word(self.engine),
            self.state.clone(),
            self.executors.running.to_string(),
            self.duration(),
            elapsed(self.created, Timestamp::now()),
            cut.unwrap_or_else(|| cause.to_owned()),
        ]
    }
}

/// A state as the status spells it.
pub fn state_name(state: State) -> String {
    if state.is_new() { "NEW".to_owned() } else { word(state) }
}

/// A value of an enum as a manifest spells it.
fn word(value: impl Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or_default().to_owned()
}

/// The time from `start` to `end`, in its two largest units.
fn elapsed(start: Option<Timestamp>, end: Timestamp) -> String {
    match start.map(|start| end.duration_since(start).as_secs().max(0)) {
        None => String::new(),
        Some(seconds @ ..60) => format!("{seconds}s"),
        Some(seconds @ ..3600) => format!("{}m{}s", seconds / 60, seconds % 60),
        Some(seconds @ ..86_400) => format!("{}h{}m", seconds / 3600, seconds / 60 % 60),
        Some(seconds) => format!("{}d{}h", seconds / 86_400, seconds / 3600 % 24),
    }
}

#[derive(clap::Args)]
pub struct Status {
    /// The application
    #[arg(value_parser = application_name)]
    name: String,

    #[command(flatten)]
    flags: Flags,
}

impl Status {
    pub async fn run(self) -> anyhow::Result<()> {
        let cluster = self.flags.connect().await?;
        let report = Report::new(&Observer::new(&cluster, &self.name).await?.facts_with_log().await?);
        if let Some(output) = self.flags.output {
            return output.print(&report);
        }
        print(report.in_full())?;
        if report.driver_pod.is_some() && report.diagnosis.problem.is_some_and(|problem| problem.cure.is_none()) {
            note(format!("The driver's log has more: {}", cluster.command("logs", &self.name)));
        }
        Ok(())
    }
}

#[derive(clap::Args)]
pub struct List {
    /// List those of every namespace
    #[arg(short = 'A', long)]
    all_namespaces: bool,

    /// List only those with these labels, as in team=data,env!=test
    #[arg(short = 'l', long, value_name = "LABELS")]
    selector: Option<String>,

    #[command(flatten)]
    flags: Flags,
}

impl List {
    pub async fn run(self) -> anyhow::Result<()> {
        let cluster = self.flags.connect().await?;
        let api: Api<Application> = if self.all_namespaces { Api::all(cluster.client.clone()) } else { cluster.api() };
        let mut params = ListParams { label_selector: self.selector, ..ListParams::default().limit(PAGE_SIZE) };
        let mut reports = Vec::new();
        loop {
            let page = api.list(&params).await.map_err(|error| cluster.explain(error))?;
            reports.extend(page.items.into_iter().map(|app| Report::new(&Facts::of(Arc::new(app)))));
            params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
            if params.continue_token.is_none() {
                break;
            }
        }
        reports.sort_by_key(|report| report.created);
        if let Some(output) = self.flags.output {
            return output.print(&reports);
        }
        if reports.is_empty() {
            let place =
                if self.all_namespaces { "any namespace" } else { &format!("the namespace {}", cluster.namespace) };
            note(format!("No applications found in {place}."));
            return Ok(());
        }
        let header = ["NAMESPACE", "NAME", "TYPE", "ENGINE", "STATE", "EXECUTORS", "DURATION", "AGE", "CAUSE"];
        let rows = std::iter::once(header.map(str::to_owned)).chain(reports.iter().map(Report::row));
        print(table(&rows.map(|row| row[usize::from(!self.all_namespaces)..].to_vec()).collect::<Vec<_>>()))
    }
}
