//! Tests of the `firesteel` command, run as users run it.

mod history;
mod masters;
mod output;
mod session;
mod submit;
mod writes;

use std::process::{Command, Output};

fn firesteel(args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_firesteel"));
    command.args(args).env_remove("RUST_LOG");
    command
}

fn text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap()
}

/// The stdout and stderr of a command that must succeed.
#[track_caller]
fn succeed(args: &[&str]) -> (String, String) {
    let Output { status, stdout, stderr } = firesteel(args).output().unwrap();
    assert!(status.success(), "{args:?}: {}", text(stderr));
    (text(stdout), text(stderr))
}

/// The last line on stderr that starts an error, and all after it, of a command that must fail and print no result.
#[track_caller]
fn fail(args: &[&str]) -> String {
    let Output { status, stdout, stderr } = firesteel(args).output().unwrap();
    let stderr = text(stderr);
    assert!(matches!(status.code(), Some(1 | 2)) && !stderr.contains("panicked"), "{args:?}: {status}: {stderr}");
    assert_eq!(text(stdout), "");
    stderr[stderr.rfind("\nerror: ").map_or(0, |line| line + 1)..].to_owned()
}
