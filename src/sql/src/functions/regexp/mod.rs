//! Functions of Java's regular expressions.

mod class;
mod pattern;
mod syntax;

use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayBuilder, ArrayRef, StringViewBuilder};
use datafusion::arrow::buffer::OffsetBuffer;
use datafusion::common::ScalarValue;

pub(super) use self::class::set_of;
pub(crate) use self::pattern::Pattern;
use self::pattern::join_halves;
use super::TypedExpr;
use super::args::{Args, Row};
use super::call::Call;
use super::function::{Function, join_names};
use super::nested::{Shape, checked_maps};
use super::signature::{INT, STRING, mismatch};
use super::string::build::{Last, check_length, utf16_length, utf16_prefix};
use crate::error::{Result, SqlError};
use crate::types::Details;
use crate::types::SparkType::{self, Boolean, Integer};

pub(super) fn functions() -> Vec<Function> {
    let matcher = |names, params, resolver, kernel| Function::scalar(names, params, resolver).kernel(kernel).can_fail();
    vec![
        matcher(&["rlike", "regexp", "regexp_like"], &[STRING, STRING], |call| checked(call, Boolean), is_match)
            .written_by(|name, args| format!("{}({})", name.to_uppercase(), join_names(args))),
        matcher(&["regexp_extract"], &[STRING, STRING, INT], |call| checked(call, SparkType::String), extract)
            .defaults([TypedExpr::int(1)]),
        matcher(&["regexp_extract_all"], &[STRING, STRING, INT], |call| checked(call, strings()), extract_all)
            .defaults([TypedExpr::int(1)]),
        Function::scalar(&["regexp_substr"], &[STRING, STRING], |mut call| {
            call.args.push(TypedExpr::int(0));
            let found = call.call("regexp_extract", call.args.clone())?;
            call.call("nullif", [found, TypedExpr::string("")])
        })
        .nullable(),
        matcher(&["regexp_count"], &[STRING, STRING], |call| checked(call, Integer), count),
        matcher(&["regexp_instr"], &[STRING, STRING, INT], |call| checked(call, Integer), position)
            .defaults([TypedExpr::int(0)]),
        matcher(&["regexp_replace"], &[STRING, STRING, STRING, INT], resolve_replace, replace)
            .defaults([TypedExpr::int(1)]),
        matcher(&["split"], &[STRING, STRING, INT], |call| checked(call, strings()), split)
            .defaults([TypedExpr::int(-1)])
            .nulls_by(|call| Details::new(call.has_no_null()).with_parts([Details::new(true)])),
        matcher(&["str_to_map"], &[STRING, STRING, STRING], resolve_to_map, to_map)
            .defaults([TypedExpr::string(","), TypedExpr::string(":")])
            .exact(),
    ]
}

fn strings() -> SparkType {
    SparkType::Array(Arc::new(SparkType::String))
}

/// Refuses at once a constant pattern that is not supported. An invalid one fails only where a row needs it.
fn check_supported(pattern: &TypedExpr) -> Result<()> {
    match pattern.value().and_then(ScalarValue::try_as_str).flatten().map(Pattern::of) {
        Some(Err(refusal @ SqlError::Unsupported(_))) => Err(refusal),
        _ => Ok(()),
    }
}

fn checked(call: Call, result: SparkType) -> Result<TypedExpr> {
    check_supported(&call.args[1])?;
    call.returning(result)
}

fn is_match(args: &Args) -> Result<ArrayRef> {
    let mut patterns = Last::default();
    args.try_map(|(text, source)| patterns.get(source, Pattern::of)?.is_match(text).map(Some))
}

fn count(args: &Args) -> Result<ArrayRef> {
    let mut patterns = Last::default();
    args.try_map(|(text, source)| {
        let (pattern, mut count) = (patterns.get(source, Pattern::of)?, 0);
        pattern.for_each(&pattern.subject(text)?.0, &mut [], |_, _| {
            count += 1;
            Ok(true)
        })?;
        Ok(Some(count))
    })
}

fn position(args: &Args) -> Result<ArrayRef> {
    let mut patterns = Last::default();
    args.try_map(|(text, source)| {
        let found = patterns.get(source, Pattern::of)?.find(text, &mut [])?;
        Ok(Some(found.map_or(0, |found| utf16_length(&text[..found.start]) as i32 + 1)))
    })
}

