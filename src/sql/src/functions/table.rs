//! The table of all functions, and the manual page that is made from it.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::function::{Function, Kind};
use super::{
    aggregate, arithmetic, bitwise, cast, conditional, datetime, math, misc, nested, per_task, predicate, regexp,
    string, window,
};
use crate::error::{Result, SqlError};

/// What `SHOW SYSTEM FUNCTIONS` lists in Spark 4.1.3. It tells a function that we lack from a misspelt one.
const SPARK_NAMES: &str = include_str!("spark_names.txt");

/// Starts the name of a function that Spark has for DataFrames and not in SQL.
pub const FOR_DATAFRAMES: &str = "dataframe:";

static FAMILIES: LazyLock<Vec<(&str, Vec<Function>)>> = LazyLock::new(|| {
    vec![
        ("Arithmetic", arithmetic::functions()),
        ("Bits", bitwise::functions()),
        ("Predicates", predicate::functions()),
        ("Conditions", conditional::functions()),
        ("Conversions", cast::functions().into_iter().chain(super::raw::functions()).collect()),
        ("Mathematics", math::functions()),
        ("Strings", string::functions()),
        ("Regular expressions", regexp::functions()),
        ("URLs", super::url::functions()),
        ("Hashes", super::hash::functions()),
        ("Encryption", super::cipher::functions()),
        ("Dates and times", datetime::functions()),
        ("Date and time arithmetic", datetime::arithmetic_functions()),
        ("Arrays, maps and structs", nested::functions()),
        ("Generators", super::generator::functions()),
        ("JSON, CSV, XML and variants", super::formats::functions()),
        ("Aggregates", aggregate::functions()),
        ("Window functions", window::functions()),
        ("Random numbers and partitions", per_task::functions()),
        ("Miscellaneous", misc::functions()),
    ]
});

static BY_NAME: LazyLock<HashMap<&str, &Function>> = LazyLock::new(|| {
    let mut by_name = HashMap::new();
    for function in FAMILIES.iter().flat_map(|(_, functions)| functions) {
        for name in function.names {
            assert!(by_name.insert(*name, function).is_none(), "the function {name} is declared twice");
        }
    }
    by_name
});

/// The function or operator `name`, in any letter case.
pub fn find(name: &str) -> Option<&'static Function> {
    BY_NAME.get(name.to_ascii_lowercase().as_str()).copied().filter(|function| !function.is_internal)
}

/// As [`find`], with the reason why there is none, which takes far longer to learn.
pub fn lookup(name: &str) -> Result<&'static Function> {
    find(name).ok_or_else(|| match name.to_ascii_lowercase().as_str() {
        "time" | "make_time" | "to_time" | "try_to_time" | "time_diff" | "time_trunc" => crate::types::no_time_type(),
        lower if SPARK_NAMES.split_whitespace().any(|known| known == lower) => {
            SqlError::unsupported(format!("the function `{lower}`"))
        }
        _ => SqlError::new("UNRESOLVED_ROUTINE", format!("Cannot resolve routine `{name}`.")),
    })
}

/// As [`lookup`], for the functions that others are made of too.
pub(super) fn lookup_internal(name: &str) -> Result<&'static Function> {
    BY_NAME.get(name).copied().ok_or_else(|| SqlError::other(format!("this build has no function {name}")))
}

/// Whether `name` is a supported aggregate function.
pub fn is_aggregate(name: &str) -> bool {
    BY_NAME.get(name.to_ascii_lowercase().as_str()).is_some_and(|function| function.kind() == Kind::Aggregate)
}

/// The text of `docs/functions.md`.
pub fn manual() -> String {
    let mut page = include_str!("manual_preface.md").to_owned();
    for (family, functions) in FAMILIES.iter() {
        page += &format!("\n## {family}\n\n| Name | Arguments | Note |\n|---|---|---|\n");
        for function in functions.iter().filter(|it| !it.is_internal && !it.names[0].starts_with(FOR_DATAFRAMES)) {
            let names: Vec<_> = function.names.iter().map(|name| format!("`{}`", name.replace('|', "\\|"))).collect();
            page += &format!("| {} | {} | {} |\n", names.join(", "), function.signature, function.note);
        }
    }
    page
}

/// The names of Spark's functions that are supported, with those that the parser and the analyzer carry out.
pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    const OF_SYNTAX: &str = "between case cast current_catalog current_database current_schema in \
                             range struct when";
    SPARK_NAMES.split_whitespace().filter(|name| find(name).is_some()).chain(OF_SYNTAX.split_whitespace())
}
