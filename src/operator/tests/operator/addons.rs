//! Services, Ingresses, monitoring, gangs and disruption budgets, as an attempt is built with them.

use clap::Parser;
use firesteel_operator::addons::Options;
use firesteel_operator::submission::{self, Defaults, SpecError, Submission};
use regex::Regex;
use serde_json::{Value, json};

use crate::fixtures::{assert_contains, both_pods, decode, defaults, properties, stored};
use crate::kubeflow::spec;

#[derive(Parser)]
struct Flags {
    #[command(flatten)]
    options: Options,
}

const GANGS: &[&str] = &["--enable-batch-scheduler=true", "--kube-scheduler-names=other,plugins"];

fn try_build(flags: &[&str], spec: Value) -> Result<Submission, SpecError> {
    let addons = Flags::parse_from([&["operator"], flags].concat()).options;
    submission::build(&decode(&stored(spec)), "0a1b2c3d-0000", "secret", &Defaults { addons, ..defaults() })
}

fn build(flags: &[&str], spec: Value) -> Submission {
    try_build(flags, spec).unwrap()
}

/// The companion of that name, or null.
fn object(submission: &Submission, name: &str) -> Value {
    json!(submission.companions.iter().map(|it| &it.object).find(|it| it.metadata.name.as_deref() == Some(name)))
}

#[test]
fn the_flags_default_to_what_the_options_do() {
    assert_eq!(format!("{:?}", Flags::parse_from(["operator"]).options), format!("{:?}", Options::default()));
    for bad in ["--ingress-url-format={{$name}}.example", "--ingress-tls={}", "--ingress-annotations=[1]"] {
        assert!(Flags::try_parse_from(["operator", bad]).is_err(), "{bad}");
    }
}

#[test]
fn the_ui_service_follows_its_options_and_keeps_its_own_labels() {
    let conf = json!({ "spark.ui.port": "4045" });
    let port = |changes| object(&build(&[], spec(changes)), "job-ui-svc")["spec"]["ports"][0].clone();
    let default = json!({ "name": "spark-driver-ui-port", "port": 4045, "targetPort": 4045 });
    assert_eq!(port(json!({ "sparkConf": conf })), default);
    assert_eq!(port(json!({ "sparkConf": conf, "sparkUIOptions": {} }))["port"], 4040);

    let fields = json!({
        "servicePort": 80, "servicePortName": "http", "serviceType": "NodePort", "serviceAnnotations": { "a": "b" },
        "serviceLabels": { "team": "x", "sparkoperator.k8s.io/app-name": "another" },
    });
    let service = object(&build(&[], spec(json!({ "sparkUIOptions": fields }))), "job-ui-svc");
    let selector = json!({ "sparkoperator.k8s.io/app-name": "job", "spark-role": "driver" });
    let ports = json!([{ "name": "http", "port": 80, "targetPort": 4040 }]);
    assert_eq!(service["spec"], json!({ "type": "NodePort", "selector": selector, "ports": ports }));
    assert_eq!(service["metadata"]["annotations"], json!({ "a": "b" }));
    assert_eq!(service["metadata"]["labels"]["team"], "x");
    assert_eq!(service["metadata"]["labels"]["sparkoperator.k8s.io/app-name"], "job");
}

#[test]
fn a_driver_with_no_web_page_gets_no_service_for_it() {
    let off = json!({ "sparkConf": { "spark.ui.enabled": "false" }, "sparkUIOptions": {} });
    let submission = build(&[], spec(off));
    assert!(object(&submission, "job-ui-svc").is_null());
    assert_contains(&submission.warnings.join("\n"), "sparkUIOptions has no effect: spark.ui.enabled is false");
}

#[test]
fn a_native_driver_gets_a_service_only_if_it_or_an_ingress_is_asked_for() {
    assert!(build(&[], json!({})).companions.is_empty());
    let asked = build(&[], json!({ "sparkUIOptions": {}, "sparkConf": { "spark.ui.port": "4045" } }));
    assert_eq!(object(&asked, "job-ui-svc")["spec"]["ports"][0]["targetPort"], 4045);
    let entry = json!({ "servicePort": 1, "ingressURLFormat": "sidecar.example" });
    assert!(object(&build(&[], json!({ "driverIngressOptions": [entry] })), "job-ing-1").is_object());

    for format in ["a.example/b", "a.example/b/"] {
        let submission = build(&[&format!("--ingress-url-format={format}")], json!({}));
        assert!(object(&submission, "job-ui-svc").is_object() && object(&submission, "job-ui-ingress").is_object());
        assert_eq!(submission.driver_info.web_ui_ingress_address.as_deref(), Some("http://a.example/b/"));
        assert_eq!(properties(&submission).get_raw("spark.ui.proxyBase"), None);
    }
}

