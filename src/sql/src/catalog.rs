//! A session's temporary views, and the data sources that a name can stand for.

use std::collections::HashMap;

use firesteel_conf::SparkConf;

use crate::conf::SqlConf;
use crate::datasource::{DataSource, FileTable};
use crate::error::{Result, SqlError};
use crate::plan::Plan;
use crate::types::StructField;

/// The temporary views of one session.
#[derive(Default)]
pub struct Catalog {
    views: HashMap<String, View>,
}

/// What a view's name stands for.
pub enum View {
    Query(Box<QueryView>),
    /// A data source, whose files were listed when the view was created.
    Table(FileTable),
}

/// A view over a query, which is resolved again at each use.
pub struct QueryView {
    pub(crate) query: Plan,
    /// The query's columns when the view was created. The view keeps their number and their types.
    pub(crate) columns: Vec<StructField>,
    /// What the view calls those columns.
    pub(crate) names: Vec<String>,
    /// The settings that the view was created under, which go on applying to its query.
    pub(crate) conf: SqlConf,
}

impl Catalog {
    /// The view `name`, if there is one.
    pub fn view(&self, name: &str, conf: &SqlConf) -> Option<&View> {
        self.views.get(&key(name, conf))
    }

    /// Adds a view. It is an error if there is one of that name already, unless `replace` is set.
    pub fn create_view(&mut self, name: &str, view: View, replace: bool, conf: &SqlConf) -> Result<()> {
        if !replace && self.view(name, conf).is_some() {
            let message = format!("The temporary view `{name}` already exists. Drop it, or use CREATE OR REPLACE.");
            return Err(SqlError::new("TEMP_TABLE_OR_VIEW_ALREADY_EXISTS", message));
        }
        self.views.insert(key(name, conf), view);
        Ok(())
    }

    /// Removes the view `name`, and tells whether there was one.
    pub fn drop_view(&mut self, name: &str, conf: &SqlConf) -> bool {
        self.views.remove(&key(name, conf)).is_some()
    }
}

fn key(name: &str, conf: &SqlConf) -> String {
    if conf.case_sensitive { name.to_owned() } else { name.to_lowercase() }
}

/// The error for a table's name, already quoted, that stands for nothing.
pub(crate) fn not_found(name: &str) -> SqlError {
    SqlError::new("TABLE_OR_VIEW_NOT_FOUND", format!("The table or view {name} cannot be found."))
}

/// Opens what `USING format OPTIONS (options)` describes.
pub(crate) fn open_source(format: &str, options: Vec<(String, String)>, conf: &SparkConf) -> Result<FileTable> {
    DataSource::new(format, &options, conf)?.open(&[], None, None)
}
