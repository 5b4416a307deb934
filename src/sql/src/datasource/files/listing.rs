//! Which files below some roots are a table's, and which partition each is in.

use std::collections::HashSet;

use super::glob::{NamePattern, Root};
use super::{is_hidden, table_formats};
use crate::conf::SqlConf;
use crate::datasource::options::invalid;
use crate::datasource::parallel::in_parallel;
use crate::datasource::partition::{self, Partitions};
use crate::datasource::store::HadoopConf;
use crate::datasource::write::commit;
use crate::datasource::{Entry, FileStatus, Location, Options};
use crate::error::{Result, SqlError};
use crate::types::{StructField, TimeZone, parse};

/// The options that choose files.
#[derive(Clone, Debug)]
pub(in crate::datasource) struct Layout {
    base_path: Option<Location>,
    is_recursive: bool,
    name: Option<NamePattern>,
    modified_before: Option<i64>,
    modified_after: Option<i64>,
}

/// A table's files, none of which is hidden or empty.
#[derive(Debug)]
pub(in crate::datasource) struct Found {
    pub(in crate::datasource) roots: Vec<Location>,
    /// Each with the position of its partition.
    pub(in crate::datasource) files: Vec<(FileStatus, usize)>,
    pub(in crate::datasource) partitions: Partitions,
    /// A file that is not among them, to tell a user who expected some.
    pub(in crate::datasource) passed_over: Option<String>,
}

/// The visible files below one root.
struct Listed {
    root: Root,
    files: Vec<FileStatus>,
}

impl Layout {
    pub(in crate::datasource) fn new(options: &mut Options, stores: &HadoopConf, zone: TimeZone) -> Result<Self> {
        let mut instant = |key| {
            let parse =
                |text: String| parse::timestamp(&text, zone).ok_or_else(|| invalid(key, &text, "it is no timestamp"));
            options.take(key).map(parse).transpose()
        };
        Ok(Self {
            modified_before: instant("modifiedBefore")?,
            modified_after: instant("modifiedAfter")?,
            base_path: options.take("basePath").map(|path| Location::with_settings(&path, stores)).transpose()?,
            is_recursive: options.take_bool("recursiveFileLookup")?.unwrap_or(false),
            name: options.take("pathGlobFilter").map(|pattern| NamePattern::new(&pattern)).transpose()?,
        })
    }

    fn admits(&self, file: &FileStatus) -> bool {
        self.name.as_ref().is_none_or(|pattern| pattern.matches(file.location.name()))
            && self.modified_before.is_none_or(|limit| file.modified < limit)
            && self.modified_after.is_none_or(|limit| file.modified > limit)
    }

    /// Finds the files of `roots`, and partition columns in the names of their folders. `schema` may give their types.
    pub(in crate::datasource) fn discover(
        &self,
        roots: Vec<Root>,
        is_parquet: bool,
        schema: &[StructField],
        conf: &SqlConf,
        infers_types: bool,
    ) -> Result<Found> {
        let listed = list(roots, is_parquet)?;
        if self.is_recursive {
            return Ok(self.unpartitioned(listed));
        }
        let (bases, mut seen) = (self.bases(&listed)?, HashSet::new());
        let folders = folders_of(&listed).into_iter().filter(|folder| seen.insert(folder.clone())).collect();
        match partition::discover(folders, &bases, schema, conf, infers_types)? {
            Some((partitions, folders)) => Ok(self.partitioned(listed, partitions, &folders)),
            None => Ok(self.unpartitioned(listed)),
        }
    }

    /// Finds the files of a table whose partition columns are known.
    pub(in crate::datasource) fn of_table(
        &self,
        location: &Location,
        is_parquet: bool,
        columns: Vec<StructField>,
        conf: &SqlConf,
    ) -> Result<Found> {
        let mut listed = list(vec![Root::folder(location.clone())], is_parquet)?;
        if listed[0].files.is_empty()
            && let Some(Entry::File(file)) = location.stat()?
        {
            listed = list(vec![Root { file: Some(file), ..Root::folder(location.clone()) }], is_parquet)?;
        }
        if columns.is_empty() {
            return Ok(self.unpartitioned(listed));
        }
        let mut folders = folders_of(&listed);
        folders.sort_unstable_by(|left, right| left.path().cmp(right.path()));
        folders.dedup();
        let (partitions, folders) = partition::of_table(folders, location, columns, conf)?;
        Ok(self.partitioned(listed, partitions, &folders))
    }

