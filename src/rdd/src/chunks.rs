//! Between rows, which users' closures see, and chunks, in which they move.

use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::{iter, mem, vec};

use firesteel_core::{Chunks, TaskError, estimate_size};

use crate::{Data, vector};

/// A partition's rows, in chunks.
pub(crate) type Stream<T> = Chunks<Vec<T>>;

/// A chunk, with what its rows own, stays in the processor's cache on its way through a task's steps.
const CHUNK_BYTES: usize = 32 << 10;

/// How many of a chunk's rows are measured.
const PROBES: usize = 4;

/// The rows of one partition, computed as they are asked for.
///
/// If they cannot be had, the iterator does not end but unwinds, so that no code takes a part for the whole.
pub struct Rows<T> {
    chunk: vec::IntoIter<T>,
    chunks: iter::Fuse<Stream<T>>,
}

impl<T> Rows<T> {
    pub(crate) fn new(chunks: Stream<T>) -> Self {
        Self { chunk: vec::IntoIter::default(), chunks: chunks.fuse() }
    }

    /// The rows that are at hand, of which there is at least one.
    #[inline]
    pub(crate) fn chunk(&mut self) -> Option<&mut vec::IntoIter<T>> {
        while self.chunk.len() == 0 {
            self.refill()?;
        }
        Some(&mut self.chunk)
    }

    #[cold]
    fn refill(&mut self) -> Option<()> {
        self.chunk = or_unwind(self.chunks.next()?).into_iter();
        Some(())
    }
}

impl<T> Iterator for Rows<T> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        self.chunk()?.next()
    }

    #[inline]
    fn fold<B, F: FnMut(B, T) -> B>(self, first: B, mut f: F) -> B {
        let first = self.chunk.fold(first, &mut f);
        self.chunks.fold(first, |folded, chunk| or_unwind(chunk).into_iter().fold(folded, &mut f))
    }
}

/// Carries an error past code that has no place for one, up to [`catch`]. It is no panic, and prints nothing.
pub(crate) fn or_unwind<T>(result: Result<T, TaskError>) -> T {
    result.unwrap_or_else(|error| panic::resume_unwind(Box::new(error)))
}

/// Runs code that may call [`or_unwind`]. A true panic goes on to the executor.
pub(crate) fn catch<T>(run: impl FnOnce() -> T) -> Result<T, TaskError> {
    let outcome = panic::catch_unwind(AssertUnwindSafe(run));
    outcome.map_err(|payload| *payload.downcast().unwrap_or_else(|other| panic::resume_unwind(other)))
}

/// How many rows the next chunk gets, going by the last. Rows that own memory may be of any size, so they start slowly.
struct Pace(usize);

impl Pace {
    fn new<T>() -> Self {
        Self(if mem::needs_drop::<T>() { 1 } else { Self::rows_of(size_of::<T>()) })
    }

    fn rows_of(bytes: usize) -> usize {
        (CHUNK_BYTES / bytes.max(8)).max(1)
    }

    fn observe<T: Data>(&mut self, chunk: &[T]) {
        if mem::needs_drop::<T>() && !chunk.is_empty() {
            let probes = chunk.iter().step_by(chunk.len().div_ceil(PROBES));
            self.0 = Self::rows_of(probes.clone().map(estimate_size).sum::<usize>() / probes.len()).min(self.0 * 8);
        }
    }
}

/// Cuts rows into chunks. The iterator may call [`or_unwind`].
pub(crate) fn chunked<'a, T: Data>(
    rows: impl Iterator<Item = T> + Send + 'a,
) -> Box<dyn Iterator<Item = Result<Vec<T>, TaskError>> + Send + 'a> {
    let (mut rows, mut pace) = (Some(rows), Pace::new::<T>());
    Box::new(iter::from_fn(move || {
        let (source, wanted) = (rows.as_mut()?, pace.0);
        let chunk = catch(|| {
            let mut chunk = Vec::with_capacity(source.size_hint().1.map_or(wanted, |most| most.min(wanted)));
            chunk.extend(source.take(wanted));
            pace.observe(&chunk);
            chunk
        });
        // What made the rows may hold memory that the next step can use.
        if !chunk.as_ref().is_ok_and(|chunk| chunk.len() == wanted) {
            rows = None;
        }
        Some(chunk).filter(|chunk| !chunk.as_ref().is_ok_and(Vec::is_empty))
    }))
}

/// Makes a partition from the rows of another.
pub(crate) fn transform<T, U: Data, I>(input: Stream<T>, f: impl FnOnce(Rows<T>) -> I) -> Result<Stream<U>, TaskError>
where
    I: IntoIterator<Item = U, IntoIter: Send + 'static>,
{
    catch(|| chunked(f(Rows::new(input)).into_iter()))
}

/// Maps a chunk at a time, in a loop that the compiler can vectorize.
pub(crate) fn map<T: Data, U: Data>(mut input: Stream<T>, mut f: impl FnMut(T) -> U + Send + 'static) -> Stream<U> {
    let (mut rows, mut pace) = (vec::IntoIter::default(), Pace::new::<U>());
    Box::new(iter::from_fn(move || {
        while rows.len() == 0 {
            match input.next()? {
                Ok(chunk) => rows = chunk.into_iter(),
                Err(error) => return Some(Err(error)),
            }
        }
        // The slack keeps a chunk whose rows grow a little from being cut in two.
        let chunk: Vec<U> = if rows.len() <= 2 * pace.0 {
            vector::map_all(mem::take(&mut rows), &mut f)
        } else {
            rows.by_ref().take(pace.0).map(&mut f).collect()
        };
        pace.observe(&chunk);
        Some(Ok(chunk))
    }))
}

/// Gives all rows of `f` for each row. Those that fit the chunk move in one go, and not one by one.
pub(crate) fn flat_map<T: Data, U: Data, I>(input: Stream<T>, f: impl Fn(T) -> I + Send + 'static) -> Stream<U>
where
    I: IntoIterator<Item = U, IntoIter: Send + 'static>,
{
    let (mut rows, mut rest, mut pace) = (Rows::new(input), None, Pace::new::<U>());
    Box::new(iter::from_fn(move || {
        let chunk = catch(|| {
            let (mut chunk, wanted) = (Vec::with_capacity(pace.0), pace.0);
            while chunk.len() < wanted {
                let Some(mut made) = rest.take().or_else(|| Some(f(rows.next()?).into_iter())) else { break };
                let room = wanted - chunk.len();
                if made.size_hint().1.is_some_and(|most| most <= room) {
                    chunk.extend(made);
                } else {
                    chunk.extend(made.by_ref().take(room));
                    rest = (chunk.len() == wanted).then_some(made);
                }
            }
            pace.observe(&chunk);
            chunk
        });
        Some(chunk).filter(|chunk| !chunk.as_ref().is_ok_and(Vec::is_empty))
    }))
}

/// The numbers of a range, each chunk of which is filled in one go.
pub(crate) fn numbers(range: Range<i64>) -> Stream<i64> {
    let (rows, end) = (Pace::new::<i64>().0, range.end);
    Box::new(range.step_by(rows).map(move |start| Ok((start..end.min(start.saturating_add(rows as i64))).collect())))
}
