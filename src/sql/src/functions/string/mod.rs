//! Functions of strings. Positions count characters from 1, or bytes in a binary value.

pub(super) mod build;
mod chars;
mod decimal_format;
mod digits;
mod encoding;
mod printf;
mod raw;
pub(super) mod scan;
mod search;
mod sentences;
mod to_number;

use std::ops::Range;
use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, StringViewBuilder};

use self::build::{Buffer, check_length, push_short};
use self::scan::{ascii_length, char_count};
use super::args::{Args, Kernel, Value, primitive_array};
use super::call::{Call, different_types};
use super::function::{Function, fill, join_names};
use super::signature::{ANY, BIGINT, INT, Param, STRING, STRING_OR_BINARY, mismatch};
use super::{TypedExpr, coerce};
use crate::error::{Result, SqlError};
use crate::types::Details;
use crate::types::SparkType::{self, Binary, Integer};

fn text(names: &'static [&'static str], params: &'static [Param], kernel: Kernel) -> Function {
    Function::simple(names, params, SparkType::String, kernel)
}

fn number(names: &'static [&'static str], params: &'static [Param], kernel: Kernel) -> Function {
    Function::simple(names, params, Integer, kernel)
}

/// The kernel `$kernel` of strings or of binary values, whichever the result is.
macro_rules! of_either {
    ($kernel:ident $(, $more:expr)*) => {
        |args| if args.result == Binary { $kernel::<&[u8]>(args $(, $more)*) } else { $kernel::<&str>(args $(, $more)*) }
    };
}

pub(super) fn functions() -> Vec<Function> {
    let trimmer = |names, kernel| text(names, &[STRING, STRING], kernel).optional(1).written_by(trim_name);
    let padder = |names, kernel| {
        Function::scalar(names, &[ANY, INT, ANY], resolve_pad).optional(1).kernel(kernel).written_by(|name, args| {
            let filler = if args[0].1 == Binary { ", X'00'" } else { ",  " };
            format!("{name}({}{})", join_names(args), if args.len() == 2 { filler } else { "" })
        })
    };
    let own = vec![
        Function::scalar(&["concat"], &[ANY], |call| {
            if has_array(&call) {
                return call.forward("array_concat");
            }
            let call = of_one_kind(call, 0)?;
            let result = call.args.first().map_or(SparkType::String, |first| first.data_type.clone());
            call.returning(result)
        })
        .optional(1)
        .variadic()
        .kernel(of_either!(concat))
        .note("Also `\\|\\|`."),
        Function::scalar(&["concat_ws"], &[STRING, ANY], resolve_concat_ws)
            .optional(1)
            .variadic()
            .kernel(concat_ws)
            .sees_nulls()
            .nulls_by(|call| Details::new(call.args[0].details.not_null)),
        Function::scalar(&["elt"], &[INT, ANY], |call| {
            let call = of_one_kind(call, 1)?;
            let result = call.arg_type(1).clone();
            call.returning(result)
        })
        .variadic()
        .kernel(of_either!(elt))
        .sees_nulls()
        .can_fail()
        .nullable(),
        Function::scalar(&["substring", "substr"], &[STRING_OR_BINARY, INT, INT], |call| call.returning_same())
            .defaults([TypedExpr::int(i32::MAX)])
            .kernel(|args| match args.result {
                Binary => args.map(|(bytes, from, count)| <&[u8]>::substring(bytes, from, count)),
                _ => args.map(|(text, from, count)| <&str>::substring(text, from, count)),
            }),
        Function::scalar(&["left"], &[STRING_OR_BINARY, INT], |mut call| {
            call.args.insert(1, TypedExpr::int(1));
            call.forward("substring")
        }),
        text(&["right"], &[STRING, INT], |args| {
            args.map(|(text, count): (&str, i32)| if count > 0 { text.substring(-count, i32::MAX) } else { "" })
        })
        .nullable(),
        Function::scalar(&["overlay"], &[STRING_OR_BINARY, STRING_OR_BINARY, INT, INT], |call| {
            match call.arg_type(0) == call.arg_type(1) {
                true => call.returning_same(),
                false => Err(different_types(call.name(), &[call.arg_type(0).clone(), call.arg_type(1).clone()])),
            }
        })
        .defaults([TypedExpr::int(-1)])
        .kernel(of_either!(overlay)),
        number(&["length", "len", "char_length", "character_length"], &[STRING_OR_BINARY], |args| {
            match args.types[0] {
                Binary => byte_lengths(args, 1),
                _ => args.map(|text: &str| char_count(text) as i32),
            }
        }),
        number(&["octet_length"], &[STRING_OR_BINARY], |args| byte_lengths(args, 1)),
        number(&["bit_length"], &[STRING_OR_BINARY], |args| byte_lengths(args, 8)),
        text(&["upper", "ucase"], &[STRING], |args| {
            recased(args, chars::push_upper_beyond_ascii, str::make_ascii_uppercase)
        }),
        text(&["lower", "lcase"], &[STRING], |args| {
            recased(args, chars::push_lower_beyond_ascii, str::make_ascii_lowercase)
        }),
        text(&["initcap"], &[STRING], |args| args.write(|text, out| chars::push_capitalized(out, text))),
        trimmer(&["trim"], |args| trim(args, true, true)),
        trimmer(&["ltrim"], |args| trim(args, true, false)),
        trimmer(&["rtrim"], |args| trim(args, false, true)),
        Function::scalar(&["btrim"], &[STRING, STRING], |mut call| {
            call.args.reverse();
            call.forward("trim")
        })
        .optional(1),
        padder(&["lpad"], of_either!(pad, true)),
        padder(&["rpad"], of_either!(pad, false)),
        text(&["repeat"], &[STRING, INT], |args| args.try_write(|(text, times), out| repeat(text, times, out))),
        text(&["space"], &[INT], |args| args.try_write(|times, out| repeat(" ", times, out))),
        Function::scalar(&["reverse"], &[ANY], |mut call| {
            if has_array(&call) {
                return call.forward("array_reverse");
            }
            call.conform(0, STRING)?;
            call.returning_same()
        })
        .kernel(|args| args.write(|text: &str, out: &mut String| out.extend(text.chars().rev()))),
        number(&["ascii"], &[STRING], |args| {
            args.map(|text: &str| text.chars().next().map_or(0, |first| first as i32))
        }),
        text(&["chr", "char"], &[BIGINT], |args| {
            args.write(|code: i64, out: &mut String| out.extend((code >= 0).then_some(char::from(code as u8))))
        }),
        Function::scalar(&["quote"], &[STRING], |call| {
            let (mark, escaped) = (TypedExpr::string("'"), TypedExpr::string(r"\'"));
            let inner = call.call("replace", [call.args[0].clone(), mark.clone(), escaped])?;
            call.call("concat", [mark.clone(), inner, mark])
        })
        .nullable(),
        Function::scalar(&["mask"], &[STRING, STRING, STRING, STRING, STRING], resolve_mask)
            .defaults(["X", "x", "n"].map(TypedExpr::string).into_iter().chain([TypedExpr::null()]).collect::<Vec<_>>())
            .parameter_names(&["str", "upperChar", "lowerChar", "digitChar", "otherChar"])
            .exact()
            .kernel(mask)
            .sees_nulls()
            .nullable(),
        Function::scalar(&["collation"], &[STRING], |_| Ok(TypedExpr::string("SYSTEM.BUILTIN.UTF8_BINARY"))).exact(),
    ];
    let single = [printf::function(), decimal_format::function(), sentences::function()];
    [own, search::functions(), encoding::functions(), single.into(), to_number::functions(), raw::functions()]
        .into_iter()
        .flatten()
        .collect()
}