    /// The folders above which no partition columns are looked for.
    fn bases(&self, listed: &[Listed]) -> Result<HashSet<Location>> {
        let Some(base) = &self.base_path else {
            let folder =
                |root: &Root| if root.file.is_some() { root.location.parent() } else { Some(root.location.clone()) };
            return Ok(listed.iter().filter_map(|listed| folder(&listed.root)).collect());
        };
        if !matches!(base.stat()?, Some(Entry::Folder)) {
            return Err(invalid("basePath", &base.to_string(), "it must be a folder"));
        }
        let within = |Listed { root, .. }: &Listed| match root.location.relative_to(base) {
            Some(_) => Ok(root.location.root().child(base.path())),
            None => Err(SqlError::other(format!("Wrong basePath {base} for the root path: {}", root.location))),
        };
        listed.iter().map(within).collect()
    }

    /// As in Spark, a folder within a root is not entered unless the lookup is recursive.
    fn unpartitioned(&self, listed: Vec<Listed>) -> Found {
        let depth =
            |root: &Root, file: &FileStatus| file.location.relative_to(&root.location).map(|way| way.contains('/'));
        self.found(listed, Partitions::none(), |root, file| {
            (self.is_recursive || depth(root, file) == Some(false)).then_some(0)
        })
    }

    /// As in Spark, a file beside the partitions' folders is not read, and one that two roots share is read once.
    fn partitioned(&self, listed: Vec<Listed>, partitions: Partitions, folders: &[Location]) -> Found {
        let positions: foldhash::HashMap<_, _> = folders.iter().zip(0..).collect();
        let mut seen = (listed.len() > 1).then(HashSet::new);
        self.found(listed, partitions, |_, file| {
            let is_new = seen.as_mut().is_none_or(|seen| seen.insert(file.location.clone()));
            positions.get(&file.location.parent()?).copied().filter(|_| is_new)
        })
    }

    fn found(
        &self,
        listed: Vec<Listed>,
        partitions: Partitions,
        mut partition_of: impl FnMut(&Root, &FileStatus) -> Option<usize>,
    ) -> Found {
        let mut found = Found { roots: Vec::new(), files: Vec::new(), partitions, passed_over: None };
        for Listed { root, files } in listed {
            if root.file.is_some() && files.is_empty() {
                found.passed_over.get_or_insert_with(|| format!("{} has the name of a hidden file", root.location));
            }
            for file in files {
                let why = match partition_of(&root, &file) {
                    _ if file.size == 0 => "is empty",
                    None => "is not in the folder itself or in a partition (see the option recursiveFileLookup)",
                    Some(_) if !self.admits(&file) => "is ruled out by the options",
                    Some(partition) => {
                        found.files.push((file, partition));
                        continue;
                    }
                };
                found.passed_over.get_or_insert_with(|| format!("{} {why}", file.location));
            }
            found.roots.push(root.location);
        }
        found
    }
}

fn list(roots: Vec<Root>, is_parquet: bool) -> Result<Vec<Listed>> {
    let files_of = |Root { location, file, .. }: &Root| {
        if let Some(file) = file {
            return Ok(vec![file.clone()]);
        }
        let listing = commit::committed_files(location, || location.list_tree(|name| !is_hidden(name)))?;
        table_formats::refuse_stream_output(location, &listing)?;
        if is_parquet {
            table_formats::refuse_within(&listing)?;
        }
        Ok(listing.files)
    };
    let (mut listed, mut surroundings) = (Vec::new(), Vec::new());
    for (mut files, root) in in_parallel(&roots, files_of)?.into_iter().zip(roots) {
        // To name one file of such a table is no accident.
        if is_parquet && (root.file.is_none() || root.is_match) {
            surroundings.extend(root.location.parent().filter(|parent| surroundings.last() != Some(parent)));
        }
        files.retain(|file| !is_hidden(file.location.name()));
        listed.push(Listed { root, files });
    }
    table_formats::refuse_around(surroundings)?;
    Ok(listed)
}

/// The folders that hold data, some of them more than once.
fn folders_of(listed: &[Listed]) -> Vec<Location> {
    let runs = listed.iter().flat_map(|listed| {
        listed.files.chunk_by(|left, right| left.location.folder_path() == right.location.folder_path())
    });
    runs.filter(|run| run.iter().any(|file| file.size > 0)).filter_map(|run| run[0].location.parent()).collect()
}
