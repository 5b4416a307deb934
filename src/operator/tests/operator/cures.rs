//! Error messages end in their cure. The suites of `e2e` get these causes from a real cluster.

use firesteel_operator::cure::{cause_in, cure};
use serde_json::json;

use crate::fixtures::{assert_contains, build, decode, exited, stored, waiting};
use crate::world::{DRIVER, World};

#[test]
fn a_cure_names_the_role_and_the_object_of_its_cause() {
    let account = "is forbidden: User \"system:serviceaccount:team:default\" cannot";
    for (cause, expected) in [
        ("driver container failed with ExitCode: 137, Reason: OOMKilled", "raise driver.memoryOverhead"),
        (
            "driver container failed: the last was executor 4: (OOMKilled, exit code 137)",
            "raise executor.memoryOverhead",
        ),
        ("driver pod executor-test-driver is pending: ErrImagePull: no", "image or driver.image"),
        (
            "executor pod a is pending: FailedMount: secret \"s3.keys\" not found",
            "-n team create secret generic s3.keys ",
        ),
        ("driver container failed: secret \"a; reboot\" not found", "create secret generic a --"),
        ("cannot create the driver pod: exceeded quota: small, requested: pods=1", "describe resourcequota small`"),
        ("0/3 nodes: 1 node(s) had untolerated taint(s), 2 Insufficient memory.", "lower driver.cores"),
        (&format!("cannot create the driver's Secret: secrets {account} create"), "spark.jobNamespaces"),
        (&format!("driver container failed: pods \"a\" {account} get"), "set driver.serviceAccount"),
        ("not supported yet: mainClass, sparkConf spark.kubernetes.namespaec", "write spark.kubernetes.namespace for"),
    ] {
        let cure = cure(&decode(&stored(json!({}))), cause).unwrap();
        assert_contains(&cure, expected);
        assert!(!cure.contains('{'), "{cure}");
    }
    assert_eq!(cure(&decode(&stored(json!({}))), "driver container failed: [DIVIDE_BY_ZERO]"), None);
}

#[test]
fn the_status_and_its_condition_have_the_cure_however_long_the_cause() {
    let long = format!("cannot read the script {}", "語".repeat(5000));
    for (status, cure) in
        [(waiting("driver", "ErrImagePull", "404"), "imagePullSecrets"), (exited("driver", 1, &long), "object store")]
    {
        let mut world = World::new(json!({}));
        world.settle();
        world.set_status(DRIVER, status);
        world.settle();
        let status = world.status();
        let message = &status.application_state.error_message;
        assert!(message.len() <= 4096 && message.ends_with(cure) && !cause_in(message).contains(cure), "{message}");
        assert!(status.conditions.iter().any(|condition| condition.message == *message));
    }
}

#[test]
fn a_misspelt_setting_is_a_warning_without_its_value() {
    let built = build(json!({ "sparkConf": { "spark.hadoop.fs.s3a.secret.kye": "hunter2" } })).unwrap();
    let expected = "spark.hadoop.fs.s3a.secret.kye is not a setting: did you mean spark.hadoop.fs.s3a.secret.key?";
    assert_eq!(built.warnings, [expected]);
}
