//! The `firesteel` command: the driver, the executor and the commands that users type.

mod application;
mod history;
mod output;
mod progress;
mod python;
mod serve;
mod settings;
mod shell;
mod signals;
mod sql;
mod submit;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use firesteel::process::{Interrupted, log_to_stderr, run_executor, write_termination_log};
use firesteel_cli::submit::ApplicationFailed;
use tracing::level_filters::LevelFilter;

/// Runs Spark applications, on this machine or on Kubernetes.
#[derive(Parser)]
#[command(name = "firesteel", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run SQL and print its results, or start a shell. No cluster is needed.
    Sql(sql::Sql),
    /// Run an application, with spark-submit's flags: here, or in a cluster.
    Submit(Box<submit::Submit>),
    /// Answer Spark Connect clients, such as PySpark in a notebook.
    Serve(serve::Serve),
    /// Show the applications whose event logs are in a folder or a bucket.
    History(history::History),
    #[command(flatten)]
    Cluster(firesteel_cli::Command),
    /// Print a shell's completions for this command.
    Completions { shell: clap_complete::Shell },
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
        Command::History(history) => {
            log_to_stderr(LevelFilter::INFO);
            exit_code(history.run().inspect_err(|error| write_termination_log(&format!("{error:#}"))))
        }
        Command::Cluster(command) => exit_code(command.run()),
        Command::Completions { shell } => {
            // The library panics if it cannot write.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "firesteel", &mut script);
            exit_code(std::io::stdout().write_all(&script).map_err(Into::into))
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
    if let Some(ApplicationFailed { exit_code, .. }) = error.downcast_ref() {
        return (*exit_code).into();
    }
    error.downcast_ref::<Interrupted>().map_or(ExitCode::FAILURE, |signal| signal.exit_code().into())
}
