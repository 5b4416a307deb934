//! The environment of Spark's container.

use firesteel_conf::is_secret;
use k8s_openapi::api::core::v1::{EnvVar, EnvVarSource, ObjectFieldSelector, SecretKeySelector};

use super::draft::{Draft, append};
use super::settings::{env_prefix, role_key};
use super::{Attempt, SpecError};

impl Draft {
    /// Adds variables that the manifest's own can refer to, and replace.
    pub fn prepend_env(&mut self, variables: impl IntoIterator<Item = EnvVar>) {
        let later = self.main.env.take().unwrap_or_default();
        append(&mut self.main.env, variables.into_iter().chain(later));
    }
}

/// Adds the variables that the manifest gives this role. Later ones win, and may refer to earlier ones as `$(NAME)`.
pub fn add_all(attempt: &mut Attempt, pod: &mut Draft) -> Result<(), SpecError> {
    let (role, fields) = (pod.role, pod.role.of(attempt.spec));
    let mut env = pod.main.env.take().unwrap_or_default();
    env.extend(attempt.settings.with_prefix(env_prefix(role)).into_iter().map(|(name, text)| literal_env(&name, text)));
    let prefix = role_key(role, "secretKeyRef.");
    for (name, source) in attempt.settings.with_prefix(&prefix) {
        let (secret, key) = source.trim().split_once(':').ok_or_else(|| {
            SpecError::Invalid(format!("sparkConf {prefix}{name} must name a Secret and its key, as name:key"))
        })?;
        env.push(secret_env(&name, secret, key));
    }
    for secret in &fields.secrets {
        let (name, file) = match secret.secret_type.as_deref().unwrap_or_default() {
            "" | "Generic" => continue,
            "GCPServiceAccount" => ("GOOGLE_APPLICATION_CREDENTIALS", "key.json"),
            "HadoopDelegationToken" => ("HADOOP_TOKEN_FILE_LOCATION", "hadoop.token"),
            other => {
                attempt.warnings.push(format!(
                    "secretType {other} in {role}.secrets has no effect: \
                     the types are Generic, GCPServiceAccount and HadoopDelegationToken"
                ));
                continue;
            }
        };
        env.push(literal_env(name, format!("{}/{file}", secret.path.trim_end_matches('/'))));
    }
    env.extend(fields.env.clone());

    for (index, variable) in env.iter_mut().enumerate() {
        let Some(text) = variable.value.take() else { continue };
        // Only a literal value has its references expanded.
        if looks_secret(&variable.name) && !text.contains("$(") {
            let key = format!("{role}-env-{index}");
            *variable = secret_env(&variable.name, &attempt.secret_name, &key);
            attempt.secret_data.insert(key, text);
        } else {
            variable.value = Some(keep_dollars(&text));
        }
    }
    append(&mut pod.main.env, env);
    append(&mut pod.main.env_from, fields.env_from.clone());
    Ok(())
}

/// Whether the variable holds a credential, and does not only say where one is.
fn looks_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    is_secret(&name) && !["file", "location", "path"].iter().any(|word| name.ends_with(word))
}

/// Kubernetes reads `$$` as `$`. That is left to happen only before `(`, where it is how a reference is escaped.
fn keep_dollars(text: &str) -> String {
    let (mut kept, mut rest) = (String::new(), text);
    while let Some(start) = rest.find("$$") {
        let after = rest[start..].trim_start_matches('$');
        let end = rest.len() - after.len();
        kept.push_str(&rest[..end]);
        if !after.starts_with('(') {
            kept.push_str(&rest[start..end]);
        }
        rest = after;
    }
    kept + rest
}

pub fn literal_env(name: &str, value: impl Into<String>) -> EnvVar {
    EnvVar { name: name.to_owned(), value: Some(value.into()), value_from: None }
}

pub fn secret_env(name: &str, secret: &str, key: &str) -> EnvVar {
    let selector = SecretKeySelector { name: secret.to_owned(), key: key.to_owned(), optional: None };
    sourced_env(name, EnvVarSource { secret_key_ref: Some(selector), ..EnvVarSource::default() })
}

/// A variable that holds a field of the pod itself.
pub fn field_env(name: &str, path: &str) -> EnvVar {
    let selector = ObjectFieldSelector { field_path: path.to_owned(), api_version: None };
    sourced_env(name, EnvVarSource { field_ref: Some(selector), ..EnvVarSource::default() })
}

fn sourced_env(name: &str, source: EnvVarSource) -> EnvVar {
    EnvVar { name: name.to_owned(), value: None, value_from: Some(source) }
}
