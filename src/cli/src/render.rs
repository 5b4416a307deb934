//! `firesteel render`. The operator's own code builds the pods.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail, ensure};
use firesteel_api::pods::settings::EXECUTOR_PREFIX;
use firesteel_api::{ScheduledSparkApplication, SparkApplication, SparkConnect, crd, names, spelling};
use firesteel_conf::{SparkConf, is_secret, properties};
use firesteel_core::status::{REDACTED, Redactor};
use firesteel_operator::application::{Application, decode};
use firesteel_operator::connect::{Connect, server};
use firesteel_operator::cure::cure;
use firesteel_operator::json::unknown_fields;
use firesteel_operator::submission::{self, Defaults, EXECUTOR_TEMPLATE_FILE, PROPERTIES_FILE};
use k8s_openapi::api::core::v1::{ConfigMap, Pod, Secret};
use kube::Resource;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::cluster::{Flags, object_name};
use crate::diagnosis::Finding;
use crate::output::{Output, note};

const KINDS: [&str; 3] = ["SparkApplication", "ScheduledSparkApplication", "SparkConnect"];
/// Stands for the ids that a cluster would give, so that the same manifest always prints the same.
const ID: &str = "00000000-0000-0000-0000-000000000000";
const MAX_FILE_BYTES: usize = 32 << 20;

#[derive(clap::Args)]
pub struct Render {
    /// Files of YAML or JSON documents. With none, or with -, stdin is read
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,

    /// The same, as kubectl takes it
    #[arg(short, long, value_name = "FILE")]
    filename: Vec<PathBuf>,

    #[command(flatten)]
    flags: Flags,

    #[command(flatten, next_help_heading = "The operator's settings")]
    defaults: Defaults,
}

impl Render {
    /// Prints nothing unless every application is sound.
    pub async fn run(mut self) -> anyhow::Result<()> {
        self.files.append(&mut self.filename);
        if self.files.is_empty() {
            self.files.push("-".into());
        }
        let mut objects = Vec::new();
        for path in &self.files {
            objects.extend(read_objects(path)?);
        }
        let namespace = match self.flags.namespace.clone() {
            Some(namespace) => namespace,
            None => self.flags.config(None).await.map_or("default".to_owned(), |config| config.default_namespace),
        };
        let (mut pods, mut errors) = (Vec::new(), Vec::new());
        for object in &objects {
            let kind = object["kind"].as_str().unwrap_or("the object");
            let title = format!("{kind} {}", object["metadata"]["name"].as_str().unwrap_or("with no name"));
            match self.pods_of(object.clone(), &namespace, &objects) {
                Ok((built, warnings)) => {
                    pods.extend(built.iter().map(|pod| json!(pod)));
                    warnings.iter().for_each(|warning| note(format!("warning: {title}: {warning}")));
                }
                Err(error) => errors.push(format!("{title}: {error:#}")),
            }
        }
        ensure!(errors.is_empty(), errors.join("\nerror: "));
        ensure!(!pods.is_empty(), "the input has no {}", KINDS.join(" or "));
        let redactor = Redactor::new(&SparkConf::new())?;
        pods.iter_mut().for_each(|pod| redact(pod, &redactor));
        match self.flags.output.unwrap_or(Output::Yaml) {
            Output::Json => Output::Json.print(&json!({ "apiVersion": "v1", "kind": "List", "items": pods })),
            Output::Yaml => pods.iter().try_for_each(|pod| Output::Yaml.print(pod)),
        }
    }

    /// The driver and the first executor of `object`, and warnings. Other kinds of object have none.
    fn pods_of(&self, mut object: Value, namespace: &str, all: &[Value]) -> anyhow::Result<(Vec<Pod>, Vec<String>)> {
        let kind = object["kind"].as_str().context("kind is missing")?.to_owned();
        let Some(intended) = spelling::closest(&kind, KINDS) else { return Ok(Default::default()) };
        ensure!(kind == intended, "there is no such kind: did you mean {intended}?");
        match intended {
            "SparkApplication" => check::<SparkApplication>(&object)?,
            "SparkConnect" => check::<SparkConnect>(&object)?,
            _ => {
                check::<ScheduledSparkApplication>(&object)?;
                object["spec"] = object["spec"]["template"].take();
            }
        }
        let metadata = object["metadata"].as_object_mut().context("metadata is missing")?;
        let generated = metadata.get("generateName").and_then(Value::as_str).map(|prefix| format!("{prefix}00000"));
        let name = metadata.entry("name").or_insert(json!(generated)).as_str().unwrap_or_default();
        let has_ends = name.starts_with(|c: char| c.is_ascii_lowercase()) && !name.ends_with('-');
        let is_label = object_name(name).is_ok() && !name.contains('.') && name.len() <= names::MAX_LABEL_LENGTH;
        ensure!(has_ends && is_label, crd::NAME_RULE);
        metadata.entry("namespace").or_insert(json!(namespace));
        metadata.insert("uid".to_owned(), json!(ID));

        let (driver, secret, warnings) = if intended == "SparkConnect" {
            let connect: Connect = serde_json::from_value(object)?;
            let built = server::build(&connect, &connect.spec().map_err(anyhow::Error::msg)?, ID, &self.defaults)?;
            let secret = built.companions.first().context("the server has no settings")?;
            (built.pod, serde_json::from_value(json!(secret.object))?, built.warnings)
        } else {
            let app: Application = serde_json::from_value(object)?;
            let is_named = |object: &&Value| {
                object["kind"] == "ConfigMap"
                    && object["metadata"]["name"].as_str() == submission::spark_config_map(&app)
            };
            let config_map = all.iter().find(is_named).map(ConfigMap::deserialize).transpose()?;
            let built = submission::build_with(&app, ID, "", &self.defaults, config_map.as_ref())
                .map_err(|error| anyhow!(Finding { cure: cure(&app, &error.to_string()), cause: error.to_string() }))?;
            (built.driver, built.secret, built.warnings)
        };
        let executor = first_executor(&driver, &secret)?;
        Ok((vec![driver, executor], warnings))
    }
}

