//! What Prometheus scrapes.

use firesteel_api::State;
use serde_json::json;

use super::harness::Namespace;
use crate::fixtures::{assert_contains, exited, running, waiting};

#[tokio::test]
async fn kubeflows_metrics_count_what_happens() {
    let namespace = Namespace::new("counted").await;
    let values = "spark.jobNamespaces={counted},prometheus.metrics.prefix=my-,prometheus.metrics.endpoint=/stats,\
                  prometheus.metrics.labels={namespace,app-type},prometheus.metrics.jobStartLatencyBuckets={1000,2000}";
    let operator = namespace.install_with(values).start();
    let expect = async |series: &[(&str, u32)]| {
        let line = |(name, value): &(&str, u32)| {
            let (name, more) = name.split_once(' ').map_or((*name, String::new()), |(a, b)| (a, format!(",{b}")));
            format!(r#"my_spark_{name}{{app_type="Unknown",namespace="counted"{more}}} {value}"#)
        };
        let lines: Vec<String> = series.iter().map(line).collect();
        operator.exports("/stats", &lines.iter().map(String::as_str).collect::<Vec<_>>()).await;
    };

    namespace.apply("refused", json!({ "driver": { "serviceAccount": "absent" } })).await;
    for app in ["good", "bad"] {
        namespace.apply(app, json!({})).await;
        namespace.reaches(app, State::Submitted).await;
        namespace.set_status(&format!("{app}-driver"), running("driver")).await;
        namespace.set_status(&namespace.create_executor(app, 1).await, running("executor")).await;
    }
    expect(&[
        ("application_count", 3),
        ("application_submit_count", 2),
        ("application_failed_submission_count", 1),
        ("application_running_count", 2),
        ("executor_running_count", 2),
        ("application_success_count", 0),
        ("application_submit_latency_seconds_count", 2),
        (r#"application_submit_latency_seconds_histogram_bucket le="256""#, 2),
        ("application_start_latency_seconds_count", 2),
        (r#"application_start_latency_seconds_histogram_bucket le="1000""#, 2),
    ])
    .await;

    for (app, code) in [("good", 0), ("bad", 1)] {
        namespace.set_status(&format!("{app}-exec-1"), exited("executor", code, "")).await;
        namespace.set_status(&format!("{app}-driver"), exited("driver", code, "")).await;
    }
    expect(&[
        ("application_success_count", 1),
        ("application_failure_count", 2),
        ("application_running_count", 0),
        ("executor_running_count", 0),
        ("executor_success_count", 1),
        ("executor_failure_count", 1),
        ("application_success_execution_time_seconds_count", 1),
        ("application_failure_execution_time_seconds_count", 2),
    ])
    .await;
    let scrape = operator.get("metrics", "/stats").await;
    assert_contains(&scrape, "# TYPE my_spark_application_start_latency_seconds summary");
    assert_contains(&operator.get("metrics", "/metrics").await, " 404 ");
}

#[tokio::test]
async fn report_17_a_gauge_shows_applications_by_state_even_after_a_restart() {
    let namespace = Namespace::new("gauge").await;
    let release = namespace.install();
    let mut operator = release.start();
    namespace.apply("held", json!({ "suspend": true })).await;
    namespace.apply("stuck", json!({})).await;
    namespace.reaches("stuck", State::Submitted).await;
    namespace.kubectl(&["label", "sparkapplication", "stuck", "app_type=etl"]);
    // The old driver of an edited application is on a node that never lets it go.
    namespace.bind("stuck-driver");
    namespace.edit("stuck", json!({ "sql": "SELECT 2" })).await;
    let gauge = [
        r#"spark_application_state{app_type="etl",state="PENDING_RERUN"} 1"#,
        r#"spark_application_state{app_type="etl",state="SUBMITTED"} 0"#,
        r#"spark_application_state{app_type="Unknown",state="SUSPENDED"} 1"#,
    ];
    operator.exports("/metrics", &gauge).await;

    operator.terminate().await;
    let operator = release.start();
    operator.exports("/metrics", &gauge).await;
    namespace.remove_pod("stuck-driver").await;
    operator.exports("/metrics", &[r#"spark_application_state{app_type="etl",state="PENDING_RERUN"} 0"#]).await;
}

#[tokio::test]
async fn a_gauge_names_the_application_that_has_been_stuck_longest_for_each_reason() {
    let namespace = Namespace::new("longest").await;
    let operator = namespace.install().start();
    let mut series = Vec::new();
    for (app, reason) in [("a", "ErrImagePull"), ("b", "ErrImagePull"), ("c", "CreateContainerConfigError")] {
        namespace.apply(app, json!({})).await;
        namespace.reaches(app, State::Submitted).await;
        namespace.set_status(&format!("{app}-driver"), waiting("driver", reason, "no luck")).await;
        let status = namespace.status_where(app, |status| !status.application_state.error_message.is_empty()).await;
        let stuck = status.conditions.into_iter().find(|condition| condition.type_ == "Stuck").unwrap();
        let labels = format!(r#"app_name="{app}",app_namespace="longest",reason="{}""#, stuck.reason);
        let since = stuck.last_transition_time.unwrap().0.as_second();
        series.push(format!("spark_application_stuck_since_seconds{{{labels}}} {since}"));
    }
    operator.exports("/metrics", &[&series[0], &series[2]]).await;
    assert!(!operator.get("metrics", "/metrics").await.contains(&series[1]));

    namespace.set_status("a-driver", running("driver")).await;
    operator.exports("/metrics", &[&series[1], &series[2]]).await;
    assert!(!operator.get("metrics", "/metrics").await.contains(&series[0]));
}
