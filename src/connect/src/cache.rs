//! The DataFrames that a session has persisted or checkpointed.

use std::collections::HashMap;

use firesteel_sql::SparkSession;
use firesteel_sql::error::{Result, SqlError};
use firesteel_sql::execution::Cache;
use firesteel_sql::parser::parse_name;
use firesteel_sql::plan::{FrameId, Name, Plan, Shared, Statement};
use parking_lot::Mutex;

use crate::convert::frame_id;
use crate::error::required;
use crate::proto::read::ReadType;
use crate::proto::relation::RelType;
use crate::proto::{Read, Relation, StorageLevel};

const DEFAULT_LEVEL: StorageLevel =
    StorageLevel { use_disk: true, use_memory: true, use_off_heap: false, deserialized: true, replication: 1 };

#[derive(Default)]
pub(crate) struct Caches {
    persisted: Mutex<HashMap<FrameId, Persisted>>,
    checkpoints: Mutex<HashMap<String, Plan>>,
}

struct Persisted {
    level: StorageLevel,
    /// With none, the DataFrame is a table, which keeps the rows for all who read it.
    rows: Option<Shared<Cache>>,
}

impl Drop for Persisted {
    fn drop(&mut self) {
        self.rows.iter().for_each(|rows| rows.release());
    }
}

/// The DataFrame's id, and its name if it is a whole table or view.
fn identify(relation: Option<&Relation>) -> Result<(FrameId, Option<Name>)> {
    let relation = required(relation, "a relation")?;
    let name = match &relation.rel_type {
        Some(RelType::Read(Read { read_type: Some(ReadType::NamedTable(table)), .. })) => {
            Some(parse_name(&table.unparsed_identifier)?)
        }
        _ => None,
    };
    Ok((required(frame_id(relation), "a plan id")?, name))
}

impl Caches {
    /// As in Spark, a DataFrame keeps the first level that it was given.
    pub(crate) fn persist(
        &self,
        sql: &SparkSession,
        relation: Option<&Relation>,
        level: Option<StorageLevel>,
    ) -> Result<()> {
        let level = level.unwrap_or(DEFAULT_LEVEL);
        if (level.use_disk || level.use_memory) && self.level(sql, relation)?.is_none() {
            let (frame, name) = identify(relation)?;
            let rows = name.is_none().then(|| Shared::new(Cache::default()));
            name.map(|name| sql.run(Statement::CacheTable { name, query: None, is_lazy: true })).transpose()?;
            self.persisted.lock().insert(frame, Persisted { level, rows });
        }
        Ok(())
    }

    pub(crate) fn unpersist(&self, sql: &SparkSession, relation: Option<&Relation>) -> Result<()> {
        let (frame, name) = identify(relation)?;
        self.persisted.lock().remove(&frame);
        name.map(|name| sql.run(Statement::UncacheTable { name, if_exists: true })).transpose().map(drop)
    }

    pub(crate) fn clear(&self) {
        self.persisted.lock().clear();
    }

    pub(crate) fn level(&self, sql: &SparkSession, relation: Option<&Relation>) -> Result<Option<StorageLevel>> {
        let (frame, name) = identify(relation)?;
        let level = self.persisted.lock().get(&frame).map(|persisted| persisted.level);
        Ok(match name {
            Some(name) => sql.is_cached(&name)?.then(|| level.unwrap_or(DEFAULT_LEVEL)),
            None => self.rows(frame).and(level),
        })
    }

    /// Where the rows of `frame` are kept.
    pub(crate) fn rows(&self, frame: FrameId) -> Option<Shared<Cache>> {
        self.persisted.lock().get(&frame)?.rows.clone().filter(|rows| !rows.is_released())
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
