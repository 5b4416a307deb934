//! Folders whose files are not their rows. A log says which files count, and which rows in them are deleted.

use std::collections::BTreeSet;

use crate::datasource::Location;
use crate::datasource::format::jvm_only;
use crate::datasource::store::{Listing, sample_names};
use crate::error::{Result, SqlError};

/// The folder that each kind of table keeps its log in.
const LOGS: [(&str, &str); 3] = [("_delta_log", "Delta"), (".hoodie", "Hudi"), (ICEBERG_LOG, "Iceberg")];
const ICEBERG_LOG: &str = "metadata";
/// How many names tell an Iceberg log from another folder of that name.
const SAMPLE: usize = 100;

fn is_iceberg_file(name: &str) -> bool {
    let is_manifest = name.ends_with(".avro") && (name.starts_with("snap-") || name.ends_with("-m0.avro"));
    is_manifest || name.contains(".metadata.json") || name == "version-hint.text"
}

fn refusal(kind: &str, log: &Location) -> SqlError {
    jvm_only(format_args!("{kind} tables, such as the one that {log} belongs to"))
}

/// Refuses `folder` if it is, or is within, a Delta, Hudi or Iceberg table.
pub(crate) fn refuse_table_formats(folder: &Location) -> Result<()> {
    refuse_around([folder.clone()])
}

pub(super) fn refuse_around(folders: impl IntoIterator<Item = Location>) -> Result<()> {
    let mut ancestors = BTreeSet::new();
    for folder in folders {
        let mut next = Some(folder);
        while let Some(folder) = next.filter(|folder| ancestors.insert(folder.clone())) {
            next = folder.parent();
        }
    }
    let logs: Vec<_> = ancestors.iter().flat_map(|folder| LOGS.map(|(name, _)| folder.child(name))).collect();
    for ((log, names), (name, kind)) in logs.iter().zip(sample_names(&logs, SAMPLE)?).zip(LOGS.iter().cycle()) {
        if names.iter().any(|file| *name != ICEBERG_LOG || is_iceberg_file(file)) {
            return Err(refusal(kind, log));
        }
    }
    Ok(())
}

/// Refuses a listing that has met the log of such a table.
pub(super) fn refuse_within(listing: &Listing) -> Result<()> {
    for folder in &listing.folders {
        if let Some((_, kind)) = LOGS.iter().find(|(name, _)| *name == folder.name()) {
            return Err(refusal(kind, folder));
        }
    }
    let files = listing.files.iter().map(|file| &file.location).filter(|file| is_iceberg_file(file.name()));
    match files.filter_map(Location::parent).find(|folder| folder.name() == ICEBERG_LOG) {
        Some(log) => Err(refusal("Iceberg", &log)),
        None => Ok(()),
    }
}

/// Refuses the output of a streaming query, which may hold files that were never committed.
pub(super) fn refuse_stream_output(root: &Location, listing: &Listing) -> Result<()> {
    match listing.folders.iter().find(|folder| folder.relative_to(root) == Some("_spark_metadata")) {
        Some(log) => Err(jvm_only(format_args!("the output of streaming queries, which {log} marks"))),
        None => Ok(()),
    }
}
