//! Functions of strings. Positions count characters from 1, or bytes in a binary value.

pub(super) mod build;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, BinaryViewBuilder, StringViewBuilder};

use super::TypedExpr;
use super::args::Args;
use super::call::Call;
use super::function::{Function, fill, join_names};
use super::signature::{ANY, BIGINT, INT, STRING, STRING_OR_BINARY, Takes};
use crate::error::{Result, SqlError};
use crate::types::Details;
use crate::types::SparkType::{self, Binary, Boolean, Integer};

/// The longest value that a function makes, which is also the JVM's limit.
const MAX_LENGTH: usize = i32::MAX as usize;

pub(super) fn functions() -> Vec<Function> {
    let text = |names, params, kernel| Function::simple(names, params, SparkType::String, kernel);
    let number = |names, params, kernel| Function::simple(names, params, Integer, kernel);
    let test = |names, kernel| {
        Function::scalar(names, &[ANY, ANY], |call| of_one_kind(call)?.returning(Boolean)).kernel(kernel)
    };
    let trimmer = |names, kernel| text(names, &[STRING, STRING], kernel).optional(1).written_by(trim_name);
    let padder = |names, kernel| {
        Function::scalar(names, &[STRING_OR_BINARY, INT, STRING], only_strings)
            .defaults([TypedExpr::string(" ")])
            .kernel(kernel)
            .note("Not of binary values.")
    };
    vec![
        Function::scalar(&["concat"], &[ANY], |call| {
            let call = of_one_kind(call)?;
            let result = call.args.first().map_or(SparkType::String, |first| first.data_type.clone());
            call.returning(result)
        })
        .optional(1)
        .variadic()
        .kernel(concat)
        .note("Also `\\|\\|`. Not of arrays."),
        Function::scalar(&["concat_ws"], &[STRING, ANY], |mut call| {
            refuse_arrays(&call)?;
            (1..call.args.len()).try_for_each(|index| call.conform(index, STRING))?;
            call.returning(SparkType::String)
        })
        .optional(1)
        .variadic()
        .kernel(concat_ws)
        .sees_nulls()
        .note("Not of arrays.")
        .nulls_by(|call| Details::new(call.args.first().is_some_and(|it| it.details.not_null))),
        Function::scalar(&["substring", "substr"], &[STRING_OR_BINARY, INT, INT], |call| call.returning_same())
            .defaults([TypedExpr::int(i32::MAX)])
            .kernel(|args| match args.result {
                Binary => args
                    .map(|(bytes, from, count): (&[u8], _, _)| &bytes[span(|| bytes.len(), from, count, bytes.len())]),
                _ => args.map(|(text, from, count)| substring(text, from, count)),
            }),
        Function::scalar(&["left"], &[STRING_OR_BINARY, INT], |mut call| {
            call.args.insert(1, TypedExpr::int(1));
            call.forward("substring")
        }),
        text(&["right"], &[STRING, INT], |args| {
            args.map(|(text, count): (&str, i32)| if count > 0 { substring(text, -count, i32::MAX) } else { "" })
        })
        .nullable(),
        text(&["substring_index"], &[STRING, STRING, INT], |args| {
            args.map(|(text, mark, count)| substring_index(text, mark, count))
        }),
        text(&["split_part"], &[STRING, STRING, INT], |args| {
            args.try_map(|(text, mark, part)| split_part(text, mark, part).map(Some))
        })
        .can_fail()
        .nullable(),
        number(&["length", "len", "char_length", "character_length"], &[STRING_OR_BINARY], |args| {
            match args.types[0] {
                Binary => args.map(|bytes: &[u8]| bytes.len() as i32),
                _ => args.map(|text: &str| char_count(text) as i32),
            }
        }),
        number(&["octet_length"], &[STRING_OR_BINARY], |args| args.map(|bytes: &[u8]| bytes.len() as i32)),
        number(&["bit_length"], &[STRING_OR_BINARY], |args| args.map(|bytes: &[u8]| (bytes.len() * 8) as i32)),
        text(&["upper", "ucase"], &[STRING], |args| args.map(str::to_uppercase)),
        text(&["lower", "lcase"], &[STRING], |args| args.map(str::to_lowercase)),
        trimmer(&["trim"], |args| trim(args, true, true)),
        trimmer(&["ltrim"], |args| trim(args, true, false)),
        trimmer(&["rtrim"], |args| trim(args, false, true)),
        Function::scalar(&["btrim"], &[STRING, STRING], |mut call| {
            call.args.reverse();
            call.forward("trim")
        })
        .optional(1),
        padder(&["lpad"], |args| args.try_map(|(text, length, filler)| pad(text, length, filler, true).map(Some))),
        padder(&["rpad"], |args| args.try_map(|(text, length, filler)| pad(text, length, filler, false).map(Some))),
        text(&["replace"], &[STRING, STRING, STRING], |args| {
            args.map(|(text, old, new): (&str, &str, &str)| match !old.is_empty() && text.contains(old) {
                true => Cow::Owned(text.replace(old, new)),
                false => Cow::Borrowed(text),
            })
        })
        .defaults([TypedExpr::string("")]),
        text(&["translate"], &[STRING, STRING, STRING], |args| args.map(|(text, from, to)| translate(text, from, to))),
        text(&["repeat"], &[STRING, INT], |args| args.try_map(|(text, times)| repeat(text, times).map(Some))),
        text(&["space"], &[INT], |args| args.try_map(|times| repeat(" ", times).map(Some))),
        Function::scalar(&["reverse"], &[ANY], |mut call| {
            refuse_arrays(&call)?;
            call.conform(0, STRING)?;
            call.returning_same()
        })
        .kernel(|args| args.map(|text: &str| text.chars().rev().collect::<String>()))
        .note("Not of arrays."),
        number(&["instr"], &[STRING, STRING], |args| args.map(|(text, part)| locate(text, part, 1))),
        number(&["locate", "position"], &[STRING, STRING, INT], |args| {
            let (part, text, from) = (args.nullable(0), args.nullable(1), args.nullable(2));
            args.collect(|row| Ok(from(row).map_or(Some(0), |from| Some(locate(text(row)?, part(row)?, from)))))
        })
        .defaults([TypedExpr::int(1)])
        .sees_nulls(),
        test(&["contains"], |args| match args.types[0] {
            Binary => {
                args.map(|(all, part): (&[u8], &[u8])| part.is_empty() || all.windows(part.len()).any(|at| at == part))
            }
            _ => args.map(|(text, part): (&str, &str)| text.contains(part)),
        }),
        test(&["startswith"], |args| args.map(|(all, part): (&[u8], &[u8])| all.starts_with(part))),
        test(&["endswith"], |args| args.map(|(all, part): (&[u8], &[u8])| all.ends_with(part))),
        number(&["ascii"], &[STRING], |args| {
            args.map(|text: &str| text.chars().next().map_or(0, |first| first as i32))
        }),
        text(&["chr", "char"], &[BIGINT], |args| {
            args.map(|code: i64| if code < 0 { String::new() } else { char::from(code as u8).to_string() })
        }),
        text(&["hex"], &[&[Takes::Bigint, Takes::Binary, Takes::String]], |args| match args.types[0] {
            SparkType::Long => args.map(|number: i64| format!("{number:X}")),
            _ => args.map(|bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02X}")).collect::<String>()),
        }),
    ]
}

