//! The commands that submit, follow and explain applications in a cluster.
//!
//! ```text
//! watches -> observer -> Facts -> diagnose -> status, list, and what submit, logs and ui say while they wait
//! ```
//!
//! Results go to stdout, and all else to stderr. [`diagnose`] does no I/O.

mod cluster;
mod diagnosis;
mod follow;
mod kill;
mod logs;
mod observer;
mod output;
mod render;
mod report;
pub mod submit;
mod ui;

pub use cluster::Flags;
pub use diagnosis::{Diagnosis, Facts, Finding, diagnose};
pub use firesteel_api::spelling::misspelt_settings;

/// A command about `SparkApplication`s.
#[derive(clap::Subcommand)]
pub enum Command {
    /// List the applications in a namespace.
    #[command(visible_alias = "ls")]
    List(report::List),
    /// Show an application's state, why it is pending or failed, and what to change.
    Status(report::Status),
    /// Print the log of an application's driver, or of an executor.
    Logs(logs::Logs),
    /// Stop applications and delete them, with their pods and logs.
    Kill(kill::Kill),
    /// Serve a running driver's web page on this machine.
    Ui(ui::Ui),
    /// Print the pods that manifests would give. No cluster is needed.
    Render(Box<render::Render>),
}

impl Command {
    /// Runs the command to its end.
    pub fn run(self) -> anyhow::Result<()> {
        block_on(async {
            match self {
                Self::List(list) => list.run().await,
                Self::Status(status) => status.run().await,
                Self::Logs(logs) => logs.run().await,
                Self::Kill(kill) => kill.run().await,
                Self::Ui(ui) => ui.run().await,
                Self::Render(render) => render.run().await,
            }
        })
    }
}

fn block_on(command: impl Future<Output = anyhow::Result<()>>) -> anyhow::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(command);
    // A look-up of the server's name that hangs must not hold up the exit.
    runtime.shutdown_background();
    outcome
}
