//! The life of a Connect server. `e2e/long/test_connect.py` asks a real one a question.

use firesteel_api::{SparkConnect, SparkConnectStatus as Status};
use firesteel_operator::submission::{EXECUTOR_TEMPLATE_FILE, PROPERTIES_FILE};
use k8s_openapi::api::core::v1::{Pod, Secret, Service};
use kube::ResourceExt;
use kube::api::PostParams;
use serde_json::{Value, json};

use super::harness::{Namespace, eventually, from_json, run};
use crate::fixtures::{assert_contains, exited, file, merge};
use crate::kubeflow;

const POD: &str = "lake-server";

fn template() -> Value {
    let role = &kubeflow::spec(json!({}))["driver"];
    let main = json!({ "name": "main", "securityContext": role["securityContext"] });
    // The last two are a container's fields, and Kubeflow's example has them here.
    let context = json!({ "runAsUser": 185, "allowPrivilegeEscalation": false, "capabilities": { "drop": ["ALL"] } });
    json!({ "spec": { "serviceAccount": role["serviceAccount"], "containers": [main], "securityContext": context } })
}

fn apply(namespace: &Namespace, changes: Value) -> Value {
    let role = json!({ "template": template() });
    let mut spec = json!({ "sparkVersion": "4.0.0", "image": "spark:1", "server": role, "executor": role });
    merge(&mut spec, changes);
    let object = json!({ "apiVersion": "sparkoperator.k8s.io/v1alpha1", "kind": "SparkConnect", "metadata": { "name": "lake" }, "spec": spec });
    serde_json::from_str(&run("kubectl", &["-n", namespace.name, "apply", "-f-", "-ojson"], &object.to_string()))
        .unwrap()
}

async fn status_where(namespace: &Namespace, holds: impl Fn(&Status) -> bool) -> Status {
    eventually(async || {
        let connect = namespace.api::<SparkConnect>().get("lake").await.unwrap();
        let status = connect.status.unwrap_or_default();
        if status.observed_generation == connect.metadata.generation && holds(&status) {
            Ok(status)
        } else {
            Err(status)
        }
    })
    .await
}

/// Waits until the condition `UpToDate` has `reason`, and returns the state and the condition's message.
async fn lag(namespace: &Namespace, reason: &str) -> (String, String) {
    let find = |status: &Status| status.conditions.iter().find(|condition| condition.reason == reason).cloned();
    let status = status_where(namespace, |status| find(status).is_some()).await;
    (status.state.clone(), find(&status).unwrap().message)
}

async fn server_other_than(namespace: &Namespace, earlier: Option<&Pod>) -> Pod {
    let is_new = |pod: &Pod| earlier.is_none_or(|earlier| earlier.uid() != pod.uid());
    eventually(async || namespace.api::<Pod>().get_opt(POD).await.unwrap().filter(is_new).ok_or("no new pod")).await
}

async fn make_ready(namespace: &Namespace) -> Status {
    let conditions = json!([{ "type": "Ready", "status": "True" }]);
    namespace.set_status(POD, json!({ "phase": "Running", "podIP": "10.1.2.3", "conditions": conditions })).await;
    status_where(namespace, |status| status.state == "Ready").await
}

async fn secret_of(namespace: &Namespace, pod: &Pod) -> Secret {
    eventually(async || {
        let mut secrets = namespace.api::<Secret>().list(&Default::default()).await.unwrap().into_iter();
        secrets.find(|secret| secret.owner_references()[0].uid == pod.uid().unwrap()).ok_or("no Secret")
    })
    .await
}

fn image(pod: &Pod) -> Value {
    json!(pod)["spec"]["containers"][0]["image"].clone()
}

