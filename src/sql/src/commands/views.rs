//! `CREATE VIEW` and `DROP VIEW`.

use super::tables::wrong_command;
use super::{Command, already_exists, check_name};
use crate::analyzer;
use crate::catalog::{self, Body, Entry, FileView, GLOBAL_TEMP, Identifier, QueryView};
use crate::error::{Result, SqlError};
use crate::plan::{Column, CreateView, Expr, Plan, ViewBody, ViewKind};

impl Command<'_> {
    pub fn create_view(&self, create: CreateView) -> Result<()> {
        let CreateView { name, kind, body, replace, if_not_exists, comment, properties } = create;
        let id = self.view_identifier(&name, kind)?;
        let (columns, body) = match body {
            ViewBody::Query { columns, query } => self.query_view(&id, columns, query)?,
            ViewBody::DataSource { columns, format, options } => {
                self.sql_conf.check_distinct(columns.iter().map(|column| &column.field.name))?;
                let schema: Vec<_> = columns.iter().map(|column| column.field.clone()).collect();
                let schema = Some(&schema[..]).filter(|schema| !schema.is_empty());
                let view = FileView::new(format, options, schema, self.catalog, self.conf)?;
                (self.declared(view.last_listed().schema(), &columns), Body::Files(Box::new(view)))
            }
        };
        let _reservation = (kind == ViewKind::Permanent).then(|| self.catalog.reserve(&id)).transpose()?;
        if replace && self.catalog.get(&id).is_some_and(|old| matches!(old.body, Body::Table(_))) {
            let message = format!("CREATE OR REPLACE VIEW expects a view, but {id} is a table.");
            return Err(SqlError::new("EXPECT_VIEW_NOT_TABLE.NO_ALTERNATIVE", message));
        }
        if self.catalog.put(&id, Entry::new(columns, comment, properties, body), replace) || if_not_exists {
            Ok(())
        } else if id.is_temporary() {
            let message = format!("The temporary view {id} already exists. Drop it, or use CREATE OR REPLACE.");
            Err(SqlError::new("TEMP_TABLE_OR_VIEW_ALREADY_EXISTS", message))
        } else {
            Err(already_exists(&id))
        }
    }

    fn view_identifier(&self, name: &[String], kind: ViewKind) -> Result<Identifier> {
        if kind == ViewKind::Permanent {
            let id = self.catalog.identifier(name, self.sql_conf)?;
            self.catalog.database(id.database.as_deref().unwrap_or_default())?;
            return check_name(&id.name).map(|()| id);
        }
        let id = catalog::temporary(name, self.sql_conf).ok_or_else(|| {
            let message = format!("A temporary view takes a single-part name, but got {}.", analyzer::quoted(name));
            SqlError::new("TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS", message)
        })?;
        Ok(Identifier { database: (kind == ViewKind::GlobalTemporary).then(|| GLOBAL_TEMP.to_owned()), ..id })
    }

    fn query_view(
        &self,
        id: &Identifier,
        listed: Vec<(String, Option<String>)>,
        query: Plan,
    ) -> Result<(Vec<Column>, Body)> {
        let mut columns = analyzer::view_columns(id, &query, self.catalog, self.conf)?;
        let names = columns.iter().map(|column| column.field.name.clone()).collect();
        if listed.is_empty() && !id.is_temporary() && has_generated_name(&query) {
            let message = format!("Each expression that the permanent view {id} selects needs an alias.");
            return Err(SqlError::new("CREATE_PERMANENT_VIEW_WITHOUT_ALIAS", message));
        } else if !listed.is_empty() && listed.len() != columns.len() {
            let class = if listed.len() < columns.len() { "TOO_MANY_DATA_COLUMNS" } else { "NOT_ENOUGH_DATA_COLUMNS" };
            let message = format!("The view {id} names {} columns, but its query has {}.", listed.len(), columns.len());
            return Err(SqlError::new(format!("CREATE_VIEW_COLUMN_ARITY_MISMATCH.{class}"), message));
        }
        for (column, (name, comment)) in columns.iter_mut().zip(listed) {
            (column.field.name, column.comment) = (name, comment);
        }
        // A DataFrame may have two columns of one name, and still be a view.
        if !matches!(query, Plan::Analyzed(_)) {
            self.sql_conf.check_distinct(columns.iter().map(|column| &column.field.name))?;
        }
        let view = QueryView { query, names, conf: self.sql_conf.clone(), database: self.catalog.current_database() };
        Ok((columns, Body::Query(view)))
    }

    pub fn drop_view(&self, name: &[String], if_exists: bool) -> Result<()> {
        match self.catalog.find(name, self.sql_conf)? {
            Some((id, entry)) if matches!(entry.body, Body::Table(_)) => Err(wrong_command(&id, "table", "DROP TABLE")),
            Some((id, _)) => {
                self.catalog.remove(&id);
                Ok(())
            }
            None if if_exists => Ok(()),
            None => Err(catalog::not_found(name)),
        }
    }
}

/// Whether a column of `query` is named after the text of its expression.
fn has_generated_name(query: &Plan) -> bool {
    let mut plan = query;
    loop {
        plan = match plan {
            Plan::Sort { input, .. } | Plan::Limit { input, .. } | Plan::With { body: input, .. } => input,
            Plan::SetOperation { inputs, .. } => &inputs[0],
            Plan::Select(select) => {
                return select.items.iter().any(|item| item.alias.is_none() && !keeps_name(&item.expr));
            }
            _ => return false,
        }
    }
}

fn keeps_name(expr: &Expr) -> bool {
    match expr {
        Expr::Cast { expr, .. } => keeps_name(expr),
        other => matches!(other, Expr::Column(_) | Expr::Star { .. } | Expr::Literal(_)),
    }
}