/// Makes room in `groups` for those up to `index`, or for none if there is no such group.
fn groups_to<'a>(groups: &'a mut Vec<Range<usize>>, index: i32, pattern: &Pattern) -> &'a mut [Range<usize>] {
    groups.resize(usize::try_from(index).ok().filter(|index| *index <= pattern.groups.len()).unwrap_or(0), 0..0);
    groups
}

/// The group `index` of a match, whose `groups` are from [`groups_to`].
fn group(found: Range<usize>, groups: &[Range<usize>], index: i32, pattern: &Pattern) -> Result<Range<usize>> {
    groups.last().cloned().or((index == 0).then_some(found)).ok_or_else(|| {
        let message = format!("The group index must be between 0 and {}, and is {index}.", pattern.groups.len());
        SqlError::new("INVALID_PARAMETER_VALUE.REGEX_GROUP_INDEX", message)
    })
}

fn extract(args: &Args) -> Result<ArrayRef> {
    let (mut patterns, mut groups) = (Last::default(), Vec::new());
    args.try_map(|(text, source, index): (&str, &str, i32)| {
        let pattern = patterns.get(source, Pattern::of)?;
        let groups = groups_to(&mut groups, index, pattern);
        let Some(found) = pattern.find(text, groups)? else { return Ok(Some("")) };
        Ok(Some(&text[group(found, groups, index, pattern)?]))
    })
}

/// The strings that `fill` appends for each row without a NULL, and which rows they belong to.
fn gather<'a, I: Row<'a>>(
    args: &'a Args,
    mut fill: impl FnMut(I, &mut StringViewBuilder) -> Result<()>,
) -> Result<(Shape, ArrayRef)> {
    let (read, mut items) = (args.complete_rows(), StringViewBuilder::with_capacity(args.rows));
    let mut offsets = vec![0; args.rows + 1];
    for (row, end) in offsets[1..].iter_mut().enumerate() {
        read(row).map_or(Ok(()), |values| fill(values, &mut items))?;
        *end = items.len().try_into().map_err(|_| SqlError::other("A batch of arrays has too many elements."))?;
    }
    Ok((Shape { offsets: OffsetBuffer::new(offsets.into()), nulls: args.nulls() }, Arc::new(items.finish())))
}

fn lists<'a, I: Row<'a>>(
    args: &'a Args,
    fill: impl FnMut(I, &mut StringViewBuilder) -> Result<()>,
) -> Result<ArrayRef> {
    gather(args, fill).and_then(|(shape, items)| shape.arrays(items))
}

fn extract_all(args: &Args) -> Result<ArrayRef> {
    let (mut patterns, mut groups) = (Last::default(), Vec::new());
    lists(args, |(text, source, index): (&str, &str, i32), items| {
        let pattern = patterns.get(source, Pattern::of)?;
        let subject = pattern.subject(text)?;
        pattern.for_each(&subject.0, groups_to(&mut groups, index, pattern), |found, groups| {
            items.append_value(subject.part(group(found, groups, index, pattern)?));
            Ok(true)
        })
    })
}

/// Splits at the pattern of the last call, or at another.
#[derive(Default)]
struct Splitter<'a>(Last<&'a str, Rc<Pattern>>);

impl<'a> Splitter<'a> {
    #[inline]
    fn split<'t>(
        &mut self,
        text: &'t str,
        source: &'a str,
        limit: i32,
        mut part: impl FnMut(Cow<'t, str>),
    ) -> Result<()> {
        if !source.is_empty() || text.is_empty() {
            return self.0.get(source, Pattern::of)?.split(text, limit, part);
        }
        // An empty pattern gives the characters, and nothing after the last.
        let mut start = 0;
        for (end, _) in text.char_indices().skip(1).take(if limit > 0 { limit as usize - 1 } else { usize::MAX }) {
            part(text[std::mem::replace(&mut start, end)..end].into());
        }
        part(text[start..].into());
        Ok(())
    }
}

fn split(args: &Args) -> Result<ArrayRef> {
    let mut splitter = Splitter::default();
    lists(args, |(text, source, limit), items| splitter.split(text, source, limit, |part| items.append_value(part)))
}

fn resolve_to_map(call: Call) -> Result<TypedExpr> {
    check_supported(&call.args[2])?;
    checked(call, SparkType::Map(Arc::new(SparkType::String), Arc::new(SparkType::String)))
}

