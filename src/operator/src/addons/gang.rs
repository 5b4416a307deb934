//! `batchScheduler`: has Volcano, YuniKorn or scheduler-plugins find room for the driver and its first executors
//! together. A PodGroup's `minMember` is 1, because the executors exist only once the driver runs.

use std::borrow::Cow;
use std::collections::BTreeMap;

use firesteel_api::{BatchSchedulerOptions, Role, SparkApplicationSpec, names};
use firesteel_conf::{ConfError, ConfigEntry, SparkConf};
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use serde_json::{Value, json};

use super::requests::Requests;
use super::{Kind, Options, Plan, entries, given};
use crate::application::Application;
use crate::submission::SpecError;

const VOLCANO_GROUP: &str = "scheduling.k8s.io/group-name";
const COSCHEDULING_GROUP: &str = "scheduling.x-k8s.io/pod-group";
const YUNIKORN_GROUP: &str = "yunikorn.apache.org/task-group-name";
const YUNIKORN_GROUPS: &str = "yunikorn.apache.org/task-groups";

#[derive(Clone, Copy, Eq, PartialEq)]
enum Scheduler {
    Volcano,
    YuniKorn,
    Coscheduling,
}

/// The manifest's batch scheduler, or else the operator's unless the manifest sends its pods to another.
fn chosen_name<'a>(spec: &'a SparkApplicationSpec, options: &'a Options) -> Option<&'a str> {
    let default = options.default_batch_scheduler.trim();
    let is_elsewhere = |role: Role| given(&role.of(spec).scheduler_name).is_some_and(|name| name != default);
    let has_default = options.enable_batch_scheduler && !default.is_empty();
    let applies = has_default && !is_elsewhere(Role::Driver) && !is_elsewhere(Role::Executor);
    given(&spec.batch_scheduler).or(applies.then_some(default))
}

fn scheduler(spec: &SparkApplicationSpec, options: &Options) -> Result<Option<Scheduler>, SpecError> {
    Ok(Some(match chosen_name(spec, options).filter(|_| options.enable_batch_scheduler) {
        None => return Ok(None),
        Some("volcano") => Scheduler::Volcano,
        Some("yunikorn") => Scheduler::YuniKorn,
        Some(name) if options.kube_scheduler_names.iter().any(|known| known.trim() == name) => Scheduler::Coscheduling,
        Some(name) => {
            return Err(SpecError::Invalid(format!(
                "batchScheduler {name} is not volcano, yunikorn, \
                 or one of the chart's controller.batchScheduler.kubeSchedulerNames"
            )));
        }
    }))
}

impl Scheduler {
    fn pod_group(self, app: &Application) -> Option<(Kind, String)> {
        match self {
            Self::Volcano => Some((Kind::VolcanoPodGroup, format!("spark-{}-pg", app.name()))),
            Self::YuniKorn => None,
            // This name is also a label's value.
            Self::Coscheduling => {
                Some((Kind::CoschedulingPodGroup, names::shortened(app.name(), "pg", names::MAX_LABEL_LENGTH)))
            }
        }
    }
}

/// Whether the manifest puts its driver in a Volcano PodGroup of the user's own.
fn has_own_group(app: &Application) -> bool {
    app.spec.as_ref().is_ok_and(|spec| {
        let fields = &spec.driver.pod;
        let in_template = fields.template.as_ref().and_then(|pod| pod.metadata.as_ref()?.annotations.as_ref());
        in_template.into_iter().chain([&fields.annotations]).any(|all| all.contains_key(VOLCANO_GROUP))
            || spec.spark_conf.contains_key(&format!("spark.kubernetes.driver.annotation.{VOLCANO_GROUP}"))
    })
}

/// Sends the pods of both roles to the scheduler, marked as members of their group.
pub(super) fn prepare(
    app: &Application,
    spec: &mut Cow<SparkApplicationSpec>,
    options: &Options,
) -> Result<(), SpecError> {
    let Some(name) = chosen_name(spec, options).map(str::to_owned) else { return Ok(()) };
    let scheduler = scheduler(spec, options)?;
    let group = scheduler.and_then(|scheduler| scheduler.pod_group(app)).map(|(_, name)| name).unwrap_or_default();
    let SparkApplicationSpec { driver, executor, batch_scheduler_options, .. } = spec.to_mut();
    let queue = batch_scheduler_options.as_ref().and_then(|fields| given(&fields.queue));
    for (role, fields) in [(Role::Driver, &mut driver.pod), (Role::Executor, &mut executor.pod)] {
        fields.scheduler_name = Some(name.clone());
        match scheduler {
            Some(Scheduler::Volcano) if !has_own_group(app) => {
                fields.annotations.extend(entries([(VOLCANO_GROUP, &group)]));
            }
            Some(Scheduler::Coscheduling) => fields.labels.extend(entries([(COSCHEDULING_GROUP, &group)])),
            Some(Scheduler::YuniKorn) => {
                fields.annotations.insert(YUNIKORN_GROUP.to_owned(), task_group_name(role));
                fields.labels.extend(queue.map(|queue| ("queue".to_owned(), queue.to_owned())));
            }
            _ => {}
        }
    }
    Ok(())
}

