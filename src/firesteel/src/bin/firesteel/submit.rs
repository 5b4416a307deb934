//! `firesteel submit`, which takes the flags of `spark-submit`.

use std::path::{Path, PathBuf};

use anyhow::{bail, ensure};
use clap::{Arg, ArgAction, ArgMatches, Args, FromArgMatches};
use firesteel::SparkConf;
use firesteel::conf::{keys, properties};
use firesteel::process::on_signal;
use firesteel_cli::Flags;
use firesteel_cli::submit::{Engine, Request};
use firesteel_kubernetes::conf::{CONTEXT, NAMESPACE};

use crate::application;
use crate::output::FORMAT;
use crate::python;
use crate::settings::{Settings, warn_of_slips};

#[derive(Args)]
pub struct Submit {
    #[command(flatten)]
    settings: Settings,

    /// client: the driver runs in this process. cluster: the operator gives it a pod, with a k8s:// master
    #[arg(long, value_name = "MODE")]
    deploy_mode: Option<String>,

    /// The application's name [default: the file's name]
    #[arg(long)]
    name: Option<String>,

    /// A file of settings, which the other flags override
    #[arg(long, value_name = "FILE")]
    properties_file: Option<PathBuf>,

    /// The driver's memory, such as 512m or 2g
    #[arg(long, value_name = "SIZE")]
    driver_memory: Option<String>,

    /// The driver's cores
    #[arg(long, value_name = "N")]
    driver_cores: Option<String>,

    /// Each executor's memory
    #[arg(long, value_name = "SIZE")]
    executor_memory: Option<String>,

    /// Each executor's cores
    #[arg(long, value_name = "N")]
    executor_cores: Option<String>,

    /// How many executors to run
    #[arg(long, value_name = "N")]
    num_executors: Option<String>,

    /// Modules and .zip files that a Python script and its functions may import, separated by commas
    #[arg(long, value_name = "FILES")]
    py_files: Option<String>,

    /// Log in more detail
    #[arg(short, long)]
    pub verbose: bool,

    /// The program (a path, or a URL such as local:///job.py or s3a://bucket/job.sql), and its arguments
    #[arg(value_name = "FILE", required = true, trailing_var_arg = true)]
    application: Vec<String>,

    /// What runs a Python script [default: spark if an image is named, and else native]
    #[arg(long, value_parser = ["native", "spark"], ignore_case = true, help_heading = "Cluster mode")]
    engine: Option<String>,

    /// Print the SparkApplication, and create nothing
    #[arg(long, help_heading = "Cluster mode")]
    dry_run: bool,

    #[command(flatten, next_help_heading = "Cluster mode")]
    flags: Flags,

    #[command(flatten)]
    others: OtherFlags,
}

impl Submit {
    pub fn run(&self) -> anyhow::Result<()> {
        if let Some((flag, _)) = self.others.0.iter().find(|(flag, _)| !JVM_FLAGS.iter().any(|known| known.0 == *flag))
        {
            let has_command = ["kill", "status"].contains(flag);
            let instead = if has_command { format!(": run `firesteel {flag} NAME`") } else { String::new() };
            bail!("--{flag} is not supported{instead}");
        }
        let [main_file, arguments @ ..] = self.application.as_slice() else { bail!("no application file is given") };
        let conf = self.conf(&Path::new(main_file).file_name().unwrap_or_default().to_string_lossy())?;
        match conf.get(&keys::DEPLOY_MODE)?.as_str() {
            "cluster" => self.run_in_cluster(conf, main_file, arguments),
            _ => self.run_here(conf, main_file, arguments),
        }
    }

