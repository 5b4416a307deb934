//! No field of the definition is silently ignored: each changes the pods, is refused, or gives a warning.

use firesteel_api::crd;
use serde_json::{Value, json};

use crate::fixtures::{both_pods, build, merge, properties};
use crate::jvm::scala;

/// These are for the state machine, whose tests cover them, or have no value but the one that is in effect.
const NOT_FOR_PODS: [&str; 7] =
    ["type", "restartPolicy", "suspend", "timeouts", "timeToLiveSeconds", "driver", "executor"];

/// A value of `schema` that is not a default: every field is set, and a choice takes its last option.
fn sample(name: &str, schema: &Value) -> Value {
    if let Some(options) = schema["enum"].as_array() {
        return options.iter().rfind(|option| *option != "").unwrap().clone();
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

/// The driver, the executor template, the properties and all else, or the refusal.
fn outcome(spec: Value) -> Result<[Value; 4], String> {
    let submission = build(spec).map_err(|error| error.to_string())?;
    let [mut driver, executor] = both_pods(&submission);
    // Any edit at all changes this one.
    merge(&mut driver, json!({ "metadata": { "annotations": { firesteel_api::labels::SPEC_HASH: null } } }));
    let companions: Vec<_> = submission.companions.iter().map(|companion| &companion.object).collect();
    let rest = json!([submission.warnings, submission.secret.data, companions]);
    Ok([driver, executor, json!(properties(&submission)), rest])
}

fn spec_fields() -> Value {
    crd::spark_application()["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]["properties"]
        .take()
}

/// Completes a spec for one engine.
type Base = fn(Value) -> Value;

/// The native engine and Apache Spark, each with the name of the other.
const ENGINES: [(Base, &str); 2] = [(std::convert::identity, "Spark"), (scala, "Native")];

#[test]
fn every_top_level_field_has_an_effect() {
    for (base, other_engine) in ENGINES {
        let plain = outcome(base(json!({})));
        for (name, schema) in spec_fields().as_object().unwrap() {
            if NOT_FOR_PODS.contains(&name.as_str()) {
                continue;
            }
            let mut spec = base(json!({}));
            spec[name] = if name == "engine" { json!(other_engine) } else { sample(name, schema) };
            match outcome(spec) {
                Err(refusal) => assert!(refusal.contains(name) && !refusal.contains("decode"), "{name}: {refusal}"),
                built => assert_ne!(built, plain, "{name} is ignored"),
            }
        }
    }
}

#[test]
fn report_18_every_field_of_a_role_reaches_that_roles_pod_with_no_webhook() {
    let volume = json!([{ "name": "7", "emptyDir": {} }]);
    for (base, other_engine) in ENGINES {
        let plain = outcome(base(json!({ "volumes": volume }))).unwrap();
        for (index, role) in ["driver", "executor"].into_iter().enumerate() {
            for (name, schema) in spec_fields()[role]["properties"].as_object().unwrap() {
                let index = match name.as_str() {
                    // The driver acts on these, and so they are among its properties.
                    "instances" | "deleteOnTermination" | "javaOptions" | "kubernetesMaster" => 2,
                    "serviceLabels" | "serviceAnnotations" => 3,
                    _ => index,
                };
                match outcome(base(json!({ "volumes": volume, role: { name: sample(name, schema) } }))) {
                    Err(refusal) if other_engine == "Spark" => {
                        assert_eq!(refusal, format!("not supported yet: {role}.{name}"));
                    }
                    built => assert_ne!(built.unwrap()[index], plain[index], "{role}.{name} is ignored"),
                }
            }
        }
    }
}