#[test]
fn a_url_format_gives_the_ingress_its_host_and_path() {
    for (format, address, host, base) in [
        ("{{$appName}}.{{ $appNamespace }}.example", "http://job.team.example", "job.team.example", None),
        ("https://UI.example:8443/", "https://UI.example:8443/", "ui.example", None),
        ("ui.example/{{$appId}}/", "http://ui.example/spark-0a1b2c3d0000/", "ui.example", Some("/spark-0a1b2c3d0000")),
        ("/{{$appNamespace}}/{{$appName}}", "http:///team/job", "", Some("/team/job")),
    ] {
        let submission = build(&[&format!("--ingress-url-format={format}")], spec(json!({})));
        let (ingress, conf) = (object(&submission, "job-ui-ingress"), properties(&submission));
        assert_eq!(submission.driver_info.web_ui_ingress_address.as_deref(), Some(address));
        assert_eq!(ingress["spec"]["rules"][0]["host"], host);
        let path = &ingress["spec"]["rules"][0]["http"]["paths"][0];
        assert_eq!(path["path"], base.map_or("/".to_owned(), |base| format!("{base}(/|$)(.*)")));
        assert_eq!(path["backend"], json!({ "service": { "name": "job-ui-svc", "port": { "number": 4040 } } }));
        let rewrite = ingress["metadata"]["annotations"]["nginx.ingress.kubernetes.io/rewrite-target"].as_str();
        assert_eq!(rewrite, base.map(|_| "/$2"));
        assert_eq!(conf.get_raw("spark.ui.proxyBase"), base);
        assert_eq!(conf.get_raw("spark.ui.proxyRedirectUri"), base.map(|_| "/"));
    }
}

#[test]
fn an_ingress_takes_the_operators_settings_unless_it_has_its_own() {
    let flags = [
        "--ingress-url-format=ui.example",
        "--ingress-class-name=nginx",
        r#"--ingress-tls=[{"secretName":"shared"}]"#,
        r#"--ingress-annotations={"from":"operator"}"#,
    ];
    let entry = json!({
        "servicePort": 4440, "ingressURLFormat": "{{$appName}}.rest.example",
        "ingressAnnotations": { "own": "yes" }, "ingressTLS": [{ "secretName": "own" }],
    });
    let submission = build(&flags, spec(json!({ "driverIngressOptions": [entry] })));
    for (name, annotations, secret) in
        [("job-ui-ingress", json!({ "from": "operator" }), "shared"), ("job-ing-4440", json!({ "own": "yes" }), "own")]
    {
        let ingress = object(&submission, name);
        assert_eq!(ingress["metadata"]["annotations"], annotations);
        assert_eq!(ingress["spec"]["tls"], json!([{ "secretName": secret }]));
        assert_eq!(ingress["spec"]["ingressClassName"], "nginx");
    }
    let ports = json!([{ "name": "driver-ing-4440", "port": 4440, "targetPort": 4440 }]);
    assert_eq!(object(&submission, "job-driver-4440")["spec"]["ports"], ports);
}

#[test]
fn a_bad_driver_ingress_entry_is_named() {
    let good = json!({ "servicePort": 1, "ingressURLFormat": "a.example" });
    for (entry, fault) in [
        (json!({ "ingressURLFormat": "b" }), "servicePort is required"),
        (json!({ "servicePort": 2 }), "ingressURLFormat is required"),
        (json!({ "servicePort": 70000, "ingressURLFormat": "b" }), "servicePort must be"),
        (json!({ "servicePort": 1, "ingressURLFormat": "b" }), "servicePort repeats"),
        (json!({ "servicePort": 2, "ingressURLFormat": "a.example" }), "ingressURLFormat repeats"),
        (json!({ "servicePort": 2, "ingressURLFormat": "{{$app}}" }), "ingressURLFormat must be a URL"),
    ] {
        let error = try_build(&[], spec(json!({ "driverIngressOptions": [good, entry] }))).unwrap_err();
        assert_contains(&error.to_string(), &format!("driverIngressOptions[1].{fault}"));
    }
}

