//! A Python script as a Spark application. It runs as a child process, and talks Spark Connect to this one.

use std::ffi::OsString;
use std::fs::File;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use anyhow::Context;
use firesteel::SparkConf;
use firesteel::process::{Interrupted, context_builder, on_signal};
use firesteel_connect::{Listener, conf};

use crate::application::{local_path, open_file};

/// The files that the script and its functions may import, separated by commas.
pub const PY_FILES: &str = "spark.submit.pyFiles";

/// How long a script gets to end once the application has been stopped under it.
const GRACE: Duration = Duration::from_secs(2);

/// The script failed, and has said why itself.
#[derive(Debug, thiserror::Error)]
#[error("the Python script exited with code {0}")]
pub struct ScriptFailed(pub u8);

/// The absolute path of `file`, which is copied into `folder` if it is in an object store.
fn fetch(file: &Path, folder: &Path, conf: &SparkConf) -> anyhow::Result<PathBuf> {
    let (name, content) = open_file(file, conf)?;
    let mut content = content.with_context(|| format!("cannot read {name}"))?;
    if !file.to_string_lossy().contains("://") {
        return Ok(std::path::absolute(file)?);
    }
    let copy = folder.join(Path::new(&name).file_name().unwrap_or_default());
    File::create(&copy)
        .and_then(|mut it| std::io::copy(&mut content, &mut it))
        .with_context(|| format!("cannot fetch {name}"))?;
    Ok(copy)
}

/// The script's `PYTHONPATH`: the archives among `files`, the folders of the others, and then what it would have had.
fn import_path(files: &[PathBuf]) -> anyhow::Result<OsString> {
    let entry = |file: &PathBuf| {
        let is_module = file.extension().is_some_and(|extension| extension == "py");
        file.parent().filter(|_| is_module).unwrap_or(file).to_owned()
    };
    let inherited = std::env::var_os("PYTHONPATH");
    Ok(std::env::join_paths(files.iter().map(entry).chain(inherited.iter().flat_map(std::env::split_paths)))?)
}

/// Runs `script` to its end.
pub fn run(mut conf: SparkConf, script: &Path, arguments: &[String]) -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let files = conf.get_raw(PY_FILES).unwrap_or_default().split(',').map(str::trim).filter(|file| !file.is_empty());
    let files = files.map(|file| fetch(local_path(file), folder.path(), &conf)).collect::<anyhow::Result<Vec<_>>>()?;
    let (script, import_path) = (fetch(script, folder.path(), &conf)?, import_path(&files)?);
    let content = |file: &PathBuf| {
        let content = std::fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
        Ok((file.file_name().unwrap_or_default().to_string_lossy().into_owned(), content))
    };
    let files = files.iter().map(content).collect::<anyhow::Result<_>>()?;
    // The token keeps out the machine's other users.
    let token = uuid::Uuid::new_v4().to_string();
    conf.set(conf::ADDRESS.key(), "127.0.0.1").set(conf::PORT.key(), 0).set(conf::TOKEN.key(), &token);
    let listener = Listener::bind(&mut conf)?.with_python_files(files);
    let named = ["spark.pyspark.driver.python", "spark.pyspark.python"].iter().find_map(|key| conf.get_raw(key));
    let from_env = || ["PYSPARK_DRIVER_PYTHON", "PYSPARK_PYTHON"].into_iter().find_map(std::env::var_os);
    let python = named.map(OsString::from).or_else(from_env).unwrap_or_else(|| "python3".into());
    let (stop, stopped) = mpsc::channel::<Interrupted>();
    let (wake, woken) = tokio::sync::oneshot::channel();
    on_signal(move |signal| _ = (stop.send(signal), wake.send(())))?;

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    // First, so that Python loads its modules while the driver and the executors start.
    let mut child = runtime.block_on(async {
        tokio::process::Command::new(&python)
            .args(["-c", include_str!("launch.py")])
            .arg(&script)
            .args(arguments)
            .env("SPARK_REMOTE", format!("sc://localhost:{}", listener.address().port()))
            .env(conf::TOKEN_VARIABLE, &token)
            .env("SPARK_CONNECT_MODE_ENABLED", "1")
            .env("PYTHONUNBUFFERED", "1")
            .env("PYTHONPATH", import_path)
            .kill_on_drop(true)
            .spawn()
            .with_context(|| {
                format!("cannot start {}: set PYSPARK_PYTHON to a Python that has PySpark", python.display())
            })
    })?;
    let context = context_builder(&conf).get_or_create()?;
    let ended = listener.serve(&context).map(|_server| {
        runtime.block_on(async {
            tokio::select! {
                status = child.wait() => Some(status),
                Ok(()) = woken => tokio::time::timeout(GRACE, child.wait()).await.ok(),
            }
        })
    });
    let outcome = || -> anyhow::Result<()> {
        if let Ok(signal) = stopped.try_recv() {
            return Err(signal.into());
        }
        let status = ended?.context("the Python script did not end")??;
        match status.code().or(status.signal().map(|signal| 128 + signal)) {
            Some(0) => Ok(()),
            code => Err(ScriptFailed(code.and_then(|code| code.try_into().ok()).unwrap_or(1)).into()),
        }
    };
    let outcome = outcome().inspect_err(|error| context.report_failure(&format!("{error:#}")));
    context.stop();
    outcome
}
