use firesteel_operator::submission::{SQL_FILE, Submission};
use serde_json::{Value, json};

use crate::fixtures::{assert_contains, both_pods, build, build_attempt, decode, file, properties, stored};
use crate::jvm::scala;

pub fn main_container(pod: &Value) -> &Value {
    &pod["spec"]["containers"][0]
}

/// The last item of `list` whose `key` is `value`.
fn find<'a>(list: &'a Value, key: &str, value: &str) -> &'a Value {
    list.as_array().into_iter().flatten().rfind(|item| item[key] == value).unwrap_or(&Value::Null)
}

pub fn env<'a>(pod: &'a Value, name: &str) -> &'a Value {
    find(&main_container(pod)["env"], "name", name)
}

/// The mount on `path` and its volume.
pub fn mounted<'a>(pod: &'a Value, path: &str) -> (&'a Value, &'a Value) {
    let mount = find(&main_container(pod)["volumeMounts"], "mountPath", path);
    (mount, find(&pod["spec"]["volumes"], "name", mount["name"].as_str().unwrap_or_default()))
}

/// Both pods, when both roles have the same fields and the same settings. `ROLE` stands for the role in a key.
fn pods_with(mut spec: Value, fields: Value, settings: &[(&str, &str)]) -> [Value; 2] {
    for role in ["driver", "executor"] {
        spec[role] = fields.clone();
        for (key, value) in settings {
            spec["sparkConf"][key.replace("ROLE", role)] = json!(value);
        }
    }
    both_pods(&build(spec).unwrap())
}

fn on_both_engines(spec: Value) -> [Submission; 2] {
    [scala(spec.clone()), spec].map(|spec| build(spec).unwrap())
}

/// What a kubelet makes of an argument or a variable's value, when no variable that it refers to is defined.
fn expanded(text: &Value) -> String {
    text.as_str().unwrap().replace("$$", "$")
}

#[test]
fn the_driver_gets_its_command_properties_and_secret() {
    let submission =
        build(json!({ "executor": { "instances": 2 }, "sparkConf": { "spark.sql.ansi.enabled": "false" } })).unwrap();
    let [driver, executor] = both_pods(&submission);
    assert_eq!(driver["metadata"]["name"], "job-driver");
    assert_eq!(main_container(&driver)["command"], json!(["firesteel"]));
    let args: Vec<String> = serde_json::from_value(main_container(&driver)["args"].clone()).unwrap();
    assert_eq!(
        args.join(" "),
        "submit --master k8s://https://kubernetes.default.svc --deploy-mode client \
         --properties-file /opt/firesteel/conf/spark.properties /opt/firesteel/conf/main.sql"
    );
    assert_eq!(file(&submission.secret, SQL_FILE), "SELECT 1");
    let expected = [
        ("spark.app.id", "spark-0a1b2c3d0000"),
        ("spark.app.name", "job"),
        ("spark.driver.cores", "1"),
        ("spark.driver.memory", "1g"),
        ("spark.executor.cores", "1"),
        ("spark.executor.instances", "2"),
        ("spark.executor.memory", "1g"),
        ("spark.kubernetes.driver.pod.name", "job-driver"),
        ("spark.kubernetes.executor.podNamePrefix", "job-0a1b2c3d"),
        ("spark.kubernetes.executor.podTemplateFile", "/opt/firesteel/conf/executor-pod-template.json"),
        ("spark.kubernetes.namespace", "team"),
        ("spark.local.dir", "/var/data/spark-local"),
        ("spark.sql.ansi.enabled", "false"),
    ];
    assert_eq!(properties(&submission).iter().collect::<Vec<_>>(), expected);

    assert_eq!(mounted(&driver, "/opt/firesteel/conf").1["secret"]["secretName"], "job-0a1b2c3d-conf");
    assert_eq!(env(&driver, "SPARK_DRIVER_BIND_ADDRESS")["valueFrom"]["fieldRef"]["fieldPath"], "status.podIP");
    for pod in [&driver, &executor] {
        let key = env(pod, "_SPARK_AUTH_SECRET")["valueFrom"]["secretKeyRef"]["key"].as_str().unwrap();
        assert_eq!(file(&submission.secret, key), "the-shared-secret");
        assert_eq!(pod["spec"]["serviceAccountName"], "spark");
        assert_eq!(pod["metadata"]["ownerReferences"][0]["uid"], "app-uid");
    }
    assert_eq!(executor["spec"]["automountServiceAccountToken"], false);
    assert_eq!(executor["metadata"]["ownerReferences"][0].get("controller"), None);
    assert_eq!(submission.warnings, [""; 0]);
}

