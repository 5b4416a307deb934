//! From Hadoop's keys for a store to those of `object_store`.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::LazyLock;

use firesteel_conf::SparkConf;
use regex::Regex;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::datasource::format::jvm_only;
use crate::error::{Result, SqlError};

/// The `fs.*` keys: from `spark.hadoop.fs.*`, then from `SET fs.*`, then from a data source's options.
#[derive(Clone)]
pub(crate) struct HadoopConf(BTreeMap<String, String>);

impl HadoopConf {
    pub(crate) fn new(conf: &SparkConf, options: Vec<(String, String)>) -> Self {
        let own = conf.iter().filter(|(key, _)| Self::is_key(key));
        let keys = conf.iter().filter_map(|(key, value)| Some((key.strip_prefix("spark.hadoop.")?, value))).chain(own);
        let keys = keys.chain(options.iter().map(|(key, value)| (key.as_str(), value.as_str())));
        Self(keys.map(|(key, value)| (key.to_ascii_lowercase(), value.trim().to_owned())).collect())
    }

    /// Whether `key` is that of a store's setting.
    pub(crate) fn is_key(key: &str) -> bool {
        ["fs.s3a.", "fs.gs.", "google.cloud.", "fs.azure."].iter().any(|start| key.starts_with(start))
    }

    /// The value of the first of `keys` that has one.
    fn first(&self, keys: &[String]) -> Option<&str> {
        keys.iter()
            .find_map(|key| self.0.get(&key.to_ascii_lowercase()).filter(|value| !value.is_empty()))
            .map(|it| &**it)
    }
}

impl fmt::Debug for HadoopConf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) enum Service {
    S3,
    Gcs,
    Azure,
}

/// A bucket or a container, and how to reach it. It is not `Debug`, because it holds credentials.
#[derive(PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) struct Bucket {
    pub(super) service: Service,
    authority: String,
    scheme: String,
    /// By the keys of `object_store`.
    settings: Vec<(String, String)>,
    pub(super) retries: Option<usize>,
}

impl Bucket {
    pub(super) fn new(scheme: &str, authority: &str, conf: &HadoopConf) -> Result<Self> {
        // No error here shows the rest of the URL, which may hold credentials.
        let scheme = scheme.to_ascii_lowercase();
        let service = match scheme.as_str() {
            "s3" | "s3a" | "s3n" => Service::S3,
            "gs" => Service::Gcs,
            "abfs" | "abfss" | "wasb" | "wasbs" => Service::Azure,
            _ => return Err(jvm_only(format_args!("paths that begin with {scheme}://"))),
        };
        let is_name =
            |name: &str| !name.is_empty() && name.chars().all(|ch| ch.is_ascii_alphanumeric() || "-._$".contains(ch));
        let mut bucket = Self { service, authority: authority.to_owned(), scheme, settings: Vec::new(), retries: None };
        match (service, authority.split_once('@')) {
            (Service::S3, _) if is_name(authority) => bucket.configure_s3(conf)?,
            (Service::Gcs, _) if is_name(authority) => bucket.configure_gcs(conf)?,
            (Service::Azure, Some((container, host))) if is_name(container) && is_name(host) => {
                bucket.configure_azure(host, conf)?;
            }
            _ => {
                let name = if service == Service::Azure { "container@account.dfs.core.windows.net" } else { "bucket" };
                let form = format!("{}://{name}/path", bucket.scheme);
                return Err(SqlError::other(format!("A path must have the form {form}, with no credentials in it.")));
            }
        }
        Ok(bucket)
    }

    pub(super) fn name(&self) -> &str {
        self.authority.split('@').next().unwrap_or_default()
    }

    pub(super) fn is_s3(&self) -> bool {
        self.service == Service::S3
    }

    /// Whether both are one bucket, whatever their schemes and credentials.
    pub(super) fn is_same(&self, other: &Self) -> bool {
        self.service == other.service && self.authority == other.authority
    }

    fn set(&mut self, key: &str, value: impl ToString) {
        self.settings.push((key.to_owned(), value.to_string()));
    }

