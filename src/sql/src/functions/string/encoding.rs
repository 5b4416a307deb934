//! Bytes as text, and text as bytes: hexadecimal, Base64 and character sets.

use std::borrow::Cow;
use std::fmt::Write;

use base64::Engine;
use base64::engine::general_purpose::{GeneralPurpose, NO_PAD, STANDARD};
use datafusion::arrow::array::ArrayRef;

use super::build::{Last, push_hex};
use super::{chars, constant_text, text};
use crate::datasource::Charset;
use crate::error::{Result, SqlError};
use crate::functions::args::Args;
use crate::functions::call::Call;
use crate::functions::function::Function;
use crate::functions::signature::{ANY, BINARY, STRING, STRING_OR_BINARY, Takes, mismatch};
use crate::functions::udf::Mode;
use crate::functions::{TypedExpr, case};
use crate::types::Details;
use crate::types::SparkType::{self, Binary, Boolean};

pub(super) fn functions() -> Vec<Function> {
    let checker =
        |names, resolver, kernel| Function::scalar(names, &[STRING_OR_BINARY], resolver).kernel(kernel).nullable();
    vec![
        text(&["hex"], &[&[Takes::Bigint, Takes::Binary, Takes::String]], |args| match args.types[0] {
            SparkType::Long => args.write(|number: i64, out: &mut String| _ = write!(out, "{number:X}")),
            _ => args.write(|bytes, out| push_hex(out, bytes, true)),
        }),
        Function::simple(&["unhex"], &[STRING], Binary, |args| args.try_write(|text, out| Ok(unhex(text, out))))
            .nullable(),
        text(&["base64"], &[BINARY], |args| {
            args.write(|bytes: &[u8], out: &mut String| {
                // Lines of 76 characters, as in MIME.
                for line in bytes.chunks(57) {
                    out.push_str(if out.is_empty() { "" } else { "\r\n" });
                    STANDARD.encode_string(line, out);
                }
            })
        }),
        Function::simple(&["unbase64"], &[STRING], Binary, |args| {
            let invalid = |text| SqlError::other(format!("'{text}' does not end as Base64 does."));
            args.try_write(|text, out| unbase64(text, out).map(Some).ok_or_else(|| invalid(text)))
        })
        .can_fail(),
        Function::scalar(&["to_binary"], &[STRING, ANY], resolve_to_binary)
            .optional(1)
            .kernel(to_binary)
            .can_fail()
            .nulls_by(|call| {
                let is_base64 = call.args[1].value().is_some_and(|format| format.to_string() == "base64");
                Details::new(is_base64 && call.has_no_null() && call.mode != Mode::Try)
            }),
        Function::scalar(&["try_to_binary"], &[STRING, ANY], |call| call.trying().forward("to_binary"))
            .optional(1)
            .nullable(),
        Function::simple(&["encode"], &[STRING, STRING], Binary, encode).can_fail().nullable(),
        Function::scalar(&["decode"], &[ANY, ANY], resolve_decode)
            .variadic()
            .kernel(decode)
            .can_fail()
            .nulls_by(|_| Details::default()),
        checker(
            &["is_valid_utf8"],
            |call| call.returning(Boolean),
            |args| args.map(|bytes| str::from_utf8(bytes).is_ok()),
        ),
        checker(
            &["make_valid_utf8"],
            |call| call.returning(SparkType::String),
            |args| args.map(String::from_utf8_lossy),
        ),
        checker(
            &["validate_utf8"],
            |call| call.returning(SparkType::String),
            |args| {
                let invalid = || SqlError::new("INVALID_UTF8_STRING", "The bytes are not valid UTF-8.");
                args.try_map(|bytes| args.or_fail_always(str::from_utf8(bytes).ok(), invalid))
            },
        )
        .can_fail(),
        Function::scalar(&["try_validate_utf8"], &[STRING_OR_BINARY], |call| call.trying().forward("validate_utf8"))
            .nullable(),
    ]
}

fn unhex(text: &[u8], out: &mut Vec<u8>) -> Option<()> {
    let digit = |byte: &u8| char::from(*byte).to_digit(16).map(|digit| digit as u8);
    let (odd, pairs) = text.as_rchunks();
    odd.iter().try_for_each(|low| digit(low).map(|low| out.push(low)))?;
    pairs.iter().try_for_each(|[high, low]| digit(high).zip(digit(low)).map(|(high, low)| out.push(high << 4 | low)))
}

fn is_base64_digit(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/')
}

/// Decodes as Java does for MIME, which skips what is not of the alphabet, but is strict about any padding.
fn unbase64(text: &str, out: &mut Vec<u8>) -> Option<()> {
    const LENIENT: GeneralPurpose =
        GeneralPurpose::new(&base64::alphabet::STANDARD, NO_PAD.with_decode_allow_trailing_bits(true));
    if STANDARD.decode_vec(text, out).is_ok() {
        return Some(());
    }
    let (body, padding) = text.split_at(text.find('=').unwrap_or(text.len()));
    let digits: Vec<u8> = body.bytes().filter(is_base64_digit).collect();
    let is_padded = digits.len() % 4 == 3 || (digits.len() % 4 == 2 && padding.starts_with("=="));
    (padding.is_empty() || (is_padded && !padding.as_bytes().iter().any(is_base64_digit))).then_some(())?;
    out.clear();
    LENIENT.decode_vec(digits, out).ok()
}

/// Whether `text` holds only digits and white space, before just the padding that they need or none.
fn is_base64(text: &str) -> bool {
    let body = text.trim_end_matches('=');
    let (digits, padding) = (body.bytes().filter(is_base64_digit).count(), text.len() - body.len());
    body.chars().all(|c| u8::try_from(c).is_ok_and(|byte| is_base64_digit(&byte)) || chars::is_whitespace(c))
        && (padding == 0 || (padding <= 2 && (digits + padding) % 4 == 0))
}

