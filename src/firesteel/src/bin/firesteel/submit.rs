//! `firesteel submit`, which takes the flags of `spark-submit`.

use std::path::{Path, PathBuf};

use anyhow::{bail, ensure};
use clap::{Arg, ArgAction, ArgMatches, Args, FromArgMatches};
use firesteel::SparkConf;
use firesteel::conf::{keys, properties};

use crate::application;
use crate::output::FORMAT;
use crate::python;
use crate::settings::Settings;

#[derive(Args)]
pub struct Submit {
    #[command(flatten)]
    settings: Settings,

    /// client: the driver runs in this process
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

    #[command(flatten)]
    unsupported: UnsupportedFlag,

    /// The SQL or Python script to run (a path, or a URL such as local:///job.sql or s3a://bucket/job.sql), and its arguments
    #[arg(value_name = "FILE", required = true, trailing_var_arg = true)]
    application: Vec<String>,
}

impl Submit {
    pub fn run(&self) -> anyhow::Result<()> {
        if let Some(flag) = self.unsupported.0 {
            bail!("the native engine does not support --{flag}");
        }
        let [main_file, arguments @ ..] = self.application.as_slice() else { bail!("no application file is given") };
        let script = script_path(main_file)?;
        let conf = self.conf(&script.file_name().unwrap_or_default().to_string_lossy())?;
        ensure!(
            conf.get(&keys::DEPLOY_MODE)? == "client",
            "--deploy-mode cluster is not supported: to run the driver in a pod, apply a SparkApplication"
        );
        if script.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("py")) {
            return python::run(conf, script, arguments);
        }
        ensure!(arguments.is_empty(), "a SQL script takes no arguments, and flags go before {main_file}");
        ensure!(self.py_files.is_none(), "a SQL script takes no --py-files");
        application::run_script(&conf, &application::read_script(script, &conf)?, conf.get(&FORMAT)?)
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
    bail!("the native engine runs SQL and Python, and {main_file} is a {language} application")
}

/// The first of spark-submit's other flags that was given. They are parsed so that they can be refused by name.
struct UnsupportedFlag(Option<&'static str>);

impl UnsupportedFlag {
    const WITH_VALUE: [&str; 18] = [
        "archives",
        "class",
        "driver-class-path",
        "driver-java-options",
        "driver-library-path",
        "exclude-packages",
        "files",
        "jars",
        "keytab",
        "kill",
        "packages",
        "principal",
        "proxy-user",
        "queue",
        "remote",
        "repositories",
        "status",
        "total-executor-cores",
    ];
    const SWITCHES: [&str; 2] = ["load-spark-defaults", "supervise"];
}

impl Args for UnsupportedFlag {
    fn augment_args(command: clap::Command) -> clap::Command {
        let flag = |name| Arg::new(name).long(name).hide(true).action(ArgAction::Append);
        command
            .args(Self::WITH_VALUE.map(|name| flag(name).allow_hyphen_values(true)))
            .args(Self::SWITCHES.map(|name| flag(name).num_args(0).default_missing_value("")))
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for UnsupportedFlag {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(Self::WITH_VALUE.into_iter().chain(Self::SWITCHES).find(|name| matches.contains_id(name))))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
