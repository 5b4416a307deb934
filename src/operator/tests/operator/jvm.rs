//! Applications on Apache Spark. `e2e/differential` compares the rest with the real `spark-submit`.

use firesteel_operator::submission::{self, Submission};
use serde_json::{Value, json};

use crate::fixtures::{
    assert_contains, both_pods, build, build_attempt, decode, defaults, file, merge, properties, stored,
};
use crate::submission::{env, main_container, mounted};

/// A Scala application with `spec` merged into its own.
pub fn scala(spec: Value) -> Value {
    let mut base = json!({
        "type": "Scala", "image": "spark:1", "mainClass": "Main", "mainApplicationFile": "local:///main.jar",
    });
    merge(&mut base, spec);
    base["sql"] = Value::Null;
    base
}

fn built(spec: Value) -> Submission {
    build(scala(spec)).unwrap()
}

fn args(submission: &Submission) -> Vec<String> {
    submission.driver.spec.as_ref().unwrap().containers[0].args.clone().unwrap()
}

fn service(submission: &Submission) -> Value {
    json!(submission.companions[0].object)
}

#[test]
fn report_19_the_executor_template_needs_nothing_more_from_the_operator() {
    let submission = built(json!({
        "volumes": [{ "name": "data", "persistentVolumeClaim": { "claimName": "big" } }],
        "executor": { "volumeMounts": [{ "name": "data", "mountPath": "/data" }] },
    }));
    let [driver, executor] = both_pods(&submission);
    assert_eq!(mounted(&executor, "/data").1["persistentVolumeClaim"]["claimName"], "big");
    let conf = properties(&submission);
    let (folder, name) = conf.get_raw("spark.kubernetes.executor.podTemplateFile").unwrap().rsplit_once('/').unwrap();
    let secret = &mounted(&driver, folder).1["secret"];
    assert_eq!(secret["secretName"], json!(submission.secret.metadata.name));
    assert_eq!(secret["items"], json!([{ "key": name, "path": name }]));
}

#[test]
fn report_22_spark_defaults_lie_beneath_the_manifest() {
    let text =
        "\u{feff}# Ours\r\nspark.executor.memory   4g \r\nspark.a file\r\nspark.b=file\r\nspark.master local\r\n";
    let config_map = serde_json::from_value(json!({ "data": { "spark-defaults.conf": text } })).unwrap();
    let spec = json!({ "sparkConfigMap": "conf", "sparkConf": { "spark.b": "manifest" } });
    for spec in [scala(spec.clone()), spec] {
        let app = decode(&stored(spec));
        assert_eq!(submission::spark_config_map(&app), Some("conf"));
        let submission = submission::build_with(&app, "id", "secret", &defaults(), Some(&config_map)).unwrap();
        let conf = properties(&submission);
        assert_eq!([conf.get_raw("spark.a"), conf.get_raw("spark.b")], [Some("file"), Some("manifest")]);
        assert_ne!(conf.get_raw("spark.master"), Some("local"));
        assert_contains(&submission.warnings.join("\n"), "spark.master in spark-defaults.conf of sparkConfigMap conf");
        let pods = both_pods(&submission);
        assert_eq!(main_container(&pods[1])["resources"]["requests"]["memory"], "4505Mi");
        for pod in &pods {
            assert_eq!(mounted(pod, "/etc/spark/conf").1["configMap"]["name"], "conf");
            assert_eq!(env(pod, "SPARK_CONF_DIR")["value"], "/etc/spark/conf");
        }
        assert_contains(&build_attempt(&app, "id").unwrap().warnings[0], "the ConfigMap could not be read");
    }
}