fn to_map(args: &Args) -> Result<ArrayRef> {
    let (mut outer, mut inner, mut pairs) = (Splitter::default(), Splitter::default(), Vec::new());
    let mut values = StringViewBuilder::with_capacity(args.rows);
    let (shape, keys) = gather(args, |(text, between_pairs, within_pair), keys| {
        outer.split(text, between_pairs, -1, |pair| pairs.push(pair))?;
        for pair in pairs.drain(..) {
            inner.split(&pair, within_pair, 2, |part| match keys.len() == values.len() {
                true => keys.append_value(part),
                false => values.append_value(part),
            })?;
            if values.len() < keys.len() {
                values.append_null();
            }
        }
        Ok(())
    })?;
    checked_maps(args, shape, keys, Arc::new(values.finish()))
}

fn resolve_replace(call: Call) -> Result<TypedExpr> {
    if let ScalarValue::Int32(Some(position @ ..=0)) = call.constant(3)? {
        return Err(mismatch(
            call.name(),
            "VALUE_OUT_OF_RANGE",
            format!("the position is {position}, and not positive"),
        ));
    }
    checked(call, SparkType::String)
}

/// What takes the place of a match: texts, each followed by a group or by nothing.
struct Replacement(Vec<(String, Option<usize>)>);

impl Replacement {
    fn parse(source: &str, names: &[String]) -> Option<Self> {
        let (mut pieces, mut text, mut chars) = (Vec::new(), String::new(), source.chars().peekable());
        let digit = |c: &char| c.to_digit(10).map(|digit| digit as usize);
        while let Some(next) = chars.next() {
            if next != '$' {
                text.push(if next == '\\' { chars.next()? } else { next });
                continue;
            }
            let mut group = match chars.next()? {
                '{' => {
                    let name: String = std::iter::from_fn(|| chars.next_if(|c| *c != '}')).collect();
                    let index = chars.next().and(names.iter().position(|known| *known == name && !name.is_empty()))?;
                    pieces.push((std::mem::take(&mut text), Some(index + 1)));
                    continue;
                }
                first => digit(&first).filter(|group| *group <= names.len())?,
            };
            while let Some(more) = chars.next_if(|c| digit(c).is_some_and(|digit| group * 10 + digit <= names.len())) {
                group = group * 10 + digit(&more)?;
            }
            pieces.push((std::mem::take(&mut text), Some(group)));
        }
        pieces.push((text, None));
        Some(Self(pieces))
    }

    fn last_group(&self) -> usize {
        self.0.iter().filter_map(|(_, group)| *group).max().unwrap_or(0)
    }
}

fn replace(args: &Args) -> Result<ArrayRef> {
    let (mut last, mut groups) = (Last::default(), Vec::new());
    let skipped = args.nullable::<i32>(3)(0).map_or(0, |position| position as usize - 1);
    args.try_write(|(text, source, with): (&str, &str, &str), out: &mut String| {
        let (pattern, replacement) = last.get((source, with), |_| {
            let pattern = Pattern::of(source)?;
            let replacement = Replacement::parse(with, &pattern.groups);
            groups.resize(replacement.as_ref().map_or(0, Replacement::last_group), 0..0);
            Ok((pattern, replacement))
        })?;
        out.push_str(utf16_prefix(text, skipped).0);
        if skipped > 0 && out.len() == text.len() {
            return Ok(Some(()));
        }
        let (subject, mut copied) = (pattern.subject(&text[out.len()..])?.0, 0);
        pattern.for_each(&subject, &mut groups, |found, groups| {
            let invalid = || SqlError::new("INVALID_REGEXP_REPLACE", format!("'{with}' cannot replace '{source}'."));
            out.push_str(&subject[std::mem::replace(&mut copied, found.end)..found.start]);
            for (text, group) in &replacement.as_ref().ok_or_else(invalid)?.0 {
                out.push_str(text);
                if let Some(group) = group {
                    out.push_str(&subject[group.checked_sub(1).map_or(&found, |index| &groups[index]).clone()]);
                    check_length(out.len())?;
                }
            }
            check_length(out.len()).map(|()| true)
        })?;
        out.push_str(&subject[copied..]);
        if let Cow::Owned(_) = subject {
            *out = join_halves(out);
        }
        Ok(Some(()))
    })
}
