//! Lists and selectors of namespaces.

use firesteel_api::{SparkApplicationStatus, State};
use firesteel_operator::application::Application;
use serde_json::json;

use super::harness::{Namespace, run};
use crate::fixtures::{assert_contains, running};

async fn status(namespace: &Namespace, app: &str) -> SparkApplicationStatus {
    namespace.api::<Application>().get(app).await.unwrap().status
}

#[tokio::test]
async fn a_selector_follows_labels_and_adds_to_the_list() {
    let listed = Namespace::new("listed").await;
    let values = "spark.jobNamespaces={listed},spark.jobNamespaceSelector=sparks in (welcome),\
                  spark.serviceAccount.createPerApplication=true,prometheus.metrics.labels=namespace";
    let operator = listed.install_with(values).start();
    let selected = listed.sibling("selected").await;
    let label = |label: &str| run("kubectl", &["label", "--overwrite", "namespace", "selected", label], "");
    // Once the listed namespace has had a later application served, the other's would have been too.
    let settle = async |name: &str| {
        listed.apply(name, json!({})).await;
        listed.reaches(name, State::Submitted).await;
    };

    selected.apply("job", json!({})).await;
    settle("first").await;
    assert!(status(&selected, "job").await.application_state.state.is_new());
    label("sparks=welcome");
    selected.reaches("job", State::Submitted).await;

    label("sparks=unwelcome");
    operator.logged(r#"no longer watching namespace="selected""#).await;
    selected.set_status("job-driver", running("driver")).await;
    settle("second").await;
    assert_eq!(status(&selected, "job").await.application_state.state, State::Submitted);
    assert!(!operator.get("metrics", "/metrics").await.contains(r#"state{namespace="selected""#));

    for value in ["sparks=welcome", "sparks-", "sparks=welcome"] {
        label(value);
    }
    assert_eq!(selected.reaches("job", State::Running).await.submission_attempts, 1);
    operator.exports("/metrics", &[r#"spark_application_state{namespace="selected",state="RUNNING"} 1"#]).await;
}

#[tokio::test]
async fn a_listed_namespace_without_rights_holds_up_no_other_and_is_served_once_it_has_them() {
    let open = Namespace::new("rights-open").await;
    let closed = open.sibling("rights-closed").await;
    let values = "spark.jobNamespaces={rights-open,rights-closed}";
    let release = open.install_with(values);
    closed.kubectl(&["delete", "rolebinding", "rights-open-controller"]);
    let operator = release.start();
    for namespace in [&closed, &open] {
        namespace.apply("job", json!({})).await;
    }
    open.reaches("job", State::Submitted).await;
    assert_contains(&operator.logged("cannot start a controller").await, "rights-closed");

    open.install_with(values);
    closed.reaches("job", State::Submitted).await;
}
