//! Compiles the loop around a user's closure for wider registers too, and picks at run time, as a JVM would.

#![allow(unsafe_code, clippy::redundant_closure)]

/// `rows` through `f`.
pub(crate) fn map_all<T, U>(rows: impl Iterator<Item = T>, f: &mut impl FnMut(T) -> U) -> Vec<U> {
    #[cfg(target_arch = "x86_64")]
    {
        // Each version has a closure of its own, so that the whole loop is compiled again with that version's features.
        #[target_feature(enable = "avx512f,avx512dq,avx512vl,avx512bw")]
        fn with_avx512<T, U>(rows: impl Iterator<Item = T>, f: &mut impl FnMut(T) -> U) -> Vec<U> {
            collect(rows.map(|row| f(row)))
        }

        #[target_feature(enable = "avx2")]
        fn with_avx2<T, U>(rows: impl Iterator<Item = T>, f: &mut impl FnMut(T) -> U) -> Vec<U> {
            collect(rows.map(|row| f(row)))
        }

        use std::arch::is_x86_feature_detected as has;
        if has!("avx512f") && has!("avx512dq") && has!("avx512vl") && has!("avx512bw") {
            // SAFETY: the processor has these features.
            return unsafe { with_avx512(rows, f) };
        } else if has!("avx2") {
            // SAFETY: likewise.
            return unsafe { with_avx2(rows, f) };
        }
    }
    collect(rows.map(f))
}

/// Into a new vector: `collect` would reuse the old one, in a loop that is not vectorized.
#[inline(always)]
fn collect<U>(rows: impl Iterator<Item = U>) -> Vec<U> {
    let mut all = Vec::with_capacity(rows.size_hint().0);
    all.extend(rows);
    all
}
