//! `firesteel history`.

use std::net::{IpAddr, Ipv4Addr, TcpListener};
use std::path::PathBuf;

use anyhow::{Context, anyhow};
use firesteel::conf::properties;
use firesteel::process::{on_signal, open_bucket};
use firesteel_ui::history::conf::{LOG_DIRECTORY, PORT};

use crate::settings::ConfFlags;

#[derive(clap::Args)]
pub struct History {
    /// The folder of event logs, or its URL in an object store [default: /tmp/spark-events]
    #[arg(long, value_name = "DIR")]
    dir: Option<String>,

    /// The port to listen on. With 0, any free one [default: 18080]
    #[arg(long, value_name = "N")]
    port: Option<u16>,

    /// The address to listen on. Whoever can reach it can read every log
    #[arg(long, value_name = "IP", default_value_t = Ipv4Addr::LOCALHOST.into())]
    host: IpAddr,

    #[command(flatten)]
    conf: ConfFlags,

    /// A file of settings, which the other flags override
    #[arg(long, value_name = "FILE")]
    properties_file: Option<PathBuf>,
}

impl History {
    /// Prints the server's URL once it answers, and runs until a signal stops it.
    pub fn run(&self) -> anyhow::Result<()> {
        let mut conf = self.properties_file.as_deref().map(properties::read).transpose()?.unwrap_or_default();
        self.conf.apply(&mut conf)?;
        conf.extend(self.dir.as_ref().map(|dir| (LOG_DIRECTORY.key(), dir)));
        // It writes nothing, so there is nothing to finish.
        on_signal(|_| std::process::exit(0))?;
        let (host, port) = (self.host, self.port.map_or_else(|| conf.get(&PORT), Ok)?);
        let listener = TcpListener::bind((host, port))
            .with_context(|| format!("cannot listen on {host}, port {port}; choose another with --port"))?;
        let history = firesteel_ui::history::History::open(&conf, open_bucket).map_err(|error| anyhow!(error))?;
        println!("http://{}", listener.local_addr()?);
        Ok(history.serve(listener)?)
    }
}
