//! The API server accepts what an application has beside its pods, and it goes when the run ends.

use firesteel_api::State;
use k8s_openapi::api::core::v1::Pod;
use serde_json::{Value, json};

use super::harness::{Namespace, eventually, run, try_run};
use crate::fixtures::{assert_contains, exited};
use crate::kubeflow::spec;

/// Defines a scheduler's PodGroup with these fields, so that the API server drops any other.
async fn define_pod_group(group: &str, version: &str, text_fields: &[&str]) {
    let amounts = json!({ "type": "object", "additionalProperties": { "x-kubernetes-int-or-string": true } });
    let mut fields = json!({ "minMember": { "type": "integer" }, "minResources": amounts });
    for field in text_fields {
        fields[field] = json!({ "type": "string" });
    }
    let schema = json!({ "type": "object", "properties": { "spec": { "type": "object", "properties": fields } } });
    let definition = json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": { "name": format!("podgroups.{group}") },
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": { "kind": "PodGroup", "plural": "podgroups" },
            "versions": [{ "name": version, "served": true, "storage": true, "schema": { "openAPIV3Schema": schema } }],
        },
    });
    run("kubectl", &["apply", "-f-"], &definition.to_string());
    eventually(async || try_run("kubectl", &["get", &format!("podgroups.{group}")], "")).await;
}

impl Namespace {
    /// Every object of these kinds, which are separated by commas.
    pub fn objects(&self, kinds: &str) -> Vec<Value> {
        let list: Value = serde_json::from_str(&self.kubectl(&["get", kinds, "-ojson"])).unwrap();
        list["items"].as_array().unwrap().clone()
    }

    /// Installs the chart for this namespace alone, with further values.
    pub fn install_and_set(&self, values: &str) -> super::harness::Release {
        self.install_with(&format!(
            "spark.jobNamespaces={{{}}},controller.leaderElection.enable=false,{values}",
            self.name
        ))
    }

    async fn has_none(&self, kinds: &str) {
        eventually(async || Some(self.objects(kinds)).filter(|left| !left.is_empty()).map_or(Ok(()), Err)).await;
    }
}

#[tokio::test]
async fn report_26_a_scheduled_run_of_the_longest_name_gets_every_object() {
    let namespace = Namespace::new("long-names").await;
    let values = "controller.uiIngress.enable=true,controller.uiIngress.urlFormat=ui.example/spark,\
                  controller.driverPodDisruptionBudget.enable=true";
    let _operator = namespace.install_and_set(values).start();
    let exporter = json!({ "jmxExporterJar": "/jmx.jar" });
    let mut template = spec(json!({
        "monitoring": { "exposeDriverMetrics": true, "exposeExecutorMetrics": true, "prometheus": exporter },
        "driverIngressOptions": [{ "servicePort": 4440, "ingressURLFormat": "{{$appName}}.example" }],
        "driverPodDisruptionBudget": true,
    }));
    template.as_object_mut().unwrap().remove("sql");
    let parent = "x".repeat(63);
    namespace
        .schedule(&parent, json!({ "schedule": "@every 1s", "concurrencyPolicy": "Forbid", "template": template }));
    let name = namespace.schedule_where(&parent, |status| !status.last_run_name.is_empty()).await.last_run_name;

    let info = namespace.reaches(&name, State::Submitted).await.driver_info;
    assert_eq!(info.web_ui_ingress_address.as_deref(), Some("http://ui.example/spark"));
    let counts = ["services", "ingresses", "poddisruptionbudgets"].map(|kind| namespace.objects(kind).len());
    assert_eq!(counts, [3, 2, 1]);
    namespace.kubectl(&["get", "configmap", &format!("{name}-prom-conf")]);
    namespace.create_executor(&name, 1).await;
}

#[tokio::test]
async fn report_27_ui_trouble_stops_no_job_and_the_charts_switch_works() {
    let namespace = Namespace::new("ui-trouble").await;
    let operator = namespace.install().start();
    namespace.kubectl(&["create", "service", "clusterip", "taken-ui-svc", "--tcp=80"]);
    namespace.apply("taken", spec(json!({}))).await;
    namespace.apply("invalid", spec(json!({ "sparkUIOptions": { "serviceType": "Sideways" } }))).await;
    for (name, cause) in [("taken", "belongs to something else"), ("invalid", "Sideways")] {
        assert_eq!(namespace.reaches(name, State::Submitted).await.driver_info.web_ui_service_name, None);
        assert_contains(&namespace.event(name, "SparkApplicationObjectNotCreated").await, cause);
    }

    drop(operator);
    let _operator = namespace.install_and_set("controller.uiService.enable=false").start();
    namespace.apply("off", spec(json!({}))).await;
    assert_eq!(namespace.reaches("off", State::Submitted).await.driver_info.web_ui_service_name, None);
    assert_eq!(namespace.kubectl(&["get", "service", "off-ui-svc", "--ignore-not-found"]), "");
}

