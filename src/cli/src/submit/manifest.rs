//! The `SparkApplication` that means what spark-submit's flags and settings do.

use std::path::Path;

use anyhow::{Context, bail, ensure};
use firesteel_api::{ApplicationType, Engine, Role, SparkApplication, names};
use firesteel_conf::keys;
use firesteel_kubernetes::conf::{CONTEXT, NAMESPACE};
use k8s_openapi::api::core::v1::Secret;
use kube::Resource;
use serde_json::{Value, json};

use super::uploads::{FOLDER, Uploads, local_path, read_small};
use super::{CREDENTIALS, Request};
use crate::render::read_objects;

/// The settings that a manifest has to give as fields, and those fields.
const FIELDS: [(&str, &[&str]); 6] = [
    ("spark.kubernetes.container.image", &["image"]),
    ("spark.kubernetes.driver.container.image", &["driver", "image"]),
    ("spark.kubernetes.executor.container.image", &["executor", "image"]),
    ("spark.kubernetes.authenticate.driver.serviceAccountName", &["driver", "serviceAccount"]),
    ("spark.kubernetes.authenticate.executor.serviceAccountName", &["executor", "serviceAccount"]),
    ("spark.kubernetes.driver.master", &["driver", "kubernetesMaster"]),
];
/// The settings that list files.
const FILE_LISTS: [&str; 4] = ["spark.jars", "spark.files", "spark.archives", "spark.submit.pyFiles"];
/// The settings that are for `submit` itself begin so.
const OWN_SETTINGS: [&str; 3] = ["spark.kubernetes.submission.", "spark.kubernetes.report.", CREDENTIALS];
/// It leaves room for a random part, and for the endings of the pods' names.
const MAX_NAME_STEM: usize = 40;

pub(super) struct Manifest {
    pub application: Value,
    pub engine: Engine,
    /// The files of this machine that the driver needs.
    pub files: Option<Secret>,
}

impl Manifest {
    pub fn new(request: &Request) -> anyhow::Result<Self> {
        let (mut conf, main_file) = (request.conf.clone(), &request.main_file);
        let type_ = type_of(request)?;
        let mut spec = json!({ "type": type_ });
        for (key, path) in FIELDS {
            if let Some(value) = conf.remove(key) {
                *path.iter().fold(&mut spec, |object, field| &mut object[field]) = json!(value.trim());
            }
        }
        for role in [Role::Driver, Role::Executor] {
            if let Some(path) = conf.remove(&format!("spark.kubernetes.{role}.podTemplateFile")) {
                spec[role.to_string()]["template"] = template(&path)?;
            }
        }
        let engine = engine(request, type_, &spec)?;
        if type_ == ApplicationType::Python {
            spec["engine"] = json!(engine);
        }

        let (name, mut uploads) = (unique_name(&conf.get(&keys::APP_NAME)?), Uploads::default());
        match local_path(main_file) {
            Some(path) if type_ == ApplicationType::Sql => {
                let text = String::from_utf8(read_small(path)?);
                spec["sql"] = json!(text.ok().with_context(|| format!("{main_file} is not UTF-8 text"))?);
            }
            _ if main_file == "spark-internal" => {}
            _ => spec["mainApplicationFile"] = json!(uploads.add(main_file)?),
        }
        for key in FILE_LISTS {
            let files = conf.get_raw(key).unwrap_or_default().split(',').map(str::trim).filter(|file| !file.is_empty());
            let files = files.map(|file| uploads.add(file)).collect::<anyhow::Result<Vec<_>>>()?;
            conf.extend((!files.is_empty()).then(|| (key, files.join(","))));
        }
        let files = uploads.into_secret(format!("{name}-files"));
        if let Some(secret) = &files {
            spec["driver"]["secrets"] = json!([{ "name": secret.metadata.name, "path": FOLDER }]);
        }
        for (field, value) in [("mainClass", &request.main_class), ("proxyUser", &request.proxy_user)] {
            value.iter().for_each(|value| spec[field] = json!(value));
        }
        if !request.arguments.is_empty() {
            ensure!(type_ != ApplicationType::Sql, "a SQL script takes no arguments, and flags go before {main_file}");
            spec["arguments"] = json!(request.arguments);
        }
        let is_own = |key: &str| {
            [keys::MASTER.key(), keys::DEPLOY_MODE.key(), NAMESPACE.key(), CONTEXT.key()].contains(&key)
                || OWN_SETTINGS.iter().any(|prefix| key.starts_with(prefix))
        };
        spec["sparkConf"] = conf.iter().filter(|(key, _)| !is_own(key)).collect();

        let mut metadata = json!({ "name": name });
        request.flags.namespace.iter().for_each(|namespace| metadata["namespace"] = json!(namespace));
        let (version, kind) = (SparkApplication::api_version(&()), SparkApplication::kind(&()));
        let application = json!({ "apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec });
        Ok(Self { application, engine, files })
    }
}

fn type_of(request: &Request) -> anyhow::Result<ApplicationType> {
    let file = &request.main_file;
    Ok(match Path::new(file).extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("sql") => ApplicationType::Sql,
        Some("py") => ApplicationType::Python,
        Some("r") => ApplicationType::R,
        Some("jar") => ApplicationType::Java,
        _ if request.main_class.is_some() => ApplicationType::Java,
        _ => bail!("the application's file must end in .sql, .py, .jar or .R. For Rust, apply a SparkApplication"),
    })
}

/// A spark-submit command always names an image, and keeps its engine. With none, only the native engine could run.
fn engine(request: &Request, type_: ApplicationType, spec: &Value) -> anyhow::Result<Engine> {
    let has_image =
        spec["image"].is_string() || spec["driver"]["image"].is_string() || spec["driver"]["template"].is_object();
    let engine = match type_ {
        ApplicationType::Sql => Engine::Native,
        ApplicationType::Python => request.engine.unwrap_or(if has_image { Engine::Spark } else { Engine::Native }),
        _ => Engine::Spark,
    };
    ensure!(
        request.engine.is_none_or(|chosen| chosen == engine),
        "--engine is a choice only for Python: SQL runs on the native engine, and Java, Scala and R on Apache Spark"
    );
    match (engine, request.jvm_flag) {
        (Engine::Native, Some(flag)) => bail!("the native engine does not support --{flag}"),
        (Engine::Spark, _) if !has_image => bail!(
            "Apache Spark needs an image\nTo fix: add one, as in --conf spark.kubernetes.container.image=apache/spark:4.1.3"
        ),
        _ => Ok(engine),
    }
}

/// As with spark-submit, a pod template is a file on this machine.
fn template(file: &str) -> anyhow::Result<Value> {
    let path = local_path(file).with_context(|| format!("the pod template {file} must be a file on this machine"))?;
    let mut pod =
        read_objects(path)?.into_iter().next().with_context(|| format!("the pod template {file} is empty"))?;
    pod.as_object_mut().into_iter().for_each(|fields| fields.retain(|name, _| name == "metadata" || name == "spec"));
    Ok(pod)
}

/// The same job may be submitted many times, as with spark-submit.
fn unique_name(app_name: &str) -> String {
    let stem = names::app_name_label(app_name);
    let stem = if stem.starts_with(|c: char| c.is_ascii_lowercase()) { stem } else { format!("spark-{stem}") };
    let random = uuid::Uuid::new_v4().simple().to_string();
    format!("{}-{}", stem[..stem.len().min(MAX_NAME_STEM)].trim_end_matches('-'), &random[..6])
}
