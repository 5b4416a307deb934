use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::chunks::or_unwind;
use crate::closure::decoding_for;
use crate::{Data, Result, SparkContext};

/// One chunk of one row.
type Shared<T> = firesteel_core::Broadcast<Vec<Arc<T>>>;

/// A value that each executor fetches once, and all its tasks share. It dereferences to that value.
///
/// Pass a clone to a closure with [`Rdd::with`](crate::Rdd::with). It is freed everywhere when the last clone, and the
/// last dataset that was given one, is dropped.
#[derive(Clone)]
pub struct Broadcast<T> {
    value: Arc<T>,
    shared: Shared<T>,
}

impl SparkContext {
    /// Shares `value` with all tasks.
    pub fn broadcast<T: Data>(&self, value: T) -> Result<Broadcast<T>> {
        let value = Arc::new(value);
        let shared = self.core().broadcast(vec![vec![value.clone()]])?;
        Ok(Broadcast { value, shared })
    }
}

impl<T> Broadcast<T> {
    /// The value.
    pub fn value(&self) -> &T {
        &self.value
    }
}

impl<T> Deref for Broadcast<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T> fmt::Debug for Broadcast<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.shared.fmt(f)
    }
}

impl<T> Serialize for Broadcast<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.shared.serialize(serializer)
    }
}

impl<'de, T: Data> Deserialize<'de> for Broadcast<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let shared = Shared::<T>::deserialize(deserializer)?;
        let chunks = or_unwind(shared.value(&decoding_for("a Broadcast")));
        Ok(Self { value: chunks[0][0].clone(), shared })
    }
}
