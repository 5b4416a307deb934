//! The flags that `sql` and `submit` share.

use firesteel::SparkConf;
use firesteel::conf::keys;

#[derive(clap::Args)]
pub struct Settings {
    /// Where tasks run: local, local[N], local[*], local[N,F], local-cluster[N,C,M] or k8s://URL [default: local[*]]
    #[arg(long, value_name = "URL")]
    master: Option<String>,

    #[command(flatten)]
    conf: ConfFlags,
}

#[derive(clap::Args)]
pub struct ConfFlags {
    /// A Spark setting. May be repeated
    #[arg(short, long, value_name = "KEY=VALUE")]
    conf: Vec<String>,
}

impl ConfFlags {
    /// Lays the flags over `conf`.
    pub fn apply(&self, conf: &mut SparkConf) -> anyhow::Result<()> {
        for (index, setting) in self.conf.iter().enumerate() {
            // The text is not repeated, because it may be a credential with its key left out.
            let (key, value) = setting
                .split_once('=')
                .filter(|(key, _)| !key.trim().is_empty())
                .ok_or_else(|| anyhow::anyhow!("--conf number {} is not of the form KEY=VALUE", index + 1))?;
            conf.set(key.trim(), value);
        }
        Ok(())
    }
}

impl Settings {
    /// Lays the flags over `conf`, and fills in what Spark requires.
    pub fn apply(&self, conf: &mut SparkConf, default_name: &str) -> anyhow::Result<()> {
        self.conf.apply(conf)?;
        if let Some(master) = &self.master {
            conf.set(keys::MASTER.key(), master);
        }
        conf.set_if_missing(keys::MASTER.key(), "local[*]").set_if_missing(keys::APP_NAME.key(), default_name);
        conf.set(firesteel_core::conf::EXECUTOR_ARGS.key(), "executor");
        Ok(())
    }
}

/// Warns of misspelt settings, unless the operator has: only it gives a driver an id.
pub fn warn_of_slips(conf: &SparkConf) {
    let keys = conf.iter().map(|(key, _)| key).filter(|_| !conf.contains(keys::APP_ID.key()));
    firesteel_cli::misspelt_settings(keys).for_each(|warning| tracing::warn!("{warning}"));
}
