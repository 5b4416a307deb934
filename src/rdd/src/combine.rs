//! Merges the rows of each key in a hash table, within the task's memory.

use std::hash::BuildHasher;
use std::{iter, mem};

use firesteel_core::{TaskContext, TaskError, estimate_size};
use foldhash::fast::FixedState;
use hashbrown::HashTable;

use crate::chunks::{self, Rows, Stream};
use crate::spill::{Reservation, Runs};
use crate::{Data, Key};

/// So many keys are hashed in one loop, apart from the lookups, which then wait for nothing but memory.
const BATCH_ROWS: usize = 256;

/// Memory is asked for after each batch, and sooner if the table has taken in this much.
const STEP_BYTES: usize = 64 << 10;

/// What a value owns besides its own bytes.
fn owned<T: Data>(value: &T) -> usize {
    estimate_size(value) - size_of::<T>()
}

/// A combined value for each key.
struct Table<K, C> {
    /// A value is `None` only while it is being merged.
    entries: HashTable<(K, Option<C>)>,
    hasher: FixedState,
    memory: Reservation,
    /// What the entries owned when they were last measured.
    measured: usize,
    /// What they own besides, if each has kept all that was added to it since.
    taken_in: usize,
}

impl<K: Key, C: Data> Table<K, C> {
    /// Rows that come in the order of a table with the same `seed` would crowd into one end of this one.
    fn new(seed: u64, task: &TaskContext) -> Self {
        let hasher = FixedState::with_seed(seed);
        Self { entries: HashTable::new(), hasher, memory: Reservation::new(task), measured: 0, taken_in: 0 }
    }

    /// Takes in rows until they end, and then returns true, or until there is no memory for more.
    fn fill<V: Data>(&mut self, rows: &mut Rows<(K, V)>, create: impl Fn(V) -> C, add: impl Fn(C, V) -> C) -> bool {
        let mut hashes = Vec::with_capacity(BATCH_ROWS);
        while let Some(chunk) = rows.chunk() {
            hashes.clear();
            hashes.extend(chunk.as_slice().iter().take(BATCH_ROWS).map(|(key, _)| self.hasher.hash_one(key)));
            let mut taken_in = 0;
            for &hash in &hashes {
                let wanted = &chunk.as_slice()[0].0;
                let found = self.entries.find_mut(hash, |(key, _)| key == wanted);
                let Some((key, value)) = chunk.next() else { break };
                if let Some((_, slot)) = found {
                    taken_in += if mem::needs_drop::<C>() { estimate_size(&value) } else { 0 };
                    *slot = slot.take().map(|combined| add(combined, value));
                } else {
                    let combined = create(value);
                    taken_in += owned(&key) + owned(&combined);
                    self.entries.insert_unique(hash, (key, Some(combined)), |(key, _)| self.hasher.hash_one(key));
                    if taken_in > STEP_BYTES {
                        break;
                    }
                }
            }
            self.taken_in += taken_in;
            if !self.fits() {
                return false;
            }
        }
        true
    }

    /// Whether there is memory for the table, and for another batch.
    fn fits(&mut self) -> bool {
        let (len, capacity) = (self.entries.len(), self.entries.capacity());
        // Measuring walks all of the table, so it waits until a like amount has been taken in.
        if self.taken_in > (self.measured / 2).max(8 * len).max(STEP_BYTES) {
            self.measured = self.entries.iter().map(|(key, value)| owned(key) + value.as_ref().map_or(0, owned)).sum();
            self.taken_in = 0;
        }
        // Spilling copies the table once, and growing holds the old one beside one of twice its size.
        let copies = if len + BATCH_ROWS > capacity { 3 } else { 2 };
        let slots = copies * capacity * (size_of::<(K, Option<C>)>() + 1);
        // Vectors have room to spare, which cannot be seen from outside.
        self.memory.fit(slots + (self.measured + self.taken_in) * 3 / 2)
    }

    fn into_rows(self) -> impl Iterator<Item = (K, C)> {
        self.memory.held_by(self.entries.into_iter().filter_map(|(key, value)| Some((key, value?))))
    }
}

/// Combines a map task's rows as far as memory allows. A key comes out once for each time that the table fills.
pub(crate) fn combine_partly<K: Key, V: Data, C: Data>(
    input: Stream<(K, V)>,
    seed: u64,
    task: &TaskContext,
    create: impl Fn(V) -> C + Send + 'static,
    add: impl Fn(C, V) -> C + Send + 'static,
) -> Stream<(K, C)> {
    let (mut input, task) = (Rows::new(input), task.clone());
    let tables = iter::from_fn(move || {
        input.chunk()?;
        let mut table = Table::new(seed, &task);
        table.fill(&mut input, &create, &add);
        Some(table.into_rows())
    });
    chunks::chunked(tables.flatten())
}

/// Combines all rows of each key. What does not fit in memory goes to disk, in the order of the keys' hashes.
pub(crate) struct Combiner<K, C> {
    seed: u64,
    task: TaskContext,
    table: Table<K, C>,
    runs: Runs<(u64, K, C)>,
}

impl<K: Key, C: Data> Combiner<K, C> {
    pub(crate) fn new(seed: u64, task: &TaskContext) -> Self {
        Self { seed, task: task.clone(), table: Table::new(seed, task), runs: Runs::new(task) }
    }

    pub(crate) fn insert<V: Data>(
        &mut self,
        input: Stream<(K, V)>,
        create: impl Fn(V) -> C,
        add: impl Fn(C, V) -> C,
    ) -> Result<(), TaskError> {
        let mut rows = Rows::new(input);
        while !chunks::catch(|| self.table.fill(&mut rows, &create, &add))? {
            self.spill()?;
        }
        Ok(())
    }

    fn spill(&mut self) -> Result<(), TaskError> {
        let Table { entries, hasher, memory, .. } = mem::replace(&mut self.table, Table::new(self.seed, &self.task));
        let mut rows = Vec::with_capacity(entries.len());
        rows.extend(entries.into_iter().filter_map(|(key, value)| Some((hasher.hash_one(&key), key, value?))));
        rows.sort_unstable_by_key(|row| row.0);
        self.runs.write(memory.held_by(rows.into_iter()))
    }

    /// Each key once. `merge` gets what was inserted earlier first.
    pub(crate) fn finish(mut self, merge: impl Fn(C, C) -> C + Send + 'static) -> Result<Stream<(K, C)>, TaskError> {
        if self.runs.is_empty() {
            return Ok(chunks::chunked(self.table.into_rows()));
        }
        self.spill()?;
        let mut rows = chunks::catch(|| self.runs.merge(|a, b| a.0.cmp(&b.0)).peekable())?;
        let groups = iter::from_fn(move || {
            let (hash, key, mut combined) = rows.next()?;
            // Other keys with the same hash, of which there are nearly always none.
            let mut others: Vec<(K, C)> = Vec::new();
            while let Some((_, other, value)) = rows.next_if(|row| row.0 == hash) {
                if other == key {
                    combined = merge(combined, value);
                } else if let Some(index) = others.iter().position(|(known, _)| *known == other) {
                    let (_, earlier) = others.swap_remove(index);
                    others.push((other, merge(earlier, value)));
                } else {
                    others.push((other, value));
                }
            }
            Some(iter::once((key, combined)).chain(others))
        });
        Ok(chunks::chunked(groups.flatten()))
    }
}