fn refuse_arrays(call: &Call) -> Result<()> {
    match call.args.iter().any(|arg| matches!(arg.data_type, SparkType::Array(_))) {
        true => Err(SqlError::unsupported(format!("`{}` of arrays", call.name()))),
        false => Ok(()),
    }
}

/// Leaves the arguments if all are binary, and otherwise makes them all strings.
fn of_one_kind(mut call: Call) -> Result<Call> {
    refuse_arrays(&call)?;
    if call.args.iter().any(|arg| arg.data_type != Binary) {
        (0..call.args.len()).try_for_each(|index| call.conform(index, STRING))?;
    }
    Ok(call)
}

fn only_strings(call: Call) -> Result<TypedExpr> {
    match call.arg_type(0) {
        Binary => Err(SqlError::unsupported(format!("`{}` of binary values", call.name()))),
        _ => call.returning_same(),
    }
}

fn concat(args: &Args) -> Result<ArrayRef> {
    macro_rules! join {
        ($builder:ty, $part:ty, $whole:expr, $push:ident) => {{
            let parts: Vec<_> = (0..args.arrays.len()).map(|index| args.nullable::<$part>(index)).collect();
            let (mut builder, mut whole) = (<$builder>::with_capacity(args.rows), $whole);
            for row in 0..args.rows {
                whole.clear();
                let complete = parts.iter().try_for_each(|part| part(row).map(|part| whole.$push(part)));
                builder.append_option(complete.map(|()| &whole));
            }
            Arc::new(builder.finish())
        }};
    }
    Ok(match args.result {
        Binary => join!(BinaryViewBuilder, &[u8], Vec::new(), extend_from_slice),
        _ => join!(StringViewBuilder, &str, String::new(), push_str),
    })
}

fn concat_ws(args: &Args) -> Result<ArrayRef> {
    let columns: Vec<_> = (0..args.arrays.len()).map(|index| args.nullable::<&str>(index)).collect();
    let mut parts = Vec::new();
    args.collect(|row| {
        parts.clear();
        parts.extend(columns[1..].iter().filter_map(|column| column(row)));
        Ok(columns[0](row).map(|separator| parts.join(separator)))
    })
}

/// The items that `substring` takes, cut off at `limit`. A negative `from` counts back from `length()`.
fn span(length: impl Fn() -> usize, from: i32, count: i32, limit: usize) -> Range<usize> {
    let start = if from < 0 { length() as i64 + i64::from(from) } else { (i64::from(from) - 1).max(0) };
    let clamp = |position: i64| position.clamp(0, limit as i64) as usize;
    clamp(start)..clamp(start + i64::from(count.max(0)))
}

