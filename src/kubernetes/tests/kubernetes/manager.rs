//! A real driver against a real API server. There are no nodes, so the tests write the pods' statuses.

use k8s_openapi::api::core::v1::{Container, Pod, ResourceQuota};
use kube::ResourceExt;
use serde_json::json;

use crate::cluster::{Cluster, DRIVER_VERBS, eventually, job_failure, template};
use crate::pods::{container, executor_status};

const NO_PODS: [&str; 0] = [];

fn cluster(instances: u32) -> Cluster {
    let mut cluster = Cluster::new(&DRIVER_VERBS);
    cluster.conf.set("spark.executor.instances", instances);
    cluster
}

fn executor(cluster: &Cluster, id: u32) -> Container {
    cluster.pod(&format!("job-exec-{id}")).spec.unwrap().containers.remove(1)
}

fn crash(cluster: &Cluster, id: u32) {
    let exit = json!({"terminated": {"exitCode": 1, "message": format!("disk {id} is full")}});
    cluster.set_status::<Pod>(&cluster.pod(&format!("job-exec-{id}")).name_any(), executor_status("Failed", exit));
}

fn report_driver_image(cluster: &Cluster, id: &str) {
    let mut status = container("spark-kubernetes-driver", json!({"running": {}}));
    status["imageID"] = json!(id);
    cluster.set_status::<Pod>("driver", json!({"containerStatuses": [status]}));
}

#[track_caller]
pub fn assert_says(message: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| message.contains(part)), "{message:?} lacks one of {parts:?}");
}

#[test]
fn a_pod_is_the_template_with_an_identity_an_owner_and_the_drivers_image() {
    let mut cluster = cluster(2);
    cluster.conf.set("spark.executor.cores", 3);
    let sc = cluster.start().unwrap();
    assert_eq!(sc.default_parallelism(), 6);
    cluster.await_executors(&[1, 2]);

    let pod = cluster.pod("job-exec-2");
    let labels = json!({"team": "data-2", "sparkoperator.k8s.io/built-by": "firesteel", "spark-role": "executor", "spark-app-selector": "spark-1", "spark-exec-id": "2"});
    assert_eq!(json!(pod.labels()), labels);
    let owner = &pod.owner_references()[0];
    assert_eq!((Some(owner.uid.clone()), owner.controller), (cluster.pod("driver").uid(), Some(true)));
    assert_eq!(pod.spec.unwrap().restart_policy.unwrap(), "Never");

    let container = executor(&cluster, 2);
    assert_eq!(container.image.unwrap(), "engine:1");
    assert_eq!(container.command.unwrap(), [std::env::current_exe().unwrap().to_str().unwrap()]);
    assert_eq!(container.args.unwrap(), ["executor", "$$(HOME)"]);
    let env = container.env.unwrap();
    let env: Vec<_> = env.iter().map(|it| format!("{}={}", it.name, it.value.as_deref().unwrap_or("*"))).collect();
    assert!(env[0].starts_with("SPARK_DRIVER_URL=127.0.0.1:"), "{env:?}");
    let rest = "SPARK_EXECUTOR_ID=2 SPARK_APPLICATION_ID=spark-1 SPARK_EXECUTOR_CORES=3 SPARK_EXECUTOR_POD_IP=* \
                SPARK_EXECUTOR_NODE_NAME=* _SPARK_AUTH_SECRET=* TAG=$(SPARK_EXECUTOR_ID)";
    assert_eq!(env[1..].join(" "), rest);
    sc.stop();
    assert_eq!(cluster.executor_pods(), NO_PODS);
}

#[test]
fn stopping_at_once_leaves_no_pod_even_if_pods_are_kept() {
    let mut cluster = cluster(30);
    cluster.conf.set("spark.kubernetes.executor.deleteOnTermination", false);
    for _ in 0..3 {
        cluster.start().unwrap().stop();
        assert_eq!(cluster.executor_pods(), NO_PODS);
    }
}