#[test]
fn what_may_hold_a_credential_is_only_in_the_secret() {
    let submission = build(json!({
        "sql": "SELECT 'hunter2'",
        "hadoopConf": { "fs.s3a.secret.key": "hunter2" },
        "sparkConf": {
            "spark.kubernetes.driverEnv.AWS_SECRET_ACCESS_KEY": "hunter2",
            "spark.executorEnv.DB_PASSWORD": "hunter2",
        },
    }))
    .unwrap();
    for (pod, name) in both_pods(&submission).iter().zip(["AWS_SECRET_ACCESS_KEY", "DB_PASSWORD"]) {
        assert!(!pod.to_string().contains("hunter2") && !pod.to_string().contains("the-shared-secret"));
        let key = env(pod, name)["valueFrom"]["secretKeyRef"]["key"].as_str().unwrap();
        assert_eq!(file(&submission.secret, key), "hunter2");
    }
    assert_eq!(properties(&submission).get_raw("spark.hadoop.fs.s3a.secret.key"), Some("hunter2"));
}

#[test]
fn text_arrives_unchanged() {
    let pieces = ["a", " ", "=", ":", "#", "!", "\\", "\n", "\r\n", "\t", "$", "$(HOME)", "'", "\"", "é", "語", "🔥"];
    let mut rng = fastrand::Rng::with_seed(7);
    for _ in 0..200 {
        let middle: String = (0..rng.usize(0..8)).map(|_| rng.choice(pieces).unwrap()).collect();
        // Spark trims the ends of a setting.
        let text = format!("<{middle}>");
        assert_eq!(file(&build(json!({ "sql": text })).unwrap().secret, SQL_FILE), text);
        // In a variable, `$(` begins a reference.
        let value = middle.replace('(', "[");
        let role = json!({ "envVars": { "OLD": value }, "env": [{ "name": "NEW", "value": value }] });
        let key = format!("spark.{text}");
        let spec = json!({ "arguments": [middle], "sparkConf": { &key: text }, "driver": role, "executor": role });
        for submission in on_both_engines(spec) {
            assert_eq!(properties(&submission).get_raw(&key), Some(text.as_str()));
            let pods = both_pods(&submission);
            let argument = main_container(&pods[0])["args"].as_array().unwrap().last().unwrap();
            assert!(!argument.as_str().unwrap().replace("$$", "").contains('$'), "Kubernetes would expand {argument}");
            assert_eq!(expanded(argument), middle);
            for pod in &pods {
                assert_eq!(["OLD", "NEW"].map(|name| expanded(&env(pod, name)["value"])), [value.as_str(); 2]);
            }
        }
    }
}

#[test]
fn fields_win_over_settings_and_settings_over_top_level_fields() {
    let spec = json!({ "memoryOverheadFactor": "0.9", "imagePullPolicy": "Always" });
    let settings = [
        ("spark.ROLE.memory", "2g"),
        ("spark.ROLE.cores", "3"),
        ("spark.kubernetes.memoryOverheadFactor", "0.5"),
        ("spark.kubernetes.ROLE.limit.cores", "4"),
        ("spark.kubernetes.container.image.pullPolicy", "Never"),
    ];
    for pod in pods_with(spec, json!({ "memory": "4g" }), &settings) {
        let expected =
            json!({ "requests": { "cpu": "3", "memory": "6144Mi" }, "limits": { "cpu": "4", "memory": "6144Mi" } });
        assert_eq!(main_container(&pod)["resources"], expected);
        assert_eq!(main_container(&pod)["imagePullPolicy"], "Never");
    }
}