    /// Sets each `object_store` key for which `get` has a value under the Hadoop name.
    fn copy<'a>(&mut self, get: impl Fn(&str) -> Option<&'a str>, names: &[(&str, &str)]) {
        self.settings.extend(names.iter().filter_map(|(name, key)| Some((key.to_string(), get(name)?.to_owned()))));
    }

    fn set_endpoint(&mut self, key: &str, url: &Url) {
        self.set(key, url.as_str().trim_end_matches('/'));
        self.set("allow_http", url.scheme() == "http");
    }

    fn configure_s3(&mut self, conf: &HadoopConf) -> Result<()> {
        let bucket = self.authority.clone();
        let get = |name: &str| conf.first(&[format!("fs.s3a.bucket.{bucket}.{name}"), format!("fs.s3a.{name}")]);
        let flag = |name: &str| get(name).map(|value| boolean(&format!("fs.s3a.{name}"), value)).transpose();
        for name in ["acl.default", "security.credential.provider.path", "accesspoint.arn", "delegation.token.binding"]
        {
            if get(name).is_some() {
                return Err(jvm_only(format_args!("the setting fs.s3a.{name}")));
            }
        }
        self.configure_s3_credentials(get)?;

        let endpoint = get("endpoint").filter(|endpoint| !endpoint.ends_with("s3.amazonaws.com"));
        let is_path_style = flag("path.style.access")? == Some(true) || bucket.contains('.');
        let mut region = get("endpoint.region").map(str::to_owned);
        if let Some(endpoint) = endpoint {
            static REGION: LazyLock<Regex> = LazyLock::new(|| {
                Regex::new(r"([a-z]{2}(?:-[a-z]+)+-\d)\.(?:vpce\.)?amazonaws\.com").expect("it is valid")
            });
            region = region.or_else(|| Some(REGION.captures(endpoint)?[1].to_owned()));
            let mut url = endpoint_url("fs.s3a.endpoint", endpoint, flag("connection.ssl.enabled")? != Some(false))?;
            let host = url.domain().filter(|_| !is_path_style).map(|domain| format!("{bucket}.{domain}"));
            let is_virtual = host.is_some_and(|host| url.set_host(Some(&host)).is_ok());
            self.set("aws_virtual_hosted_style_request", is_virtual);
            self.set_endpoint("aws_endpoint_url_s3", &url);
        }
        self.copy(|_| region.as_deref(), &[("", "aws_region")]);

        let key = get("encryption.key").or_else(|| get("server-side-encryption.key"));
        if let Some(algorithm) = get("encryption.algorithm").or_else(|| get("server-side-encryption-algorithm")) {
            let (kind, key_name) = match algorithm.to_ascii_uppercase().as_str() {
                "AES256" => ("AES256", None),
                "SSE-KMS" => ("aws:kms", Some("aws_sse_kms_key_id")),
                "DSSE-KMS" => ("aws:kms:dsse", Some("aws_sse_kms_key_id")),
                "SSE-C" => ("sse-c", Some("aws_sse_customer_key_base64")),
                _ => return Err(jvm_only(format_args!("the S3 encryption {algorithm}"))),
            };
            self.set("aws_server_side_encryption", kind);
            self.settings.extend(key_name.zip(key).map(|(name, key)| (name.to_owned(), key.to_owned())));
        }
        if let Some(host) = get("proxy.host") {
            let address = get("proxy.port").map_or_else(|| host.to_owned(), |port| format!("{host}:{port}"));
            let mut url = endpoint_url("fs.s3a.proxy.host", &address, flag("proxy.ssl.enabled")? == Some(true))?;
            _ = (url.set_username(get("proxy.username").unwrap_or_default()), url.set_password(get("proxy.password")));
            self.set("proxy_url", url);
        }
        if let Some(is_enabled) = flag("requester.pays.enabled")? {
            self.set("aws_request_payer", is_enabled);
        }
        if let Some(is_enabled) = flag("multiobjectdelete.enable")? {
            self.set("aws_disable_bulk_delete", !is_enabled);
        }
        let count =
            |text: &str| text.parse().map_err(|_| SqlError::other("fs.s3a.retry.limit must be a whole number."));
        self.retries = get("retry.limit").map(count).transpose()?;
        Ok(())
    }

    fn configure_s3_credentials<'a>(&mut self, get: impl Fn(&str) -> Option<&'a str>) -> Result<()> {
        /// What the classes of Hadoop and of both AWS SDKs begin with, for the sources that are tried anyway.
        const OTHERS: [&str; 6] = ["WebIdentity", "IAMInstance", "InstanceProfile", "Container", "EC2Container", "Env"];
        let providers = get("aws.credentials.provider").unwrap_or("Default").split(',').map(str::trim);
        let (mut uses_keys, mut is_signed) = (false, false);
        for provider in providers.filter(|provider| !provider.is_empty()) {
            match provider.rsplit('.').next().unwrap_or(provider) {
                "AnonymousAWSCredentialsProvider" | "AnonymousCredentialsProvider" if !is_signed => {
                    if uses_keys && get("access.key").is_some() {
                        break;
                    }
                    self.set("aws_skip_signature", true);
                    return Ok(());
                }
                "SimpleAWSCredentialsProvider" | "TemporaryAWSCredentialsProvider" => uses_keys = true,
                "Default" => uses_keys = true,
                name if name.starts_with("Default") || name.starts_with("Anonymous") => is_signed = true,
                name if OTHERS.iter().any(|start| name.starts_with(start)) => is_signed = true,
                _ => return Err(jvm_only(format_args!("the credentials provider {provider}"))),
            }
        }
        let [access, secret, token] = AWS_KEYS;
        match (get("access.key").filter(|_| uses_keys), get("secret.key").filter(|_| uses_keys)) {
            (Some(_), Some(_)) => {
                self.copy(get, &[("access.key", access), ("secret.key", secret), ("session.token", token)]);
            }
            // As in Spark, the keys in the driver's environment serve the executors too.
            (None, None) => self.settings.extend(environment("AWS_").filter(|(key, _)| AWS_KEYS.contains(&&**key))),
            _ => return Err(SqlError::other("Set both fs.s3a.access.key and fs.s3a.secret.key, or neither.")),
        }
        Ok(())
    }

    fn configure_gcs(&mut self, conf: &HadoopConf) -> Result<()> {
        let get = |name: &str| conf.first(&[format!("fs.gs.{name}"), format!("google.cloud.{name}")]);
        for name in ["encryption.key", "auth.impersonation.service.account", "auth.service.account.private.key"] {
            if get(name).is_some() {
                return Err(jvm_only(format_args!("the setting fs.gs.{name}")));
            }
        }
        match get("auth.type").map(str::to_ascii_uppercase).as_deref() {
            Some("UNAUTHENTICATED") => self.set("google_skip_signature", true),
            None | Some("COMPUTE_ENGINE" | "APPLICATION_DEFAULT" | "SERVICE_ACCOUNT_JSON_KEYFILE") => {}
            Some(other) => return Err(jvm_only(format_args!("the setting fs.gs.auth.type={other}"))),
        }
        self.copy(get, &[("auth.service.account.json.keyfile", "google_service_account_path")]);
        if let Some(root) = get("storage.root.url") {
            self.set_endpoint("google_base_url", &endpoint_url("fs.gs.storage.root.url", root, true)?);
        }
        Ok(())
    }

    fn configure_azure(&mut self, host: &str, conf: &HadoopConf) -> Result<()> {
        let (container, account) = (self.name().to_owned(), host.split('.').next().unwrap_or(host));
        let get = |name: &str| {
            let name = format!("fs.azure.{name}");
            conf.first(&[format!("{name}.{container}.{host}"), format!("{name}.{host}"), name])
        };
        self.set("azure_storage_account_name", account);
        // Both kinds of account answer to the Blob API.
        let blob_host = host.replacen(".dfs.", ".blob.", 1);
        let endpoint = endpoint_url("fs.azure.abfs.endpoint", get("abfs.endpoint").unwrap_or(&blob_host), true)?;
        self.set_endpoint("azure_storage_endpoint", &endpoint);

        let provider = get("account.oauth.provider.type").and_then(|class| class.rsplit('.').next());
        let sas = get("sas.fixed.token").or_else(|| conf.first(&[format!("fs.azure.sas.{container}.{host}")]));
        let kind = match (get("account.auth.type").map(str::to_ascii_lowercase).as_deref(), provider) {
            (None | Some("sharedkey"), _) if get("account.key").is_some() => "access_key",
            (None | Some("sas"), _) if sas.is_some() => "sas_token",
            (None | Some("sharedkey"), _) => return Ok(()),
            (Some("oauth"), Some("ClientCredsTokenProvider")) => "client_secret",
            (Some("oauth"), Some("WorkloadIdentityTokenProvider")) => "workload_identity",
            (Some("oauth"), Some("MsiTokenProvider")) => "managed_identity",
            (Some(kind), provider) => {
                return Err(jvm_only(format_args!("the Azure authentication {}", provider.unwrap_or(kind))));
            }
        };
        self.set("azure_credential_type", kind);
        self.copy(|_| sas, &[("", "azure_storage_sas_key")]);
        let names = [
            ("account.key", "azure_storage_account_key"),
            ("account.oauth2.client.id", "azure_client_id"),
            ("account.oauth2.client.secret", "azure_client_secret"),
            ("account.oauth2.msi.tenant", "azure_tenant_id"),
            ("account.oauth2.token.file", "azure_federated_token_file"),
        ];
        self.copy(get, &names);
        if let Some(tokens) = get("account.oauth2.client.endpoint") {
            // It has the form https://authority/tenant/oauth2/token.
            let url = endpoint_url("fs.azure.account.oauth2.client.endpoint", tokens, true)?;
            self.set("azure_authority_host", url.origin().ascii_serialization());
            self.set("azure_tenant_id", url.path().split('/').nth(1).unwrap_or_default());
        }
        Ok(())
    }

    /// This process's environment, which is where workload identity is set up, and then the settings, which win.
    pub(super) fn settings_with_environment(&self) -> Vec<(String, String)> {
        let (prefix, credentials): (_, &[_]) = match self.service {
            Service::S3 => ("AWS_", &AWS_KEYS),
            Service::Gcs => ("GOOGLE_", &["google_service_account_path", "google_service_account_key"]),
            Service::Azure => ("AZURE_", &[]),
        };
        // Half of one identity must not be joined to half of another.
        let has_own = self.settings.iter().any(|(key, _)| credentials.contains(&&**key));
        let mut settings: Vec<_> =
            environment(prefix).filter(|(key, _)| !has_own || !credentials.contains(&&**key)).collect();
        if settings.iter().any(|(key, url)| key.contains("endpoint") && url.starts_with("http://")) {
            settings.push(("allow_http".to_owned(), true.to_string()));
        }
        settings.extend(self.settings.iter().cloned());
        settings
    }
}

