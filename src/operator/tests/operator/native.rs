//! Rust and Python programs, dynamic allocation, monitoring and credentials on the native engine.

use firesteel_operator::submission::Submission;
use serde_json::{Value, json};

use crate::fixtures::{assert_contains, both_pods, build, merge, properties};
use crate::submission::{env, main_container};

const PROPERTIES: &str = "/opt/firesteel/conf/spark.properties";

fn with(mut spec: Value, changes: Value) -> Value {
    merge(&mut spec, changes);
    // The merge drops a null, which is needed to take the inline SQL away.
    spec["sql"] = Value::Null;
    spec
}

fn rust(changes: Value) -> Value {
    with(json!({ "type": "Rust", "image": "app:1" }), changes)
}

fn python(changes: Value) -> Value {
    with(json!({ "type": "Python", "engine": "Native", "mainApplicationFile": "local:///job.py" }), changes)
}

fn driver(submission: &Submission) -> Value {
    main_container(&json!(submission.driver)).clone()
}

#[test]
fn a_rust_program_gets_its_own_command_line_and_finds_its_settings_by_a_variable() {
    let arguments = json!(["--master", "$(HOME)", ""]);
    for (file, command) in [(json!(null), json!(null)), (json!("local:///bin/a$b"), json!(["/bin/a$$b"]))] {
        let submission = build(rust(json!({ "mainApplicationFile": file, "arguments": arguments }))).unwrap();
        let [driver, executor] = both_pods(&submission);
        let main = main_container(&driver);
        assert_eq!((&main["image"], &main["command"]), (&json!("app:1"), &command));
        assert_eq!(main["args"], json!(["--master", "$$(HOME)", ""]));
        assert_eq!(env(&driver, "SPARK_PROPERTIES_FILE")["value"], PROPERTIES);
        assert_eq!(properties(&submission).get_raw("spark.master"), Some("k8s://https://kubernetes.default.svc"));
        assert_eq!(main_container(&executor)["image"], Value::Null, "the driver gives executors its own");
        assert_eq!(submission.warnings, [""; 0]);
    }
}

#[test]
fn a_python_script_is_submitted_on_the_image_with_python_and_with_room_for_its_workers() {
    let changes = json!({
        "arguments": ["-v"],
        "pythonVersion": "3",
        "deps": { "pyFiles": ["/a.py", " /b.zip"] },
        "executor": { "memory": "2g" },
        "sparkConf": { "spark.executor.pyspark.memory": "100m" },
    });
    let submission = build(python(changes)).unwrap();
    let main = driver(&submission);
    assert_eq!(main["image"], "python:1");
    let args = main["args"].as_array().unwrap();
    assert_eq!(json!(args[6..]), json!([PROPERTIES, "--py-files", "/a.py,/b.zip", "local:///job.py", "-v"]));
    let memory = &main_container(&both_pods(&submission)[1])["resources"]["limits"]["memory"].clone();
    assert_eq!(memory, &format!("{}Mi", 2048 + 819 + 100));
}

#[test]
fn a_program_that_cannot_run_is_refused_with_the_cause() {
    for (spec, expected) in [
        (rust(json!({ "image": null })), "type Rust needs an image"),
        (rust(json!({ "mainApplicationFile": "s3a://bucket/app" })), "and not on s3a://"),
        (rust(json!({ "deps": { "pyFiles": ["a.py"] } })), "not supported yet: deps"),
        (python(json!({ "mainApplicationFile": null })), "mainApplicationFile must be set"),
        (python(json!({ "pythonVersion": "2", "deps": { "jars": ["a"] } })), "not supported yet: pythonVersion, deps"),
        (python(json!({ "mainApplicationFile": "s3a://id:hun/ter2@bucket/a.py" })), "must not hold a credential"),
        (python(json!({ "deps": { "pyFiles": ["s3://id:hunter2@bucket/a.py"] } })), "must not hold a credential"),
    ] {
        let refusal = build(spec).unwrap_err().to_string();
        assert_contains(&refusal, expected);
        assert!(!refusal.contains("ter2"), "{refusal}");
    }
}

