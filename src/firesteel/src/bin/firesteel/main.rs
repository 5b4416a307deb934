//! The `firesteel` command: the driver, the executor and the commands that users type.

mod application;
mod output;
mod python;
mod serve;
mod settings;
mod signals;
mod sql;
mod submit;

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use firesteel::process::{Interrupted, log_to_stderr, run_executor, write_termination_log};
use tracing::level_filters::LevelFilter;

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
    /// Answer Spark Connect clients, such as PySpark in a notebook.
    Serve(serve::Serve),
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
            exit_code(submit.run().inspect_err(|error| write_termination_log(&format!("{error:#}"))))
        }
        Command::Serve(serve) => {
            log_to_stderr(if serve.verbose { LevelFilter::DEBUG } else { LevelFilter::INFO });
            exit_code(serve.run().inspect_err(|error| write_termination_log(&format!("{error:#}"))))
        }
        Command::Executor => run_executor().into(),
    }
}

fn exit_code(outcome: anyhow::Result<()>) -> ExitCode {
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    // The reader has seen enough, as `head` does.
    if error.downcast_ref::<std::io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    eprintln!("error: {error:#}");
    if let Some(python::ScriptFailed(code)) = error.downcast_ref() {
        return (*code).into();
    }
    error.downcast_ref::<Interrupted>().map_or(ExitCode::FAILURE, |signal| signal.exit_code().into())
}
