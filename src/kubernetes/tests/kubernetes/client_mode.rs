//! A driver with no operator, which builds its executor pods from its settings.

use k8s_openapi::api::core::v1::ServiceAccount;
use kube::ResourceExt;
use serde_json::{Value, json};

use crate::cluster::Cluster;
use crate::manager::assert_says;

fn variable<'a>(container: &'a Value, name: &str) -> &'a Value {
    container["env"].as_array().unwrap().iter().rfind(|variable| variable["name"] == name).unwrap()
}

#[test]
fn a_driver_outside_the_cluster_shapes_its_pods_from_settings_and_leaves_nothing() {
    let mut cluster = Cluster::for_client_mode();
    cluster.create::<ServiceAccount>("reader", json!({}));
    cluster.conf.remove("spark.kubernetes.driver.pod.name");
    let template = cluster.write_template("spec: {tolerations: [{key: spot, operator: Exists}]}");
    cluster.conf.extend([
        ("spark.kubernetes.container.image", "engine:2"),
        ("spark.kubernetes.container.image.pullPolicy", "Never"),
        ("spark.kubernetes.authenticate.executor.serviceAccountName", "reader"),
        ("spark.kubernetes.executor.podTemplateFile", &template),
        ("spark.kubernetes.executor.label.team", "data"),
        ("spark.kubernetes.executor.request.cores", "500m"),
        ("spark.kubernetes.driver.label.team", "passed over, as in Spark"),
        ("spark.executor.memory", "2g"),
        ("spark.executorEnv.AWS_SECRET_ACCESS_KEY", "hunter2"),
    ]);
    let sc = cluster.start().unwrap();

    let (pod, secrets) = (cluster.pod("job-exec-1"), cluster.secrets());
    assert_eq!(Some(&pod.owner_references()[0].uid), secrets[0].uid().as_ref());
    assert_eq!(pod.labels()["team"], "data");
    let pod = json!(pod);
    let (spec, main) = (&pod["spec"], &pod["spec"]["containers"][0]);
    assert_eq!((&spec["serviceAccountName"], &spec["tolerations"][0]["key"]), (&json!("reader"), &json!("spot")));
    assert_eq!([&main["image"], &main["imagePullPolicy"]], ["engine:2", "Never"]);
    assert_eq!(main["command"], Value::Null, "the image knows where its program is");
    assert_eq!(main["resources"]["requests"], json!({"cpu": "500m", "memory": "2432Mi"}));
    assert_eq!(main["securityContext"]["runAsNonRoot"], true);
    for name in ["_SPARK_AUTH_SECRET", "AWS_SECRET_ACCESS_KEY"] {
        let source = &variable(main, name)["valueFrom"]["secretKeyRef"];
        assert_eq!(source["name"], secrets[0].name_any());
        let value = &secrets[0].data.as_ref().unwrap()[source["key"].as_str().unwrap()].0;
        assert!(!pod.to_string().contains(str::from_utf8(value).unwrap()));
    }
    sc.stop();
    assert_eq!((cluster.executor_pods().len(), cluster.secrets().len()), (0, 0));
}

#[test]
fn a_driver_in_a_pod_gives_executors_its_image_and_takes_them_and_the_secret_with_it() {
    let cluster = Cluster::for_client_mode();
    let _sc = cluster.start().unwrap();
    let (pod, driver) = (cluster.pod("job-exec-1"), cluster.pod("driver").uid().unwrap());
    assert_eq!([&pod.owner_references()[0].uid, &cluster.secrets()[0].owner_references()[0].uid], [&driver; 2]);
    let spec = &json!(pod)["spec"];
    assert_eq!(
        (&spec["containers"][0]["image"], &spec["automountServiceAccountToken"]),
        (&json!("engine:1"), &json!(false))
    );
}

#[test]
fn the_driver_listens_where_spark_driver_host_says() {
    let mut cluster = Cluster::for_client_mode();
    cluster.conf.set("spark.driver.host", "127.0.0.7").set("spark.driver.bindAddress", "0.0.0.0");
    let _sc = cluster.start().unwrap();
    let pod = json!(cluster.pod("job-exec-1"));
    let url = variable(&pod["spec"]["containers"][0], "SPARK_DRIVER_URL")["value"].as_str().unwrap();
    assert!(url.starts_with("127.0.0.7:"), "{url}");
}

#[test]
fn a_setting_that_cannot_be_honoured_fails_the_start_and_is_named() {
    let mut cluster = Cluster::for_client_mode();
    let good = cluster.conf.clone().with("spark.driver.bindAddress", "127.0.0.1");
    for (key, value, cause) in [
        ("spark.kubernetes.executor.lable.a", "b", "not supported yet"),
        ("spark.kubernetes.authenticate.oauthToken", "hunter2", "not supported yet"),
        ("spark.kubernetes.executor.request.cores", "half", "must be a number of cores"),
        ("spark.driver.host", "127.0.0.2", "must lead straight to 127.0.0.1"),
    ] {
        cluster.conf = good.clone().with(key, value);
        let error = cluster.start().err().unwrap();
        assert_says(&error, &[key, cause]);
        assert!(!error.contains("hunter2"), "{error}");
    }
    assert_eq!((cluster.executor_pods().len(), cluster.secrets().len()), (0, 0));
}
