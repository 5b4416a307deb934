//! Something goes wrong at each change that a commit makes to its store, in turn.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::time::Duration;

use bytes::Bytes;
use firesteel_conf::SparkConf;
use firesteel_sql::datasource::write::commit::{Destination, Direct, JOBS, Settings, StagedFile, Store};
use firesteel_sql::datasource::{DataSource, Location};
use firesteel_sql::error::{Result, SqlError};
use firesteel_sql::types::{SparkType, StructField};
use tempfile::TempDir;

use super::{put, tree};

const SETTINGS: Settings = Settings { lease_timeout: Duration::from_millis(100), marks_success: true };

type Paths = BTreeSet<String>;

/// What happens at one change.
#[derive(Clone, Copy)]
enum Fault<'a> {
    /// Neither it nor any later one is made.
    Death,
    /// It is not made.
    Refusal,
    /// It is made, and reported to have failed.
    LostReply,
    /// Something else happens first.
    Pause(&'a dyn Fn()),
}

/// A store that makes one change at a time, and meets `fault` at the one numbered `at`.
struct Faulty<'a> {
    fault: Fault<'a>,
    at: usize,
    changes: Cell<usize>,
}

impl Faulty<'_> {
    fn change<T>(&self, change: impl FnOnce() -> Result<T>) -> Result<T> {
        let number = self.changes.replace(self.changes.get() + 1);
        let failure = Err(SqlError::other("injected"));
        match self.fault {
            Fault::Death if number >= self.at => failure,
            Fault::Refusal if number == self.at => failure,
            Fault::LostReply if number == self.at => change().and(failure),
            Fault::Pause(other) if number == self.at => {
                other();
                change()
            }
            _ => change(),
        }
    }
}

impl Store for Faulty<'_> {
    fn create_folder(&self, folder: &Location) -> Result<()> {
        self.change(|| folder.create_folder())
    }

    fn put(&self, file: &Location, bytes: Bytes) -> Result<()> {
        self.change(|| file.put(bytes))
    }

    fn put_if_absent(&self, file: &Location, bytes: Bytes) -> Result<bool> {
        self.change(|| file.put_if_absent(bytes))
    }

    fn touch(&self, file: &Location) -> Result<()> {
        self.change(|| Direct.touch(file))
    }

    /// As in an object store, a copy and then a deletion.
    fn rename_all(&self, moves: &[(Location, Location)]) -> Result<Vec<Location>> {
        let mut missing = Vec::new();
        for (from, to) in moves {
            let copy = || Ok(from.read()?.map(|bytes| put(to.local_path().unwrap(), str::from_utf8(&bytes).unwrap())));
            match self.change(copy)? {
                Some(()) => self.delete_all(std::slice::from_ref(from))?,
                None => missing.push(from.clone()),
            }
        }
        Ok(missing)
    }

    fn sync_all(&self, _: &[Location]) -> Result<()> {
        self.change(|| Ok(()))
    }

    fn delete_all(&self, files: &[Location]) -> Result<()> {
        files.chunks(1).try_for_each(|file| self.change(|| Direct.delete_all(file)))
    }

    fn delete_tree(&self, folder: &Location) -> Result<()> {
        self.delete_all(&folder.list_all()?.into_iter().map(|file| file.location).collect::<Vec<_>>())?;
        self.change(|| folder.delete_tree())
    }

    fn delete_if_empty(&self, folder: &Location) -> Result<()> {
        self.change(|| folder.delete_if_empty())
    }
}

/// A write of some files, which replaces some folders.
struct Job {
    new: &'static [&'static str],
    replaced: &'static [&'static str],
}

const OLD: [&str; 3] = ["p=1/old-a", "p=1/old-b", "p=2/old-c"];
const APPEND: Job = Job { new: &["p=1/new-a", "p=3/new-b"], replaced: &[] };
const OVERWRITE: Job = Job { replaced: &[""], ..APPEND };
const DYNAMIC: Job = Job { replaced: &["p=1"], ..APPEND };
const TRUNCATE: Job = Job { new: &[], replaced: &[""] };
const ALL_JOBS: [Job; 4] = [APPEND, OVERWRITE, DYNAMIC, TRUNCATE];
const OTHER: Job = Job { new: &["p=1/other"], replaced: &[] };

fn paths<'a>(paths: impl IntoIterator<Item = &'a &'a str>) -> Paths {
    paths.into_iter().map(|path| (*path).to_owned()).collect()
}

impl Job {
    fn run(&self, table: &Table, store: &dyn Store) -> Result<()> {
        let commit = Destination::recover(&table.root, store, SETTINGS)?.begin()?;
        let mut files = Vec::new();
        for (name, path) in self.new.iter().enumerate() {
            fs::write(commit.staging().child(&name.to_string()).local_path().unwrap(), path)
                .map_err(SqlError::other)?;
            files.push(StagedFile { name: name.to_string(), path: (*path).to_owned() });
        }
        commit.commit(&files, &self.replaced.iter().map(|folder| table.root.child(folder)).collect::<Vec<_>>())
    }

