//! The operations that take a closure, in the form that gives it a value from the driver.

use std::iter;

use crate::chunks::{self, Rows, Stream};
use crate::closure::captures_nothing;
use crate::{Data, Rdd, Result, Stateless};

/// A dataset and a value for the closure of its next operation. [`Rdd::with`] makes one.
#[must_use = "it does nothing until an operation is called on it"]
pub struct With<'a, T, E> {
    rdd: &'a Rdd<T>,
    value: E,
}

impl<T: Data> Rdd<T> {
    /// Gives `value` to the closure of the next operation, as its first argument. It takes the place of capturing.
    ///
    /// ```ignore
    /// let long = words.with(shortest).filter(|shortest, word| word.len() >= *shortest);
    /// let named = ids.with((names.clone(), misses.clone())).flat_map(|(names, misses), id| {
    ///     names.get(&id).cloned().or_else(|| { misses.add(1); None })
    /// });
    /// ```
    ///
    /// Each task decodes a copy of its own, so [broadcast](crate::SparkContext::broadcast) anything large.
    pub fn with<E: Data>(&self, value: E) -> With<'_, T, E> {
        With { rdd: self, value }
    }
}

impl<T: Data, E: Data> With<'_, T, E> {
    /// See [`Rdd::map`].
    #[must_use]
    pub fn map<U: Data>(self, f: impl Fn(&E, T) -> U + Stateless) -> Rdd<U> {
        captures_nothing(f);
        self.rdd
            .child("map", self.value, move |value, input, _| Ok(chunks::map(input, move |row| f(&value, row))))
            .rdd()
    }

    /// See [`Rdd::filter`].
    #[must_use]
    pub fn filter(self, keep: impl Fn(&E, &T) -> bool + Stateless) -> Rdd<T> {
        captures_nothing(keep);
        let child = self.rdd.child("filter", self.value, move |value, input, _| {
            let filter = move |mut chunk: Vec<T>| {
                chunk.retain(|row| keep(&value, row));
                chunk
            };
            Ok(Box::new(input.map(move |chunk| chunk.map(&filter))) as Stream<T>)
        });
        child.keeping_keys().rdd()
    }

    /// See [`Rdd::flat_map`].
    #[must_use]
    pub fn flat_map<U: Data, I>(self, f: impl Fn(&E, T) -> I + Stateless) -> Rdd<U>
    where
        I: IntoIterator<Item = U, IntoIter: Send + 'static> + 'static,
    {
        captures_nothing(f);
        self.rdd
            .child("flat_map", self.value, move |value, input, _| {
                Ok(chunks::flat_map(input, move |row| f(&value, row)))
            })
            .rdd()
    }

    /// See [`Rdd::map_partitions`]. The closure owns the value.
    #[must_use]
    pub fn map_partitions<U: Data, I>(self, f: impl Fn(E, Rows<T>) -> I + Stateless) -> Rdd<U>
    where
        I: IntoIterator<Item = U, IntoIter: Send + 'static>,
    {
        captures_nothing(f);
        self.partitions("map_partitions", move |value, _, rows| f(value, rows))
    }

    /// See [`Rdd::map_partitions_with_index`]. The closure owns the value.
    #[must_use]
    pub fn map_partitions_with_index<U: Data, I>(self, f: impl Fn(E, usize, Rows<T>) -> I + Stateless) -> Rdd<U>
    where
        I: IntoIterator<Item = U, IntoIter: Send + 'static>,
    {
        captures_nothing(f);
        self.partitions("map_partitions_with_index", f)
    }

    /// See [`Rdd::foreach`].
    pub fn foreach(self, f: impl Fn(&E, T) + Stateless) -> Result<()> {
        captures_nothing(f);
        self.foreach_partition(move |value, rows| rows.for_each(|row| f(&value, row)))
    }

    /// See [`Rdd::foreach_partition`]. The closure owns the value.
    pub fn foreach_partition(self, f: impl Fn(E, Rows<T>) + Stateless) -> Result<()> {
        captures_nothing(f);
        let nothing = self.partitions("foreach", move |value, _, rows| {
            f(value, rows);
            iter::empty::<()>()
        });
        nothing.collect().map(drop)
    }

    pub(crate) fn partitions<U: Data, I>(
        self,
        name: &'static str,
        f: impl Fn(E, usize, Rows<T>) -> I + Stateless,
    ) -> Rdd<U>
    where
        I: IntoIterator<Item = U, IntoIter: Send + 'static>,
    {
        let child = self.rdd.child(name, self.value, move |value, input, step| {
            chunks::transform(input, |rows| f(value, step.partition, rows))
        });
        child.rdd()
    }
}

impl<K: Data, V: Data, E: Data> With<'_, (K, V), E> {
    /// See [`Rdd::map_values`].
    #[must_use]
    pub fn map_values<W: Data>(self, f: impl Fn(&E, V) -> W + Stateless) -> Rdd<(K, W)> {
        captures_nothing(f);
        let child = self.rdd.child("map_values", self.value, move |value, input, _| {
            Ok(chunks::map(input, move |(key, old)| (key, f(&value, old))))
        });
        child.keeping_keys().rdd()
    }

    /// See [`Rdd::flat_map_values`].
    #[must_use]
    pub fn flat_map_values<W: Data, I>(self, f: impl Fn(&E, V) -> I + Stateless) -> Rdd<(K, W)>
    where
        I: IntoIterator<Item = W, IntoIter: Send + 'static>,
    {
        captures_nothing(f);
        let child = self.rdd.child("flat_map_values", self.value, move |value, input, _| {
            let pairs = move |(key, old): (K, V)| iter::repeat(key).zip(f(&value, old));
            chunks::transform(input, |rows| rows.flat_map(pairs))
        });
        child.keeping_keys().rdd()
    }
}