#[test]
fn the_operators_event_log_settings_are_for_applications_that_make_no_other_choice() {
    let volume = "spark.kubernetes.driver.volumes.persistentVolumeClaim.logs";
    let mut defaults = defaults();
    defaults.event_log_conf = serde_json::from_value(json!({
        "spark.eventLog.enabled": "true",
        "spark.eventLog.dir": "/logs",
        "spark.eventLog.compress": "true",
        format!("{volume}.options.claimName"): "shared",
        format!("{volume}.mount.path"): "/logs",
    }))
    .unwrap();
    for (own, dir, compress) in [
        (json!({}), Some("/logs"), Some("true")),
        (json!({ "spark.eventLog.enabled": "true", "spark.eventLog.compress": "false" }), Some("/logs"), Some("false")),
        (json!({ "spark.eventLog.enabled": "False" }), None, None),
        (json!({ "spark.eventLog.dir": "s3a://own" }), Some("s3a://own"), None),
    ] {
        let spec = json!({ "sparkConf": own });
        for spec in [scala(spec.clone()), spec] {
            let submission = submission::build(&decode(&stored(spec)), "id", "secret", &defaults).unwrap();
            let conf = properties(&submission);
            assert_eq!([conf.get_raw("spark.eventLog.dir"), conf.get_raw("spark.eventLog.compress")], [dir, compress]);
            let has_claim = both_pods(&submission).map(|pod| pod.to_string().contains(r#""claimName":"shared""#));
            assert_eq!(has_claim, [dir == Some("/logs"), false]);
        }
    }
}

#[test]
fn report_23_files_are_left_for_the_driver_to_fetch() {
    let submission = built(json!({
        "mainApplicationFile": "s3a://bucket/main.py",
        "mainClass": null,
        "deps": { "pyFiles": ["gs://bucket/a.zip", "/in/image.py"], "files": ["file:///data/b"] },
    }));
    assert_eq!(args(&submission)[3..], ["--class", "org.apache.spark.deploy.PythonRunner", "s3a://bucket/main.py"]);
    let conf = properties(&submission);
    assert_eq!(conf.get_raw("spark.submit.pyFiles"), Some("gs://bucket/a.zip,/in/image.py"));
    assert_eq!(conf.get_raw("spark.files"), Some("file:///data/b"));
}

#[test]
fn report_24_packages_are_resolved_by_the_driver_into_a_writable_folder() {
    let submission = built(json!({ "deps": { "packages": ["a:b:1", "c:d:2"] } }));
    let conf = properties(&submission);
    assert_eq!(conf.get_raw("spark.jars.packages"), Some("a:b:1,c:d:2"));
    let folder = conf.get_raw("spark.jars.ivy").unwrap().strip_suffix("/ivy").unwrap();
    assert_eq!(mounted(&json!(submission.driver), folder).1["emptyDir"], json!({}));

    let chosen = built(json!({ "sparkConf": { "spark.jars.packages": "a:b:1", "spark.jars.ivy": "/cache" } }));
    assert_eq!(properties(&chosen).get_raw("spark.jars.ivy"), Some("/cache"));
}

#[test]
fn report_25_every_name_up_to_63_characters_gives_legal_names() {
    let named = |name: &str| {
        let mut app = stored(scala(json!({})));
        app["metadata"]["name"] = json!(name);
        build_attempt(&decode(&app), "0a1b2c3d-0000")
    };
    let is_label = |text: &str| text.len() <= 63 && !text.starts_with('-') && !text.ends_with('-');
    let mut rng = fastrand::Rng::with_seed(25);
    for length in 1..=63 {
        let name: String = (1..=length).map(|at| if at > 1 && at < length && rng.bool() { '-' } else { 'a' }).collect();
        let submission = named(&name).unwrap();
        assert_eq!(submission.driver.metadata.name, Some(format!("{name}-driver")));
        assert!(is_label(service(&submission)["metadata"]["name"].as_str().unwrap()), "{name}");
        let conf = properties(&submission);
        let prefix = conf.get_raw("spark.kubernetes.executor.podNamePrefix").unwrap();
        assert!(is_label(&format!("{prefix}-exec-{}", i32::MAX)), "{name}");
        for pod in both_pods(&submission) {
            assert!(
                pod["metadata"]["labels"].as_object().unwrap().values().all(|text| is_label(text.as_str().unwrap()))
            );
        }
    }
    assert_contains(&named(&"a".repeat(64)).unwrap_err().to_string(), "metadata.name must be at most 63 characters");
}

#[test]
fn report_28_memory_follows_sparks_arithmetic() {
    let requests = |file: &str, memory: &str| {
        let role = json!({ "memory": memory });
        let submission = build(scala(json!({ "mainApplicationFile": file, "driver": role, "executor": role })))?;
        Ok(both_pods(&submission).map(|pod| main_container(&pod)["resources"]["requests"]["memory"].clone()))
    };
    let cases =
        [("a.jar", "512m", "896Mi"), ("a.jar", "8g", "9011Mi"), ("a.py", "1g", "1433Mi"), ("a.R", "8g", "11468Mi")];
    for (file, memory, expected) in cases {
        assert_eq!(requests(file, memory).unwrap(), [expected; 2]);
    }
    let refusal: submission::SpecError = requests("a.jar", "2Gi").unwrap_err();
    assert_contains(&refusal.to_string(), "such as 512m or 2g");
}

#[test]
fn an_executors_memory_limit_becomes_overhead() {
    let role = json!({ "memory": "1g", "memoryLimit": "2Gi" });
    let submission = built(json!({ "driver": role, "executor": role }));
    let sizes = both_pods(&submission).map(|pod| {
        let resources = &main_container(&pod)["resources"];
        json!([resources["requests"]["memory"], resources["limits"]["memory"]])
    });
    assert_eq!(sizes, [json!(["1408Mi", "2048Mi"]), json!(["2048Mi", "2048Mi"])]);
    assert_eq!(properties(&submission).get_raw("spark.executor.memoryOverhead"), Some("1024m"));
    assert_contains(&submission.warnings[0], "executor.memoryLimit also raises the request from 1408Mi to 2048Mi");
}

#[test]
fn credentials_are_only_in_the_secret_and_the_driver_does_not_copy_them_out() {
    let role = json!({ "envVars": { "DB_PASSWORD": "hunter2" }, "env": [{ "name": "API_TOKEN", "value": "hunter2" }] });
    let submission =
        built(json!({ "driver": role, "executor": role, "hadoopConf": { "fs.s3a.secret.key": "hunter2" } }));
    assert!(submission.companions.iter().all(|companion| !json!(companion.object).to_string().contains("hunter2")));
    for pod in both_pods(&submission) {
        assert!(!pod.to_string().contains("hunter2"));
        for name in ["DB_PASSWORD", "API_TOKEN"] {
            let key = env(&pod, name)["valueFrom"]["secretKeyRef"]["key"].as_str().unwrap();
            assert_eq!(file(&submission.secret, key), "hunter2");
        }
    }
    // The driver would write it into each executor's pod.
    assert!(!properties(&submission).contains("spark.executorEnv.DB_PASSWORD"));
}

#[test]
fn an_executors_variables_can_refer_to_sparks_and_replace_them() {
    let variables = json!([
        { "name": "LOG", "value": "/logs/$(SPARK_EXECUTOR_ID)" },
        { "name": "SPARK_USER", "value": "someone" },
        { "name": "SPARK_CONF_DIR", "valueFrom": { "configMapKeyRef": { "name": "a", "key": "b" } } },
    ]);
    let submission = built(json!({ "executor": { "env": variables, "envVars": { "A": "$(LOG)", "B": "b" } } }));
    let [_, executor] = both_pods(&submission);
    assert_eq!(main_container(&executor)["env"][0]["name"], "SPARK_EXECUTOR_ID");
    // PySpark would give A to its workers unexpanded.
    let conf = properties(&submission);
    assert_eq!(conf.with_prefix("spark.executorEnv.").collect::<Vec<_>>(), [("B", "b"), ("SPARK_USER", "someone")]);
    assert_contains(&submission.warnings[0], "SPARK_CONF_DIR has no effect: only a literal value");
}

#[test]
fn pods_keep_sparks_defaults() {
    let submission = built(json!({}));
    for pod in both_pods(&submission) {
        for field in ["securityContext", "serviceAccountName", "automountServiceAccountToken", "enableServiceLinks"] {
            assert_eq!(pod["spec"].get(field), None);
        }
        assert_eq!(main_container(&pod).get("securityContext"), None);
        assert_eq!(main_container(&pod).get("command"), None);
    }
    assert!(!submission.uses_default_account);
    assert_eq!(submission.warnings, [""; 0]);
}

#[test]
fn the_version_decides_only_the_label_and_the_connect_port() {
    for (version, label, ports) in [
        (json!(null), json!(null), 4),
        (json!("4.1.3"), json!("4.1.3"), 4),
        (json!("3.5.6"), json!("3.5.6"), 3),
        (json!("our build (2)"), json!(null), 4),
    ] {
        let submission = built(json!({ "sparkVersion": version }));
        assert_eq!(json!(submission.driver)["metadata"]["labels"]["spark-version"], label);
        assert_eq!(service(&submission)["spec"]["ports"].as_array().unwrap().len(), ports);
    }
}

#[test]
fn dynamic_allocation_has_no_default_number_of_executors() {
    let field = json!({ "dynamicAllocation": { "enabled": true } });
    for spec in [field, json!({ "sparkConf": { "spark.dynamicAllocation.enabled": "true" } })] {
        assert_eq!(properties(&built(spec)).get_raw("spark.executor.instances"), None);
    }
}

#[test]
fn a_local_dir_can_ask_for_a_claim_for_each_pod() {
    let options = "spark.kubernetes.ROLE.volumes.persistentVolumeClaim.spark-local-dir-1.options";
    let mut spec =
        json!({ "volumes": [{ "name": "spark-local-dir-1", "persistentVolumeClaim": { "claimName": "OnDemand" } }] });
    for role in ["driver", "executor"] {
        spec[role] = json!({ "volumeMounts": [{ "name": "spark-local-dir-1", "mountPath": "/spill" }] });
        for (option, value) in [("storageClass", "fast"), ("sizeLimit", "5Gi")] {
            spec["sparkConf"][format!("{options}.{option}").replace("ROLE", role)] = json!(value);
        }
    }
    let submission = built(spec.clone());
    let [driver, executor] = both_pods(&submission);
    assert_eq!(*mounted(&executor, "/spill").0, Value::Null, "Spark's driver adds it");
    let claim_name = format!("{options}.claimName").replace("ROLE", "executor");
    assert_eq!(properties(&submission).get_raw(&claim_name), Some("OnDemand"));
    assert_eq!(submission.warnings, [""; 0]);
    for pod in both_pods(&build(spec).unwrap()).iter().chain([&driver]) {
        let claim = &mounted(pod, "/spill").1["ephemeral"]["volumeClaimTemplate"]["spec"];
        assert_eq!([&claim["storageClassName"], &claim["resources"]["requests"]["storage"]], ["fast", "5Gi"]);
    }
}

#[test]
fn what_cannot_be_honoured_is_named() {
    let conf = |key: &str, value: &str| json!({ "sparkConf": { key: value } });
    let refused = [
        (json!({ "image": null }), "image or driver.image must name"),
        (json!({ "mainClass": null, "mainApplicationFile": "" }), "mainApplicationFile must be set"),
        (conf("spark.driver.host", "a"), "may not set spark.driver.host"),
        (conf("spark.driver.port", "0"), "spark.driver.port: must be a fixed port"),
        (conf("spark.ui.port", "web"), "spark.ui.port"),
        (conf("spark.kubernetes.driver.service.ipFamilies", "IPv5"), "ipFamilies: must be IPv4"),
        (conf("spark.kubernetes.driver.pod.featureSteps", "Mine"), "featureSteps needs a spark-submit"),
        (conf("spark.kubernetes.kerberos.krb5.path", "/k"), "use spark.kubernetes.kerberos.krb5.configMapName"),
        (conf("spark.kubernetes.kerberos.tokenSecret.name", "t"), "tokenSecret.itemKey"),
        (conf("spark.executor.resource.gpu.amount", "1"), "spark.executor.resource.gpu.vendor must be set"),
        (conf("spark.kubernetes.executor.volumes.nfs.a.mount.path", "/a"), "nfs.a.options.path must be set"),
    ];
    for (spec, expected) in refused {
        assert_contains(
            &build(scala(spec)).err().unwrap_or_else(|| panic!("accepted: {expected}")).to_string(),
            expected,
        );
    }
    let hook = json!({ "lifecycle": { "preStop": { "sleep": { "seconds": 1 } } } });
    let warned = [
        (json!({ "mode": "client" }), "mode client"),
        (json!({ "pythonVersion": "2" }), "pythonVersion 2"),
        (json!({ "mainApplicationFile": "a.py" }), "mainClass"),
        (json!({ "arguments": ["a", "b\r\n"] }), "carriage return in arguments[1]"),
        (json!({ "executor": { "envVars": { "SPARK_LOCAL_DIRS": "/a" } } }), "SPARK_LOCAL_DIRS"),
        (json!({ "executor": hook, "sparkConf": { "spark.decommission.enabled": "true" } }), "executor.lifecycle"),
        (json!({ "driver": { "secrets": [{ "name": "a", "path": "/a", "secretType": "Tls" }] } }), "secretType Tls"),
        (conf("fs.defaultFS", "hdfs://a"), "sparkConf fs.defaultFS"),
        (conf("spark.kubernetes.driver.podTemplateFile", "/t"), "use driver.template"),
    ];
    for (spec, expected) in warned {
        assert_contains(&built(spec).warnings.join("\n"), expected);
    }
}
