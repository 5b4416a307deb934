//! What is replaced before a statement is parsed: `${key}` in its text, and `IDENTIFIER('name')` among its tokens.

use std::borrow::Cow;
use std::sync::LazyLock;

use datafusion::sql::sqlparser::tokenizer::{Token, TokenWithSpan};
use firesteel_conf::SparkConf;
use regex::Regex;

use super::parse_name;
use super::tokens::starts_with;
use crate::conf::{self, VARIABLE_SUBSTITUTE};
use crate::error::{Result, SqlError};
use crate::limits::{self, MAX_SCRIPT_BYTES, MAX_TYPE_DEPTH};

static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\{(?:(\w+?):)?(\S+?)\}").expect("the pattern is valid"));

/// `text` with the value of each setting that it refers to. As in Spark, one that is not set is empty.
pub(super) fn with_settings<'t>(text: &'t str, conf: &SparkConf) -> Result<Cow<'t, str>> {
    if !REFERENCE.is_match(text) || !conf.get(&VARIABLE_SUBSTITUTE)? {
        return Ok(Cow::Borrowed(text));
    }
    let (mut replaced, mut references) = (String::new(), MAX_SCRIPT_BYTES / 16);
    substitute(text, conf, 0, &mut references, &mut replaced).map(|()| Cow::Owned(replaced))
}

/// Appends to `out`. Values may refer to others, so only so many more `references` are followed.
fn substitute(text: &str, conf: &SparkConf, depth: usize, references: &mut usize, out: &mut String) -> Result<()> {
    let mut copied = 0;
    for found in REFERENCE.captures_iter(text) {
        let (whole, key) = (found.get_match(), &found[2]);
        let value = conf.get_raw(key).or_else(|| conf::default_text(key)).unwrap_or_default();
        match found.get(1).map(|prefix| prefix.as_str()) {
            None | Some("spark" | "sparkconf" | "hivevar" | "hiveconf") if conf::redacted(key, value) == value => {}
            None | Some("spark" | "sparkconf" | "hivevar" | "hiveconf" | "env" | "system") => {
                return Err(SqlError::unsupported(format!("{}, which may be a credential, in SQL", whole.as_str())));
            }
            Some(_) => continue,
        }
        if depth > MAX_TYPE_DEPTH || *references == 0 || out.len() > MAX_SCRIPT_BYTES {
            return Err(limits::exceeded(format!("The value of ${{{key}}} refers to itself, or is too long.")));
        }
        *references -= 1;
        out.push_str(&text[std::mem::replace(&mut copied, whole.end())..whole.start()]);
        substitute(value, conf, depth + 1, references, out)?;
    }
    out.push_str(&text[copied..]);
    Ok(())
}

/// `tokens` with the parts of a name for each `IDENTIFIER` of strings, which `||` may join.
pub(super) fn with_identifiers(tokens: &[TokenWithSpan]) -> Result<Vec<TokenWithSpan>> {
    let (mut replaced, mut rest) = (Vec::with_capacity(tokens.len()), tokens);
    while let [first, others @ ..] = rest {
        let inner = if starts_with(rest, "IDENTIFIER (") { &rest[2..] } else { &[] };
        let parts = inner.iter().map_while(|token| match &token.token {
            Token::SingleQuotedString(text) => Some(text.as_str()),
            Token::StringConcat => Some(""),
            _ => None,
        });
        let parts: Vec<_> = parts.collect();
        if parts.is_empty() || !starts_with(&inner[parts.len()..], ")") {
            replaced.push(first.clone());
            rest = others;
            continue;
        }
        let name = parse_name(&parts.concat())?;
        let words = name.iter().flat_map(|part| [Token::Period, Token::make_word(part, Some('`'))]).skip(1);
        replaced.extend(words.map(|token| TokenWithSpan::new(token, first.span)));
        rest = &inner[parts.len() + 1..];
    }
    Ok(replaced)
}