fn substring(text: &str, from: i32, count: i32) -> &str {
    let span = span(|| char_count(text), from, count, text.len());
    if text.as_bytes()[..span.end].is_ascii() {
        return &text[span];
    }
    let rest = &text[offset_of(text, span.start)..];
    &rest[..offset_of(rest, span.len())]
}

/// The byte offset of the character at `index`, or of the end.
fn offset_of(text: &str, index: usize) -> usize {
    text.char_indices().nth(index).map_or(text.len(), |(offset, _)| offset)
}

/// What precedes the `count`-th `mark`, or follows it when counting back from the end. Marks may overlap.
fn substring_index<'a>(text: &'a str, mark: &str, count: i32) -> &'a str {
    let mut marks = text.char_indices().map(|(offset, _)| offset).filter(|offset| text[*offset..].starts_with(mark));
    match count {
        _ if count == 0 || mark.is_empty() => "",
        1.. => marks.nth(count as usize - 1).map_or(text, |offset| &text[..offset]),
        _ => marks.nth_back(count.unsigned_abs() as usize - 1).map_or(text, |offset| &text[offset + mark.len()..]),
    }
}

fn split_part<'a>(text: &'a str, mark: &str, part: i32) -> Result<&'a str> {
    let index = || part.unsigned_abs() as usize - 1;
    let found = match part {
        0 => return Err(SqlError::new("INVALID_INDEX_OF_ZERO", "The index 0 is invalid: the first part has index 1.")),
        _ if mark.is_empty() => (index() == 0).then_some(text),
        1.. => text.split(mark).nth(index()),
        _ => text.split(mark).count().checked_sub(index() + 1).and_then(|index| text.split(mark).nth(index)),
    };
    Ok(found.unwrap_or_default())
}

/// The arguments are the text, or the characters to remove and then the text.
fn trim(args: &Args, start: bool, end: bool) -> Result<ArrayRef> {
    fn strip(text: &str, start: bool, end: bool, unwanted: impl Fn(char) -> bool) -> &str {
        let text = if start { text.trim_start_matches(&unwanted) } else { text };
        if end { text.trim_end_matches(unwanted) } else { text }
    }
    match args.arrays.len() {
        1 => args.map(|text| strip(text, start, end, |c| c == ' ')),
        _ => args.map(|(unwanted, text): (&str, &str)| strip(text, start, end, |c| unwanted.contains(c))),
    }
}

fn trim_name(name: &str, args: &[(String, SparkType)]) -> String {
    let side = match name {
        "ltrim" => "LEADING",
        "rtrim" => "TRAILING",
        _ => "BOTH",
    };
    if args.len() == 2 {
        fill(&format!("TRIM({side} {{}} FROM {{}})"), args)
    } else {
        format!("{name}({})", join_names(args))
    }
}

fn check_length(bytes: usize) -> Result<()> {
    let too_long = || SqlError::other(format!("A string of {bytes} bytes is past the limit of {MAX_LENGTH}."));
    (bytes <= MAX_LENGTH).then_some(()).ok_or_else(too_long)
}

fn repeat(text: &str, times: i32) -> Result<String> {
    let times = times.max(0) as usize;
    check_length(text.len() * times).map(|()| text.repeat(times))
}

fn pad<'a>(text: &'a str, length: i32, filler: &str, at_start: bool) -> Result<Cow<'a, str>> {
    let missing = (length.max(0) as usize).saturating_sub(char_count(text));
    if missing == 0 || filler.is_empty() {
        return Ok(Cow::Borrowed(substring(text, 1, length)));
    }
    check_length(text.len() + missing * filler.len() / filler.chars().count())?;
    let mut padded = String::with_capacity(text.len() + missing);
    padded.push_str(if at_start { "" } else { text });
    padded.extend(filler.chars().cycle().take(missing));
    padded.push_str(if at_start { text } else { "" });
    Ok(Cow::Owned(padded))
}

fn translate(text: &str, from: &str, to: &str) -> String {
    // Spark marks a character to delete with NUL, so one that maps to NUL goes too.
    let replacement = |index| to.chars().nth(index).filter(|new| *new != '\0');
    text.chars().filter_map(|old| from.chars().position(|c| c == old).map_or(Some(old), replacement)).collect()
}

/// The position of `part` in `text`, at or after the position `from`, or 0.
fn locate(text: &str, part: &str, from: i32) -> i32 {
    if from < 1 || part.is_empty() {
        return (from >= 1).into();
    }
    let rest = &text[offset_of(text, from as usize - 1)..];
    rest.find(part).map_or(0, |offset| from + rest[..offset].chars().count() as i32)
}

/// Most text is ASCII, and seeing that is several times quicker than counting.
fn char_count(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.chars().count() }
}