pub(super) fn complete(plan: &mut Plan, driver: &mut Pod, executor: &Pod) -> Result<(), SpecError> {
    let (spec, scheduler) = (plan.spec, scheduler(plan.spec, plan.options)?);
    let Some(scheduler) = scheduler.filter(|&scheduler| scheduler != Scheduler::Volcano || !has_own_group(plan.app))
    else {
        if given(&spec.batch_scheduler).is_some() && !plan.options.enable_batch_scheduler {
            let why = "the chart's controller.batchScheduler.enable is off, so batchScheduler only names the scheduler";
            plan.ignore("gang scheduling", why);
        } else if spec.batch_scheduler_options.is_some() {
            plan.ignore("batchSchedulerOptions", "the operator makes no group for this application");
        }
        return Ok(());
    };
    let no_fields = BatchSchedulerOptions { queue: None, priority_class_name: None, resources: BTreeMap::new() };
    let fields = spec.batch_scheduler_options.as_ref().unwrap_or(&no_fields);
    let (queue, priority) = (given(&fields.queue), given(&fields.priority_class_name));
    for (field, is_ignored) in [
        ("queue", queue.is_some() && scheduler == Scheduler::Coscheduling),
        ("priorityClassName", priority.is_some() && scheduler != Scheduler::Volcano),
        ("resources", !fields.resources.is_empty() && scheduler == Scheduler::YuniKorn),
    ] {
        if is_ignored {
            plan.ignore(&format!("batchSchedulerOptions.{field}"), "this scheduler's groups have no such setting");
        }
    }

    let executors = initial_executors(plan.conf)?;
    let Some((kind, name)) = scheduler.pod_group(plan.app) else {
        let mut groups = vec![task_group(Role::Driver, driver, 1)?];
        // YuniKorn refuses a group with no members.
        if executors > 0 {
            groups.push(task_group(Role::Executor, executor, executors)?);
        }
        driver.annotations_mut().insert(YUNIKORN_GROUPS.to_owned(), json!(groups).to_string());
        return Ok(());
    };
    let resources = if fields.resources.is_empty() {
        Requests::of(driver)?.plus(&Requests::of(executor)?, executors).quantities()
    } else {
        fields.resources.clone()
    };
    let mut group = json!({ "minMember": 1, "minResources": resources });
    if scheduler == Scheduler::Volcano {
        group["queue"] = json!(queue);
        group["priorityClassName"] = json!(priority);
    }
    plan.add(kind, &name, json!({ "spec": without_nulls(group) }));
    Ok(())
}

/// How many executors the driver asks for when it starts.
fn initial_executors(conf: &SparkConf) -> Result<u32, ConfError> {
    static IS_DYNAMIC: ConfigEntry<bool> = ConfigEntry::boolean("spark.dynamicAllocation.enabled").default("false");
    let count = |key| conf.get_optional(&ConfigEntry::<u32>::parsed(key));
    let instances = count("spark.executor.instances")?;
    if !conf.get(&IS_DYNAMIC)? {
        return Ok(instances.unwrap_or(2));
    }
    let floor = count("spark.dynamicAllocation.minExecutors")?.max(count("spark.dynamicAllocation.initialExecutors")?);
    Ok(floor.max(instances).unwrap_or(0))
}

fn task_group_name(role: Role) -> String {
    format!("spark-{role}")
}

/// YuniKorn holds a group's room with placeholder pods, which have to fit wherever the real ones do.
fn task_group(role: Role, pod: &Pod, members: u32) -> Result<Value, SpecError> {
    let spec = pod.spec.as_ref();
    // With these labels a placeholder would be taken for a driver or an executor.
    let is_identity = |key: &str| key.starts_with("sparkoperator.k8s.io/") || key.starts_with("spark-");
    let labels: BTreeMap<_, _> = pod.labels().iter().filter(|(key, _)| !is_identity(key)).collect();
    Ok(without_nulls(json!({
        "name": task_group_name(role),
        "minMember": members,
        "minResource": Requests::of(pod)?.quantities(),
        "labels": labels,
        "nodeSelector": spec.map(|spec| &spec.node_selector),
        "tolerations": spec.map(|spec| &spec.tolerations),
        "affinity": spec.map(|spec| &spec.affinity),
        "topologySpreadConstraints": spec.map(|spec| &spec.topology_spread_constraints),
    })))
}

fn without_nulls(mut object: Value) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    object
}