#[test]
fn deleted_and_failed_pods_are_replaced_until_too_many_have_failed() {
    let mut cluster = cluster(1);
    cluster.conf.set("spark.executor.maxNumFailures", 1);
    let sc = cluster.start().unwrap();
    // Once this is replaced, the watch is known to run.
    crash(&cluster, 1);
    for id in 2..5 {
        cluster.await_executors(&[id]);
        cluster.delete_pod(&format!("job-exec-{id}"));
    }
    crash(&cluster, 5);
    assert_says(&job_failure(&sc), &["2 executors failed", "executor 5: it exited with code 1: disk 5 is full"]);
    cluster.await_executors(&[]);
}

#[test]
fn a_failed_pod_can_be_kept() {
    let mut cluster = cluster(1);
    cluster.conf.set("spark.kubernetes.executor.deleteOnTermination", false);
    let sc = cluster.start().unwrap();
    crash(&cluster, 1);
    cluster.await_executors(&[1, 2]);
    sc.stop();
    assert_eq!(cluster.executor_pods(), ["job-exec-1"]);
}

#[test]
fn a_pod_of_an_earlier_run_is_passed_over_and_left_alone() {
    let cluster = cluster(1);
    let labels = json!({"spark-role": "executor", "spark-app-selector": "spark-1", "spark-exec-id": "1"});
    let spec = json!({"containers": [{"name": "old", "image": "engine:0"}]});
    cluster.create::<Pod>("job-exec-1", json!({"metadata": {"labels": labels}, "spec": spec}));
    let sc = cluster.start().unwrap();
    crash(&cluster, 2);
    cluster.await_executors(&[1, 3]);
    sc.stop();
    assert_eq!(cluster.executor_pods(), ["job-exec-1"]);
}

#[test]
fn a_missing_right_fails_the_application_in_the_servers_words() {
    for (missing, cause) in
        [("create", "cannot create an executor pod"), ("list", "cannot watch"), ("watch", "cannot watch")]
    {
        let verbs: Vec<_> = DRIVER_VERBS.into_iter().filter(|&verb| verb != missing).collect();
        let cluster = Cluster::new(&verbs);
        assert_says(&job_failure(&cluster.start().unwrap()), &[cause, &format!("cannot {missing} resource \"pods\"")]);
    }
}

#[test]
fn an_invalid_pod_fails_the_application_and_names_the_field() {
    let cluster = cluster(2);
    let mut pod = template();
    pod["spec"]["containers"][1]["volumeMounts"] = json!([{"name": "absent", "mountPath": "/data"}]);
    cluster.write_template(&pod.to_string());
    assert_says(&job_failure(&cluster.start().unwrap()), &["cannot create an executor pod", "volumeMounts[0].name"]);
}

#[test]
fn a_full_quota_is_waited_for_but_not_for_ever() {
    let mut cluster = cluster(1);
    cluster.create::<ResourceQuota>("small", json!({"spec": {"hard": {"pods": "1"}}}));
    cluster.set_status::<ResourceQuota>("small", json!({"hard": {"pods": "1"}, "used": {"pods": "1"}}));
    let _waiting = cluster.start().unwrap();

    cluster.conf.set("spark.app.id", "spark-2").set("spark.kubernetes.allocation.executor.timeout", "3s");
    assert_says(&job_failure(&cluster.start().unwrap()), &["no executor has started", "exceeded quota: small"]);
    cluster.set_status::<ResourceQuota>("small", json!({"used": {"pods": "0"}}));
    cluster.await_executors(&[1]);
}

#[test]
fn later_pods_get_the_digest_once_the_kubelet_has_reported_it() {
    let cluster = cluster(1);
    let _sc = cluster.start().unwrap();
    assert_eq!(executor(&cluster, 1).image.unwrap(), "engine:1");
    report_driver_image(&cluster, "docker.io/library/engine@sha256:aa");
    crash(&cluster, 1);
    let mut ids = 2..;
    eventually("a pod has the digest", || {
        let id = ids.next()?;
        let image = executor(&cluster, id).image;
        cluster.delete_pod(&format!("job-exec-{id}"));
        image.filter(|image| image == "engine@sha256:aa")
    });
}

