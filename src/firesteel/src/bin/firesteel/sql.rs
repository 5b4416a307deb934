//! `firesteel sql`.

use std::path::PathBuf;

use firesteel::SparkConf;

use crate::application;
use crate::output::{FORMAT, Format};
use crate::settings::Settings;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("script").required(true))]
pub struct Sql {
    /// The statements to run, separated by semicolons
    #[arg(short = 'e', long = "execute", value_name = "SQL", group = "script", allow_hyphen_values = true)]
    text: Option<String>,

    /// A file of statements to run, in UTF-8
    #[arg(short, long, value_name = "FILE", group = "script")]
    file: Option<PathBuf>,

    /// How results are printed [default: table]
    #[arg(long, ignore_case = true)]
    format: Option<Format>,

    #[command(flatten)]
    settings: Settings,

    /// Log the start-up steps and each statement's time to stderr
    #[arg(short, long)]
    pub verbose: bool,
}

impl Sql {
    pub fn run(self) -> anyhow::Result<()> {
        let mut conf = SparkConf::new();
        self.settings.apply(&mut conf, "firesteel sql")?;
        let format = self.format.map_or_else(|| conf.get(&FORMAT), Ok)?;
        let script = match &self.file {
            Some(file) => application::read_script(file, &conf)?,
            None => self.text.unwrap_or_default(),
        };
        application::run_script(&conf, &script, format)
    }
}
