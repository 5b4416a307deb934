//! The `firesteel` command: the driver, the executor and the commands that users type.

mod application;
mod output;
mod settings;
mod signals;
mod sql;
mod submit;

use std::io::{ErrorKind, IsTerminal};
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::EnvFilter;

// Batches are allocated and freed all the time, and the system's allocator gives large ones back to the kernel.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs Spark applications on a native engine.
#[derive(Parser)]
#[command(name = "firesteel", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run SQL and print its results. No cluster is needed.
    Sql(sql::Sql),
    /// Run an application, with spark-submit's flags. This is what a driver pod runs.
    Submit(Box<submit::Submit>),
    /// Run an executor. Drivers start these themselves.
    #[command(hide = true)]
    Executor,
}

fn main() -> ExitCode {
    match Cli::parse().command {
        Command::Sql(sql) => {
            log_to_stderr(if sql.verbose { LevelFilter::INFO } else { LevelFilter::WARN });
            exit_code(sql.run())
        }
        Command::Submit(submit) => {
            log_to_stderr(if submit.verbose { LevelFilter::DEBUG } else { LevelFilter::INFO });
            exit_code(submit.run().inspect_err(|error| submit::write_termination_log(&format!("{error:#}"))))
        }
        Command::Executor => {
            // An executor pod has a log of its own. One of local-cluster shares its driver's terminal.
            let in_pod = std::env::var_os(firesteel_core::executor_env::EXECUTOR_POD_IP).is_some();
            log_to_stderr(if in_pod { LevelFilter::INFO } else { LevelFilter::WARN });
            firesteel::run_executor().map_or_else(
                |error| {
                    eprintln!("error: {error}");
                    submit::write_termination_log(&error.to_string());
                    ExitCode::from(error.exit_code())
                },
                |()| ExitCode::SUCCESS,
            )
        }
    }
}

fn exit_code(outcome: anyhow::Result<()>) -> ExitCode {
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    // The reader has seen enough, as `head` does.
    if error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    eprintln!("error: {error:#}");
    error.downcast_ref::<signals::Interrupted>().map_or(ExitCode::FAILURE, |signal| signal.exit_code().into())
}

/// `level` applies to Firesteel's own messages. `RUST_LOG` replaces the whole choice.
fn log_to_stderr(level: LevelFilter) {
    let filter =
        EnvFilter::try_from_default_env().unwrap_or_else(|_| EnvFilter::new(format!("warn,firesteel={level}")));
    tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal())
        .with_target(false)
        .init();
}
