//! One job's state in a table's folder, and how the job is brought to its end: by its driver, or by the next.

use std::collections::BTreeSet;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::{JOBS, SUCCESS, Store};
use crate::datasource::store::Location;
use crate::error::{Result, SqlError};

const LEASE: &str = ".lease";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Outcome {
    Committed,
    Aborted,
}

/// What a commit changes. Paths start from the table's folder.
#[derive(Serialize, Deserialize)]
pub(super) struct Journal {
    pub new: Vec<String>,
    pub old: Vec<String>,
    /// Whether `_SUCCESS` is there if the job is aborted.
    pub had_success: bool,
    /// Whether it is there if the job is committed.
    pub marks_success: bool,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Job {
    root: Location,
    id: String,
}

impl Job {
    pub fn new(root: Location) -> Self {
        Self { root, id: Uuid::new_v4().to_string() }
    }

    /// The jobs that have left any trace in `root`.
    pub fn all_in(root: &Location) -> Result<BTreeSet<Self>> {
        let listing = root.child(JOBS).list()?;
        let leases = listing.files.iter().filter_map(|file| file.location.name().strip_suffix(LEASE));
        let ids = leases.chain(listing.folders.iter().map(Location::name)).filter(|id| Uuid::try_parse(id).is_ok());
        Ok(ids.map(|id| Self { root: root.clone(), id: id.to_owned() }).collect())
    }

    pub fn root(&self) -> &Location {
        &self.root
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn lease(&self) -> Location {
        self.root.child(&format!("{JOBS}/{}{LEASE}", self.id))
    }

    pub fn staging(&self) -> Location {
        self.folder().child("files")
    }

    fn folder(&self) -> Location {
        self.root.child(JOBS).child(&self.id)
    }

    fn journal_file(&self) -> Location {
        self.folder().child("journal")
    }

    fn outcome_file(&self) -> Location {
        self.folder().child("outcome")
    }

    pub fn has_journal(&self) -> Result<bool> {
        Ok(self.journal_file().stat()?.is_some())
    }

    pub fn write_journal(&self, store: &dyn Store, journal: &Journal) -> Result<()> {
        store.put(&self.journal_file(), serde_json::to_vec(journal).map_err(SqlError::other)?.into())
    }

    pub fn journal(&self) -> Result<Option<Journal>> {
        let file = self.journal_file();
        let Some(bytes) = file.read()? else { return Ok(None) };
        let damaged = |cause: String| SqlError::other(format!("The journal {file} is damaged: {cause}."));
        let journal: Journal = serde_json::from_slice(&bytes).map_err(|error| damaged(error.to_string()))?;
        let leaves_root = |path: &&String| path.split('/').any(|part| matches!(part, "" | "." | ".."));
        match journal.new.iter().chain(&journal.old).find(leaves_root) {
            Some(path) => Err(damaged(format!("{path} is not in the table's folder"))),
            None => Ok(Some(journal)),
        }
    }

    pub fn outcome(&self) -> Result<Option<Outcome>> {
        Ok(self.outcome_file().read()?.map(|text| if text.is_empty() { Outcome::Aborted } else { Outcome::Committed }))
    }

    /// Proposes an outcome, and gives the one that was proposed first.
    pub fn decide(&self, store: &dyn Store, proposal: Outcome) -> Result<Outcome> {
        // An empty file can be made on a full disk.
        let text = if proposal == Outcome::Committed { Bytes::from_static(b"committed\n") } else { Bytes::new() };
        if store.put_if_absent(&self.outcome_file(), text)? {
            return Ok(proposal);
        }
        // If it is gone again, then so is the journal, and nothing is left that depends on the outcome.
        Ok(self.outcome()?.unwrap_or(Outcome::Aborted))
    }

    /// Removes the files of the side that lost. Gives `None` if there is no journal: the job never began to publish,
    /// or it has been finished.
    ///
    /// Another driver must first remove the staging folder, so that nothing more can be published. Then it is safe for
    /// several to do this at once, even if the job's own is one of them.
    pub fn finish(&self, store: &dyn Store, outcome: impl FnOnce() -> Result<Outcome>) -> Result<Option<Outcome>> {
        if !self.has_journal()? {
            return Ok(None);
        }
        let outcome = outcome()?;
        // An outcome is removed only after its journal, so one that was proposed too late finds nothing to act on.
        let Some(journal) = self.journal()? else { return Ok(None) };
        let (lost, success) = match outcome {
            Outcome::Committed => (&journal.old, journal.marks_success),
            Outcome::Aborted => (&journal.new, journal.had_success),
        };
        store.delete_all(&lost.iter().map(|path| self.root.child(path)).collect::<Vec<_>>())?;
        if self.root.is_local() {
            for folder in folders_of(lost).iter().rev() {
                let _ = store.delete_if_empty(&self.root.child(folder));
            }
        }
        if success {
            store.touch(&self.root.child(SUCCESS))?;
        }
        store.delete_all(&[self.journal_file()])?;
        Ok(Some(outcome))
    }

    /// Removes the last traces of a finished job.
    pub fn forget(&self, store: &dyn Store) -> Result<()> {
        store.delete_tree(&self.folder())?;
        store.delete_all(&[self.lease()])?;
        store.delete_if_empty(&self.root.child(JOBS))
    }
}

/// Every folder on the way to one of `paths`. Each comes before those in it.
pub(super) fn folders_of(paths: &[String]) -> BTreeSet<&str> {
    paths.iter().flat_map(|path| path.match_indices('/').map(|(end, _)| &path[..end])).collect()
}