#[tokio::test]
async fn report_30_services_go_when_the_run_ends_and_service_links_can_be_turned_off() {
    let namespace = Namespace::new("ui-removal").await;
    let values = "controller.uiIngress.enable=true,controller.uiIngress.urlFormat=ui.example,\
                  controller.driverPodDisruptionBudget.enable=true";
    let _operator = namespace.install_and_set(values).start();
    let role = json!({ "template": { "spec": { "enableServiceLinks": false } } });
    namespace.apply("job", spec(json!({ "driver": role, "executor": role, "driverPodDisruptionBudget": true }))).await;

    let info = namespace.reaches("job", State::Submitted).await.driver_info;
    let address = namespace.kubectl(&["get", "service", "job-ui-svc", "-ojsonpath={.spec.clusterIP}:4040"]);
    assert_eq!((info.web_ui_address, info.web_ui_ingress_name.as_deref()), (Some(address), Some("job-ui-ingress")));
    assert_eq!(namespace.kubectl(&["get", "pdb", "job-driver", "-ojsonpath={.spec.minAvailable}"]), "1");
    for pod in ["job-driver".to_owned(), namespace.create_executor("job", 1).await] {
        assert_eq!(namespace.api::<Pod>().get(&pod).await.unwrap().spec.unwrap().enable_service_links, Some(false));
    }

    namespace.set_status("job-driver", exited("driver", 0, "")).await;
    namespace.reaches("job", State::Completed).await;
    namespace.has_none("services,ingresses,poddisruptionbudgets").await;
}

#[tokio::test]
async fn a_pod_group_lasts_as_long_as_its_run_and_follows_an_edit() {
    let namespace = Namespace::new("gangs").await;
    let values = "controller.batchScheduler.enable=true,controller.batchScheduler.kubeSchedulerNames={plugins}";
    let _operator = namespace.install_and_set(values).start();
    namespace.apply("early", json!({ "batchScheduler": "volcano" })).await;
    assert_contains(&namespace.failure("early").await, "PodGroup spark-early-pg");
    assert!(namespace.list::<Pod>("early").await.is_empty());

    define_pod_group("scheduling.volcano.sh", "v1beta1", &["queue", "priorityClassName"]).await;
    define_pod_group("scheduling.x-k8s.io", "v1alpha1", &[]).await;
    let (volcano, plugins) = ("podgroups.scheduling.volcano.sh", "podgroups.scheduling.x-k8s.io");
    let options = json!({ "queue": "etl", "priorityClassName": "high" });
    let fields =
        json!({ "batchScheduler": "volcano", "batchSchedulerOptions": options, "executor": { "instances": 2 } });
    namespace.apply("job", spec(fields)).await;
    let first = namespace.reaches("job", State::Submitted).await.submission_id;
    let size = json!({ "cpu": "3", "memory": "4224Mi" });
    let expected = json!({ "minMember": 1, "minResources": size, "queue": "etl", "priorityClassName": "high" });
    assert_eq!(namespace.objects(volcano)[0]["spec"], expected);
    let driver = &namespace.objects("pods")[0];
    assert_eq!(driver["metadata"]["annotations"]["scheduling.k8s.io/group-name"], "spark-job-pg");
    assert_eq!(driver["spec"]["schedulerName"], "volcano");

    namespace.edit("job", json!({ "batchScheduler": "plugins" })).await;
    namespace
        .status_where("job", |status| {
            status.application_state.state == State::Submitted && status.submission_id != first
        })
        .await;
    namespace.has_none(volcano).await;
    assert_eq!(namespace.objects(plugins)[0]["spec"], json!({ "minMember": 1, "minResources": size }));
    namespace.set_status("job-driver", exited("driver", 1, "")).await;
    namespace.has_none(plugins).await;
}
