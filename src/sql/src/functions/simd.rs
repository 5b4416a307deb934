//! Loops in the widest vectors that the processor has. The binary itself assumes only the narrowest.

use fearless_simd::{Level, dispatch};

/// Runs `work`, of which there is a copy for each set of instructions. That extends only to what is inlined into it.
#[inline(always)]
pub fn widest<R>(work: impl FnOnce() -> R) -> R {
    dispatch!(Level::new(), _ => work())
}

/// What `f` gives for each of `values`. It should have no branch, and be marked for inlining.
pub fn map(values: &[f64], f: impl Fn(f64) -> f64) -> Vec<f64> {
    let mut results = vec![0.0; values.len()];
    widest(
        #[inline(always)]
        || {
            for (result, value) in results.iter_mut().zip(values) {
                *result = f(*value);
            }
        },
    );
    results
}
