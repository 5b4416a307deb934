//! Waiting for many slow calls at once.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::error::Result;

/// Applies `work`, which mostly waits for a store, to each of `items`. The results are in their order.
pub(super) fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> Result<R> + Sync) -> Result<Vec<R>> {
    const THREADS: usize = 16;
    let next = AtomicUsize::new(0);
    let worker = || {
        let taken = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        taken.map_while(|at| Some(work(items.get(at)?).map(|result| (at, result)))).collect::<Result<Vec<_>>>()
    };
    let mut results = std::thread::scope(|scope| {
        let others: Vec<_> = (1..items.len().min(THREADS)).map(|_| scope.spawn(worker)).collect();
        let own = worker();
        let others = others.into_iter().map(|other| other.join().unwrap_or_else(|it| std::panic::resume_unwind(it)));
        others.chain([own]).collect::<Result<Vec<_>>>()
    })?
    .into_iter()
    .flatten()
    .collect::<Vec<_>>();
    results.sort_unstable_by_key(|(at, _)| *at);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}
