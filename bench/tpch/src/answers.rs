//! The official answers at scale factor 1, and the comparison of results with them.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, ensure};
use arrow::compute::kernels::cast_utils::parse_decimal;
use arrow::datatypes::Decimal128Type;
use tpchgen::distribution::Distributions;
use tpchgen::generators::{PartSuppGenerator, SupplierGenerator};
use tpchgen::q_and_a::answers_sf1;

use crate::QUERIES;
use crate::data::SMALL_TEXT_POOL;

/// Numbers are compared as integers with this many decimal places.
const PLACES: i8 = 12;
const CENT: i128 = 10_i128.pow(PLACES as u32 - 2);

/// The official answer to query `number` at scale factor 1: its rows, in order, without the header.
pub fn answer(number: usize) -> Result<Vec<Vec<String>>> {
    ensure!(QUERIES.contains(&number), "TPC-H has no query {number}");
    let text = answers_sf1::answer(number as i32).with_context(|| format!("no answer to query {number}"))?;
    let lines = text.lines().filter(|line| !line.trim().is_empty()).skip(1);
    let mut rows: Vec<Vec<String>> = lines.map(|line| line.split('|').map(unpadded).collect()).collect();
    if number == 11 {
        restore_part_keys(&mut rows)?;
    }
    Ok(rows)
}

/// Checks the result of query `number` at scale factor 1, given as CSV with a header, against the official answer.
///
/// Rows must be in order. Text, dates and integers must be equal, and other numbers must round to the published
/// cent. The specification allows more: $100 on a sum, and 1% on an average or a ratio.
pub fn check(number: usize, csv: &str) -> Result<()> {
    let expected = answer(number)?;
    let actual: Vec<_> = csv::Reader::from_reader(csv.as_bytes())
        .records()
        .collect::<Result<_, _>>()
        .with_context(|| format!("query {number}: the result is not CSV"))?;
    ensure!(actual.len() == expected.len(), "query {number}: {} rows, not {}", actual.len(), expected.len());
    // The published ratio of query 17, 348406.02, is itself three cents short of the exact one.
    let tolerance = if number == 17 { 4 * CENT } else { CENT / 2 };
    for (index, (actual, expected)) in actual.iter().zip(&expected).enumerate() {
        let actual: Vec<&str> = actual.iter().collect();
        let same = actual.len() == expected.len() && actual.iter().zip(expected).all(|(a, e)| agrees(a, e, tolerance));
        ensure!(same, "query {number}: row {} is {actual:?}, not {expected:?}", index + 1);
    }
    Ok(())
}

fn agrees(actual: &str, expected: &str, tolerance: i128) -> bool {
    match (decimal(actual), decimal(expected)) {
        (Some(actual), Some(number)) if expected.contains('.') => actual.abs_diff(number) <= tolerance as u128,
        // The answers' padding hides any spaces that end a text.
        _ => actual.trim_end() == expected,
    }
}

fn decimal(text: &str) -> Option<i128> {
    text.ends_with(|c: char| c.is_ascii_digit()).then(|| parse_decimal::<Decimal128Type>(text, 38, PLACES).ok())?
}

/// Numbers are padded on either side, and text only on the right: a comment may start with a space.
fn unpadded(cell: &str) -> String {
    if decimal(cell.trim()).is_some() { cell.trim() } else { cell.trim_end() }.to_owned()
}

/// tpchgen's copy of answer 11 lacks the last two digits of each part key. Of the hundred parts that are left, the
/// right one is that whose German stock has the published value.
fn restore_part_keys(rows: &mut [Vec<String>]) -> Result<()> {
    const GERMANY: i64 = 7;
    let (d, text) = (Distributions::static_default(), &*SMALL_TEXT_POOL);
    let suppliers = SupplierGenerator::new_with_distributions_and_text_pool(1.0, 1, 1, d, text);
    let german: HashSet<i64> = suppliers.iter().filter(|s| s.s_nationkey == GERMANY).map(|s| s.s_suppkey).collect();
    let mut values = HashMap::<i64, i128>::new();
    for stock in PartSuppGenerator::new_with_text_pool(1.0, 1, 1, text).iter() {
        if german.contains(&stock.ps_suppkey) {
            let cents = stock.ps_supplycost.into_inner() * i64::from(stock.ps_availqty);
            *values.entry(stock.ps_partkey).or_default() += i128::from(cents) * CENT;
        }
    }
    for row in rows {
        let (first, value) = (row[0].parse::<i64>()? * 100, decimal(&row[1]));
        let key = (first..first + 100).find(|key| values.get(key).copied() == value);
        row[0] = key.with_context(|| format!("no part matches {row:?} in answer 11"))?.to_string();
    }
    Ok(())
}