fn monitored(exporter: Value, more: Value) -> Submission {
    let monitoring = json!({ "exposeDriverMetrics": true, "exposeExecutorMetrics": false, "prometheus": exporter });
    let mut changes = json!({ "monitoring": monitoring });
    crate::fixtures::merge(&mut changes, more);
    build(&[], spec(changes))
}

#[test]
fn only_an_exposed_role_gets_the_exporter_and_it_keeps_its_own_options() {
    let conf = json!({ "sparkConf": { "spark.driver.extraJavaOptions": "-Dkept=1" } });
    let submission = monitored(json!({ "jmxExporterJar": "/jmx.jar" }), conf);
    let conf = properties(&submission);
    let options = "-Dkept=1 -javaagent:/jmx.jar=8090:/etc/metrics/conf/prometheus.yaml";
    assert_eq!(conf.get_raw("spark.driver.extraJavaOptions"), Some(options));
    assert_eq!(conf.get_raw("spark.executor.extraJavaOptions"), None);
    assert_eq!(conf.get_raw("spark.metrics.namespace"), Some("team.job"));
    assert_eq!(conf.get_raw("spark.metrics.conf"), Some("/etc/metrics/conf/metrics.properties"));
    for (pod, is_exposed) in both_pods(&submission).iter().zip([true, false]) {
        let main = &pod["spec"]["containers"][0];
        assert_eq!(pod["metadata"]["annotations"]["prometheus.io/port"] == "8090", is_exposed);
        assert_eq!(main["ports"].to_string().contains("jmx-exporter"), is_exposed);
        assert_contains(&main["volumeMounts"].to_string(), "/etc/metrics/conf");
        assert_contains(&pod["spec"]["volumes"].to_string(), "job-prom-conf-vol");
    }
    assert_contains(object(&submission, "job-prom-conf")["data"]["metrics.properties"].as_str().unwrap(), "JmxSink");
}

#[test]
fn files_in_the_image_need_no_config_map_and_given_text_is_kept() {
    let exporter = json!({ "jmxExporterJar": "/my jmx.jar", "port": 9000, "configFile": "/jmx.yaml" });
    let submission = monitored(exporter, json!({ "monitoring": { "metricsPropertiesFile": "/m.properties" } }));
    let conf = properties(&submission);
    assert_eq!(conf.get_raw("spark.driver.extraJavaOptions"), Some("\"-javaagent:/my jmx.jar=9000:/jmx.yaml\""));
    assert_eq!(conf.get_raw("spark.metrics.conf"), Some("/m.properties"));
    assert!(object(&submission, "job-prom-conf").is_null());

    let submission = monitored(Value::Null, json!({ "monitoring": { "metricsProperties": "a=b\n" } }));
    assert_eq!(object(&submission, "job-prom-conf")["data"], json!({ "metrics.properties": "a=b\n" }));
    assert_contains(&submission.warnings.join("\n"), "it needs monitoring.prometheus");
}

#[test]
fn the_default_exporter_rules_name_sparks_beans() {
    let files = object(&monitored(json!({ "jmxExporterJar": "/jmx.jar" }), json!({})), "job-prom-conf");
    let config: Value = yaml_serde::from_str(files["data"]["prometheus.yaml"].as_str().unwrap()).unwrap();
    let rules = config["rules"].as_array().unwrap().iter();
    let rules: Vec<_> = rules.map(|rule| (Regex::new(rule["pattern"].as_str().unwrap()).unwrap(), rule)).collect();
    for (bean, attribute, series) in [
        ("driver.BlockManager.memory.memUsed_MB", "Value", "spark_driver_BlockManager_memory.memUsed_MB"),
        ("driver.CodeGenerator.compilationTime", "Count", "spark_driver_CodeGenerator_compilationTime_count"),
        ("driver.spark.streaming.clicks.latency", "Value", "spark_structured_streaming_driver_latency"),
        ("12.executor.threadpool.activeTasks", "Value", "spark_executor_threadpool.activeTasks"),
        ("12.executor.bytesRead", "Count", "spark_executor_bytesRead_count"),
        ("12.jvm.heap.used", "Value", "spark_executor_jvm_heap.used"),
    ] {
        let text = format!("metrics<name=team.job.{bean}, type=gauges><>{attribute}: 1");
        let (found, rule) =
            rules.iter().find_map(|(pattern, rule)| Some((pattern.captures(&text)?, rule))).expect(bean);
        let fill = |text: &Value| {
            (1..found.len()).fold(text.as_str().unwrap().to_owned(), |text, group| {
                text.replace(&format!("${group}"), &found[group])
            })
        };
        assert_eq!(fill(&rule["name"]), series);
        assert_eq!([fill(&rule["labels"]["app_namespace"]), fill(&rule["labels"]["app_id"])], ["team", "job"]);
    }
}

