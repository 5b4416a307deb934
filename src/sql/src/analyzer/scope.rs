//! What names mean.

use std::sync::Arc;

use datafusion::arrow::datatypes::Field;
use datafusion::common::Column;
use datafusion::common::utils::datafusion_strsim::levenshtein;
use datafusion::logical_expr::Expr;

use super::{Analyzer, build};
use crate::error::{Result, SqlError};
use crate::functions::{self, TypedExpr};
use crate::types::{SparkType, StructField};

/// Functions that may be called without parentheses, unless a column has the name.
const NILADIC: [&str; 6] =
    ["current_date", "current_time", "current_timestamp", "current_user", "session_user", "user"];

/// How a generated name marks an alias from the same select list.
pub(super) const LATERAL_ALIAS: &str = "lateralAliasReference";

/// A value and Spark's name for it: a column of a relation, or an expression with its generated name.
#[derive(Clone)]
pub(super) struct Attribute {
    pub qualifier: Option<String>,
    pub name: String,
    pub value: TypedExpr,
    /// Whether only a qualified name reaches it, as it does the keys that `USING` merged.
    pub hidden: bool,
}

impl Attribute {
    pub fn new(name: impl Into<String>, value: TypedExpr) -> Self {
        Self { qualifier: None, name: name.into(), value, hidden: false }
    }

    /// The same attribute, now held in `column`.
    pub fn at(self, column: Column) -> Self {
        Self { value: TypedExpr::new(Expr::Column(column), self.value.data_type), ..self }
    }

    pub fn expr(&self) -> Expr {
        self.value.expr.clone()
    }

    pub fn field(&self) -> StructField {
        StructField { name: self.name.clone(), data_type: self.value.data_type.clone() }
    }

    /// The name as error messages show it.
    pub fn quoted(&self) -> String {
        quoted(self.qualifier.iter().chain([&self.name]))
    }
}

/// The names that an expression can use, besides those of an outer query.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    /// The columns of the operator's input.
    pub input: &'a [Attribute],
    /// Items of the select list.
    pub items: &'a [Attribute],
    pub precedence: Precedence<'a>,
}

/// Which wins when a name is both an input column and a select item.
#[derive(Clone, Copy)]
pub(super) enum Precedence<'a> {
    /// The input, in the select list itself. An item that is used there is a lateral alias.
    Lateral,
    /// The input, in `GROUP BY` and inside aggregates.
    Input,
    /// The item, in `ORDER BY`.
    Items,
    /// In `HAVING`, the input if it is one of these grouping keys.
    Keys(&'a [TypedExpr]),
}

impl<'a> Scope<'a> {
    pub fn of(input: &'a [Attribute]) -> Self {
        Self { input, items: &[], precedence: Precedence::Input }
    }
}

/// A multi-part name as error messages show it.
pub(super) fn quoted<S: AsRef<str>>(parts: impl IntoIterator<Item = S>) -> String {
    parts.into_iter().map(|part| format!("`{}`", part.as_ref().replace('`', "``"))).collect::<Vec<_>>().join(".")
}

/// The error for `name`, which is none of `candidates`.
pub(super) fn unresolved_column(name: &[String], candidates: &[Attribute]) -> SqlError {
    let message = format!("A column, variable, or function parameter with name {} cannot be resolved.", quoted(name));
    if candidates.is_empty() {
        return SqlError::new("UNRESOLVED_COLUMN.WITHOUT_SUGGESTION", message);
    }
    let wanted = name.last().map(|name| name.to_lowercase()).unwrap_or_default();
    let mut nearest: Vec<_> = candidates.iter().collect();
    nearest.sort_by_cached_key(|candidate| levenshtein(&candidate.name.to_lowercase(), &wanted));
    let nearest: Vec<_> = nearest.into_iter().take(5).map(Attribute::quoted).collect();
    let message = format!("{message} Did you mean one of the following? [{}].", nearest.join(", "));
    SqlError::new("UNRESOLVED_COLUMN.WITH_SUGGESTION", message)
}