#[test]
fn a_digest_that_cannot_be_pulled_gives_way_to_the_tag() {
    let cluster = cluster(1);
    report_driver_image(&cluster, "docker.io/library/engine@sha256:aa");
    let _sc = cluster.start().unwrap();
    assert_eq!(executor(&cluster, 1).image.unwrap(), "engine@sha256:aa");
    cluster.set_status::<Pod>("job-exec-1", executor_status("Pending", json!({"waiting": {"reason": "ErrImagePull"}})));
    assert_eq!(executor(&cluster, 2).image.unwrap(), "engine:1");
    cluster.await_executors(&[2]);
}

#[test]
fn a_template_with_an_image_and_a_secret_needs_no_driver_pod_and_no_right_to_secrets() {
    let mut cluster = cluster(1);
    let yaml = "\u{feff}# executors\r\nspec:\r\n  containers:\r\n  - name: main \r\n    image: other:2\r\n    \
                env: [{name: _SPARK_AUTH_SECRET, valueFrom: {secretKeyRef: {name: run, key: secret}}}]\r\n";
    cluster.write_template(yaml);
    report_driver_image(&cluster, "docker.io/library/engine@sha256:aa");
    cluster.conf.remove("spark.kubernetes.executor.podNamePrefix");
    for has_owner in [true, false] {
        let sc = cluster.start().unwrap();
        let name = eventually("there is a pod", || cluster.executor_pods().pop());
        assert!(name.starts_with("my-job-") && name.ends_with("-exec-1"), "{name}");
        let pod = cluster.pod(&name);
        assert_eq!(pod.owner_references().len(), usize::from(has_owner));
        assert_eq!(pod.spec.unwrap().containers[0].image.as_deref(), Some("other:2"));
        sc.stop();
        cluster.conf.remove("spark.kubernetes.driver.pod.name");
    }
}

#[test]
fn a_bad_setting_fails_the_start_and_is_named() {
    let mut cluster = cluster(1);
    let good = cluster.conf.clone();
    for (key, value, cause) in [
        ("spark.master", Some("k8s://"), "invalid master URL"),
        ("spark.master", Some("k8s://http://127.0.0.1:6443"), "use k8s://https://"),
        ("spark.kubernetes.driver.pod.name", Some("absent"), "pods \"absent\" not found"),
        ("spark.kubernetes.driver.pod.name", None, "executors have no image"),
        ("spark.kubernetes.executor.podTemplateFile", None, "cannot create resource \"secrets\""),
        ("spark.kubernetes.executor.podTemplateFile", Some("/absent.yaml"), "/absent.yaml: No such file"),
        ("spark.kubernetes.allocation.batch.size", Some("0"), "batch.size: must be at least 1"),
        ("spark.kubernetes.allocation.executor.timeout", Some("0"), "timeout: must be more than 0"),
        ("spark.kubernetes.executor.deleteOnTermination", Some("yes"), "deleteOnTermination: must be true or false"),
    ] {
        cluster.conf = good.clone();
        cluster.conf.remove(key);
        cluster.conf.extend(value.map(|value| (key, value)));
        assert_says(&cluster.start().err().unwrap(), &[cause]);
    }
    assert_eq!(cluster.executor_pods(), NO_PODS);
}

#[test]
fn a_bad_template_fails_the_start_and_says_why() {
    let cluster = cluster(1);
    for (text, cause) in
        [("spec: [", "line"), ("kind: Service", "expected Pod"), (&" ".repeat(4 << 20), "larger than 3 MiB")]
    {
        cluster.write_template(text);
        assert_says(&cluster.start().err().unwrap(), &["cannot use the executor pod template", cause]);
    }
}