fn min_resources(spec: Value) -> Value {
    object(&build(GANGS, spec), "spark-job-pg")["spec"]["minResources"].clone()
}

#[test]
fn report_29_a_pod_group_asks_for_the_sum_of_the_real_pod_requests() {
    let executor =
        json!({ "instances": 3, "memory": "2g", "coreRequest": "500m", "gpu": { "name": "a/gpu", "quantity": 1 } });
    let fields = json!({ "batchScheduler": "volcano", "driver": { "memory": "512m" }, "executor": executor });
    let with = |more: Value| {
        let mut fields = fields.clone();
        crate::fixtures::merge(&mut fields, more);
        fields
    };
    // The driver has 512 + 384, and each executor 2048 + 384.
    let plain = json!({ "cpu": "2500m", "memory": "8192Mi", "a/gpu": "3" });
    assert_eq!(min_resources(spec(fields.clone())), plain);
    assert_eq!(min_resources(fields.clone()), plain, "the native engine");
    assert_eq!(min_resources(spec(with(json!({ "memoryOverheadFactor": "0.5" }))))["memory"], "10112Mi");
    let python = json!({
        "type": "Python", "mainApplicationFile": "local:///job.py",
        "sparkConf": { "spark.executor.pyspark.memory": "100m" },
    });
    assert_eq!(min_resources(spec(with(python)))["memory"], format!("{}Mi", 896 + 3 * (2048 + 819 + 100)));
    let dynamic = json!({ "dynamicAllocation": { "enabled": true, "minExecutors": 1, "initialExecutors": 4 } });
    assert_eq!(min_resources(spec(with(dynamic)))["cpu"], "3");
    let chosen = json!({ "batchSchedulerOptions": { "resources": { "cpu": "9" } } });
    assert_eq!(min_resources(with(chosen)), json!({ "cpu": "9" }));
}

#[test]
fn sidecars_add_to_a_gang_and_init_containers_count_only_at_their_peak() {
    let container = |name: &str, resources: Value| json!({ "name": name, "image": "i", "resources": resources });
    let mut helper = container("helper", json!({ "requests": { "cpu": "0.25" }, "limits": { "cpu": "4" } }));
    helper["restartPolicy"] = json!("Always");
    let driver = json!({
        "sidecars": [container("side", json!({ "limits": { "memory": "0.5Gi" } }))],
        "initContainers": [helper, container("init", json!({ "requests": { "cpu": 3, "memory": "1Mi" } }))],
    });
    let resources = min_resources(json!({ "batchScheduler": "volcano", "driver": driver }));
    assert_eq!(resources, json!({ "cpu": "4250m", "memory": format!("{}Mi", 2 * 1408 + 512) }));
}

#[test]
fn every_form_of_quantity_is_read_exactly() {
    let sum = |text: &str| {
        let sidecar = json!({ "name": "s", "image": "i", "resources": { "requests": { "a/b": text } } });
        let built = try_build(GANGS, json!({ "batchScheduler": "volcano", "driver": { "sidecars": [sidecar] } }));
        built.map(|built| object(&built, "spark-job-pg")["spec"]["minResources"]["a/b"].clone())
    };
    let forms =
        [("1k", "1000"), ("1Ki", "1024"), ("1.5Gi", "1536Mi"), ("12e2", "1200"), ("2E-3", "2m"), (".1", "100m")];
    for (text, total) in forms.into_iter().chain([("1n", "1m"), ("1E", "1000000000000000000"), ("0", "0")]) {
        assert_eq!(sum(text).unwrap(), total, "{text}");
    }
    for text in ["1g", "-1", "", "1.2.3", "1e99", &"9".repeat(60)] {
        assert_contains(&sum(text).unwrap_err().to_string(), "a/b of container s");
    }
}

