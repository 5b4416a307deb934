//! Small files of this machine, which reach the driver in a Secret.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, ensure};
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::Secret;
use kube::api::ObjectMeta;

/// Where the driver finds them. It hands them on to its executors.
pub(super) const FOLDER: &str = "/opt/firesteel/uploads";
/// The most that a Secret can hold.
const MAX_BYTES: usize = 1 << 20;

#[derive(Default)]
pub(super) struct Uploads(BTreeMap<String, ByteString>);

impl Uploads {
    /// Takes `file` if it is on this machine, and returns what the driver must call it.
    pub fn add(&mut self, file: &str) -> anyhow::Result<String> {
        // What follows # is the name under which Spark is to offer the file.
        let (location, alias) = file.split_at(file.find('#').unwrap_or(file.len()));
        let Some(path) = local_path(location) else { return Ok(file.to_owned()) };
        let (content, name) = (ByteString(read_small(path)?), path.file_name().unwrap_or_default().to_string_lossy());
        let is_key = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte));
        ensure!(is_key, "cannot upload {location}: its name may have only letters, digits, '-', '.' and '_'");
        let is_only = *self.0.entry(name.to_string()).or_insert_with(|| content.clone()) == content;
        ensure!(is_only, "cannot upload {location}: another of the files is called {name} too");
        ensure!(self.0.values().map(|file| file.0.len()).sum::<usize>() <= MAX_BYTES, too_large(path));
        Ok(format!("{FOLDER}/{name}{alias}"))
    }

    pub fn into_secret(self, name: String) -> Option<Secret> {
        let metadata = ObjectMeta { name: Some(name), ..ObjectMeta::default() };
        (!self.0.is_empty()).then(|| Secret {
            metadata,
            data: Some(self.0),
            immutable: Some(true),
            ..Secret::default()
        })
    }
}

/// The path of `file` if it is on this machine. As in Spark, `local://` is in the pods.
pub(super) fn local_path(file: &str) -> Option<&Path> {
    let path = file.strip_prefix("file://").or(file.strip_prefix("file:"));
    path.or((!file.contains(":/") && !file.starts_with("local:")).then_some(file)).map(Path::new)
}

pub(super) fn read_small(path: &Path) -> anyhow::Result<Vec<u8>> {
    let mut content = Vec::new();
    File::open(path).and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut content)).with_context(|| {
        format!("cannot read {} on this machine (a file in the pods is written local:///PATH)", path.display())
    })?;
    ensure!(content.len() <= MAX_BYTES, too_large(path));
    Ok(content)
}

fn too_large(path: &Path) -> String {
    format!(
        "cannot upload {}: the files of this machine may come to 1 MiB together\nTo fix: put it in an object store and \
         give its URL, such as s3a://BUCKET/PATH, or put it in the image or on a volume and give local:///PATH",
        path.display()
    )
}