/// A string, which is made of characters, or a binary value, which is made of bytes.
trait Text<'a>: Value<'a> + Copy + AsRef<[u8]> {
    type Buffer: Buffer;

    fn count(self) -> usize;
    fn substring(self, from: i32, count: i32) -> Self;
    fn push_to(self, out: &mut Self::Buffer);
}

impl<'a> Text<'a> for &'a str {
    type Buffer = String;

    #[inline]
    fn count(self) -> usize {
        char_count(self)
    }

    #[inline(always)]
    fn substring(self, from: i32, count: i32) -> Self {
        let span = span(|| char_count(self), from, count, self.len());
        if ascii_length(&self.as_bytes()[..span.end]) == span.end {
            return &self[span];
        }
        let rest = &self[offset_of(self, span.start)..];
        &rest[..offset_of(rest, span.len())]
    }

    #[inline]
    fn push_to(self, out: &mut String) {
        push_short(out, self);
    }
}

impl<'a> Text<'a> for &'a [u8] {
    type Buffer = Vec<u8>;

    fn count(self) -> usize {
        self.len()
    }

    fn substring(self, from: i32, count: i32) -> Self {
        // Spark's arithmetic overflows at the lowest position, and then takes everything.
        if from == i32::MIN && count != i32::MIN { self } else { &self[span(|| self.len(), from, count, self.len())] }
    }

    fn push_to(self, out: &mut Vec<u8>) {
        out.extend_from_slice(self);
    }
}

