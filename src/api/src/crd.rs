//! The CustomResourceDefinition: the schema of the Rust types, with the rules that refuse a bad spec at apply.

use kube::CustomResourceExt;
use serde_json::{Value, json};

use crate::{ScheduledSparkApplication, SparkApplication, SparkConnect};

/// The `sparkConf` keys that a manifest may not set. Each would get round an admission policy that
/// looks at the spec's image or service account, or would send the driver's token elsewhere.
pub const DENIED_CONF_KEYS: [&str; 13] = [
    "spark.master",
    "spark.kubernetes.driver.master",
    "spark.kubernetes.container.image",
    "spark.kubernetes.driver.container.image",
    "spark.kubernetes.executor.container.image",
    "spark.kubernetes.authenticate.driver.serviceAccountName",
    "spark.kubernetes.authenticate.executor.serviceAccountName",
    "spark.kubernetes.authenticate.oauthToken",
    "spark.kubernetes.authenticate.oauthTokenFile",
    "spark.kubernetes.authenticate.driver.oauthToken",
    "spark.kubernetes.authenticate.driver.oauthTokenFile",
    "spark.kubernetes.authenticate.executor.oauthToken",
    "spark.kubernetes.authenticate.executor.oauthTokenFile",
];

/// Why a manifest may not set `key`, which is one of [`DENIED_CONF_KEYS`].
pub fn denial(key: &str) -> String {
    let instead = if key.ends_with(".image") {
        "use the image field"
    } else if key.ends_with(".serviceAccountName") {
        "use the serviceAccount field"
    } else {
        "the driver always uses the cluster that it runs in, as its service account"
    };
    format!("sparkConf may not set {key}: {instead}")
}

/// The message for a name that the pods' names and labels could not be made from.
pub const NAME_RULE: &str =
    "metadata.name must be at most 63 lower-case letters, digits and '-', start with a letter, and not end with '-'";
/// The message for a SQL application with two scripts, or none.
pub const ONE_SQL_SOURCE: &str = "type SQL needs exactly one of sql and mainApplicationFile";
/// The message for a node selector at both levels.
pub const ONE_NODE_SELECTOR: &str = "nodeSelector cannot be combined with driver.nodeSelector or executor.nodeSelector";

/// What a size in Spark's notation looks like.
const SIZE_PATTERN: &str = "^ *[0-9]+([kKmMgGtTpP]?[bB]?) *$";

/// The fields whose types are Kubernetes' own. Their descriptions alone would make the definition
/// too large for the annotation in which `kubectl apply` keeps it.
const KUBERNETES_FIELDS: [&str; 17] = [
    "affinity",
    "dnsConfig",
    "env",
    "envFrom",
    "hostAliases",
    "ingressTLS",
    "initContainers",
    "lifecycle",
    "podSecurityContext",
    "resources",
    "securityContext",
    "service",
    "sidecars",
    "template",
    "tolerations",
    "volumeMounts",
    "volumes",
];

/// The definition of `SparkApplication`.
pub fn spark_application() -> Value {
    definition::<SparkApplication>(constrain_spec)
}

/// The definition of `ScheduledSparkApplication`.
pub fn scheduled_spark_application() -> Value {
    definition::<ScheduledSparkApplication>(|spec| {
        let fields = &mut spec["properties"];
        // The field's name is that of a pod template, whose descriptions are dropped.
        fields["template"] = spark_application().pointer(SPEC_SCHEMA).cloned().unwrap_or_default();
        fields["template"]["description"] = json!("The spec of each run.");
    })
}

/// The definition of `SparkConnect`.
pub fn spark_connect() -> Value {
    definition::<SparkConnect>(|spec| {
        let fields = &mut spec["properties"];
        deny_conf_keys(&mut fields["sparkConf"]);
        // The operator supplies the Service's metadata.
        fields["server"]["properties"]["service"].as_object_mut().map(|service| service.shift_remove("required"));
        for role in ["server", "executor"] {
            let fields = &mut fields[role]["properties"];
            constrain_size(&mut fields["memory"]);
            loosen_template(&mut fields["template"]);
        }
    })
}

/// The name and contents of each file in `crds/`.
pub fn files() -> [(String, String); 3] {
    [spark_application(), scheduled_spark_application(), spark_connect()].map(|crd| {
        let name = format!("{}.yaml", crd["spec"]["names"]["plural"].as_str().unwrap_or_default());
        let body = yaml_serde::to_string(&crd).expect("any JSON value can be written as YAML");
        (name, format!("# Generated from src/api by `firesteel-operator crds`. Do not edit.\n{body}"))
    })
}

/// All the definitions, as one stream of YAML documents.
pub fn yaml() -> String {
    files().map(|(_, text)| text).join("---\n")
}

const SPEC_SCHEMA: &str = "/spec/versions/0/schema/openAPIV3Schema/properties/spec";

fn definition<K: CustomResourceExt>(constrain: impl FnOnce(&mut Value)) -> Value {
    let mut crd = json!(K::crd());
    let root = &mut crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
    tidy(root, false);
    root[RULES] = json!([rule_unless_stored(
        "size(self.metadata.name) <= 63 && self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')",
        "true",
        NAME_RULE,
    )]);
    constrain(&mut root["properties"]["spec"]);
    crd
}

const RULES: &str = "x-kubernetes-validations";

fn rule(rule: &str, message: &str) -> Value {
    json!({ "rule": rule, "message": message })
}

