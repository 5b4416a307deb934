//! Lets a query run each of its stages once, however often it asks for one, as when it reads a `WITH` table twice.
//!
//! Stages are the same if their tasks would be sent the same bytes. Those name the shuffles and broadcasts that a
//! stage reads, so the stages after a shared one can be shared too.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::Arc;

use bytes::Bytes;

use super::exchange::Shuffle;
use super::partitioner::BatchPartitioner;
use super::stage::StageRdd;
use crate::error::{Result, SqlError};

/// The shuffles of one query and its scalar subqueries.
#[derive(Default)]
pub(super) struct Reuse {
    shuffles: RefCell<HashMap<Vec<Bytes>, Vec<Written>>>,
    partitions: Cell<Option<usize>>,
}

struct Written {
    /// The stage's tasks and its partitioner, serialized.
    division: Vec<u8>,
    shuffle: Arc<Shuffle>,
}

impl Reuse {
    /// The shuffle of an earlier stage like this one, or else the one that `write` makes.
    pub(super) fn shuffle(
        &self,
        stage: StageRdd,
        partitioner: BatchPartitioner,
        write: impl FnOnce(StageRdd, BatchPartitioner) -> Result<Arc<Shuffle>>,
    ) -> Result<Arc<Shuffle>> {
        if !stage.is_repeatable() {
            return write(stage, partitioner);
        }
        let division = postcard::to_stdvec(&(&stage.tasks, &partitioner)).map_err(SqlError::other)?;
        let mut shuffles = self.shuffles.borrow_mut();
        let alike = shuffles.entry(stage.encoded.clone()).or_default();
        if let Some(known) = alike.iter().find(|known| known.division == division) {
            return Ok(Arc::clone(&known.shuffle));
        }
        let shuffle = write(stage, partitioner)?;
        alike.push(Written { division, shuffle: Arc::clone(&shuffle) });
        Ok(shuffle)
    }

    /// `wanted`, or the count of partitions that an earlier subquery chose if that is near enough.
    pub(super) fn partitions(&self, wanted: usize) -> usize {
        let chosen = self.partitions.get().filter(|earlier| (wanted / 2..=2 * wanted).contains(earlier));
        self.partitions.set(chosen.or(Some(wanted)));
        chosen.unwrap_or(wanted)
    }
}