/// The items that `substring` takes, cut off at `limit`. A negative `from` counts back from `length()`.
#[inline]
fn span(length: impl Fn() -> usize, from: i32, count: i32, limit: usize) -> Range<usize> {
    let start = if from < 0 { length() as i64 + i64::from(from) } else { (i64::from(from) - 1).max(0) };
    let clamp = |position: i64| position.clamp(0, limit as i64) as usize;
    clamp(start)..clamp(start + i64::from(count.max(0)))
}

/// The byte offset of the character at `index`, or of the end.
#[inline]
fn offset_of(text: &str, index: usize) -> usize {
    text.char_indices().nth(index).map_or(text.len(), |(offset, _)| offset)
}

/// The value of the argument at `index`, which must be a constant string.
fn constant_text(call: &Call, index: usize) -> Result<Option<String>> {
    Ok(call.constant(index)?.try_as_str().flatten().map(str::to_owned))
}

fn has_array(call: &Call) -> bool {
    call.args.iter().any(|arg| matches!(arg.data_type, SparkType::Array(_)))
}

/// Leaves the arguments from `first` on if all are binary, and otherwise makes them all strings.
fn of_one_kind(mut call: Call, first: usize) -> Result<Call> {
    if call.args[first..].iter().any(|arg| arg.data_type != Binary) {
        (first..call.args.len()).try_for_each(|index| call.conform(index, STRING))?;
    }
    Ok(call)
}

/// The length of each value is in its view.
fn byte_lengths(args: &Args, factor: i32) -> Result<ArrayRef> {
    let values = args.expanded(0)?;
    let views = values.as_string_view_opt().map_or_else(|| values.as_binary_view().views(), |strings| strings.views());
    let lengths = views.iter().map(|view| (*view as i32).wrapping_mul(factor));
    Ok(primitive_array(lengths.collect(), args.nulls(), args.result.to_arrow()))
}

/// Changes the case of ASCII in many rows at once, after `push` has gathered them and changed all other letters.
fn recased(args: &Args, push: impl Fn(&mut String, &str), ascii: fn(&mut str)) -> Result<ArrayRef> {
    const BLOCK_BYTES: usize = 4096;
    let (read, mut recased) = (args.complete_rows(), StringViewBuilder::with_capacity(args.rows));
    let (mut block, mut parts) = (String::new(), Vec::new());
    for row in 0..args.rows {
        let start = block.len();
        parts.push(read(row).map(|text| push(&mut block, text)).map(|()| start..block.len()));
        if block.len() >= BLOCK_BYTES || row + 1 == args.rows {
            check_length(block.len() - start)?;
            ascii(&mut block);
            parts.drain(..).for_each(|part| recased.append_option(part.map(|part| &block[part])));
            block.clear();
        }
    }
    Ok(Arc::new(recased.finish()))
}

fn concat<'a, T: Text<'a>>(args: &'a Args) -> Result<ArrayRef> {
    let parts: Vec<_> = (0..args.arrays.len()).map(|index| args.nullable::<T>(index)).collect();
    Buffer::build(args.rows, |row, out| Ok(parts.iter().try_for_each(|part| part(row).map(|part| part.push_to(out)))))
}

fn resolve_concat_ws(mut call: Call) -> Result<TypedExpr> {
    let strings = SparkType::Array(SparkType::String.into());
    for index in 1..call.args.len() {
        match call.arg_type(index) {
            SparkType::Array(item) if item.is_atomic() || **item == SparkType::Null => {
                call.map_arg(index, |call, array| coerce(array, &strings, call.conf))?;
            }
            _ => call.conform(index, STRING)?,
        }
    }
    call.returning(SparkType::String)
}

fn concat_ws(args: &Args) -> Result<ArrayRef> {
    // Each argument's strings, with the lists that they are in, if any.
    let columns = args.arrays[1..].iter().map(|array| match array.as_list_opt::<i32>() {
        Some(lists) => (lists.values().as_string_view(), Some(lists), array.len() - 1),
        None => (array.as_string_view(), None, array.len() - 1),
    });
    let (columns, separator): (Vec<_>, _) = (columns.collect(), args.nullable::<&str>(0));
    String::build(args.rows, |row, out| {
        let Some(separator) = separator(row) else { return Ok(None) };
        let mut before = "";
        for (strings, lists, last) in &columns {
            let row = row.min(*last);
            let items = match lists {
                Some(lists) if lists.is_null(row) => 0..0,
                Some(lists) => lists.offsets()[row] as usize..lists.offsets()[row + 1] as usize,
                None => row..row + 1,
            };
            for item in items.filter(|item| strings.is_valid(*item)) {
                push_short(out, std::mem::replace(&mut before, separator));
                out.push_str(strings.value(item));
                check_length(out.len())?;
            }
        }
        Ok(Some(()))
    })
}

