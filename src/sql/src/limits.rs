//! How large a statement may be, and the stack that such a statement needs.

use crate::error::SqlError;

/// The length of a script.
pub const MAX_SCRIPT_BYTES: usize = 16 << 20;

/// How deep expressions, joins, subqueries and views may nest, all counted together.
/// Chains of `AND`, `OR` and `UNION`, and lists, are flat.
pub const MAX_DEPTH: usize = 500;

/// How deep `ARRAY`, `MAP` and `STRUCT` may nest in the name of a type.
pub const MAX_TYPE_DEPTH: usize = 50;

/// How deep SQL functions may call each other.
pub const MAX_CALL_DEPTH: usize = 16;

/// How many operators a query may have once each use of a view or a common table expression is written out.
pub const MAX_OPERATORS: usize = 20_000;

/// How many terms an expression may have once aliases and shorthands such as `BETWEEN` are written out.
pub const MAX_TERMS: usize = 200_000;

/// How many elements the arrays or maps that a function makes for one batch of rows may have in all.
pub const MAX_ELEMENTS: usize = 1 << 28;

/// How many sliding time windows a row may lie in.
pub const MAX_OVERLAPPING_WINDOWS: i64 = 10_080;

/// The error for a statement past one of these limits.
pub(crate) fn exceeded(message: String) -> SqlError {
    SqlError::new("STATEMENT_TOO_COMPLEX", message)
}

/// The error for nesting past [`MAX_DEPTH`] or [`MAX_TYPE_DEPTH`].
pub fn too_deep() -> SqlError {
    exceeded(format!(
        "Expressions, joins, subqueries and views may nest at most {MAX_DEPTH} deep, and types {MAX_TYPE_DEPTH}."
    ))
}

/// The error for a query past [`MAX_OPERATORS`].
pub fn too_many_operators() -> SqlError {
    exceeded(format!("A query may have at most {MAX_OPERATORS} operators, counting each use of a view or of WITH."))
}

/// Runs `work` on a stack that holds any recursion over a plan within the limits, and `extra` bytes more.
/// Only the pages that are touched cost memory.
pub(crate) fn with_deep_stack<T>(extra: usize, work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow((192 << 20) + extra, (256 << 20) + extra, work)
}
