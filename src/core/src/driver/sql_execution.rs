//! SQL executions, which gather a statement's jobs and plans for listeners.

use std::fmt::Display;

use crate::status::{Operator, SQL_EXECUTION_ID};
use crate::{ListenerEvent, SparkContext};

/// Ends an execution when it is dropped, and so after a panic too.
struct Running<'a> {
    context: &'a SparkContext,
    execution: u64,
    failure: Option<String>,
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        self.context.set_local_property(SQL_EXECUTION_ID, None);
        let failure = self.failure.take().or_else(|| std::thread::panicking().then(|| "it panicked".to_owned()));
        self.context.listener_bus().post(ListenerEvent::SqlEnd { execution: self.execution, failure });
    }
}

impl SparkContext {
    /// Does `work` as one SQL execution, or as part of the one that this thread is in already.
    pub fn with_sql_execution<T, E: Display>(
        &self,
        description: &str,
        work: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        if self.sql_execution().is_some() {
            return work();
        }
        let (execution, description) = (self.new_execution_id(), description.trim().to_owned());
        self.listener_bus().post(ListenerEvent::SqlStart { execution, description });
        self.set_local_property(SQL_EXECUTION_ID, Some(&execution.to_string()));
        let mut running = Running { context: self, execution, failure: None };
        work().inspect_err(|error| running.failure = Some(format!("{error:#}")))
    }

    /// Adds the operators of a stage to the plan of this thread's execution.
    pub fn add_to_sql_plan(&self, operators: Vec<Operator>) {
        if let Some(execution) = self.sql_execution() {
            self.listener_bus().post(ListenerEvent::SqlPlan { execution, operators });
        }
    }

    fn sql_execution(&self) -> Option<u64> {
        self.local_properties().get(SQL_EXECUTION_ID)?.parse().ok()
    }
}