fn elt<'a, T: Text<'a>>(args: &'a Args) -> Result<ArrayRef> {
    let (index, count) = (args.nullable::<i32>(0), args.arrays.len() - 1);
    let choices: Vec<_> = (1..=count).map(|index| args.nullable::<T>(index)).collect();
    Buffer::build(args.rows, |row, out| {
        let Some(index) = index(row) else { return Ok(None) };
        match choices.get((index as usize).wrapping_sub(1)) {
            Some(choice) => Ok(choice(row).map(|text| text.push_to(out))),
            None => {
                args.fail(|| SqlError::new("INVALID_ARRAY_INDEX", format!("The index {index} is not in 1..{count}.")))
            }
        }
    })
}

fn overlay<'a, T: Text<'a>>(args: &'a Args) -> Result<ArrayRef> {
    args.write(|(text, new, position, length): (T, T, i32, i32), out| {
        let length = if length < 0 { new.count() as i32 } else { length };
        text.substring(1, position.wrapping_sub(1)).push_to(out);
        new.push_to(out);
        text.substring(position.wrapping_add(length), i32::MAX).push_to(out);
    })
}

/// The arguments are the text, or the characters to remove and then the text.
fn trim(args: &Args, start: bool, end: bool) -> Result<ArrayRef> {
    if args.arrays.len() == 1 {
        return args.map(|text: &str| {
            let is_space = |byte: &u8| *byte == b' ';
            let text = if start { &text[text.bytes().take_while(is_space).count()..] } else { text };
            if end { &text[..text.len() - text.bytes().rev().take_while(is_space).count()] } else { text }
        });
    }
    args.map(|(unwanted, text): (&str, &str)| {
        let is_unwanted = |c: char| unwanted.chars().any(|other| other == c);
        let text = if start { text.trim_start_matches(is_unwanted) } else { text };
        if end { text.trim_end_matches(is_unwanted) } else { text }
    })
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

fn repeat(text: &str, times: i32, out: &mut String) -> Result<Option<()>> {
    let length = text.len() * times.max(0) as usize;
    check_length(length)?;
    out.push_str(if length > 0 { text } else { "" });
    while out.len() < length {
        out.extend_from_within(..out.len().min(length - out.len()));
    }
    Ok(Some(()))
}

fn resolve_pad(mut call: Call) -> Result<TypedExpr> {
    let is_binary = call.args.iter().step_by(2).all(|arg| arg.data_type == Binary);
    if call.args.len() == 2 {
        call.args.push(if is_binary { TypedExpr::binary(vec![0]) } else { TypedExpr::string(" ") });
    }
    if !is_binary {
        [0, 2].into_iter().try_for_each(|index| call.conform(index, STRING))?;
    }
    call.returning_same()
}

fn pad<'a, T: Text<'a>>(args: &'a Args, at_start: bool) -> Result<ArrayRef> {
    args.try_write(|(text, length, filler): (T, i32, T), out| {
        let missing = (length.max(0) as usize).saturating_sub(text.count());
        let each = if filler.as_ref().len() == 1 { 1 } else { filler.count() };
        let (whole, part) = if each > 1 { (missing / each, missing % each) } else { (missing, 0) };
        if length < 0 && args.result == Binary {
            return Err(SqlError::other(format!("A binary value cannot be padded to the length {length}.")));
        } else if missing == 0 || each == 0 {
            text.substring(1, length).push_to(out);
            return Ok(Some(()));
        }
        check_length(text.as_ref().len() + whole * filler.as_ref().len())?;
        if !at_start {
            text.push_to(out);
        }
        (0..whole).for_each(|_| filler.push_to(out));
        if part > 0 {
            filler.substring(1, part as i32).push_to(out);
        }
        if at_start {
            text.push_to(out);
        }
        Ok(Some(()))
    })
}

fn resolve_mask(call: Call) -> Result<TypedExpr> {
    for index in 1..call.args.len() {
        if constant_text(&call, index)?.is_some_and(|mask| mask.chars().count() != 1) {
            let problem = format!("argument {} must be one character", index + 1);
            return Err(mismatch(call.name(), "INPUT_SIZE_NOT_ONE", problem));
        }
    }
    call.returning(SparkType::String)
}

fn mask(args: &Args) -> Result<ArrayRef> {
    // Spark takes the first UTF-16 unit of a mask.
    let first = |mask: &str| mask.chars().next().map(|c| if c.len_utf16() == 1 { c } else { '?' });
    let (text, masks) = (args.nullable(0), [1, 2, 3, 4].map(|index| args.nullable(index)(0).and_then(first)));
    Buffer::build(args.rows, |row, out| Ok(text(row).map(|text| chars::push_masked(out, text, masks))))
}