#[test]
fn requests_and_limits_can_differ_from_the_budget() {
    for limit in ["2g", "2Gi", "2048m", "2048Mi"] {
        let fields = json!({
            "cores": 4, "coreRequest": "250m", "memoryLimit": limit, "gpu": { "name": "x.io/gpu", "quantity": 2 },
        });
        for pod in pods_with(json!({}), fields, &[]) {
            let expected = json!({
                "requests": { "cpu": "250m", "memory": "1408Mi" },
                "limits": { "memory": "2048Mi", "x.io/gpu": "2" },
            });
            assert_eq!(main_container(&pod)["resources"], expected);
        }
    }
}

#[test]
fn settings_shape_both_pods() {
    let settings = [
        ("spark.kubernetes.ROLE.label.team", "a"),
        ("spark.kubernetes.ROLE.annotation.example.com/note", "b c"),
        ("spark.kubernetes.node.selector.zone", "1"),
        ("spark.kubernetes.node.selector.pool", "any"),
        ("spark.kubernetes.ROLE.node.selector.pool", "spot"),
        ("spark.kubernetes.scheduler.name", "packer"),
        ("spark.kubernetes.ROLE.secrets.tls.v1", "/tls"),
        ("spark.kubernetes.ROLE.secretKeyRef.KEY", "keys:first"),
        ("spark.kubernetes.ROLE.volumes.persistentVolumeClaim.data.options.claimName", "big"),
        ("spark.kubernetes.ROLE.volumes.persistentVolumeClaim.data.mount.path", "/data"),
        ("spark.kubernetes.ROLE.volumes.persistentVolumeClaim.data.mount.readOnly", "True"),
        ("spark.kubernetes.ROLE.volumes.hostPath.spark-local-dir-a.options.path", "/ssd"),
        ("spark.kubernetes.ROLE.volumes.hostPath.spark-local-dir-a.mount.path", "/spill"),
        ("spark.kubernetes.allocation.batch.size", "20"),
    ];
    for pod in pods_with(json!({}), json!({ "schedulerName": "" }), &settings) {
        assert_eq!(pod["metadata"]["labels"]["team"], "a");
        assert_eq!(pod["metadata"]["annotations"]["example.com/note"], "b c");
        assert_eq!(pod["spec"]["nodeSelector"], json!({ "zone": "1", "pool": "spot" }));
        assert_eq!(pod["spec"]["schedulerName"], "packer");
        assert_eq!(mounted(&pod, "/tls").1["secret"]["secretName"], "tls.v1");
        assert_eq!(env(&pod, "KEY")["valueFrom"]["secretKeyRef"], json!({ "name": "keys", "key": "first" }));
        assert_eq!(mounted(&pod, "/data").0["readOnly"], true);
        assert_eq!(mounted(&pod, "/data").1["persistentVolumeClaim"]["claimName"], "big");
        assert_eq!(mounted(&pod, "/spill").1["hostPath"]["path"], "/ssd");
        assert_eq!(env(&pod, "SPARK_LOCAL_DIRS")["value"], "/spill");
    }
}

#[test]
fn every_local_dir_and_tmp_are_writable() {
    let spec = json!({ "volumes": [{ "name": "disk", "hostPath": { "path": "/ssd" } }] });
    let fields = json!({ "volumeMounts": [{ "name": "disk", "mountPath": "/tmp" }] });
    let settings = [("spark.local.dir", "/a, /tmp/b"), ("spark.kubernetes.local.dirs.tmpfs", "true")];
    for pod in pods_with(spec, fields, &settings) {
        assert_eq!(env(&pod, "SPARK_LOCAL_DIRS")["value"], "/a,/tmp/b");
        assert_eq!(mounted(&pod, "/a").1["emptyDir"]["medium"], "Memory");
        assert_eq!(mounted(&pod, "/tmp").1["name"], "disk");
        assert_eq!(*mounted(&pod, "/tmp/b").0, Value::Null);
    }
}