/// A rule that an object stored under Kubeflow's definition may have broken. An update is exempt if `was_so` holds,
/// or such an object's status could never be written. The operator refuses to submit it again.
fn rule_unless_stored(rule: &str, was_so: &str, message: &str) -> Value {
    json!({ "rule": format!("({rule}) || oldSelf.hasValue() && {was_so}"), "message": message, "optionalOldSelf": true })
}

/// The same, exempt for as long as it is broken. It must not search text: the API server knows no size of `oldSelf`,
/// and would put the cost over its limit.
fn new_rule(rule: &str, message: &str) -> Value {
    rule_unless_stored(rule, &format!("!({})", rule.replace("self", "oldSelf.value()")), message)
}

fn constrain_spec(spec: &mut Value) {
    spec[RULES] = json!([
        rule("self.type != 'SQL' || has(self.sql) != has(self.mainApplicationFile)", ONE_SQL_SOURCE,),
        rule("self.type == 'SQL' || !has(self.sql)", "sql needs type SQL"),
        rule(
            "!has(self.engine) || self.type == 'Python' || (self.engine == 'Native') == (self.type in ['SQL', 'Rust'])",
            "engine must be Native for types SQL and Rust, and Spark for Java, Scala and R",
        ),
        new_rule(
            "!has(self.nodeSelector) || size(self.nodeSelector) == 0 || !(\
             has(self.driver) && has(self.driver.nodeSelector) && size(self.driver.nodeSelector) > 0 || \
             has(self.executor) && has(self.executor.nodeSelector) && size(self.executor.nodeSelector) > 0)",
            ONE_NODE_SELECTOR,
        ),
    ]);
    let fields = &mut spec["properties"];
    deny_conf_keys(&mut fields["sparkConf"]);
    constrain_text(
        &mut fields["imagePullPolicy"],
        "self in ['Always', 'IfNotPresent', 'Never']",
        "must be Always, IfNotPresent or Never",
    );
    let ingresses = &mut fields["driverIngressOptions"];
    ingresses["maxItems"] = json!(32);
    ingresses["items"]["properties"]["ingressURLFormat"]["maxLength"] = json!(1024);
    let unique = |field: &str| {
        let holds =
            format!("self.all(a, has(a.{field}) && self.exists_one(b, has(b.{field}) && b.{field} == a.{field}))");
        rule(&holds, &format!("each entry needs its own {field}"))
    };
    ingresses[RULES] = json!([unique("servicePort"), unique("ingressURLFormat")]);
    for role in ["driver", "executor"] {
        let fields = &mut fields[role]["properties"];
        for size in ["memory", "memoryOverhead"] {
            constrain_size(&mut fields[size]);
        }
        for cores in ["coreRequest", "coreLimit"] {
            constrain_text(&mut fields[cores], "isQuantity(self.trim())", "must be a quantity, such as 500m or 2");
        }
        loosen_template(&mut fields["template"]);
    }
}

fn deny_conf_keys(conf: &mut Value) {
    conf[RULES] = DENIED_CONF_KEYS.iter().map(|key| new_rule(&format!("!('{key}' in self)"), &denial(key))).collect();
}

fn constrain_size(field: &mut Value) {
    constrain_text(
        field,
        &format!("self.matches('{SIZE_PATTERN}')"),
        "must be a whole number with a unit of k, m, g or t, such as 512m or 2g (not 1.5g or 2Gi)",
    );
}

/// Kubeflow checks no template, so manifests that work there, its own examples among them, have unknown fields.
/// It is atomic so that the managed fields do not nest as deep as it does.
fn loosen_template(template: &mut Value) {
    *template = json!({
        "description": "The pod to start from, as a PodTemplateSpec. All other fields are applied on top of it.",
        "type": "object",
        "x-kubernetes-map-type": "atomic",
        "x-kubernetes-preserve-unknown-fields": true,
    });
}

/// Clients in Go send an empty string for a field that is not set.
fn constrain_text(field: &mut Value, rule: &str, message: &str) {
    field["maxLength"] = json!(32);
    field[RULES] = json!([rule_unless_stored(&format!("self == '' || {rule}"), "self == oldSelf.value()", message)]);
}

fn tidy(schema: &mut Value, is_kubernetes_type: bool) {
    let Some(schema) = schema.as_object_mut() else { return };
    // Without these two the API server drops nulls and stores no empty lists, so a spec reads back as it was written.
    schema.shift_remove("nullable");
    schema.shift_remove("default");
    if let Some(Value::Array(values)) = schema.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    if schema.get("format").is_some_and(|format| format == "uint32") {
        schema["format"] = json!("int32");
    }
    for (keyword, inner) in schema {
        match (keyword.as_str(), inner) {
            ("properties", Value::Object(fields)) => {
                for (name, field) in fields {
                    tidy_part(field, is_kubernetes_type, KUBERNETES_FIELDS.contains(&name.as_str()));
                }
            }
            ("items" | "additionalProperties", part) => tidy_part(part, is_kubernetes_type, false),
            _ => {}
        }
    }
}

fn tidy_part(part: &mut Value, in_kubernetes_type: bool, is_kubernetes_type: bool) {
    if in_kubernetes_type && let Some(part) = part.as_object_mut() {
        part.shift_remove("description");
    }
    tidy(part, in_kubernetes_type || is_kubernetes_type);
}
