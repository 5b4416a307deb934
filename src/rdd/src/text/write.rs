//! Writes a folder of text files, which shows all of a dataset's rows once, or none.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use firesteel_core::{TaskContext, TaskError};

use super::local_path;
use crate::chunks::{self, Stream};
use crate::{Data, Error, Rdd, Result};

/// Readers pass over names that begin with an underscore.
const STAGING: &str = "_temporary";
const SUCCESS: &str = "_SUCCESS";

impl<T: Data + Display> Rdd<T> {
    /// Writes each row as a line, with one file for each partition, into a new folder.
    ///
    /// The folder must not exist, and its path must be the same on the driver and on every executor. The files appear
    /// when all tasks have succeeded, and `_SUCCESS` after them. If the job fails, the folder is removed.
    pub fn save_as_text_file(&self, path: impl AsRef<Path>) -> Result<()> {
        let folder = local_path(path.as_ref())?;
        let created = folder.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::create_dir(&folder));
        created.map_err(Error::file("create the output folder", &folder))?;
        self.write_into(&folder).inspect_err(|_| drop(remove(&folder)))
    }

    fn write_into(&self, folder: &Path) -> Result<()> {
        let staging = folder.join(STAGING);
        fs::create_dir(&staging).map_err(Error::file("create", &staging))?;
        let attempts = self.child("save_as_text_file", staging.clone(), |staging, input, step| {
            Ok(chunks::chunked([write_attempt(&staging, input, &step.task)?].into_iter()))
        });
        // The driver moves the files, so that an executor that was given up for lost cannot replace one afterwards.
        for (partition, attempt) in attempts.rdd().collect()?.into_iter().enumerate() {
            let part = folder.join(format!("part-{partition:05}"));
            fs::rename(attempt, &part).map_err(Error::file("commit", part))?;
        }
        // On NFS this fails while an attempt that lost has its file open. Readers pass over what is left.
        remove(&staging).ok();
        let sync = || File::open(folder)?.sync_all();
        let marked = sync().and_then(|()| File::create(folder.join(SUCCESS))).and_then(|_| sync());
        marked.map_err(Error::file("commit", folder))
    }
}

/// Removes a folder in which attempts that were killed may still be making or removing their files.
fn remove(folder: &Path) -> io::Result<()> {
    // Once it has another name they cannot reach it.
    let mut retired = folder.to_owned();
    retired.set_file_name(format!("_removed-{:016x}", fastrand::u64(..)));
    fs::rename(folder, &retired)?;
    fs::remove_dir_all(&retired)
}

fn write_attempt<T: Display>(staging: &Path, input: Stream<T>, task: &TaskContext) -> Result<PathBuf, TaskError> {
    let path = staging.join(format!("attempt-{}", task.task_attempt_id()));
    let failed = |error| Error::file("write", &path)(error);
    let file = File::create_new(&path).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => io::Error::other("this executor does not see the folder that the driver made"),
        _ => error,
    });
    let mut out = BufWriter::with_capacity(256 << 10, file.map_err(failed)?);
    for chunk in input {
        chunk?.iter().try_for_each(|row| writeln!(out, "{row}")).map_err(failed)?;
    }
    out.flush().and_then(|()| out.get_ref().sync_data()).map_err(failed)?;
    task.request_commit()?;
    Ok(path)
}