/// Refuses what kubectl would: a field of the wrong type, or one that `K` does not have. A pod template may have any.
fn check<K: Resource<DynamicType = ()> + DeserializeOwned + Serialize>(object: &Value) -> anyhow::Result<()> {
    ensure!(object["apiVersion"] == *K::api_version(&()), "apiVersion must be {}", K::api_version(&()));
    let mut object = object.clone();
    object.as_object_mut().map(|fields| fields.shift_remove("status"));
    let understood: K = decode("the manifest", &object.to_string()).map_err(anyhow::Error::msg)?;
    let unknown = unknown_fields("", &object, &json!(understood));
    let unknown = unknown.iter().map(|path| path.trim_start_matches('.'));
    let (in_templates, refused): (Vec<_>, Vec<_>) = unknown.partition(|path| {
        ["driver", "executor", "server"].iter().any(|role| path.contains(&format!(".{role}.template.")))
    });
    if !in_templates.is_empty() {
        note(format!("warning: unknown fields have no effect: {}", in_templates.join(", ")));
    }
    ensure!(refused.is_empty(), "unknown fields: {}", refused.join(", "));
    Ok(())
}

/// The template that the driver is given, with the name and the image that it would fill in.
fn first_executor(driver: &Pod, secret: &Secret) -> anyhow::Result<Pod> {
    let file = |name: &str| secret.data.as_ref().and_then(|files| files.get(name)).map_or(&[][..], |bytes| &bytes.0);
    let conf = properties::parse(&String::from_utf8_lossy(file(PROPERTIES_FILE)), PROPERTIES_FILE)?;
    let mut executor: Pod = serde_json::from_slice(file(EXECUTOR_TEMPLATE_FILE))?;
    executor.metadata.name = Some(names::executor_pod(&conf.get(&EXECUTOR_PREFIX)?, 1));
    if let Some(main) = executor.spec.as_mut().and_then(|spec| spec.containers.first_mut()) {
        main.image = main.image.take().or_else(|| driver.spec.as_ref()?.containers.first()?.image.clone());
    }
    Ok(executor)
}

/// Spark's container gets its credentials from the attempt's Secret, but arguments and other containers are as written.
fn redact(value: &mut Value, redactor: &Redactor) {
    let is_secret = value["name"].as_str().is_some_and(is_secret) && value["value"].is_string();
    match value {
        Value::Object(variable) if is_secret => variable["value"] = json!(REDACTED),
        Value::Object(fields) => fields.values_mut().for_each(|field| redact(field, redactor)),
        Value::Array(items) => items.iter_mut().for_each(|item| redact(item, redactor)),
        Value::String(text) => *text = redactor.text(text, text.len()),
        _ => {}
    }
}

/// The objects in a file of documents, with each `List` unpacked.
pub fn read_objects(path: &Path) -> anyhow::Result<Vec<Value>> {
    let is_stdin = path == Path::new("-");
    let read = || {
        let file: Box<dyn Read> = if is_stdin { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
        let text = io::read_to_string(file.take(MAX_FILE_BYTES as u64 + 1))?;
        ensure!(text.len() <= MAX_FILE_BYTES, "it is larger than {} MiB", MAX_FILE_BYTES >> 20);
        let mut objects = Vec::new();
        for (number, document) in (1..).zip(yaml_serde::Deserializer::from_str(text.trim_start_matches('\u{feff}'))) {
            let mut document = yaml_serde::Value::deserialize(document)?;
            document.apply_merge()?;
            match serde_json::to_value(document)? {
                Value::Null => {}
                list if list["kind"] == "List" => objects.extend(list["items"].as_array().cloned().unwrap_or_default()),
                object if object.is_object() => objects.push(object),
                _ => bail!("document {number} is not a Kubernetes object"),
            }
        }
        Ok(objects)
    };
    read().with_context(|| format!("cannot read {}", if is_stdin { Path::new("stdin") } else { path }.display()))
}
