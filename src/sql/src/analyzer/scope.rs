//! What names mean.

use std::sync::Arc;

use datafusion::arrow::datatypes::Field;
use datafusion::common::Column;
use datafusion::common::utils::datafusion_strsim::levenshtein;
use datafusion::logical_expr::Expr;

use super::origin::Origins;
use super::pipeline::Names;
use super::{Analyzer, build};
use crate::error::{Result, SqlError};
use crate::functions::{self, TimeWindow, TypedExpr};
use crate::types::StructField;

/// Functions that may be called without parentheses, unless a column has the name.
const NILADIC: [&str; 7] =
    ["current_date", "current_time", "current_timestamp", "current_user", "grouping__id", "session_user", "user"];

/// Whether `name` may be one of them.
pub(super) fn is_niladic(name: &[String]) -> bool {
    matches!(name, [word] if NILADIC.iter().any(|niladic| word.eq_ignore_ascii_case(niladic)))
}

/// How a generated name marks an alias from the same select list.
pub(super) const LATERAL_ALIAS: &str = "lateralAliasReference";

pub(super) const METADATA: &str = "_metadata";

/// A value and Spark's name for it: a column of a relation, or an expression with its generated name.
#[derive(Clone)]
pub(super) struct Attribute {
    /// A table's alias, or its full name. Any end of it will do.
    pub qualifier: Vec<String>,
    pub name: String,
    pub value: TypedExpr,
    /// Whether only a qualified name reaches it, as it does the keys that `USING` merged.
    pub hidden: bool,
    pub origins: Origins,
}

impl Attribute {
    pub fn new(name: impl Into<String>, value: TypedExpr) -> Self {
        Self { qualifier: Vec::new(), name: name.into(), value, hidden: false, origins: Origins::default() }
    }

    /// The same attribute, now held in `column`.
    pub fn at(self, column: Column) -> Self {
        Self { value: TypedExpr::new(Expr::Column(column), self.value.data_type).with(self.value.details), ..self }
    }

    /// Whether it describes a row's file. Its name reaches it, and no `*` does.
    pub fn is_metadata(&self) -> bool {
        self.hidden && self.name == METADATA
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
    /// An index of `input`.
    pub names: Option<&'a Names>,
    /// Whether the columns that the methods of a DataFrame have dropped can be named too.
    pub sees_dropped: bool,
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
        Self { input, items: &[], precedence: Precedence::Input, names: None, sees_dropped: false }
    }

    pub fn with_dropped(self) -> Self {
        Self { sees_dropped: true, ..self }
    }

    /// The input columns that `name` may start with, and perhaps others.
    pub fn named(&self, name: &[String]) -> Vec<&'a Attribute> {
        let Some(names) = self.names else { return self.input.iter().collect() };
        name.iter().take(4).flat_map(|part| names.positions(part)).map(|&at| &self.input[at]).collect()
    }

    /// The same among the dropped columns, latest first.
    pub fn dropped(&self, name: &[String]) -> Vec<&'a Attribute> {
        let names = self.names.filter(|_| self.sees_dropped).into_iter();
        names.flat_map(|names| name.iter().take(2).flat_map(|part| names.dropped(part).iter().rev())).collect()
    }
}