#[test]
fn report_20_a_pod_gets_the_volumes_that_any_of_its_containers_mounts() {
    let volumes = ["init", "side", "idle"].map(|name| json!({ "name": name, "emptyDir": {} }));
    let container =
        |name| json!([{ "name": name, "image": "i", "volumeMounts": [{ "name": name, "mountPath": "/m" }] }]);
    let spec = json!({
        "volumes": volumes,
        "driver": { "initContainers": container("init") },
        "executor": { "sidecars": container("side") },
    });
    let has = |pod: &Value| ["init", "side", "idle"].map(|name| !find(&pod["spec"]["volumes"], "name", name).is_null());
    for submission in on_both_engines(spec) {
        assert_eq!(both_pods(&submission).each_ref().map(has), [[true, false, false], [false, true, false]]);
        assert_eq!(submission.warnings, ["volume idle has no effect: nothing mounts it"]);
    }
}

#[test]
fn report_21_a_mount_of_an_undeclared_volume_is_left_out_with_a_warning() {
    let spec = json!({ "executor": { "volumeMounts": [{ "name": "typo", "mountPath": "/t" }] } });
    for submission in on_both_engines(spec) {
        assert_eq!(*mounted(&both_pods(&submission)[1], "/t").0, Value::Null);
        assert_eq!(submission.warnings, ["executor.volumeMounts typo has no effect: volumes has none of that name"]);
    }
}

#[test]
fn fields_are_applied_on_top_of_the_template() {
    let template = json!({ "spec": {
        "schedulingGates": [{ "name": "queue" }],
        "tolerations": [{ "key": "first" }],
        "priorityClassName": "low",
        "containers": [{ "name": "any", "env": [{ "name": "A", "value": "template" }], "workingDir": "/w" }],
    } });
    let fields = json!({
        "template": template,
        "tolerations": [{ "key": "second" }],
        "priorityClassName": "high",
        "envVars": { "A": "envVars" },
        "env": [{ "name": "A", "value": "env" }],
    });
    for pod in pods_with(json!({}), fields, &[]) {
        assert_eq!(pod["spec"]["schedulingGates"][0]["name"], "queue");
        assert_eq!(pod["spec"]["tolerations"], json!([{ "key": "first" }, { "key": "second" }]));
        assert_eq!(pod["spec"]["priorityClassName"], "high");
        assert_eq!(pod["spec"]["containers"].as_array().unwrap().len(), 1);
        assert_eq!(main_container(&pod)["workingDir"], "/w");
        assert_eq!(env(&pod, "A")["value"], "env");
    }
}

#[test]
fn pods_carry_the_applications_labels_except_kueues() {
    let mut app = stored(json!({}));
    app["metadata"]["labels"] = json!({ "team": "a", "kueue.x-k8s.io/queue-name": "q", "spark-role": "mine" });
    let pods = both_pods(&build_attempt(&decode(&app), "id").unwrap());
    for (pod, role) in pods.iter().zip(["driver", "executor"]) {
        let expected = json!({
            "team": "a",
            "spark-role": role,
            "spark-app-name": "job",
            "spark-app-selector": "spark-id",
            "sparkoperator.k8s.io/app-name": "job",
            "sparkoperator.k8s.io/built-by": "firesteel",
            "sparkoperator.k8s.io/submission-id": "id",
            "sparkoperator.k8s.io/launched-by-spark-operator": "true",
            "sparkoperator.k8s.io/mutated-by-spark-operator": "true",
        });
        assert_eq!(pod["metadata"]["labels"], expected);
    }
}

#[test]
fn executors_name_an_image_only_when_it_is_not_the_drivers() {
    let images = |spec| both_pods(&build(spec).unwrap()).map(|pod| main_container(&pod)["image"].clone());
    assert_eq!(images(json!({})), [json!("engine:1"), Value::Null]);
    assert_eq!(images(json!({ "image": "mine" })), [json!("mine"), Value::Null]);
    assert_eq!(images(json!({ "executor": { "image": "big" } })), [json!("engine:1"), json!("big")]);
    assert_eq!(images(json!({ "image": "mine", "driver": { "image": "small" } })), [json!("small"), json!("mine")]);
}

