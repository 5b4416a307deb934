//! The DataFrames that a session has persisted or checkpointed.

use std::collections::HashMap;

use firesteel_sql::error::{Result, SqlError};
use firesteel_sql::execution::Cache;
use firesteel_sql::plan::{FrameId, Plan, Shared};
use parking_lot::Mutex;

use crate::proto::StorageLevel;

#[derive(Default)]
pub(crate) struct Caches {
    persisted: Mutex<HashMap<FrameId, Persisted>>,
    checkpoints: Mutex<HashMap<String, Plan>>,
}

struct Persisted {
    level: StorageLevel,
    /// The rows, and the semantic hash that the DataFrame had when they were asked for.
    rows: Option<(u64, Shared<Cache>)>,
}

impl Caches {
    /// As in Spark, a DataFrame keeps the first level that it was given.
    pub(crate) fn persist(&self, frame: FrameId, level: Option<StorageLevel>) {
        let default =
            StorageLevel { use_disk: true, use_memory: true, use_off_heap: false, deserialized: true, replication: 1 };
        let level = level.unwrap_or(default);
        if level.use_disk || level.use_memory {
            self.persisted.lock().entry(frame).or_insert(Persisted { level, rows: None });
        }
    }

    pub(crate) fn unpersist(&self, frame: FrameId) {
        self.persisted.lock().remove(&frame);
    }

    pub(crate) fn clear(&self) {
        self.persisted.lock().clear();
    }

    pub(crate) fn level(&self, frame: FrameId) -> Option<StorageLevel> {
        self.persisted.lock().get(&frame).map(|persisted| persisted.level)
    }

    /// Where the rows of `frame` are kept. They are dropped if it no longer means what it did, as after a write to a
    /// table that it reads.
    pub(crate) fn rows(&self, frame: FrameId, semantic_hash: u64) -> Option<Shared<Cache>> {
        let mut persisted = self.persisted.lock();
        let rows = &mut persisted.get_mut(&frame)?.rows;
        rows.take_if(|(hash, _)| *hash != semantic_hash);
        Some(rows.get_or_insert_with(|| (semantic_hash, Shared::new(Cache::default()))).1.clone())
    }

    /// Keeps `plan`, and gives its id.
    pub(crate) fn add_checkpoint(&self, plan: Plan) -> String {
        let id = uuid::Uuid::new_v4().to_string();
        self.checkpoints.lock().insert(id.clone(), plan);
        id
    }

    pub(crate) fn checkpoint(&self, id: &str) -> Result<Plan> {
        let missing =
            || SqlError::new("CONNECT_INVALID_PLAN.DATAFRAME_NOT_FOUND", format!("There is no checkpoint {id}."));
        self.checkpoints.lock().get(id).cloned().ok_or_else(missing)
    }

    pub(crate) fn remove_checkpoint(&self, id: &str) {
        self.checkpoints.lock().remove(id);
    }
}
