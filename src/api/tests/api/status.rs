use firesteel_api::{SparkApplicationStatus, State};
use serde_json::json;

#[test]
fn a_status_in_kubeflows_form_survives_a_round_trip() {
    let stored = json!({
        "applicationState": { "state": "SUBMISSION_FAILED", "errorMessage": "no room" },
        "sparkApplicationId": "spark-1",
        "submissionID": "1",
        "submissionAttempts": 2,
        "executionAttempts": 1,
        "lastSubmissionAttemptTime": "2026-01-02T03:04:05Z",
        "terminationTime": "2026-01-02T03:04:06Z",
        "driverInfo": { "podName": "a-driver", "webUIPort": 4040, "webUIIngressAddress": "a.example" },
        "executorState": { "a-exec-1": "COMPLETED" },
    });
    let status: SparkApplicationStatus = serde_json::from_value(stored.clone()).unwrap();
    assert_eq!(status.application_state.state, State::SubmissionFailed);
    assert_eq!(json!(status), stored);
}

#[test]
fn a_blank_state_is_read_but_never_written() {
    let stored = json!({ "applicationState": { "state": "" }, "terminationTime": null });
    let status: SparkApplicationStatus = serde_json::from_value(stored).unwrap();
    assert_eq!(json!(status), json!({ "applicationState": {}, "driverInfo": {} }));
}

#[test]
fn a_state_from_another_operator_is_unknown() {
    assert_eq!(serde_json::from_value::<State>(json!("SCHEDULING")).unwrap(), State::Unknown);
}