impl Analyzer<'_> {
    /// Resolves a column's name. The result is named as it was written, whatever the column's own letter case.
    pub(super) fn column(&mut self, name: &[String], scope: Scope) -> Result<Attribute> {
        let input = self.find(name, scope.input);
        let input_wins = match (scope.precedence, &input) {
            (_, Ok(None)) | (Precedence::Items, _) => false,
            (Precedence::Keys(keys), Ok(Some(column))) => keys.iter().any(|key| key.expr == column.value.expr),
            (Precedence::Keys(_), Err(_)) => false,
            (Precedence::Lateral | Precedence::Input, _) => true,
        };
        if !input_wins && let Some(item) = self.select_item(name, scope)? {
            return Ok(item);
        }
        if let Some(column) = input? {
            return Ok(column);
        }
        if let [function] = name
            && let Some(function) = NILADIC.iter().find(|niladic| function.eq_ignore_ascii_case(niladic))
        {
            return self.expr(&crate::plan::Expr::call(function, []), scope);
        }
        match self.find(name, &self.outer)? {
            Some(column) => Ok(column),
            None => Err(unresolved_column(name, scope.input)),
        }
    }

    fn select_item(&self, name: &[String], scope: Scope) -> Result<Option<Attribute>> {
        match scope.precedence {
            Precedence::Lateral => {}
            // Spark's ORDER BY passes over items that are ambiguous.
            Precedence::Items => return Ok(self.find(name, scope.items).ok().flatten()),
            Precedence::Input | Precedence::Keys(_) => return self.find(name, scope.items),
        }
        let item = self.find(name, scope.items).map_err(|error| match error.class() {
            Some("AMBIGUOUS_REFERENCE") => {
                let message = format!("The lateral column alias {} is ambiguous.", quoted(name));
                SqlError::new("AMBIGUOUS_LATERAL_COLUMN_ALIAS", message)
            }
            _ => error,
        })?;
        // The alias is written out, which would give each use a value of its own.
        if item.as_ref().is_some_and(|item| item.value.expr.is_volatile()) {
            return Err(SqlError::unsupported("a lateral column alias of a random value"));
        }
        Ok(item.map(|item| Attribute::new(format!("{LATERAL_ALIAS}({})", item.name), item.value)))
    }

    /// Looks for `[qualifier.]column[.field...]` among `columns`.
    pub(super) fn find(&self, name: &[String], columns: &[Attribute]) -> Result<Option<Attribute>> {
        let same = |left: &str, right: &str| self.conf.same_name(left, right);
        for length in [2, 1] {
            let Some((column_name, fields)) = name.split_at_checked(length) else { continue };
            let matches = |column: &&Attribute| match column_name {
                [qualifier, name] => same(&column.name, name) && self.is_in(column, qualifier),
                [name, ..] => same(&column.name, name) && !column.hidden,
                [] => false,
            };
            let found: Vec<_> = columns.iter().filter(matches).collect();
            let Some(&first) = found.first() else { continue };
            if found.iter().any(|other| other.value != first.value) {
                let candidates = found.iter().map(|column| column.quoted()).collect::<Vec<_>>().join(", ");
                let message = format!("Reference {} is ambiguous, could be: [{candidates}].", quoted(name));
                return Err(SqlError::new("AMBIGUOUS_REFERENCE", message));
            }
            let column = Attribute { name: column_name[length - 1].clone(), hidden: false, ..first.clone() };
            return fields.iter().try_fold(column, |parent, field| self.struct_field(parent, field)).map(Some);
        }
        Ok(None)
    }

    fn is_in(&self, column: &Attribute, qualifier: &str) -> bool {
        column.qualifier.as_ref().is_some_and(|own| self.conf.same_name(own, qualifier))
    }

    fn struct_field(&self, parent: Attribute, name: &str) -> Result<Attribute> {
        let fields = match &parent.value.data_type {
            SparkType::Struct(fields) => fields,
            SparkType::Array(_) | SparkType::Map(..) => return Err(SqlError::unsupported("fields of arrays and maps")),
            other => {
                let message = format!("Cannot take `{name}` from {}, whose type is {}.", parent.quoted(), other.sql());
                return Err(SqlError::new("INVALID_EXTRACT_BASE_FIELD_TYPE", message));
            }
        };
        let found: Vec<_> = (0..fields.len()).filter(|&index| self.conf.same_name(&fields[index].name, name)).collect();
        let (class, count) = match found[..] {
            [index] => return Ok(Attribute::new(name, functions::field(parent.value, index)?)),
            [] => ("FIELD_NOT_FOUND", "no"),
            _ => ("AMBIGUOUS_REFERENCE_TO_FIELDS", "more than one"),
        };
        Err(SqlError::new(class, format!("The struct {} has {count} field `{name}`.", parent.quoted())))
    }

    /// The columns that `qualifier.* EXCEPT (except)` stands for.
    pub(super) fn star(&self, qualifier: &[String], except: &[String], input: &[Attribute]) -> Result<Vec<Attribute>> {
        let mut columns: Vec<_> = match qualifier {
            [] => input.iter().filter(|column| !column.hidden).collect(),
            [table] => input.iter().filter(|column| self.is_in(column, table)).collect(),
            _ => Vec::new(),
        };
        if columns.is_empty() && !qualifier.is_empty() {
            if self.find(qualifier, input)?.is_some() || self.outer.iter().any(|it| self.is_in(it, &qualifier[0])) {
                return Err(SqlError::unsupported("* of a column or of an outer query's table"));
            }
            let known = input.iter().map(Attribute::quoted).collect::<Vec<_>>().join(", ");
            let message = format!("Cannot resolve {}.* given input columns {known}.", quoted(qualifier));
            return Err(SqlError::new("CANNOT_RESOLVE_STAR_EXPAND", message));
        }
        columns.sort_by_key(|column| !column.hidden);
        let mut columns: Vec<_> = columns.into_iter().map(|it| Attribute { hidden: false, ..it.clone() }).collect();
        for (at, name) in except.iter().enumerate() {
            if except[..at].iter().any(|earlier| self.conf.same_name(earlier, name)) {
                return Err(SqlError::new("EXCEPT_OVERLAPPING_COLUMNS", format!("EXCEPT lists `{name}` twice.")));
            }
            let path = std::slice::from_ref(name);
            self.find(path, &columns)?.ok_or_else(|| unresolved_column(path, &columns))?;
            columns.retain(|column| !self.conf.same_name(&column.name, name));
        }
        Ok(columns)
    }
}

/// `columns`, as a subquery sees them.
pub(super) fn as_outer(columns: &[Attribute]) -> Result<Vec<Attribute>> {
    let outer = |attribute: &Attribute| {
        let data_type = attribute.value.data_type.clone();
        let expr = build::replace(attribute.expr(), |expr| {
            let field = |column: &Column| Arc::new(Field::new(&column.name, data_type.to_arrow(), true));
            Ok(expr.try_as_col().map(|column| Expr::OuterReferenceColumn(field(column), column.clone())))
        })?;
        Ok(Attribute { value: TypedExpr::new(expr, data_type), ..attribute.clone() })
    };
    columns.iter().map(outer).collect()
}
