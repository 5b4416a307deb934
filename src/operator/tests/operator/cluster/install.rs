//! The chart, and the binary as a process.

use firesteel_api::State;
use firesteel_operator::submission::DRIVER_POD_VERBS;
use k8s_openapi::api::authorization::v1::SubjectAccessReview;
use k8s_openapi::api::core::v1::{Pod, ServiceAccount};
use kube::Api;
use kube::api::PostParams;
use serde_json::json;

use super::harness::{BINARY, Namespace, Operator, eventually, from_json, run, try_run};
use crate::fixtures::assert_contains;

/// Whether a service account of `namespace` may do something in the namespace `place`.
async fn may(namespace: &Namespace, account: &str, verb: &str, resource: &str, place: &str) -> bool {
    let (resource, group) = resource.split_once('.').unwrap_or((resource, ""));
    let review: SubjectAccessReview = from_json(json!({ "spec": {
        "user": format!("system:serviceaccount:{}:{account}", namespace.name),
        "resourceAttributes": { "verb": verb, "group": group, "resource": resource, "namespace": place },
    } }));
    Api::all(namespace.client.clone()).create(&PostParams::default(), &review).await.unwrap().status.unwrap().allowed
}

/// Waits for the application's driver, and checks that its account can manage pods.
async fn expect_working_driver(namespace: &Namespace, app: &str) {
    namespace.reaches(app, State::Submitted).await;
    let driver = namespace.api::<Pod>().get(&format!("{app}-driver")).await.unwrap();
    let account = driver.spec.unwrap().service_account_name.unwrap();
    for verb in DRIVER_POD_VERBS {
        eventually(async || may(namespace, &account, verb, "pods", namespace.name).await.then_some(()).ok_or(verb))
            .await;
    }
    assert!(!may(namespace, &account, "get", "secrets", namespace.name).await);
    namespace.create_executor(app, 1).await;
}

#[tokio::test]
async fn the_chart_grants_no_more_than_it_needs_and_its_pod_is_restricted() {
    let namespace = Namespace::new("chart").await;
    let release = namespace.install();
    let _operator = release.start();
    namespace.apply("job", json!({})).await;
    expect_working_driver(&namespace, "job").await;
    let forbidden = [
        ("get", "secrets", "chart"),
        ("list", "secrets", "chart"),
        ("patch", "secrets", "chart"),
        ("create", "rolebindings.rbac.authorization.k8s.io", "chart"),
        ("update", "sparkapplications.sparkoperator.k8s.io", "chart"),
        ("create", "pods", "default"),
        ("update", "leases.coordination.k8s.io", "chart"),
        ("list", "namespaces", ""),
        ("list", "configmaps", "chart"),
        ("create", "poddisruptionbudgets.policy", "chart"),
    ];
    for (verb, resource, place) in forbidden {
        assert!(!may(&namespace, "chart-controller", verb, resource, place).await, "{verb} {resource} in {place}");
    }
    for resource in ["pods", "configmaps", "services", "persistentvolumeclaims"] {
        for verb in ["create", "list", "deletecollection"] {
            assert!(may(&namespace, "spark-operator-spark", verb, resource, "chart").await, "{verb} {resource}");
        }
        assert!(!may(&namespace, "chart-spark", "deletecollection", resource, "chart").await, "{resource}");
    }
    assert!(!may(&namespace, "spark-operator-spark", "get", "secrets", "chart").await);
    let pod = json!({ "metadata": { "name": "operator" }, "spec": release.deployment["spec"]["template"]["spec"] });
    namespace.api::<Pod>().create(&PostParams::default(), &from_json(pod)).await.unwrap();

    let mut too_wide = release.start_with(&["--health-probe-port=0".to_owned()]);
    assert_contains(&too_wide.logged("firesteel-operator: ").await, "narrow --namespaces");
    assert_eq!(too_wide.process.wait().unwrap().code(), Some(1));
}

#[tokio::test]
async fn in_a_namespace_without_the_account_the_error_gives_commands_that_mend_it() {
    let namespace = Namespace::alone("bare").await;
    let _operator = namespace.install_with("controller.workers=8").start();
    namespace.apply("first", json!({})).await;
    let error = namespace.failure("first").await;
    assert_contains(&error, "namespace bare has no service account bare-spark");
    run("sh", &["-c", error.split('`').nth(1).unwrap()], "");
    namespace.apply("second", json!({})).await;
    expect_working_driver(&namespace, "second").await;
}

#[tokio::test]
async fn the_chart_can_let_the_operator_make_accounts() {
    let namespace = Namespace::new("accounts").await;
    let values = "spark.jobNamespaces={accounts},spark.serviceAccount.create=false,\
                  spark.serviceAccount.createPerApplication=true";
    let _operator = namespace.install_with(values).start();
    namespace.apply("job", json!({})).await;
    expect_working_driver(&namespace, "job").await;
}

#[tokio::test]
async fn from_a_kubeconfig_with_no_flags_it_serves_any_namespace_answers_probes_and_exits_on_sigterm() {
    let namespace = Namespace::alone("plain").await;
    let mut operator = Operator::start(&[], None);
    namespace.apply("job", json!({})).await;
    expect_working_driver(&namespace, "job").await;
    let [account] = namespace.list::<ServiceAccount>("job").await.try_into().unwrap();
    assert_eq!(account.metadata.owner_references.unwrap()[0].name, "job");

    operator.logged(" ready").await;
    assert_eq!(operator.logged("serving health probes port=").await, "8081");
    assert_eq!(operator.logged("serving metrics port=").await, "8080");
    for (server, path) in [("health probes", "/healthz"), ("health probes", "/readyz"), ("metrics", "/metrics")] {
        assert_contains(&operator.get(server, path).await, " 200 OK");
    }
    operator.terminate().await;
}

#[tokio::test]
async fn flags_that_cannot_work_are_refused_with_the_cause() {
    let _server = Namespace::new("flags").await;
    for (flag, cause) in [
        ("--namespaces=Data_Team", "lower-case letters"),
        ("--leader-election-lease-duration=15", "expected a time such as"),
        ("--leader-election-renew-deadline=20s", "less than the lease duration"),
        ("--metrics-job-start-latency-buckets=60,30", "must increase"),
        ("--metrics-labels=state", "state is reserved"),
        ("--metrics-prefix=9", "not a valid metric name"),
        ("--namespace-selector=team in data", "the API server refuses"),
    ] {
        assert_contains(&try_run(BINARY, &[flag, "--health-probe-port=0", "--metrics-port=0"], "").unwrap_err(), cause);
    }
}

#[tokio::test]
async fn the_plain_install_applies_and_the_binary_prints_its_definition() {
    let _server = Namespace::new("manifests").await;
    assert_contains(
        &run("kubectl", &["apply", "-f", "manifests/install.yaml"], ""),
        "deployment.apps/firesteel-controller",
    );
    assert!(run(BINARY, &["crds"], "") == firesteel_api::crd::yaml());
}