#[test]
fn yunikorn_gets_a_task_group_for_each_role_that_starts_with_pods() {
    let executor = json!({ "instances": 2, "labels": { "a": "b" }, "nodeSelector": { "pool": "x" }, "tolerations": [{ "key": "k" }] });
    let options = json!({ "queue": "root.etl", "priorityClassName": "high" });
    let submission =
        build(GANGS, json!({ "batchScheduler": "yunikorn", "batchSchedulerOptions": options, "executor": executor }));
    let groups = |submission: &Submission| -> Value {
        serde_json::from_str(
            &submission.driver.metadata.annotations.as_ref().unwrap()["yunikorn.apache.org/task-groups"],
        )
        .unwrap()
    };
    let size = json!({ "cpu": "1", "memory": "1408Mi" });
    let expected = json!([
        { "name": "spark-driver", "minMember": 1, "minResource": size, "labels": { "queue": "root.etl" } },
        {
            "name": "spark-executor", "minMember": 2, "minResource": size, "labels": { "a": "b", "queue": "root.etl" },
            "nodeSelector": { "pool": "x" }, "tolerations": [{ "key": "k" }],
        },
    ]);
    assert_eq!(groups(&submission), expected);
    for (pod, group) in both_pods(&submission).iter().zip(["spark-driver", "spark-executor"]) {
        assert_eq!(pod["metadata"]["annotations"]["yunikorn.apache.org/task-group-name"], group);
        assert_eq!(pod["metadata"]["labels"]["queue"], "root.etl");
        assert_eq!(pod["spec"]["schedulerName"], "yunikorn");
    }
    assert!(submission.companions.is_empty());
    assert_contains(&submission.warnings.join("\n"), "batchSchedulerOptions.priorityClassName has no effect");

    let none_at_first = spec(json!({ "batchScheduler": "yunikorn", "dynamicAllocation": { "enabled": true } }));
    assert_eq!(groups(&build(GANGS, none_at_first)).as_array().unwrap().len(), 1);
}

#[test]
fn the_default_scheduler_reaches_the_pods_unless_they_name_another() {
    let flags = [GANGS, &["--default-batch-scheduler=plugins"]].concat();
    let submission = build(&flags, spec(json!({})));
    for pod in both_pods(&submission) {
        assert_eq!(pod["spec"]["schedulerName"], "plugins");
        assert_eq!(pod["metadata"]["labels"]["scheduling.x-k8s.io/pod-group"], "job-pg");
    }
    assert_eq!(object(&submission, "job-pg")["apiVersion"], "scheduling.x-k8s.io/v1alpha1");
    assert!(build(&flags, json!({ "driver": { "schedulerName": "mine" } })).companions.is_empty());
}

#[test]
fn no_group_is_made_for_an_unknown_scheduler_a_users_own_group_or_when_gangs_are_off() {
    assert_contains(&try_build(GANGS, json!({ "batchScheduler": "vulcan" })).unwrap_err().to_string(), "vulcan is not");
    let own = json!({ "annotations": { "scheduling.k8s.io/group-name": "mine" } });
    let submission = build(GANGS, json!({ "batchScheduler": "volcano", "driver": own }));
    assert!(submission.companions.is_empty());
    assert_eq!(both_pods(&submission)[0]["metadata"]["annotations"]["scheduling.k8s.io/group-name"], "mine");

    let submission = build(&[], json!({ "batchScheduler": "volcano", "driverPodDisruptionBudget": true }));
    assert!(submission.companions.is_empty());
    assert_eq!(both_pods(&submission)[1]["spec"]["schedulerName"], "volcano");
    assert_contains(&submission.warnings[0], "controller.batchScheduler.enable is off");
    assert_contains(&submission.warnings[1], "controller.driverPodDisruptionBudget.enable is off");
}