    fn result(&self) -> Paths {
        paths(OLD.iter().filter(|old| !self.replaced.iter().any(|folder| old.starts_with(folder))).chain(self.new))
    }
}

/// A folder of the `OLD` files. Each file holds its own path.
struct Table {
    folder: TempDir,
    root: Location,
}

impl Table {
    fn new() -> Self {
        // Hundreds of commits need not wait for a disk.
        let folder = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap();
        OLD.iter().for_each(|path| put(&folder.path().join(path), path));
        put(&folder.path().join("_SUCCESS"), "");
        Self { root: Location::parse(folder.path().to_str().unwrap(), &SparkConf::new()).unwrap(), folder }
    }

    fn path(&self) -> &Path {
        self.folder.path()
    }

    /// The files that a query reads.
    fn read(&self) -> Paths {
        let schema = [StructField { name: "value".to_owned(), data_type: SparkType::Integer }];
        let source = DataSource::new("parquet", &[], &SparkConf::new()).unwrap();
        let table = source.open_location(&self.root, Some(&schema), None).unwrap();
        table.files().map(|file| String::from_utf8(file.location.read().unwrap().unwrap().into()).unwrap()).collect()
    }

    /// The files that a reader with no knowledge of journals finds.
    fn in_sight(&self) -> Paths {
        tree(self.path()).into_iter().filter(|path| !path.starts_with('_') && !path.ends_with('/')).collect()
    }

    /// Checks what must hold at every moment of `job`, and gives the files that a query reads.
    #[track_caller]
    fn check_whole(&self, job: &Job) -> Paths {
        let (read, in_sight) = (self.read(), self.in_sight());
        assert!(read == paths(&OLD) || read == job.result(), "a query reads {read:?}");
        assert!(in_sight.is_superset(&read));
        assert!(!self.path().join("_SUCCESS").exists() || in_sight == read, "_SUCCESS is beside {in_sight:?}");
        read
    }

    /// Checks that the folder holds `files`, `_SUCCESS`, and no other file.
    #[track_caller]
    fn check_clean(&self, files: &Paths) {
        let mut found = tree(self.path());
        found.retain(|path| {
            !path.ends_with('/') || path.starts_with(&format!("{JOBS}/")) && path.len() > JOBS.len() + 1
        });
        assert_eq!(found, files | &paths(&["_SUCCESS"]));
    }

    fn recover(&self, store: &dyn Store) -> Result<()> {
        Destination::recover(&self.root, store, SETTINGS).map(drop)
    }

    fn leases(&self) -> Vec<std::path::PathBuf> {
        let leases = tree(self.path()).into_iter().filter(|path| path.ends_with(".lease"));
        leases.map(|path| self.path().join(path)).collect()
    }
}

/// Calls `trial` with the fault at each change in turn, until it comes too late to be met. Gives their number.
fn at_each_change(mut trial: impl FnMut(usize) -> usize) -> usize {
    (0..).take_while(|&at| trial(at) > at).count()
}

fn faulty(fault: Fault, at: usize) -> Faulty {
    Faulty { fault, at, changes: Cell::new(0) }
}

#[test]
fn a_driver_that_dies_at_any_point_leaves_the_old_table_or_the_new_and_the_next_tidies_up() {
    for job in &ALL_JOBS {
        let mut seen = Vec::new();
        at_each_change(|at| {
            // The next driver may die too, at any point of its own.
            let mut changes = 0;
            at_each_change(|next_at| {
                let (table, store, next) = (Table::new(), faulty(Fault::Death, at), faulty(Fault::Death, next_at));
                let outcome = job.run(&table, &store);
                let read = table.check_whole(job);
                assert!(outcome.is_err() || table.in_sight() == job.result());
                let _ = table.recover(&next);
                assert_eq!(table.check_whole(job), read);
                table.recover(&Direct).unwrap();
                table.check_clean(&read);
                changes = store.changes.get();
                seen.push(read);
                next.changes.get()
            });
            changes
        });
        seen.dedup();
        assert_eq!(seen, [paths(&OLD), job.result()], "there is one commit point");
    }
}

#[test]
fn a_change_that_fails_is_either_taken_back_or_reported_as_committed() {
    for (job, fault) in ALL_JOBS.iter().flat_map(|job| [(job, Fault::Refusal), (job, Fault::LostReply)]) {
        let trials = at_each_change(|at| {
            let (table, store) = (Table::new(), faulty(fault, at));
            let outcome = job.run(&table, &store);
            let read = table.check_whole(job);
            match outcome {
                Ok(()) => assert_eq!(table.in_sight(), job.result()),
                Err(error) if error.to_string().contains("are committed") => assert_eq!(read, job.result()),
                Err(_) => table.check_clean(&paths(&OLD)),
            }
            table.recover(&Direct).unwrap();
            table.check_clean(&read);
            store.changes.get()
        });
        assert!(trials > 10);
    }
}

