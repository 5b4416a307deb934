use std::collections::{BTreeMap, HashMap};
use std::hash::BuildHasher;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fmt, mem};

use firesteel_core::{AccumulatorRegistration, TaskError};
use parking_lot::Mutex;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::closure::{decoding_for, encode};
use crate::{Data, Key, SparkContext};

/// What an [`Accumulator`] holds. It starts from the default.
///
/// Numbers add up, and integers wrap around. A `Vec` is appended to, and a map merges the values of each key.
pub trait Accumulate: Data + Default {
    /// Takes in `other`. Tasks end in any order, so this should be associative and commutative.
    fn merge(&mut self, other: Self);
}

macro_rules! accumulate_numbers {
    ($add:path: $($number:ty),*) => {$(
        impl Accumulate for $number {
            fn merge(&mut self, other: Self) {
                *self = $add(*self, other);
            }
        }
    )*};
}

accumulate_numbers!(Self::wrapping_add: i32, i64, u32, u64, usize);
accumulate_numbers!(std::ops::Add::add: f32, f64);

impl<T: Data> Accumulate for Vec<T> {
    fn merge(&mut self, other: Self) {
        self.extend(other);
    }
}

impl<K: Key, V: Accumulate, S: BuildHasher + Clone + Default + Send + Sync + 'static> Accumulate for HashMap<K, V, S> {
    fn merge(&mut self, other: Self) {
        other.into_iter().for_each(|(key, value)| self.entry(key).or_default().merge(value));
    }
}

impl<K: Data + Ord, V: Accumulate> Accumulate for BTreeMap<K, V> {
    fn merge(&mut self, other: Self) {
        other.into_iter().for_each(|(key, value)| self.entry(key).or_default().merge(value));
    }
}

/// A total that tasks add to and the driver reads. Pass a clone to a closure with [`Rdd::with`](crate::Rdd::with).
///
/// A task's additions count once if it succeeds, however often it is retried, speculated or run again after its
/// executor was lost. Another action that computes the same rows again adds again, as in Spark.
#[derive(Clone)]
pub struct Accumulator<T> {
    id: u64,
    /// The total on the driver, and what one task has added on an executor.
    total: Arc<Total<T>>,
    /// Only the driver's has one.
    registration: Option<Arc<AccumulatorRegistration>>,
}

#[derive(Default)]
struct Total<T> {
    value: Mutex<T>,
    has_missed_an_update: AtomicBool,
}

impl SparkContext {
    /// A new accumulator, such as `sc.accumulator::<u64>()`.
    pub fn accumulator<T: Accumulate>(&self) -> Accumulator<T> {
        let total = Arc::<Total<T>>::default();
        let merged = total.clone();
        let registration = AccumulatorRegistration::new(move |update| {
            // This is the scheduler's thread, which the user's code must not end.
            let merge = || postcard::from_bytes(update).map(|update| merged.value.lock().merge(update));
            if !matches!(panic::catch_unwind(AssertUnwindSafe(merge)), Ok(Ok(()))) {
                merged.has_missed_an_update.store(true, Ordering::Relaxed);
            }
        });
        Accumulator { id: registration.id(), total, registration: Some(Arc::new(registration)) }
    }
}

impl<T: Accumulate> Accumulator<T> {
    /// Adds `value`, in a task or on the driver.
    pub fn add(&self, value: T) {
        self.total.value.lock().merge(value);
    }

    /// The total so far. When an action returns, it has all of that action's additions.
    ///
    /// # Panics
    ///
    /// In a task, which cannot know the total, and if a task's additions could not be decoded or merged.
    pub fn value(&self) -> T {
        assert!(self.registration.is_some(), "only the driver can read an accumulator");
        let is_whole = !self.total.has_missed_an_update.load(Ordering::Relaxed);
        assert!(is_whole, "a task's {} could not be decoded or merged", std::any::type_name::<T>());
        self.total.value.lock().clone()
    }

    /// Starts again from the default.
    pub fn reset(&self) {
        *self.total.value.lock() = T::default();
        self.total.has_missed_an_update.store(false, Ordering::Relaxed);
    }
}

impl<T> fmt::Debug for Accumulator<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "accumulator {}", self.id)
    }
}

impl<T> Serialize for Accumulator<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.id.serialize(serializer)
    }
}

impl<'de, T: Accumulate> Deserialize<'de> for Accumulator<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (id, total) = (u64::deserialize(deserializer)?, Arc::<Total<T>>::default());
        let added = total.clone();
        let update = move || encode(&mem::take(&mut *added.value.lock())).map_err(TaskError::failed);
        decoding_for("an Accumulator").report_accumulator(id, update);
        Ok(Self { id, total, registration: None })
    }
}
