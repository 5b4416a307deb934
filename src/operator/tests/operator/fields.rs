//! No field of the definition is silently ignored: each changes the pods, is refused, or gives a warning.

use firesteel_api::crd;
use serde_json::{Value, json};

use crate::fixtures::{both_pods, build, merge, properties};

/// These are for the state machine, whose tests cover them, or have no value but the one that is in effect.
const NOT_FOR_PODS: [&str; 5] = ["restartPolicy", "suspend", "timeToLiveSeconds", "driver", "executor"];

/// A value of `schema` that is not a default: every field is set, and a choice takes its last option.
fn sample(name: &str, schema: &Value) -> Value {
    if let Some(options) = schema["enum"].as_array() {
        return if name == "engine" { json!("Spark") } else { options.last().unwrap().clone() };
    }
    match (schema["type"].as_str(), schema["properties"].as_object()) {
        (Some("object"), Some(fields)) => fields.iter().map(|(name, field)| (name, sample(name, field))).collect(),
        (Some("object"), None) if schema.get("additionalProperties").is_none() => json!({}),
        (Some("object"), None) => json!({ "key": sample(name, &schema["additionalProperties"]) }),
        (Some("array"), _) => json!([sample(name, &schema["items"])]),
        (Some("boolean"), _) => json!(true),
        (Some("integer"), _) => json!(7),
        _ if schema["format"] == "date-time" => json!("2026-01-01T00:00:00Z"),
        _ if name == "memoryLimit" => json!("7g"),
        _ => json!("7"),
    }
}

/// The driver, the executor template, the properties and the warnings, or the refusal.
fn outcome(spec: Value) -> Result<[Value; 4], String> {
    let submission = build(spec).map_err(|error| error.to_string())?;
    let [mut driver, executor] = both_pods(&submission);
    // Any edit at all changes this one.
    merge(&mut driver, json!({ "metadata": { "annotations": { firesteel_api::labels::SPEC_HASH: null } } }));
    Ok([driver, executor, json!(properties(&submission)), json!([submission.warnings, submission.secret.data])])
}

fn spec_fields() -> Value {
    crd::spark_application()["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"]
        .take()
}

#[test]
fn every_top_level_field_has_an_effect() {
    let plain = outcome(json!({}));
    for (name, schema) in spec_fields().as_object().unwrap() {
        if NOT_FOR_PODS.contains(&name.as_str()) {
            continue;
        }
        match outcome(json!({ name: sample(name, schema) })) {
            Err(refusal) => assert!(refusal.contains(name) && !refusal.contains("decode"), "{name}: {refusal}"),
            built => assert_ne!(built, plain, "{name} is ignored"),
        }
    }
}

#[test]
fn every_field_of_a_role_reaches_that_roles_pod() {
    let volume = json!([{ "name": "7", "emptyDir": {} }]);
    let plain = outcome(json!({ "volumes": volume })).unwrap();
    for (index, role) in ["driver", "executor"].into_iter().enumerate() {
        for (name, schema) in spec_fields()[role]["properties"].as_object().unwrap() {
            // The driver acts on these, and so they are among its properties.
            let index = if ["instances", "deleteOnTermination"].contains(&name.as_str()) { 2 } else { index };
            match outcome(json!({ "volumes": volume, role: { name: sample(name, schema) } })) {
                Err(refusal) => assert_eq!(refusal, format!("not supported yet: {role}.{name}")),
                Ok(built) => assert_ne!(built[index], plain[index], "{role}.{name} is ignored"),
            }
        }
    }
}