#[test]
fn another_job_at_any_point_of_a_commit_harms_neither() {
    at_each_change(|at| {
        let table = Table::new();
        let other = || OTHER.run(&table, &Direct).unwrap();
        let store = faulty(Fault::Pause(&other), at);
        APPEND.run(&table, &store).unwrap();
        if store.changes.get() > at {
            table.check_clean(&(&APPEND.result() | &paths(OTHER.new)));
        }
        store.changes.get()
    });
}

#[test]
fn an_overwrite_takes_all_of_an_append_or_none() {
    let overwrite = Job { replaced: &[""], ..OTHER };
    at_each_change(|at| {
        let table = Table::new();
        let other = || overwrite.run(&table, &Direct).unwrap();
        let store = faulty(Fault::Pause(&other), at);
        APPEND.run(&table, &store).unwrap();
        let read = table.read();
        if store.changes.get() > at {
            assert!(read == paths(OTHER.new) || read == paths(OTHER.new.iter().chain(APPEND.new)), "{read:?}");
        }
        table.check_clean(&read);
        store.changes.get()
    });
}

#[test]
fn a_driver_that_is_wrongly_taken_for_dead_loses_no_data() {
    for job in &ALL_JOBS {
        at_each_change(|at| {
            let mut changes = 0;
            // The driver wakes when the other has got any part of the way.
            at_each_change(|other_at| {
                let (table, other) = (Table::new(), faulty(Fault::Death, other_at));
                let recover = || {
                    table.leases().iter().for_each(|lease| fs::remove_file(lease).unwrap());
                    let _ = table.recover(&other);
                };
                let store = faulty(Fault::Pause(&recover), at);
                let outcome = job.run(&table, &store);
                let read = table.read();
                assert!(read == job.result() || (outcome.is_err() && read == paths(&OLD)), "{at} {other_at}: {read:?}");
                table.recover(&Direct).unwrap();
                assert_eq!(table.in_sight(), read, "{at} {other_at}");
                changes = store.changes.get();
                other.changes.get()
            });
            changes
        });
    }
}

#[test]
fn a_silent_driver_on_another_machine_is_left_alone_until_it_has_begun_to_publish() {
    for (at, is_publishing) in [(1, false), (4, true)] {
        let table = Table::new();
        OVERWRITE.run(&table, &faulty(Fault::Death, at)).unwrap_err();
        table.leases().iter().for_each(|lease| put(lease, "1\nanother machine"));
        table.recover(&Direct).unwrap();
        assert_eq!(table.leases().is_empty(), is_publishing);
        for lease in table.leases() {
            fs::File::open(lease).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
        }
        table.recover(&Direct).unwrap();
        table.check_clean(&paths(&OLD));
    }
}

#[test]
fn a_folder_that_only_a_dead_driver_made_does_not_count_as_existing() {
    at_each_change(|at| {
        let (table, store) = (Table::new(), faulty(Fault::Death, at));
        fs::remove_dir_all(table.path()).unwrap();
        let _ = APPEND.run(&table, &store);
        let is_committed = !table.read().is_empty();
        assert_eq!(Destination::recover(&table.root, &Direct, SETTINGS).unwrap().exists(), is_committed, "{at}");
        store.changes.get()
    });
}

#[test]
fn of_two_jobs_that_both_found_a_folder_empty_only_the_first_commits() {
    let table = Table::new();
    fs::remove_dir_all(table.path()).unwrap();
    let mut destination = Destination::recover(&table.root, &Direct, SETTINGS).unwrap();
    assert!(destination.claim_if_empty().unwrap());
    let second = destination.begin().unwrap();
    OTHER.run(&table, &Direct).unwrap();
    assert_eq!(second.commit(&[], &[]).unwrap_err().class(), Some("PATH_ALREADY_EXISTS"));
    table.check_clean(&paths(OTHER.new));
}

#[test]
fn a_damaged_journal_is_named_and_nothing_is_removed_on_its_word() {
    for journal in ["{", r#"{"new": ["p=1/../p=2/old-c"], "old": [], "had_success": true, "marks_success": true}"#] {
        let table = Table::new();
        put(&table.path().join(format!("{JOBS}/0e6b5c3e-58a4-4b8f-9c53-1f6f7f0f3f10/journal")), journal);
        let error = table.recover(&Direct).unwrap_err().to_string();
        assert!(error.contains("/journal is damaged"), "{error}");
        assert_eq!(table.in_sight(), paths(&OLD));
    }
}
