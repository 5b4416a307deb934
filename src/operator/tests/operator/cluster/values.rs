//! The chart's values, and above all those of a file that was written for Kubeflow's chart.

use firesteel_api::State;
use k8s_openapi::api::core::v1::Pod;
use kube::api::PostParams;
use serde::Deserialize;
use serde_json::{Value, json};

use super::harness::{Namespace, from_json, run, try_run};
use crate::fixtures::assert_contains;

const IGNORED: &str = "sparkoperator.k8s.io/ignored-values";

/// Sets something in each section of Kubeflow's chart.
const KUBEFLOW_VALUES: &str = r#"
commonLabels: {team: data}
image: {registry: ghcr.io, repository: kubeflow/spark-operator/controller, tag: 2.5.2}
hook: {upgradeCrd: true}
controller:
  replicas: 2
  workers: 10
  logLevel: debug
  logEncoder: json
  kubeAPIQPS: 20
  featureGates: [{name: PartialRestart, enabled: true}, {name: LoadSparkDefaults, enabled: false}]
  defaultTimeToLiveSeconds: 2592000
  scheduledSparkApplicationTimestampPrecision: seconds
  uiIngress:
    enable: true
    urlFormat: "{{$appName}}.spark.example.com"
    ingressClassName: nginx
    tls: [{hosts: ["*.spark.example.com"], secretName: wildcard}]
    annotations: {"example.com/note": 'a "quoted" text, with: commas'}
  batchScheduler: {enable: true, kubeSchedulerNames: [one, two]}
  driverPodDisruptionBudget: {enable: true}
  podDisruptionBudget: {enable: true}
  labels: {team: platform}
  volumeMounts: [{name: tmp, mountPath: /tmp}]
  podSecurityContext: {fsGroup: 185}
  topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway}]
webhook: {enable: true, port: 9443, resourceQuotaEnforcement: {enable: true}}
spark:
  jobNamespaces: [moved]
  serviceAccount: {annotations: {"example.com/role": reader}}
prometheus: {metrics: {prefix: "", labels: ""}}
sparkJobNamespace: moved
"#;

fn render(release: &str, values: &str) -> Result<Vec<Value>, String> {
    let text = try_run("helm", &["template", release, "charts/firesteel", "--values=-"], values)?;
    Ok(yaml_serde::Deserializer::from_str(&text).map(|document| Value::deserialize(document).unwrap()).collect())
}

fn of_kind<'a>(objects: &'a [Value], kind: &str) -> Vec<&'a Value> {
    objects.iter().filter(|object| object["kind"] == kind).collect()
}

/// The names of the values that a Deployment's annotation reports.
fn ignored(deployment: &Value) -> Vec<&str> {
    let report = deployment["metadata"]["annotations"][IGNORED].as_str().unwrap_or_default();
    report.lines().map(|line| line.split_once(": ").unwrap().0).collect()
}

#[tokio::test]
async fn a_values_file_for_kubeflows_chart_installs_and_what_has_no_effect_is_reported() {
    let namespace = Namespace::new("moved").await;
    let notes =
        run("helm", &["install", "moved", "charts/firesteel", "-nmoved", "--skip-crds", "-f-"], KUBEFLOW_VALUES);
    let deployment: Value =
        serde_json::from_str(&namespace.kubectl(&["get", "deployment", "moved-controller", "-ojson"])).unwrap();
    let expected = [
        "controller.kubeAPIQPS",
        "controller.logEncoder",
        "hook",
        "sparkJobNamespace",
        "webhook",
        "image.repository, image.tag",
        "webhook.resourceQuotaEnforcement",
        "controller.featureGates",
    ];
    assert_eq!(ignored(&deployment), expected);
    for name in expected {
        assert_contains(&notes, &format!("\n  {name}: "));
    }
    let pod = &deployment["spec"]["template"]["spec"];
    assert_eq!(pod["containers"][0]["image"], concat!("firesteel-operator:", env!("CARGO_PKG_VERSION")));
    let pod = json!({ "metadata": { "name": "operator" }, "spec": pod });
    namespace.api::<Pod>().create(&PostParams::default(), &from_json(pod)).await.unwrap();
    assert_contains(&namespace.kubectl(&["get", "serviceaccount", "spark-operator-spark", "-oyaml"]), "role: reader");
    assert_contains(&namespace.kubectl(&["get", "poddisruptionbudgets"]), "moved-controller-pdb");

    let _operator = namespace.release(deployment).start();
    namespace.apply("job", json!({})).await;
    namespace.reaches("job", State::Submitted).await;
}

#[tokio::test]
async fn an_account_that_another_release_owns_is_left_alone_and_made_again_once_it_is_gone() {
    let namespace = Namespace::new("beside").await;
    let helm = ["upgrade", "-i", "beside", "charts/firesteel", "-nbeside", "--skip-crds"];
    let upgrade = || run("helm", &[&helm[..], &["--set=spark.jobNamespaces={beside}"]].concat(), "");
    namespace.kubectl(&["create", "serviceaccount", "spark-operator-spark"]);
    assert_contains(&upgrade(), "beside/spark-operator-spark is not this release's");
    namespace.kubectl(&["delete", "serviceaccount", "spark-operator-spark"]);
    // The second upgrade finds the account that the first one made.
    for _ in 0..2 {
        assert!(!upgrade().contains("WARNING"));
        namespace.kubectl(&["get", "serviceaccount", "spark-operator-spark"]);
    }
}

