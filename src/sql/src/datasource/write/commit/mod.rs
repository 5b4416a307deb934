//! Makes a job's files part of a folder, all or none, whenever the driver may die.
//!
//! ```text
//! _firesteel/<job>.lease     shows that the driver is alive
//! _firesteel/<job>/files/    where tasks write
//! _firesteel/<job>/journal   which files come and which go; written before any of them moves
//! _firesteel/<job>/outcome   committed or aborted; only one writer can create it, and that is the commit point
//! ```
//!
//! Until the outcome says "committed", no old file is touched and the new ones can be taken back. After it, all that
//! is left to do is safe to repeat. The next writer finishes the job of a dead driver, in whichever direction, and
//! until then readers use the journal to see the folder as it will be.

mod job;
mod lease;
mod store;

use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use self::job::{Job, Journal, Outcome};
use self::lease::Lease;
pub use self::store::{Direct, Store};
use super::in_parallel;
use crate::datasource::store::{Entry, Listing, Location};
use crate::error::{Result, SqlError};

/// The folder, in a table's own, that holds the state of the jobs that write to it.
pub const JOBS: &str = "_firesteel";

const SUCCESS: &str = "_SUCCESS";

/// A file that a task has written aside.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StagedFile {
    /// Its name in the staging folder.
    pub name: String,
    /// Where it belongs, from the table's folder.
    pub path: String,
}

/// How to commit.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// How long a driver may be silent before it is taken for dead.
    pub lease_timeout: Duration,
    /// Whether to write `_SUCCESS`.
    pub marks_success: bool,
}

/// A folder that is about to be written.
pub struct Destination<'a> {
    root: Location,
    store: &'a dyn Store,
    settings: Settings,
    exists: bool,
    must_stay_empty: bool,
}

impl<'a> Destination<'a> {
    /// Finishes the jobs of dead drivers in `root`, and leaves those of living ones alone.
    pub fn recover(root: &Location, store: &'a dyn Store, settings: Settings) -> Result<Self> {
        let mut destination = Self { root: root.clone(), store, settings, exists: false, must_stay_empty: false };
        match root.stat()? {
            None => return Ok(destination),
            Some(Entry::File(_)) => return Ok(Self { exists: true, ..destination }),
            Some(Entry::Folder) => {}
        }
        let had_jobs = root.child(JOBS).stat()?.is_some();
        if had_jobs {
            for job in Job::all_in(root)? {
                if lease::has_lapsed(&job.lease(), job.has_journal()?, settings.lease_timeout)? {
                    store.delete_tree(&job.staging())?;
                    let outcome = job.finish(store, || job.decide(store, Outcome::Aborted))?;
                    tracing::warn!(folder = %root, job = job.id(), ?outcome, "finished the write of a dead driver");
                    job.forget(store)?;
                }
            }
        }
        // A folder that only an unfinished job has made must not stop that job from being run again.
        destination.exists = !had_jobs || !is_empty(root)?;
        Ok(destination)
    }

    /// Whether there is something at the path, be it an empty folder.
    pub fn exists(&self) -> bool {
        self.exists
    }

    /// Tells whether the folder is empty. If so, the job fails unless it is still empty when the job commits.
    pub fn claim_if_empty(&mut self) -> Result<bool> {
        self.must_stay_empty = is_empty(&self.root)?;
        Ok(self.must_stay_empty)
    }

    /// Starts a job.
    pub fn begin(self) -> Result<Commit<'a>> {
        let Self { root, store, settings, must_stay_empty, .. } = self;
        if matches!(root.stat()?, Some(Entry::File(_))) {
            return Err(SqlError::other(format!("Cannot write to {root}: it is a file, not a folder.")));
        }
        let is_missing = |folder: &Location| folder.local_path().is_some_and(|path| !path.exists());
        let created = std::iter::successors(Some(root.clone()), Location::parent).take_while(is_missing).collect();
        let mut commit = Commit { job: Job::new(root), store, settings, must_stay_empty, lease: None, created };
        commit.lease = Some(Lease::take(commit.job.lease(), settings.lease_timeout)?);
        store.create_folder(&commit.job.staging())?;
        Ok(commit)
    }
}

/// A job in progress. Dropping it takes back all that it wrote.
pub struct Commit<'a> {
    job: Job,
    store: &'a dyn Store,
    settings: Settings,
    must_stay_empty: bool,
    lease: Option<Lease>,
    /// The folders that did not exist before, innermost first.
    created: Vec<Location>,
}

