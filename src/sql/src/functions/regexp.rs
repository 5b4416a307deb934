//! Java's regular expressions, as far as the `regex` crate can match them.

use std::borrow::Cow;

use datafusion::arrow::array::ArrayRef;
use regex::Regex;

use super::TypedExpr;
use super::args::Args;
use super::function::Function;
use super::signature::{INT, STRING};
use crate::error::{Result, SqlError};
use crate::types::SparkType;

const NOTE: &str =
    "No look-around, back-references, possessive quantifiers, or flags but `(?i)` and `(?s)` at the start.";

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::simple(&["rlike", "regexp", "regexp_like"], &[STRING, STRING], SparkType::Boolean, |args| {
            let mut pattern = Compiled::default();
            args.try_map(|(text, source): (&str, &str)| Ok(Some(pattern.of(source, text)?.is_match(text))))
        })
        .written_by(|name, args| format!("{}({})", name.to_uppercase(), super::function::join_names(args)))
        .can_fail()
        .note(NOTE),
        Function::simple(&["regexp_extract"], &[STRING, STRING, INT], SparkType::String, extract)
            .defaults([TypedExpr::int(1)])
            .can_fail()
            .note(NOTE),
    ]
}

fn extract(args: &Args) -> Result<ArrayRef> {
    let mut pattern = Compiled::default();
    args.try_map(|(text, source, index): (&str, &str, i32)| {
        let Some(groups) = pattern.of(source, text)?.captures(text) else { return Ok(Some("")) };
        let index = usize::try_from(index).ok().filter(|index| *index < groups.len()).ok_or_else(|| {
            let message = format!("The group index must be between 0 and {}, and is {index}.", groups.len() - 1);
            SqlError::new("INVALID_PARAMETER_VALUE.REGEX_GROUP_INDEX", message)
        })?;
        Ok(Some(groups.get(index).map_or("", |group| group.as_str())))
    })
}

/// The last pattern that was used.
#[derive(Default)]
struct Compiled(Option<(String, Regex)>);

impl Compiled {
    fn of(&mut self, source: &str, text: &str) -> Result<&Regex> {
        // Java's `$` also matches before a line break that ends the text, and it folds the case of ASCII alone.
        let is_special = (source.contains('$') && text.ends_with(['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}']))
            || (source.starts_with("(?i") && (!source.is_ascii() || text.contains(['\u{17f}', '\u{212a}'])));
        let refusal = || SqlError::unsupported(format!("the regular expression '{source}' on this text"));
        if is_special {
            return Err(refusal());
        }
        let compiled = match self.0.take().filter(|(known, _)| known == source) {
            Some(known) => known,
            None => (source.to_owned(), translate(source).and_then(|it| Regex::new(&it).ok()).ok_or_else(refusal)?),
        };
        Ok(&self.0.insert(compiled).1)
    }
}

/// The pattern that means to the `regex` crate what `source` means to Java, if there is one.
pub(crate) fn translate(source: &str) -> Option<String> {
    let flags = ["(?i)", "(?s)", "(?is)"].into_iter().find(|flags| source.starts_with(flags)).unwrap_or_default();
    let (mut out, mut classes, mut after_quantifier) = (flags.to_owned(), 0, false);
    let mut chars = source[flags.len()..].chars().peekable();
    while let Some(ch) = chars.next() {
        let piece: Cow<str> = match ch {
            '\\' => match chars.next()? {
                'd' => "[0-9]".into(),
                'D' => "[^0-9]".into(),
                'w' => "[0-9A-Za-z_]".into(),
                'W' => "[^0-9A-Za-z_]".into(),
                's' => r"[\t-\r ]".into(),
                'S' => r"[^\t-\r ]".into(),
                same @ ('b' | 'B' | 'A' | 'z' | 't' | 'n' | 'r' | 'f' | 'x' | 'u') => format!("\\{same}").into(),
                plain if !plain.is_ascii_alphanumeric() => regex::escape(&plain.to_string()).into(),
                _ => return None,
            },
            '.' if classes == 0 && !flags.contains('s') => r"[^\n\r\u{85}\u{2028}\u{2029}]".into(),
            '+' if after_quantifier => return None,
            '(' if classes == 0 && chars.next_if_eq(&'?').is_some() => match chars.next()? {
                kind @ (':' | '<') => format!("(?{kind}").into(),
                _ => return None,
            },
            // These pairs are operators on classes, and `[:alpha:]` is a class, only to the `regex` crate.
            '-' | '~' if classes > 0 && chars.peek() == Some(&ch) => return None,
            '[' if classes > 0 && chars.peek() == Some(&':') => return None,
            _ => {
                classes = classes + usize::from(ch == '[') - usize::from(ch == ']' && classes > 0);
                ch.to_string().into()
            }
        };
        after_quantifier = classes == 0 && matches!(ch, '*' | '+' | '?' | '}');
        out += &piece;
    }
    Some(out)
}
