//! `firesteel serve`.

use std::path::PathBuf;
use std::sync::mpsc;

use anyhow::Context;
use firesteel::conf::properties;
use firesteel::process::{context_builder, on_signal};
use firesteel_connect::{Listener, conf};

use crate::settings::{Settings, warn_of_slips};

#[derive(clap::Args)]
pub struct Serve {
    #[command(flatten)]
    settings: Settings,

    /// The port to listen on. With 0, any free one [default: 15002]
    #[arg(long, value_name = "N")]
    port: Option<u16>,

    /// Take only TLS connections, with this chain of certificates, in PEM
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,

    /// The certificate's private key, in PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,

    /// A file of settings, which the other flags override
    #[arg(long, value_name = "FILE")]
    properties_file: Option<PathBuf>,

    /// Log in more detail
    #[arg(short, long)]
    pub verbose: bool,
}

impl Serve {
    /// Prints the server's URL once it answers, and runs until a signal stops it.
    pub fn run(&self) -> anyhow::Result<()> {
        let mut conf = self.properties_file.as_deref().map(properties::read).transpose()?.unwrap_or_default();
        self.settings.apply(&mut conf, "firesteel serve")?;
        warn_of_slips(&conf);
        conf.extend(self.port.map(|port| (conf::PORT.key(), port.to_string())));
        if let Some(token) = std::env::var_os(conf::TOKEN_VARIABLE) {
            let token = token.into_string().map_err(|_| anyhow::anyhow!("{} is not UTF-8", conf::TOKEN_VARIABLE))?;
            conf.set_if_missing(conf::TOKEN.key(), token);
        }
        // First, so that a port that is taken costs no executors.
        let mut listener = Listener::bind(&mut conf)?;
        if let (Some(certificates), Some(key)) = (&self.tls_cert, &self.tls_key) {
            let read = |path: &PathBuf| std::fs::read(path).with_context(|| format!("cannot read {}", path.display()));
            listener = listener.with_tls(&read(certificates)?, &read(key)?)?;
        }
        let (stop, stopped) = mpsc::channel();
        on_signal(move |signal| _ = stop.send(signal))?;
        let context = context_builder(&conf).get_or_create()?;
        let address = listener.address();
        let served = listener.serve(&context).map(|_server| {
            println!("sc://{address}");
            stopped.recv().map(|signal| tracing::info!("{signal}"))
        });
        context.stop();
        Ok(served??)
    }
}