impl Commit<'_> {
    /// The UUID in the names of the job's files.
    pub fn id(&self) -> &str {
        self.job.id()
    }

    /// Where tasks write.
    pub fn staging(&self) -> Location {
        self.job.staging()
    }

    /// Publishes `files`, removes all that was in the folders `replaced`, and writes `_SUCCESS`.
    pub fn commit(mut self, files: &[StagedFile], replaced: &[Location]) -> Result<()> {
        self.publish(files, replaced)?;
        let (lease, job, store) = (self.lease.take(), &self.job, self.store);
        let root = job.root();
        let decided = job.decide(store, Outcome::Committed);
        self.make_room();
        // A request that failed may yet have arrived. Only the store can say which outcome came first.
        let finished = job.finish(store, || decided.clone().or_else(|_| job.decide(store, Outcome::Aborted)));
        drop(lease);
        let outcome = finished.map_err(|error| match decided {
            Ok(Outcome::Committed) => SqlError::other(format!(
                "The new files in {root} are committed, but the commit is not finished. The next write there \
                 finishes it. {error}"
            )),
            _ => error,
        })?;
        if let Err(error) = job.forget(store) {
            tracing::warn!(%error, "the next write will remove what is left of this one's state");
        }
        if outcome == Some(Outcome::Committed) {
            self.created.clear();
            return Ok(());
        }
        decided?;
        Err(SqlError::other(format!("Another job took this driver for dead, and ended its write to {root}.")))
    }

    /// Frees the space of unpublished files, which a full disk needs for the last steps. A task that is being killed
    /// can be in the way, and must not hold them up.
    fn make_room(&self) {
        let _ = self.store.delete_tree(&self.staging());
    }

    /// All that comes before the commit point.
    fn publish(&self, files: &[StagedFile], replaced: &[Location]) -> Result<()> {
        let (root, staging) = (self.job.root(), self.staging());
        if self.must_stay_empty && !is_empty(root)? {
            return Err(SqlError::new("PATH_ALREADY_EXISTS", format!("Another job has written to {root} meanwhile.")));
        }
        let journal = Journal {
            new: files.iter().map(|file| file.path.clone()).collect(),
            old: self.files_in(replaced)?,
            had_success: root.child(SUCCESS).stat()?.is_some(),
            marks_success: self.settings.marks_success,
        };
        let folders = job::folders_of(&journal.new);
        if let Some(link) = journal.old.iter().find(|old| root.is_local() && folders.contains(old.as_str())) {
            let link = root.child(link);
            return Err(SqlError::other(format!("Cannot replace {link}: it is a link or a file, not a folder.")));
        }
        self.job.write_journal(self.store, &journal)?;
        if journal.had_success {
            self.store.delete_all(&[root.child(SUCCESS)])?;
        }
        let moves: Vec<_> = files.iter().map(|file| (staging.child(&file.name), root.child(&file.path))).collect();
        if let Some(missing) = self.store.rename_all(&moves)?.first() {
            return Err(SqlError::other(format!(
                "The driver cannot find {missing}, which a task wrote. The driver and the executors must share the \
                 folder, and nothing else may remove files from it."
            )));
        }
        // A loss of power must not find the old data gone, and the new only in memory.
        if !journal.old.is_empty() {
            self.store.sync_all(&moves.into_iter().map(|(_, file)| file).collect::<Vec<_>>())?;
        }
        Ok(())
    }

    /// The paths of the files in `folders`, but for those that other jobs may still take back.
    fn files_in(&self, folders: &[Location]) -> Result<Vec<String>> {
        if folders.is_empty() {
            return Ok(Vec::new());
        }
        let root = self.job.root();
        let (listings, hidden) = settled(root, || in_parallel(folders, Location::list_all))?;
        let paths = listings.iter().flatten().filter_map(|file| file.location.relative_to(root));
        let is_old = |path: &&str| *path != SUCCESS && path.split('/').next() != Some(JOBS) && !hidden.contains(*path);
        Ok(paths.filter(is_old).map(str::to_owned).collect())
    }
}

impl Drop for Commit<'_> {
    fn drop(&mut self) {
        if let Some(lease) = self.lease.take() {
            self.make_room();
            // Nobody else commits this job, so there is no need to record the outcome, nor for space to do it in.
            let finished = self.job.finish(self.store, || Ok(Outcome::Aborted));
            drop(lease);
            if let Err(error) = finished.and_then(|_| self.job.forget(self.store)) {
                tracing::warn!(%error, "the next write will take back what is left of this one");
            }
        }
        for folder in std::iter::once(&self.job.root().child(JOBS)).chain(&self.created) {
            let _ = self.store.delete_if_empty(folder);
        }
    }
}

/// Whether `root` holds nothing but the state of jobs.
fn is_empty(root: &Location) -> Result<bool> {
    if matches!(root.stat()?, Some(Entry::File(_))) {
        return Ok(false);
    }
    let listing = root.list()?;
    Ok(listing.files.is_empty() && listing.folders.iter().all(|folder| folder.name() == JOBS))
}

/// What `list` finds in `root`, as if each job there were either finished or not begun.
pub(crate) fn committed_files(root: &Location, list: impl Fn() -> Result<Listing>) -> Result<Listing> {
    let listing = list()?;
    if !listing.folders.contains(&root.child(JOBS)) {
        return Ok(listing);
    }
    let (mut listing, hidden) = settled(root, list)?;
    listing.files.retain(|file| file.location.relative_to(root).is_none_or(|path| !hidden.contains(path)));
    Ok(listing)
}

/// Calls `list` while no job in `root` passes its commit point. Also gives the paths, from `root`, that are not part
/// of the table: the new files of jobs that are not committed, and the old files of those that are.
fn settled<T>(root: &Location, mut list: impl FnMut() -> Result<T>) -> Result<(T, HashSet<String>)> {
    /// A folder that is always being committed to must still be readable.
    const TRIES: usize = 5;
    let states =
        || -> Result<BTreeSet<_>> { Job::all_in(root)?.into_iter().map(|job| Ok((job.outcome()?, job))).collect() };
    let mut before = states()?;
    let mut tries = 0;
    loop {
        let listed = list()?;
        let mut hidden = HashSet::new();
        for job in Job::all_in(root)? {
            let is_committed = job.outcome()? == Some(Outcome::Committed);
            hidden.extend(job.journal()?.into_iter().flat_map(|it| if is_committed { it.old } else { it.new }));
        }
        let after = states()?;
        tries += 1;
        if tries == TRIES
            || (before.is_subset(&after) && after.difference(&before).all(|(outcome, _)| outcome.is_none()))
        {
            return Ok((listed, hidden));
        }
        before = after;
    }
}
