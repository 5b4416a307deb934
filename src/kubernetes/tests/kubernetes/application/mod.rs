//! Whole applications, simulated: the real schedulers, dynamic allocation and pod allocator, between made-up executors
//! and a made-up API server. A seed decides the settings, the jobs, the faults and the fate of every message.
//!
//! `FIRESTEEL_TEST_LONG=1` runs 100,000 seeds. `FIRESTEEL_TEST_SEED=N` runs one, and prints all that happens in it.

mod bugs;
mod checks;
mod driver;
mod executors;
mod pods;
mod workload;
mod world;

use std::collections::BTreeMap;
use std::{env, panic, thread};

use self::bugs::Bug;
use self::checks::{Rule, Tally};
use self::world::{Trace, World};

/// What the runs must come across, or they prove little.
const COVERAGE: [&str; 19] = [
    "job: succeeded",
    "job: cancelled",
    "job: task failed",
    "job: fetches failed",
    "job: cannot roll back",
    "job: unschedulable",
    "job: application failed",
    "task: resubmitted",
    "task: commit denied",
    "task: speculative",
    "task: not local",
    "task: read the cache",
    "executor: excluded",
    "executor: decommissioned",
    "executor: let go while idle",
    "executor: expired",
    "message: lost",
    "message: repeated",
    "output: migrated",
];

fn run_seeds(seeds: impl Iterator<Item = u64>, is_verbose: bool) -> Tally {
    let mut total = Tally::new();
    for seed in seeds {
        let trace = if is_verbose { Trace::Printed } else { Trace::Off };
        let outcome = panic::catch_unwind(|| World::new(seed, None, trace).run());
        let replay = format!("replay it with FIRESTEEL_TEST_SEED={seed}");
        let world = outcome.unwrap_or_else(|_| panic!("a run panicked; {replay}"));
        if let Some((rule, details)) = world.checks.violation {
            panic!("{rule:?} is broken: {details}; {replay}");
        }
        add(&mut total, world.checks.tally);
    }
    total
}

fn add(total: &mut Tally, more: Tally) {
    more.into_iter().for_each(|(what, count)| *total.entry(what).or_default() += count);
}

#[test]
fn every_job_ends_each_partition_counts_once_no_commit_is_doubled_and_no_slot_leaks() {
    if let Ok(seed) = env::var("FIRESTEEL_TEST_SEED") {
        return println!("{:#?}", run_seeds([seed.parse().unwrap()].into_iter(), true));
    }
    let runs = if env::var_os("FIRESTEEL_TEST_LONG").is_some() { 100_000 } else { 600 };
    let threads = thread::available_parallelism().map_or(1, usize::from);
    let mut total = Tally::new();
    thread::scope(|scope| {
        let share = |first| scope.spawn(move || run_seeds((first as u64..runs).step_by(threads), false));
        for share in (0..threads).map(share).collect::<Vec<_>>() {
            add(&mut total, share.join().expect("a seed failed, as printed above"));
        }
    });
    println!("in {runs} runs: {total:#?}");
    let missed: Vec<_> = COVERAGE.iter().filter(|what| !total.contains_key(*what)).collect();
    assert!(missed.is_empty(), "no run came across {missed:?}");
    let jobs: usize = total.iter().filter(|(what, _)| what.starts_with("job: ")).map(|(_, count)| count).sum();
    assert!(total["job: succeeded"] > jobs * 2 / 3, "so many jobs fail that few are checked");
}

#[test]
fn a_seed_replays_event_for_event() {
    for seed in 0..20 {
        let trace = || World::new(seed, None, Trace::Kept(Vec::new())).run().trace;
        let first = trace();
        assert!(matches!(&first, Trace::Kept(lines) if lines.len() > 10) && first == trace(), "seed {seed}");
    }
}

#[test]
fn each_planted_bug_is_caught_by_the_rule_that_it_breaks() {
    let cases = [
        (Bug::ForgetsWhyExecutorsDisconnect, Rule::EveryJobEnds),
        (Bug::SetsNoTimers, Rule::EveryJobEnds),
        (Bug::DeliversEverySuccess, Rule::EachPartitionCountsOnce),
        (Bug::MergesRecomputedAccumulators, Rule::EachPartitionCountsOnce),
        (Bug::GrantsEveryCommit, Rule::NoCommitIsDoubled),
        (Bug::IgnoresKilledTasks, Rule::NoSlotLeaks),
        (Bug::OverbooksExecutors, Rule::NoSlotLeaks),
        (Bug::IgnoresDecommissioning, Rule::NoSlotLeaks),
        (Bug::TakesAllForDeterminate, Rule::NoResultMixesAttempts),
        (Bug::KeepsRolledBackBlocks, Rule::NoResultMixesAttempts),
        (Bug::BlamesDeletedPods, Rule::DeletionsFailNoJob),
        (Bug::NeverForcesDeletions, Rule::PodsMatchExecutors),
    ];
    let mut caught = BTreeMap::new();
    for (bug, rule) in cases {
        let breaks_rule = |&seed: &u64| {
            World::new(seed, Some(bug), Trace::Off).run().checks.violation.is_some_and(|(broken, _)| broken == rule)
        };
        caught.insert(bug, (0..2000).find(breaks_rule).unwrap_or_else(|| panic!("{bug:?} went unnoticed")));
    }
    println!("the first seed to catch each: {caught:#?}");
}