/// A multi-part name as error messages show it.
pub(crate) fn quoted<S: AsRef<str>>(parts: impl IntoIterator<Item = S>) -> String {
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
        let input = self.find(name, scope.named(name));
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
        for dropped in scope.dropped(name) {
            if let Some(column) = self.find(name, [dropped])? {
                return Ok(column);
            }
        }
        if is_niladic(name) {
            let function = if name[0].to_lowercase().ends_with("user") { "current_user" } else { &name[0] };
            return self.expr(&crate::plan::Expr::call(function, []), scope);
        }
        match self.find(name, &self.outer)? {
            Some(column) => Ok(column),
            None => self.variable(name)?.ok_or_else(|| unresolved_column(name, scope.input)),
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
        // A generator's columns are in the list's input.
        Ok(item.map(|item| match build::contains(&item.value.expr, super::generator::is_generator) {
            true => item,
            false => Attribute::new(format!("{LATERAL_ALIAS}({})", item.name), item.value),
        }))
    }

    /// Looks for `[qualifier.]column[.field...]` among `columns`.
    pub(super) fn find<'c>(
        &self,
        name: &[String],
        columns: impl IntoIterator<Item = &'c Attribute> + Clone,
    ) -> Result<Option<Attribute>> {
        let same = |left: &str, right: &str| self.conf.same_name(left, right);
        for length in [4, 3, 2, 1] {
            let Some((column_name, fields)) = name.split_at_checked(length) else { continue };
            let matches = |column: &&Attribute| match column_name {
                [name] => {
                    same(&column.name, name)
                        && (!column.hidden || column.is_metadata() || TimeWindow::is(&column.value.expr))
                }
                [qualifier @ .., name] => same(&column.name, name) && self.is_in(column, qualifier),
                [] => false,
            };
            let found: Vec<_> = columns.clone().into_iter().filter(matches).collect();
            let Some(&first) = found.first() else { continue };
            if found.iter().any(|other| other.value != first.value) {
                let candidates = found.iter().map(|column| column.quoted()).collect::<Vec<_>>().join(", ");
                let message = format!("Reference {} is ambiguous, could be: [{candidates}].", quoted(name));
                return Err(SqlError::new("AMBIGUOUS_REFERENCE", message));
            }
            let column = Attribute { name: column_name[length - 1].clone(), hidden: false, ..first.clone() };
            return fields.iter().try_fold(column, |parent, field| self.extract_named(parent, field)).map(Some);
        }
        Ok(None)
    }

    fn is_in(&self, column: &Attribute, qualifier: &[String]) -> bool {
        let mut own = column.qualifier.iter().rev();
        qualifier.iter().rev().all(|part| own.next().is_some_and(|own| self.conf.same_name(own, part)))
    }

    /// The columns whose whole names match `pattern`.
    pub(super) fn columns_matching(&self, pattern: &str, input: &[Attribute]) -> Result<Vec<Attribute>> {
        let flags = if self.conf.case_sensitive { "" } else { "(?i)" };
        let pattern = functions::regexp::Pattern::of(&format!(r"{flags}\A(?:{pattern})\z"))?;
        let matching = |column: &Attribute| pattern.is_match(&column.name).map(|it| it.then(|| column.clone()));
        input.iter().filter(|column| !column.hidden).filter_map(|column| matching(column).transpose()).collect()
    }

    /// The columns that `qualifier.* EXCEPT (except)` stands for.
    pub(super) fn star(
        &self,
        qualifier: &[String],
        except: &[Vec<String>],
        input: &[Attribute],
    ) -> Result<Vec<Attribute>> {
        let mut columns: Vec<_> = match qualifier {
            [] => input.iter().filter(|column| !column.hidden).collect(),
            table => input.iter().filter(|column| self.is_in(column, table)).collect(),
        };
        if columns.is_empty() && !qualifier.is_empty() {
            if let Some(parent) = self.find(qualifier, input)? {
                return self.star(&[], except, &self.fields(&parent)?);
            } else if !std::ptr::eq(input, &self.outer[..]) && !self.outer.is_empty() {
                return self.star(qualifier, except, &self.outer);
            }
            let known = input.iter().map(Attribute::quoted).collect::<Vec<_>>().join(", ");
            let message = format!("Cannot resolve {}.* given input columns {known}.", quoted(qualifier));
            return Err(SqlError::new("CANNOT_RESOLVE_STAR_EXPAND", message));
        }
        columns.retain(|column| !column.is_metadata());
        columns.sort_by_key(|column| !column.hidden);
        let columns: Vec<_> = columns.into_iter().map(|it| Attribute { hidden: false, ..it.clone() }).collect();
        let mut paths = Vec::new();
        for name in except {
            self.find(name, &columns)?.ok_or_else(|| unresolved_column(name, &columns))?;
            // The column is the longest start of the name that is not yet a field.
            let is_column = |at: &usize| {
                columns.iter().any(|it| self.conf.same_name(&it.name, &name[*at]) && self.is_in(it, &name[..*at]))
            };
            let (qualifier, path) = name.split_at((0..name.len()).rfind(is_column).unwrap_or_default());
            paths.push((qualifier, path));
        }
        self.without(columns, &paths)
    }

    /// `columns`, less the columns and the fields that `paths` lead to. Each starts at a column with that qualifier.
    fn without(&self, columns: Vec<Attribute>, paths: &[(&[String], &[String])]) -> Result<Vec<Attribute>> {
        let mut kept = Vec::new();
        for column in columns {
            let own = paths
                .iter()
                .filter(|(table, path)| self.conf.same_name(&column.name, &path[0]) && self.is_in(&column, table));
            let inner: Vec<_> = own.map(|(_, path)| (&[][..], &path[1..])).collect();
            match inner[..] {
                [] => kept.push(column),
                [(_, [])] => {}
                _ if inner.iter().any(|(_, path)| path.is_empty()) => {
                    let message = format!("EXCEPT lists {} or a part of it twice.", column.quoted());
                    return Err(SqlError::new("EXCEPT_OVERLAPPING_COLUMNS", message));
                }
                _ => {
                    let fields = self.without(self.fields(&column)?, &inner)?;
                    let pairs = fields.into_iter().flat_map(|field| [TypedExpr::string(&field.name), field.value]);
                    kept.push(Attribute::new(
                        column.name,
                        functions::call("named_struct", pairs.collect(), &self.conf)?,
                    ));
                }
            }
        }
        Ok(kept)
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
        Ok(Attribute {
            value: TypedExpr::new(expr, data_type).with(attribute.value.details.clone()),
            ..attribute.clone()
        })
    };
    columns.iter().map(outer).collect()
}