fn resolve_to_binary(mut call: Call) -> Result<TypedExpr> {
    let format = match call.args.len() {
        1 => Some("hex".to_owned()),
        _ => call.conform(1, STRING).and_then(|()| constant_text(&call, 1))?.map(|format| format.to_lowercase()),
    };
    call.args.truncate(1);
    match format.as_deref() {
        Some(format @ ("hex" | "base64" | "utf-8" | "utf8")) => call.args.push(TypedExpr::string(format)),
        Some(other) if call.mode != Mode::Try => {
            let problem = format!("the format is '{other}', and not 'hex', 'base64', 'utf-8' or 'utf8'");
            return Err(mismatch(call.name(), "INVALID_ARG_VALUE", problem));
        }
        _ => return TypedExpr::null_of(Binary),
    }
    call.returning(Binary)
}

fn to_binary(args: &Args) -> Result<ArrayRef> {
    args.try_write(|(text, format): (&str, &str), out| {
        let decoded = match format {
            "hex" => unhex(text.as_bytes(), out),
            "base64" => unbase64(text, out).filter(|()| is_base64(text)),
            _ => Some(out).map(|out| out.extend_from_slice(text.as_bytes())),
        };
        args.or_fail_always(decoded, || SqlError::new("CONVERSION_INVALID_INPUT", format!("'{text}' is not {format}.")))
    })
}

/// The character set `name`, or `None` for UTF-32, which no file can have.
fn charset(name: &str) -> Result<Option<Charset>> {
    match Charset::named(name) {
        _ if name.eq_ignore_ascii_case("utf-32") => Ok(None),
        Ok(charset) if name.contains('-') => Ok(Some(charset)),
        _ => {
            let known = "US-ASCII, ISO-8859-1, UTF-8, UTF-16BE, UTF-16LE, UTF-16 or UTF-32";
            Err(SqlError::new(
                "INVALID_PARAMETER_VALUE.CHARSET",
                format!("The character set is '{name}', and not {known}."),
            ))
        }
    }
}

fn malformed(name: &str) -> SqlError {
    SqlError::new("MALFORMED_CHARACTER_CODING", format!("The value has no form in the character set {name}."))
}

fn encode(args: &Args) -> Result<ArrayRef> {
    let mut last = Last::default();
    args.try_write(|(text, name): (&str, &str), out: &mut Vec<u8>| {
        match *last.get(name, charset)? {
            None => out.extend(text.chars().flat_map(|c| u32::from(c).to_be_bytes())),
            Some(Charset::Ascii) if !text.is_ascii() => return Err(malformed(name)),
            Some(Charset::Latin1) if text.chars().any(|c| c > '\u{ff}') => return Err(malformed(name)),
            Some(Charset::Utf16) if !text.is_empty() => {
                out.extend([0xfe, 0xff].iter().chain(&*Charset::Utf16.encode(text)))
            }
            Some(charset) => out.extend_from_slice(&charset.encode(text)),
        }
        Ok(Some(()))
    })
}

/// With more than two arguments it is Oracle's function: a value, pairs to look it up in, and perhaps a default.
fn resolve_decode(mut call: Call) -> Result<TypedExpr> {
    if call.args.len() == 2 {
        call.conform(0, BINARY)?;
        call.conform(1, STRING)?;
        return call.returning(SparkType::String);
    }
    let (pairs, default) = call.args[1..].as_chunks();
    let branch =
        |[key, result]: &[TypedExpr; 2]| Ok((call.call("<=>", [call.args[0].clone(), key.clone()])?, result.clone()));
    let default = default.first().cloned().map_or_else(|| TypedExpr::null_of(SparkType::String), Ok)?;
    case(pairs.iter().map(branch).collect::<Result<_>>()?, Some(default), call.conf)
}

fn decode(args: &Args) -> Result<ArrayRef> {
    let mut last = Last::default();
    args.try_map(|(bytes, name): (&[u8], &str)| {
        let utf16 = |encoding: &'static encoding_rs::Encoding, bytes| {
            encoding.decode_without_bom_handling_and_without_replacement(bytes)
        };
        let text = match (*last.get(name, charset)?, bytes) {
            (Some(Charset::Utf8), _) => str::from_utf8(bytes).ok().map(Cow::from),
            (Some(Charset::Ascii), _) => str::from_utf8(bytes).ok().filter(|text| text.is_ascii()).map(Cow::from),
            (Some(Charset::Latin1), _) => Some(encoding_rs::mem::decode_latin1(bytes)),
            (Some(Charset::Utf16), [0xff, 0xfe, rest @ ..]) | (Some(Charset::Utf16Le), rest) => {
                utf16(encoding_rs::UTF_16LE, rest)
            }
            (Some(Charset::Utf16), [0xfe, 0xff, rest @ ..]) | (Some(_), rest) => utf16(encoding_rs::UTF_16BE, rest),
            (None, [0xff, 0xfe, 0, 0, rest @ ..]) => utf32(rest, u32::from_le_bytes),
            (None, [0, 0, 0xfe, 0xff, rest @ ..] | rest) => utf32(rest, u32::from_be_bytes),
        };
        text.map(Some).ok_or_else(|| malformed(name))
    })
}

fn utf32(bytes: &[u8], read: fn([u8; 4]) -> u32) -> Option<Cow<'static, str>> {
    let (words, []) = bytes.as_chunks() else { return None };
    // Java lets a surrogate through, and then writes it as a question mark.
    words.iter().map(|word| read(*word)).map(|code| char::from_u32(code).or((code <= 0xffff).then_some('?'))).collect()
}
