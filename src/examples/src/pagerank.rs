//! Ranks pages by the ranks of those that link to them.

use std::path::Path;

use firesteel::SparkContext;

const DAMPING: f64 = 0.85;

pub fn run(sc: &SparkContext, input: &Path, iterations: u32) -> firesteel::Result<()> {
    // A panic fails the task, and in the end the job, with its message.
    let edges = sc.text_file(input)?.map(|line| link(&line).unwrap_or_else(|| panic!("{line:?} is not a link")));
    let links = edges.distinct().group_by_key().cache();
    let mut ranks = links.map_values(|_| 1.0);
    for _ in 0..iterations {
        // Both sides have the same partitioner, so only the shares are shuffled.
        let shares = links.join(&ranks).flat_map(|(_, (targets, rank))| {
            let share = rank / targets.len() as f64;
            targets.into_iter().map(move |target| (target, share))
        });
        ranks = shares.reduce_by_key(|a, b| a + b).map_values(|sum| 1.0 - DAMPING + DAMPING * sum);
    }
    for (page, rank) in ranks.top_by(10, |a, b| a.1.total_cmp(&b.1).then(b.0.cmp(&a.0)))? {
        println!("{page} {rank:.4}");
    }
    Ok(())
}

fn link(line: &str) -> Option<(u64, u64)> {
    let (from, to) = line.split_once([' ', '\t'])?;
    Some((from.parse().ok()?, to.trim().parse().ok()?))
}