#[tokio::test]
async fn a_server_gets_its_pod_and_service_and_reports_its_executors() {
    let namespace = Namespace::new("connect").await;
    let release = namespace.install();
    let operator = release.start();
    apply(&namespace, json!({ "image": "" }));
    let (state, message) = lag(&namespace, "InvalidSpec").await;
    assert_eq!(state, "Failed");
    assert_contains(&message, "must name an image");

    let hadoop = json!({ "a": "1", "spark.hadoop.b": "2" });
    apply(&namespace, json!({ "hadoopConf": hadoop, "server": { "memory": "2g" } }));
    let pod = server_other_than(&namespace, None).await;
    let secret = secret_of(&namespace, &pod).await;
    let conf = firesteel_conf::properties::parse(&file(&secret, PROPERTIES_FILE), "the Secret").unwrap();
    let keys = ["spark.hadoop.a", "spark.hadoop.b", "spark.driver.memory", "spark.executor.instances"];
    assert_eq!(keys.map(|key| conf.get_raw(key).unwrap()), ["1", "2", "2g", "2"]);
    let main = &json!(pod)["spec"]["containers"][0];
    assert_eq!((&main["resources"], &main["readinessProbe"]["tcpSocket"]["port"]), (&json!({}), &json!(15002)));

    // An operator that was killed before it created the Secret is made up for by the next.
    drop(operator);
    namespace.kubectl(&["delete", "secret", &secret.name_any()]);
    let _operator = release.start();
    assert_eq!(secret_of(&namespace, &pod).await.data, secret.data);

    let mut executor: Value = serde_json::from_str(&file(&secret, EXECUTOR_TEMPLATE_FILE)).unwrap();
    assert!(
        !executor.to_string().contains("sparkoperator.k8s.io/app-name")
            && !executor.to_string().contains("SparkApplication")
    );
    executor["metadata"]["name"] = json!("lake-exec-1");
    namespace.api::<Pod>().create(&PostParams::default(), &from_json(executor)).await.unwrap();
    let server = make_ready(&namespace).await.server;
    assert_eq!([server.pod_name, server.pod_ip, server.service_name], [POD, "10.1.2.3", POD]);
    status_where(&namespace, |status| json!(status.executors) == json!({ "pending": 1 })).await;
    let services = namespace.objects("services");
    assert_eq!(services.len(), 2);
    for service in services {
        let selector = service["spec"]["selector"].as_object().unwrap();
        assert!(selector.iter().all(|(key, value)| pod.labels()[key] == *value), "{service}");
    }

    namespace.set_status(POD, exited("driver", 52, "")).await;
    let status = status_where(&namespace, |status| status.state == "NotReady").await;
    assert_contains(&status.conditions[0].message, "exited with code 52");
    namespace.remove_pod(POD).await;
    secret_of(&namespace, &server_other_than(&namespace, Some(&pod)).await).await;
}

#[tokio::test]
async fn report_35_a_new_image_replaces_the_server_pod_and_the_status_says_so() {
    let namespace = Namespace::new("connect-edits").await;
    let _operator = namespace.install().start();
    apply(&namespace, json!({}));
    let first = server_other_than(&namespace, None).await;
    namespace.bind(POD);
    make_ready(&namespace).await;
    let service = async || namespace.api::<Service>().get(POD).await.unwrap().spec.unwrap();
    let address = service().await.cluster_ip;

    // Neither an edit of the Service nor a spec that cannot run costs the server its life.
    apply(&namespace, json!({ "server": { "service": { "spec": { "type": "NodePort" } } } }));
    assert_eq!(lag(&namespace, "SpecApplied").await.0, "Ready");
    assert_eq!((service().await.type_.unwrap(), service().await.cluster_ip), ("NodePort".to_owned(), address));
    apply(&namespace, json!({ "sparkConf": { "spark.driver.port": "any" } }));
    assert_eq!(lag(&namespace, "InvalidSpec").await.0, "Ready");

    apply(&namespace, json!({ "image": "spark:2", "server": { "service": { "metadata": { "name": "front" } } } }));
    assert_eq!(lag(&namespace, "SpecChanged").await.0, "NotReady");
    namespace.remove_pod(POD).await;
    assert_eq!(image(&server_other_than(&namespace, Some(&first)).await), "spark:2");
    lag(&namespace, "SpecApplied").await;
    assert_eq!(make_ready(&namespace).await.server.service_name, "front");
    assert!(namespace.api::<Service>().get_opt(POD).await.unwrap().is_none());
}

