//! `firesteel sql` on a terminal.

use std::fs::DirBuilder;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use firesteel::SparkConf;
use firesteel::process::{Interrupted, context_builder, on_signals};
use firesteel::sql::SparkSession;
use firesteel::sql::parser::{is_unfinished, parse_script_with_texts};
use firesteel_core::SparkContext;
use firesteel_core::status::Redactor;
use parking_lot::Mutex;
use rustyline::error::ReadlineError;
use rustyline::history::{FileHistory, History};
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{Config, Editor, completion, highlight, hint};

use crate::application;
use crate::output::{Format, Printer};
use crate::progress::Progress;

const HISTORY_ENTRIES: usize = 1000;
/// A statement that goes on for this long after Ctrl-C is not listening, and another Ctrl-C ends the shell.
const PATIENCE: Duration = Duration::from_secs(3);

/// Reads statements and runs them, until the user leaves.
pub fn run(conf: &SparkConf, format: Format) -> anyhow::Result<()> {
    let context = context_builder(conf).get_or_create()?;
    let outcome = converse(&context, format);
    context.stop();
    outcome
}

fn converse(context: &SparkContext, format: Format) -> anyhow::Result<()> {
    let (session, progress) = (SparkSession::new(context.clone())?, Progress::new(context)?);
    let turn = Turn::cancelled_by_signals(context.clone())?;
    let config = Config::builder().max_history_size(HISTORY_ENTRIES)?.build();
    let mut editor = Editor::with_history(config.clone(), FileHistory::with_config(&config))?;
    editor.set_helper(Some(Statements));
    let (mut history_file, redactor) = (history_file(), Redactor::new(context.conf())?);
    if let Some(file) = &history_file {
        // The first run finds none.
        editor.load_history(file).ok();
    }
    eprintln!("Firesteel {}. A statement ends with a semicolon. Ctrl-D leaves.", env!("CARGO_PKG_VERSION"));
    context.web_address().inspect(|address| eprintln!("The web page is at http://{address}/"));

    for number in 1u64.. {
        let text = match editor.readline("sql> ") {
            Ok(text) if is_exit(&text) => break,
            Ok(text) if text.trim().is_empty() => continue,
            Ok(text) => text,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => break,
            Err(error) => return Err(error.into()),
        };
        editor.add_history_entry(&text)?;
        if let Some(file) = history_file.as_ref().filter(|_| !may_hold_credential(&text, &redactor))
            && let Err(error) = append(file, &text, &config)
        {
            eprintln!("warning: cannot keep the history in {}: {error}", file.display());
            history_file = None;
        }

        let (start, tag) = (Instant::now(), format!("shell-{number}"));
        context.clear_job_tags();
        context.add_job_tag(&tag)?;
        *turn.0.lock() = Some((tag, None));
        let mut printer = Printer::new(format, BufWriter::new(UntilCancelled(progress.stdout(), &turn)));
        let outcome = parse_script_with_texts(&text, &session.conf())
            .map_err(anyhow::Error::from)
            .and_then(|statements| application::run_statements(&session, statements, &mut printer, &progress));
        drop(printer);
        match (outcome, turn.0.lock().take()) {
            (Ok(()), _) => eprintln!("({:.3} s)", start.elapsed().as_secs_f64()),
            (Err(_), Some((_, Some(_)))) => eprintln!("\ncancelled"),
            (Err(error), _) => eprintln!("error: {error:#}"),
        }
    }
    Ok(())
}

/// While statements run: the tag of their jobs, and when the user cancelled them.
#[derive(Default)]
struct Turn(Mutex<Option<(String, Option<Instant>)>>);

impl Turn {
    fn cancelled_by_signals(context: SparkContext) -> io::Result<Arc<Self>> {
        let turn = Arc::new(Self::default());
        let current = turn.clone();
        on_signals(move |signal| {
            let is_last = match (signal, &mut *current.0.lock()) {
                (Interrupted::Terminate, _) => true,
                (Interrupted::Interrupt, None) => false,
                (Interrupted::Interrupt, Some((tag, cancelled))) => {
                    context.cancel_current_and_future_jobs_with_tag(tag, "the user pressed Ctrl-C");
                    cancelled.get_or_insert_with(Instant::now).elapsed() >= PATIENCE
                }
            };
            if is_last {
                context.stop();
                std::process::exit(signal.exit_code().into());
            }
        })?;
        Ok(turn)
    }
}

/// Stops a long result from scrolling on after Ctrl-C.
struct UntilCancelled<'a, W>(W, &'a Turn);

impl<W: Write> Write for UntilCancelled<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let is_cancelled = matches!(*self.1.0.lock(), Some((_, Some(_))));
        if is_cancelled { Err(io::Error::other("cancelled")) } else { self.0.write(bytes) }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Makes Enter begin a new line until the statement has ended.
struct Statements;

impl Validator for Statements {
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        let goes_on = is_unfinished(context.input()) && !is_exit(context.input());
        Ok(if goes_on { ValidationResult::Incomplete } else { ValidationResult::Valid(None) })
    }
}

impl completion::Completer for Statements {
    type Candidate = String;
}

impl hint::Hinter for Statements {
    type Hint = String;
}

impl highlight::Highlighter for Statements {}

impl rustyline::Helper for Statements {}

fn is_exit(text: &str) -> bool {
    ["exit", "quit"].iter().any(|word| text.trim().trim_end_matches(';').trim_end().eq_ignore_ascii_case(word))
}

/// Such a statement can be recalled until the shell ends, but is not written to disk.
fn may_hold_credential(text: &str, redactor: &Redactor) -> bool {
    // The ciphers' functions take a key as a plain argument.
    redactor.text(text, text.len()) != text || text.to_ascii_lowercase().contains("aes_")
}

fn history_file() -> Option<PathBuf> {
    let chosen = std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    Some(chosen.or_else(|| Some(std::env::home_dir()?.join(".local/state")))?.join("firesteel/sql_history"))
}

/// Adds one entry, beside those of other shells. rustyline makes the file readable by its owner alone.
fn append(file: &Path, text: &str, config: &Config) -> rustyline::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(file.parent().unwrap_or(file))?;
    let mut entry = FileHistory::with_config(config);
    entry.add(text)?;
    entry.append(file)
}
