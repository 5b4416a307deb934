//! A SQL script as a Spark application.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;
use std::time::Instant;

use anyhow::Context;
use firesteel::SparkConf;
use firesteel::sql::SparkSession;
use firesteel::sql::datasource::{Entry, Location};
use firesteel::sql::limits::MAX_SCRIPT_BYTES;
use firesteel::sql::parser::parse_script_with_texts;
use firesteel::sql::plan::Statement;

use crate::output::{Format, Printer};
use crate::progress::Progress;
use crate::signals::Signals;

/// `file`, less a scheme that says that it is on this machine.
pub fn local_path(file: &str) -> &Path {
    Path::new(
        ["local://", "file://", "local:", "file:"].iter().find_map(|scheme| file.strip_prefix(scheme)).unwrap_or(file),
    )
}

/// Opens a file of the application: a path, or a URL in an object store. Also gives a name that holds no credentials.
pub fn open_file(path: &Path, conf: &SparkConf) -> anyhow::Result<(String, io::Result<Box<dyn Read + Send>>)> {
    let Some(url) = path.to_str().filter(|path| path.contains("://")) else {
        return Ok((path.display().to_string(), File::open(path).map(|file| Box::new(file) as _)));
    };
    let location = Location::parse(url, conf)?;
    match location.stat()? {
        Some(Entry::File(file)) => Ok((location.to_string(), file.stream(0))),
        Some(Entry::Folder) | None => Ok((location.to_string(), Err(io::Error::other("there is no such file")))),
    }
}

/// Reads the script at `path`, which is stdin if it is `-`.
pub fn read_script(path: &Path, conf: &SparkConf) -> anyhow::Result<String> {
    let stdin = || ("on stdin".to_owned(), Ok(Box::new(io::stdin()) as _));
    let (name, file) = if path == Path::new("-") { stdin() } else { open_file(path, conf)? };
    let read = || {
        // No more than a script may hold, so that a data file given by mistake is refused at once.
        let mut bytes = Vec::new();
        file?.take(MAX_SCRIPT_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        anyhow::ensure!(bytes.len() <= MAX_SCRIPT_BYTES, "it is larger than {} MiB", MAX_SCRIPT_BYTES >> 20);
        String::from_utf8(bytes).context("it is not UTF-8 text")
    };
    read().with_context(|| format!("cannot read the script {name}"))
}

/// Runs `script` as an application of its own.
pub fn run_script(conf: &SparkConf, script: &str, format: Format) -> anyhow::Result<()> {
    // First, so that a syntax error costs no executors and leaves no script half run.
    let statements = parse_script_with_texts(script, conf)?;
    let signals = Signals::catch()?;
    let started = firesteel::process::context_builder(conf).get_or_create();
    signals.stop_on_signal(started.as_ref().ok().cloned());
    let context = started?;

    let run = || {
        let (session, progress) = (SparkSession::new(context.clone())?, Progress::new(&context)?);
        run_statements(&session, statements, &mut Printer::new(format, BufWriter::new(progress.stdout())), &progress)
    };
    let outcome = run().inspect_err(|error| context.report_failure(&format!("{error:#}")));
    context.stop();
    // A signal fails the running job, and is the better explanation.
    outcome.or_else(|error| signals.check().map_err(anyhow::Error::from).and(Err(error)))
}

/// Runs the statements in turn and prints their results, up to the first that fails.
pub fn run_statements(
    session: &SparkSession,
    statements: Vec<(String, Statement)>,
    printer: &mut Printer<impl Write>,
    progress: &Progress,
) -> anyhow::Result<()> {
    let count = statements.len();
    for (index, (text, statement)) in (1..).zip(statements) {
        let start = Instant::now();
        let run = || printer.print(&session.run(statement)?);
        let outcome = progress.during(|| session.context().with_sql_execution(&text, run));
        if count > 1 {
            outcome.with_context(|| format!("statement {index} of {count}"))?
        } else {
            outcome?
        }
        tracing::info!(index, elapsed_ms = start.elapsed().as_micros() as f64 / 1e3, "statement finished");
    }
    Ok(())
}
