//! What `spark-submit` adds to a driver pod: its command, ports, properties, and Hadoop's and Kerberos' files.

use k8s_openapi::api::core::v1::{ContainerPort, VolumeMount};

use super::program::{Language, Program};
use super::service::Ports;
use super::{CONF_DIR, SPARK_USER};
use crate::submission::{Attempt, EXECUTOR_TEMPLATE_FILE, PROPERTIES_FILE, SpecError, use_template_in};
use firesteel_api::pods::draft::{Draft, append, non_empty};
use firesteel_api::pods::env::{field_env, literal_env};
use firesteel_api::pods::volumes::{add_local_dirs, config_map_volume, read_only_at, secret_volume};

/// Not [`CONF_DIR`], whose files the driver copies into a ConfigMap for its executors.
const TEMPLATE_DIR: &str = "/opt/spark/pod-template";
const HADOOP_CONF_DIR: &str = "/opt/hadoop/conf";
const TOKEN_DIR: &str = "/mnt/secrets/hadoop-credentials";

pub(super) fn configure(attempt: &mut Attempt, pod: &mut Draft, ports: &Ports) -> Result<(), SpecError> {
    let program = Program::of(attempt.spec);
    add_arguments(attempt, pod, &program);
    add_ports(pod, ports);
    add_hadoop_files(attempt, pod)?;
    use_mounted_credentials(attempt);
    if program.language == Language::Python {
        choose_python(attempt, pod);
    }
    let local_dirs = add_local_dirs(attempt, pod)?;
    if attempt.settings.text("spark.jars.packages").is_some() {
        // Ivy's default is in the user's home, which Spark's images do not have.
        attempt.settings.conf.set_if_missing("spark.jars.ivy", format!("{}/ivy", local_dirs[0]));
    }

    pod.mount(attempt.files_volume("spark-conf-volume-driver", &[PROPERTIES_FILE]), read_only_at(CONF_DIR));
    pod.mount(attempt.files_volume("pod-template-volume", &[EXECUTOR_TEMPLATE_FILE]), read_only_at(TEMPLATE_DIR));
    use_template_in(attempt, TEMPLATE_DIR);

    let user = non_empty(&attempt.spec.proxy_user).unwrap_or_else(|| SPARK_USER.to_owned());
    pod.prepend_env([
        literal_env("SPARK_USER", user),
        literal_env("SPARK_APPLICATION_ID", &attempt.application_id),
        field_env("SPARK_DRIVER_BIND_ADDRESS", "status.podIP"),
        literal_env("SPARK_CONF_DIR", CONF_DIR),
    ]);
    pod.main.image_pull_policy.get_or_insert_with(|| "IfNotPresent".to_owned());
    Ok(())
}

/// The image's entry point passes all that follows `driver` to `spark-submit`.
fn add_arguments(attempt: &mut Attempt, pod: &mut Draft, program: &Program) {
    let spec = attempt.spec;
    let flags = [
        ("--proxy-user", non_empty(&spec.proxy_user)),
        ("--properties-file", Some(format!("{CONF_DIR}/{PROPERTIES_FILE}"))),
        ("--class", program.main_class(spec)),
    ];
    let flags = flags.iter().filter_map(|(flag, value)| Some([*flag, value.as_deref()?])).flatten();
    let arguments = spec.arguments.iter().map(String::as_str);
    pod.add_args(["driver"].into_iter().chain(flags).chain([program.main_file.as_str()]).chain(arguments));
    if let Some(index) = spec.arguments.iter().position(|argument| argument.contains('\r')) {
        attempt.warnings.push(format!(
            "a carriage return in arguments[{index}] has no effect: Spark's own launch script removes it"
        ));
    }
}

fn add_ports(pod: &mut Draft, ports: &Ports) {
    let declared = pod.main.ports.take().unwrap_or_default();
    let is_declared = |name: &str| declared.iter().any(|port| port.name.as_deref() == Some(name));
    let own = ports.0.iter().filter(|(name, _)| !is_declared(name)).map(|&(name, container_port)| ContainerPort {
        name: Some(name.to_owned()),
        protocol: Some("TCP".to_owned()),
        container_port,
        ..ContainerPort::default()
    });
    append(&mut pod.main.ports, own.chain(declared.iter().cloned()));
}

fn choose_python(attempt: &mut Attempt, pod: &mut Draft) {
    let workers = attempt.settings.text("spark.pyspark.python");
    let driver = attempt.settings.text("spark.pyspark.driver.python").or_else(|| workers.clone());
    let choices = [("PYSPARK_PYTHON", workers), ("PYSPARK_DRIVER_PYTHON", driver)];
    pod.prepend_env(choices.into_iter().filter_map(|(name, python)| Some(literal_env(name, python?))));
}

fn add_hadoop_files(attempt: &mut Attempt, pod: &mut Draft) -> Result<(), SpecError> {
    let settings = &mut attempt.settings;
    if let Some(name) = settings.text("spark.kubernetes.hadoop.configMapName") {
        pod.mount(config_map_volume("hadoop-properties", &name), read_only_at(HADOOP_CONF_DIR));
        pod.prepend_env([literal_env("HADOOP_CONF_DIR", HADOOP_CONF_DIR)]);
        settings.conf.set("spark.kubernetes.executor.hadoopConfigMapName", name);
    }
    if let Some(name) = settings.text("spark.kubernetes.kerberos.krb5.configMapName") {
        let mount = VolumeMount { sub_path: Some("krb5.conf".to_owned()), ..read_only_at("/etc/krb5.conf") };
        pod.mount(config_map_volume("krb5-file", &name), mount);
    }
    let prefix = "spark.kubernetes.kerberos.tokenSecret";
    match (settings.text(&format!("{prefix}.name")), settings.text(&format!("{prefix}.itemKey"))) {
        (Some(secret), Some(key)) => {
            pod.mount(secret_volume("hadoop-secret", &secret), read_only_at(TOKEN_DIR));
            pod.prepend_env([literal_env("HADOOP_TOKEN_FILE_LOCATION", format!("{TOKEN_DIR}/{key}"))]);
        }
        (None, None) => {}
        _ => return Err(SpecError::Invalid(format!("sparkConf needs both {prefix}.name and {prefix}.itemKey"))),
    }
    Ok(())
}

/// `spark-submit` would copy these files from its own machine. Here they are the driver's, like every other path.
fn use_mounted_credentials(attempt: &mut Attempt) {
    let prefix = "spark.kubernetes.authenticate.driver";
    for file in ["caCertFile", "clientKeyFile", "clientCertFile"] {
        if let Some(path) = attempt.settings.text(&format!("{prefix}.{file}")) {
            attempt.settings.conf.set_if_missing(format!("{prefix}.mounted.{file}"), path);
        }
    }
}