#[test]
fn the_defaults_are_all_honoured_and_a_misspelt_value_is_reported() {
    assert_eq!(ignored(of_kind(&render("a", "").unwrap(), "Deployment")[0]), [""; 0]);
    let objects = render("a", "{controller: {uiService: {enabled: false}}, spark: {jobNamespace: [b]}}").unwrap();
    assert_eq!(ignored(of_kind(&objects, "Deployment")[0]), ["controller.uiService.enabled", "spark.jobNamespace"]);
}

#[test]
fn apache_sparks_account_has_the_name_that_kubeflows_chart_would_give_and_native_drivers_have_their_own() {
    for (release, values, expected) in [
        ("firesteel", "", ["firesteel-spark", "spark-operator-spark"]),
        ("spark-operator", "", ["spark-operator-native", "spark-operator-spark"]),
        ("my-spark-operator", "", ["my-spark-operator-native", "my-spark-operator-spark"]),
        ("firesteel", "fullnameOverride: ours", ["ours-native", "ours-spark"]),
        ("firesteel", "spark: {serviceAccount: {name: spark}}", ["firesteel-spark", "spark"]),
    ] {
        let objects = render(release, values).unwrap();
        let accounts = of_kind(&objects, "ServiceAccount");
        let names: Vec<_> = accounts[1..].iter().map(|account| account["metadata"]["name"].as_str().unwrap()).collect();
        assert_eq!(names, expected);
    }
}

#[test]
fn a_pod_monitor_scrapes_the_metrics_port_and_path() {
    let objects =
        render("a", "prometheus: {podMonitor: {create: true}, metrics: {endpoint: /m, portName: p}}").unwrap();
    let endpoint = json!({ "port": "p", "path": "/m", "scheme": "http", "interval": "5s" });
    assert_eq!(of_kind(&objects, "PodMonitor")[0]["spec"]["podMetricsEndpoints"], json!([endpoint]));
}

#[test]
fn alerts_and_the_dashboard_follow_the_prefix_of_the_metrics() {
    let values =
        "prometheus: {metrics: {prefix: my-}, dashboard: {create: true}, applicationPodMonitor: {create: true},
                  rules: {create: true, disabled: [SparkExecutorsFailing], alertLabels: {severity: page}}}";
    let objects = render("a", values).unwrap();
    assert_eq!(ignored(of_kind(&objects, "Deployment")[0]), [""; 0]);
    let rules = &of_kind(&objects, "PrometheusRule")[0]["spec"]["groups"][0]["rules"];
    for rule in rules.as_array().unwrap() {
        assert_ne!(rule["alert"], "SparkExecutorsFailing");
        assert_eq!(rule["labels"]["severity"], "page");
    }
    for queries in [rules.to_string(), of_kind(&objects, "ConfigMap")[0]["data"].to_string()] {
        assert_contains(&queries, "my_spark_operator_leader");
        assert_eq!(queries.matches("spark_").count(), queries.matches("my_spark_").count(), "{queries}");
    }
}

#[test]
fn the_history_server_has_a_buckets_credentials_from_a_secret_and_drivers_are_sent_there() {
    let values = "history: {enable: true, bucket: 's3a://logs/a b', credentialsSecret: keys,
        sparkConf: {spark.ui.retainedTasks: 1000000}, applications: {enable: true, sparkConf: {spark.a: false}}}";
    let objects = render("a", values).unwrap();
    let [operator, history] = of_kind(&objects, "Deployment")[..] else { panic!("{objects:?}") };
    assert_eq!(ignored(operator), [""; 0]);
    let (pod, operator) = (&history["spec"]["template"], &operator["spec"]);
    assert_ne!(history["spec"]["selector"], operator["selector"]);
    let container = &pod["spec"]["containers"][0];
    let args = ["history", "--host=0.0.0.0", "--dir=s3a://logs/a b", "--conf=spark.ui.retainedTasks=1000000"];
    assert_eq!(container["args"], json!(args));
    assert_eq!(container["envFrom"], json!([{ "secretRef": { "name": "keys" } }]));
    let conf = json!({ "spark.a": "false", "spark.eventLog.dir": "s3a://logs/a b", "spark.eventLog.enabled": "true" });
    let args = operator["template"]["spec"]["containers"][0]["args"].as_array().unwrap();
    assert!(args.contains(&json!(format!("--event-log-conf={conf}"))), "{args:?}");
}

#[test]
fn values_that_contradict_each_other_are_refused() {
    for (values, cause) in [
        ("controller: {replicas: 2, leaderElection: {enable: false}}", "needs controller.leaderElection.enable"),
        ("history: {enable: true}", "one of history.claimName and history.bucket"),
        ("history: {applications: {enable: true}, bucket: logs}", "history.bucket must be a URL"),
        ("history: {enable: true, claimName: a, sparkConf: {spark.hadoop.fs.s3a.secret.key: b}}", "in a Secret"),
        ("controller: {podDisruptionBudget: {enable: true}}", "needs controller.replicas above 1"),
        ("prometheus: {podMonitor: {create: true}, metrics: {enable: false}}", "needs prometheus.metrics.enable"),
        ("prometheus: {rules: {create: true}, metrics: {enable: false}}", "needs prometheus.metrics.enable"),
        ("prometheus: {rules: {create: true, disabled: [Stuck]}}", "there is no alert Stuck"),
    ] {
        assert_contains(&render("a", values).unwrap_err(), cause);
    }
}
