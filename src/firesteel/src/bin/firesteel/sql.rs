//! `firesteel sql`.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use firesteel::SparkConf;

use crate::output::{FORMAT, Format};
use crate::settings::{Settings, warn_of_slips};
use crate::{application, shell};

#[derive(clap::Args)]
pub struct Sql {
    /// The statements to run, separated by semicolons
    #[arg(short = 'e', long = "execute", value_name = "SQL", group = "script", allow_hyphen_values = true)]
    text: Option<String>,

    /// A file of statements to run, in UTF-8. With neither, stdin is read: on a terminal, that is a shell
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
        warn_of_slips(&conf);
        let script = match (self.text, &self.file) {
            (Some(text), _) => text,
            (None, None) if io::stdin().is_terminal() => return shell::run(&conf, format),
            (None, file) => application::read_script(file.as_deref().unwrap_or(Path::new("-")), &conf)?,
        };
        application::run_script(&conf, &script, format)
    }
}
