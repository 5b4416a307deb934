//! A progress bar for statements that take a while, on a terminal.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use firesteel::conf::{ConfError, ConfigEntry};
use firesteel_core::SparkContext;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use parking_lot::Mutex;

pub static SHOW_PROGRESS: ConfigEntry<bool> = ConfigEntry::boolean("spark.ui.showConsoleProgress")
    .default("true")
    .doc("Whether a SQL statement that takes a while shows a progress bar, if stdout and stderr are a terminal.");

/// A statement that is done sooner shows no bar.
const DELAY: Duration = Duration::from_millis(500);
const INTERVAL: Duration = Duration::from_millis(100);

/// Shows the running stages of a context.
pub struct Progress<'a> {
    context: &'a SparkContext,
    is_enabled: bool,
    /// From a statement's start until its first output.
    bar: Mutex<Option<ProgressBar>>,
}

impl<'a> Progress<'a> {
    pub fn new(context: &'a SparkContext) -> Result<Self, ConfError> {
        // Another program in the pipe may be using the terminal, as a pager does.
        let is_enabled =
            context.conf().get(&SHOW_PROGRESS)? && io::stdout().is_terminal() && io::stderr().is_terminal();
        Ok(Self { context, is_enabled, bar: Mutex::default() })
    }

    /// Runs `work` with a bar, until it ends or writes to [`Self::stdout`].
    pub fn during<T>(&self, work: impl FnOnce() -> T) -> T {
        if !self.is_enabled {
            return work();
        }
        let style = ProgressStyle::with_template("{prefix} [{wide_bar}] {msg}").expect("the template is valid");
        *self.bar.lock() = Some(ProgressBar::hidden().with_style(style.progress_chars("=> ")));
        let ((running, ended), start) = (mpsc::channel::<()>(), Instant::now());
        let outcome = thread::scope(|scope| {
            scope.spawn(move || {
                while ended.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    self.draw(start.elapsed());
                }
            });
            let _running = running;
            work()
        });
        self.clear();
        outcome
    }

    /// Stdout, which takes the bar away before anything is written.
    pub fn stdout(&self) -> impl Write {
        Stdout(self)
    }

    fn draw(&self, elapsed: Duration) {
        let stages = self.context.status().active_stages();
        let (Some(bar), Some(first), true) = (&*self.bar.lock(), stages.first(), elapsed >= DELAY) else { return };
        let (done, running, all) = stages.iter().fold((0, 0, 0), |(done, running, all), stage| {
            (done + stage.completed, running + stage.tasks.active, all + stage.num_tasks as u64)
        });
        let others = if stages.len() > 1 { format!(" and {} more", stages.len() - 1) } else { String::new() };
        bar.set_length(all);
        bar.set_position(done);
        bar.set_prefix(format!("Stage {}{others}", first.id.stage));
        bar.set_message(format!("{done}/{all} tasks, {running} running, {}s", elapsed.as_secs()));
        if bar.is_hidden() {
            bar.set_draw_target(ProgressDrawTarget::stderr());
        }
    }

    fn clear(&self) {
        self.bar.lock().take().inspect(ProgressBar::finish_and_clear);
    }
}

struct Stdout<'a>(&'a Progress<'a>);

impl Write for Stdout<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.clear();
        io::stdout().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }
}