#[test]
fn a_main_file_on_a_store_is_left_for_the_driver_to_fetch() {
    for url in ["s3://b/a.sql", "s3a://b/at=12:00/a@b.sql", "gs://b/a.sql", "abfss://c@a.dfs.core.windows.net/a.sql"] {
        let submission = build(json!({ "sql": null, "mainApplicationFile": url })).unwrap();
        assert_eq!(driver(&submission)["args"].as_array().unwrap().last().unwrap(), url);
    }
}

#[test]
fn credentials_reach_both_roles_and_stand_nowhere_but_in_the_secret() {
    let names = [
        "AWS_ACCESS_KEY_ID",
        "AWS_SECRET_ACCESS_KEY",
        "AWS_SESSION_TOKEN",
        "AZURE_CLIENT_SECRET",
        "AZURE_STORAGE_ACCOUNT_KEY",
        "AZURE_STORAGE_SAS_KEY",
        "GOOGLE_SERVICE_ACCOUNT_KEY",
    ];
    let role = json!({
        "env": names.map(|name| json!({ "name": name, "value": "hunter2" })),
        "envFrom": [{ "secretRef": { "name": "store" } }],
    });
    let spec = json!({
        "hadoopConf": { "fs.s3a.secret.key": "hunter2" },
        "sparkConf": { "spark.hadoop.fs.s3a.access.key": "hunter2" },
        "monitoring": { "exposeDriverMetrics": true, "exposeExecutorMetrics": true },
        "driver": role,
        "executor": role,
    });
    for spec in [rust(spec.clone()), python(spec.clone()), spec] {
        let submission = build(spec).unwrap();
        for key in ["spark.hadoop.fs.s3a.secret.key", "spark.hadoop.fs.s3a.access.key"] {
            assert_eq!(properties(&submission).get_raw(key), Some("hunter2"));
        }
        let pods = both_pods(&submission);
        for pod in &pods {
            assert!(names.iter().all(|name| env(pod, name)["valueFrom"]["secretKeyRef"].is_object()), "{pod}");
            assert_eq!(main_container(pod)["envFrom"], role["envFrom"]);
        }
        let companions: Vec<_> = submission.companions.iter().map(|companion| &companion.object).collect();
        assert!(!json!([pods, companions, submission.warnings]).to_string().contains("hunter2"));
    }
}

#[test]
fn dynamic_allocation_becomes_the_drivers_settings_and_leaves_the_instances_open() {
    let allocation = json!({ "enabled": true, "minExecutors": 1, "maxExecutors": 9, "shuffleTrackingTimeout": 500 });
    let conf = properties(&build(json!({ "dynamicAllocation": allocation })).unwrap());
    let settings: Vec<_> =
        conf.with_prefix("spark.dynamicAllocation.").map(|(key, it)| format!("{key}={it}")).collect();
    let expected =
        "enabled=true maxExecutors=9 minExecutors=1 shuffleTracking.enabled=true shuffleTracking.timeout=500";
    assert_eq!(settings.join(" "), expected);
    assert!(!conf.contains("spark.executor.instances"));
}

#[test]
fn monitoring_points_prometheus_at_the_driver_for_the_roles_that_are_exposed() {
    for (of_driver, of_executors, path) in [
        (true, true, json!("/metrics")),
        (true, false, json!("/metrics/prometheus")),
        (false, true, json!("/metrics/executors/prometheus")),
        (false, false, json!(null)),
    ] {
        let monitoring = json!({ "exposeDriverMetrics": of_driver, "exposeExecutorMetrics": of_executors });
        let [driver, executor] = both_pods(&build(json!({ "monitoring": monitoring })).unwrap());
        assert_eq!(driver["metadata"]["annotations"]["prometheus.io/path"], path);
        assert_eq!(main_container(&driver)["ports"][0]["containerPort"] == 4040, !path.is_null());
        assert!(!executor.to_string().contains("prometheus"));
    }

    let exporter = json!({ "jmxExporterJar": "/agent.jar", "port": 8090, "portName": "scrape" });
    let monitoring = json!({ "exposeDriverMetrics": true, "exposeExecutorMetrics": true, "prometheus": exporter });
    let submission = build(json!({ "monitoring": monitoring })).unwrap();
    assert_eq!(properties(&submission).get_raw("spark.ui.port"), Some("8090"));
    assert_eq!(driver(&submission)["ports"], json!([{ "name": "scrape", "containerPort": 8090 }]));
    assert_contains(&submission.warnings.join("\n"), "monitoring.prometheus.jmxExporterJar has no effect");
}