#[test]
fn security_defaults_yield_to_the_manifest() {
    let context = |fields| main_container(&pods_with(json!({}), fields, &[])[1])["securityContext"].clone();
    assert_eq!(context(json!({ "podSecurityContext": { "fsGroup": 185 } }))["runAsNonRoot"], true);
    assert_eq!(context(json!({ "podSecurityContext": { "runAsUser": 0 } })).get("runAsNonRoot"), None);
    assert_eq!(context(json!({ "securityContext": { "privileged": true } })).get("allowPrivilegeEscalation"), None);
    assert_eq!(
        context(json!({ "securityContext": { "readOnlyRootFilesystem": false } }))["readOnlyRootFilesystem"],
        false
    );
}

#[test]
fn bad_specs_are_refused_with_the_field_and_the_cause() {
    let conf = |key: &str, value: &str| json!({ "sparkConf": { key: value } });
    let volume = "spark.kubernetes.executor.volumes";
    let cases = [
        (json!({ "type": "Java", "engine": "Native", "sql": null }), "not supported yet: type Java"),
        (json!({ "deps": { "jars": ["a"] }, "proxyUser": "a" }), "not supported yet: proxyUser, deps"),
        (json!({ "sql": null }), "exactly one of sql and mainApplicationFile"),
        (json!({ "sql": " \n" }), "sql is empty"),
        (json!({ "sql": "-".repeat(1 << 20) }), "put a long script on a volume"),
        (json!({ "sql": null, "mainApplicationFile": "--help" }), "mainApplicationFile must not begin"),
        (json!({ "volumes": [{ "name": 1 }] }), "cannot decode spec"),
        (json!({ "timeToLiveSeconds": "soon" }), "timeToLiveSeconds"),
        (json!({ "executor": { "memory": "2Gi" } }), "\"2Gi\" for spark.executor.memory"),
        (json!({ "executor": { "memoryLimit": "1g" } }), "executor.memoryLimit: must be at least"),
        (json!({ "executor": { "coreRequest": "half" } }), "executor.request.cores: must be a number"),
        (json!({ "executor": { "cores": 2, "coreLimit": "1200m" } }), "executor.coreLimit 1200m is below"),
        (json!({ "executor": { "labels": { "spark-role": "x" } } }), "label spark-role is reserved"),
        (json!({ "driver": { "podName": "a/b" } }), "spark.kubernetes.driver.pod.name"),
        (conf("spark.master", "local"), "may not set spark.master"),
        (conf("spark.kubernetes.namespace", "other"), "must be the application's own namespace, team"),
        (conf("spark.executor.instances", "0"), "spark.executor.instances: must be at least 1"),
        (conf("spark.local.dir", "tmp"), "absolute path"),
        (conf("spark.dynamicAllocation.enabled", "yes"), "spark.dynamicAllocation.enabled: must be true or false"),
        (conf("spark.jars.packages", "a:b:1"), "not supported yet: sparkConf spark.jars.packages"),
        (conf("spark.kubernetes.driver.lable.a", "b"), "not supported yet: sparkConf spark.kubernetes.driver.lable.a"),
        (conf("spark.kubernetes.executor.podTemplateFile", "/t"), "spark.kubernetes.executor.podTemplateFile"),
        (conf("spark.kubernetes.driver.secretKeyRef.A", "b"), "as name:key"),
        (conf(&format!("{volume}.emptyDir.a.options.medium"), "Memory"), "emptyDir.a.mount.path must be set"),
        (conf(&format!("{volume}.tape.a.mount.path"), "/a"), "the volume type must be"),
        (
            conf(&format!("{volume}.persistentVolumeClaim.a.options.claimName"), "a-SPARK_EXECUTOR_ID"),
            "must be OnDemand",
        ),
    ];
    for (spec, expected) in cases {
        assert_contains(&build(spec).err().unwrap_or_else(|| panic!("accepted: {expected}")).to_string(), expected);
    }
}