    fn run_here(&self, conf: SparkConf, main_file: &str, arguments: &[String]) -> anyhow::Result<()> {
        if let Some((flag, _)) = self.others.0.first() {
            bail!("the native engine does not support --{flag}; Apache Spark runs only with --deploy-mode cluster");
        }
        let for_cluster = [
            ("--engine spark", self.engine() == Some(Engine::Spark)),
            ("--dry-run", self.dry_run),
            ("--kubeconfig", self.flags.kubeconfig.is_some()),
            ("--output", self.flags.output.is_some()),
        ];
        if let Some((flag, _)) = for_cluster.iter().find(|(_, is_given)| *is_given) {
            bail!("{flag} needs --deploy-mode cluster");
        }
        warn_of_slips(&conf);
        let script = script_path(main_file)?;
        if script.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("py")) {
            return python::run(conf, script, arguments);
        }
        ensure!(arguments.is_empty(), "a SQL script takes no arguments, and flags go before {main_file}");
        ensure!(self.py_files.is_none(), "a SQL script takes no --py-files");
        application::run_script(&conf, &application::read_script(script, &conf)?, conf.get(&FORMAT)?)
    }

    fn run_in_cluster(&self, mut conf: SparkConf, main_file: &str, arguments: &[String]) -> anyhow::Result<()> {
        ensure!(
            conf.get(&keys::MASTER)?.trim().starts_with("k8s://"),
            "--deploy-mode cluster needs --master k8s://URL, or only k8s:// for the cluster of the kubeconfig"
        );
        // The driver sets it for itself.
        conf.remove(firesteel_core::conf::EXECUTOR_ARGS.key());
        conf.extend(JVM_FLAGS.iter().filter_map(|&(flag, key, _)| Some((key?, self.others.get(flag)?))));
        let request = Request {
            conf,
            main_file: main_file.to_owned(),
            arguments: arguments.to_vec(),
            main_class: self.others.get("class"),
            proxy_user: self.others.get("proxy-user"),
            engine: self.engine(),
            jvm_flag: self.others.0.first().map(|(flag, _)| *flag),
            flags: self.flags.clone(),
            is_dry_run: self.dry_run,
            is_verbose: self.verbose,
        };
        // As with spark-submit, a signal ends only the following.
        request.run(|farewell| {
            on_signal(move |signal| {
                eprintln!("\n{farewell}");
                std::process::exit(signal.exit_code().into());
            })
        })
    }

    fn engine(&self) -> Option<Engine> {
        self.engine.as_ref().map(|name| if name.eq_ignore_ascii_case("spark") { Engine::Spark } else { Engine::Native })
    }

    /// As in Spark, a setting's own flag beats `--conf`, which beats the properties file.
    fn conf(&self, default_name: &str) -> anyhow::Result<SparkConf> {
        let mut conf = self.properties_file.as_deref().map(properties::read).transpose()?.unwrap_or_default();
        self.settings.apply(&mut conf, default_name)?;
        let flags = [
            (keys::DEPLOY_MODE.key(), &self.deploy_mode),
            (keys::APP_NAME.key(), &self.name),
            (python::PY_FILES, &self.py_files),
            (keys::DRIVER_MEMORY.key(), &self.driver_memory),
            (keys::DRIVER_CORES.key(), &self.driver_cores),
            (keys::EXECUTOR_MEMORY.key(), &self.executor_memory),
            (keys::EXECUTOR_CORES.key(), &self.executor_cores),
            (keys::EXECUTOR_INSTANCES.key(), &self.num_executors),
            (NAMESPACE.key(), &self.flags.namespace),
            (CONTEXT.key(), &self.flags.context),
        ];
        conf.extend(flags.into_iter().filter_map(|(key, value)| Some((key, value.as_ref()?))));
        Ok(conf)
    }
}

fn script_path(main_file: &str) -> anyhow::Result<&Path> {
    let path = application::local_path(main_file);
    let language = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("jar") => "Java or Scala",
        Some("r") => "R",
        _ => return Ok(path),
    };
    bail!(
        "the native engine runs SQL and Python, and {main_file} is a {language} application: use --deploy-mode cluster"
    )
}

/// The flags that only Apache Spark takes, each with the setting that it stands for and its help.
const JVM_FLAGS: [(&str, Option<&str>, &str); 11] = [
    ("class", None, "The main class"),
    ("jars", Some("spark.jars"), "Jars for the class path, separated by commas"),
    ("files", Some("spark.files"), "Files for each executor's working folder"),
    ("archives", Some("spark.archives"), "Archives to unpack there"),
    ("packages", Some("spark.jars.packages"), "Maven coordinates of jars"),
    ("exclude-packages", Some("spark.jars.excludes"), "Dependencies of theirs to leave out"),
    ("repositories", Some("spark.jars.repositories"), "More repositories to search for them"),
    ("driver-java-options", Some("spark.driver.extraJavaOptions"), "Options for the driver's JVM"),
    ("driver-class-path", Some("spark.driver.extraClassPath"), "More of the driver's class path"),
    ("driver-library-path", Some("spark.driver.extraLibraryPath"), "More of the driver's library path"),
    ("proxy-user", None, "The Hadoop user to act as"),
];
/// The rest of spark-submit's flags are parsed so that they can be refused by name.
const REFUSED_FLAGS: [&str; 7] = ["keytab", "kill", "principal", "queue", "remote", "status", "total-executor-cores"];
const REFUSED_SWITCHES: [&str; 2] = ["load-spark-defaults", "supervise"];

/// Those of the three lists that were given, each with its last value.
struct OtherFlags(Vec<(&'static str, String)>);

impl OtherFlags {
    fn get(&self, flag: &str) -> Option<String> {
        self.0.iter().find(|(name, _)| *name == flag).map(|(_, value)| value.clone())
    }
}

impl Args for OtherFlags {
    fn augment_args(command: clap::Command) -> clap::Command {
        let flag = |name| Arg::new(name).long(name).action(ArgAction::Append);
        let valued = |name| flag(name).value_name("TEXT").allow_hyphen_values(true);
        command
            .args(
                JVM_FLAGS.map(|(name, _, help)| valued(name).help(help).help_heading("Cluster mode, on Apache Spark")),
            )
            .args(REFUSED_FLAGS.map(|name| valued(name).hide(true)))
            .args(REFUSED_SWITCHES.map(|name| flag(name).hide(true).num_args(0).default_missing_value("")))
            .mut_arg("application", |file| file.required(false).required_unless_present_any(["kill", "status"]))
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for OtherFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let names = JVM_FLAGS.iter().map(|flag| flag.0).chain(REFUSED_FLAGS).chain(REFUSED_SWITCHES);
        Ok(Self(
            names.filter_map(|name| Some((name, matches.get_many::<String>(name)?.next_back()?.clone()))).collect(),
        ))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