#[tokio::test]
async fn kubeflows_server_is_adopted_and_replaced_only_after_an_edit() {
    let namespace = Namespace::new("connect-adoption").await;
    let release = namespace.install();
    let owner = kubeflow::owner(&apply(&namespace, json!({})));
    let labels = json!({
        "sparkoperator.k8s.io/connect-name": "lake",
        "sparkoperator.k8s.io/launched-by-spark-operator": "true",
        "spark-role": "connect-server",
        "spark-version": "4.0.0",
    });
    let mut pod = template();
    pod["metadata"] = json!({ "name": POD, "labels": labels, "ownerReferences": owner });
    pod["spec"]["containers"][0]["image"] = json!("spark:1");
    let pod = namespace.api::<Pod>().create(&PostParams::default(), &from_json(pod)).await.unwrap();
    let spec = json!({ "selector": labels, "ports": [{ "name": "spark-connect-server", "port": 15002 }] });
    let service = from_json(json!({ "metadata": { "name": POD, "ownerReferences": owner }, "spec": spec }));
    let service = namespace.api::<Service>().create(&PostParams::default(), &service).await.unwrap();

    let _operator = release.start();
    make_ready(&namespace).await;
    assert_eq!(namespace.api::<Pod>().get(POD).await.unwrap().uid(), pod.uid());
    assert!(namespace.objects("secrets").is_empty());

    apply(&namespace, json!({ "image": "spark:2", "sparkVersion": "4.1.0" }));
    let new = server_other_than(&namespace, Some(&pod)).await;
    assert_eq!(image(&new), "spark:2");
    let kept = namespace.api::<Service>().get(POD).await.unwrap();
    assert_eq!(kept.uid(), service.uid());
    assert!(kept.spec.unwrap().selector.unwrap().iter().all(|(key, value)| new.labels()[key] == *value));
}

#[tokio::test]
async fn a_native_server_takes_its_token_from_a_secret_that_outlives_its_pod() {
    let namespace = Namespace::new("native-connect").await;
    let _operator = namespace.install().start();
    apply(
        &namespace,
        json!({ "engine": "Native", "sparkVersion": null, "image": null, "server": null, "executor": null }),
    );
    let token = async || {
        let secrets = namespace.api::<Secret>();
        file(&eventually(async || secrets.get("lake-token").await).await, "token")
    };
    let (first, first_token) = (server_other_than(&namespace, None).await, token().await);
    let main = &json!(first)["spec"]["containers"][0];
    assert_contains(main["image"].as_str().unwrap(), "firesteel-python:");
    assert_eq!((&main["args"][0], &main["args"][6]), (&json!("serve"), &json!("15002")));
    assert_eq!(main["resources"]["limits"]["memory"], "1433Mi");
    let source = json!({ "secretKeyRef": { "name": "lake-token", "key": "token" } });
    assert_eq!(main["env"][0], json!({ "name": "SPARK_CONNECT_AUTHENTICATE_TOKEN", "valueFrom": source }));
    assert_eq!(first_token.len(), 64);
    assert_eq!(make_ready(&namespace).await.server.service_name, POD);
    let service = json!(namespace.api::<Service>().get(POD).await.unwrap());
    assert_eq!(service["spec"]["ports"].as_array().unwrap().len(), 1);

    namespace.kubectl(&["delete", "pod", POD]);
    secret_of(&namespace, &server_other_than(&namespace, Some(&first)).await).await;
    assert_eq!(token().await, first_token);
}