impl fmt::Display for Bucket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}://{}", self.scheme, self.authority)
    }
}

const AWS_KEYS: [&str; 3] = ["aws_access_key_id", "aws_secret_access_key", "aws_session_token"];

/// The variables that begin with `prefix`, with their names in lower case. A value from a Secret often ends a line.
fn environment(prefix: &str) -> impl Iterator<Item = (String, String)> {
    std::env::vars_os().filter_map(move |(name, value)| {
        let (name, value) = (name.to_str().filter(|name| name.starts_with(prefix))?, value.to_str()?.trim());
        (!value.is_empty()).then(|| (name.to_ascii_lowercase(), value.to_owned()))
    })
}

/// The values among `settings` that no message may show.
pub(super) fn secrets(settings: &[(String, String)]) -> Vec<String> {
    let is_secret = |key: &str| {
        ["key", "secret", "token", "proxy_url"].iter().any(|word| key.contains(word)) && !key.ends_with("_file")
    };
    let mut secrets: Vec<_> =
        settings.iter().filter(|(key, _)| is_secret(key)).map(|(_, value)| value.clone()).collect();
    // One may hold another.
    secrets.sort_unstable_by_key(|secret| std::cmp::Reverse(secret.len()));
    secrets
}

fn endpoint_url(key: &str, text: &str, is_secure: bool) -> Result<Url> {
    let scheme = if text.contains("://") {
        ""
    } else if is_secure {
        "https://"
    } else {
        "http://"
    };
    let is_plain = |url: &Url| url.username().is_empty() && url.password().is_none() && url.query().is_none();
    let url = Url::parse(&format!("{scheme}{text}")).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.filter(is_plain)
        .ok_or_else(|| SqlError::other(format!("{key} must be a host or an HTTP URL, with no credentials.")))
}

fn boolean(key: &str, value: &str) -> Result<bool> {
    value
        .to_ascii_lowercase()
        .parse()
        .map_err(|_| SqlError::other(format!("{key} must be true or false, not '{value}'.")))
}
