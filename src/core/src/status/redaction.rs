//! Takes credentials out of settings, statements and messages.

use std::collections::VecDeque;
use std::ops::Range;

use firesteel_conf::{ConfError, ConfigEntry, SparkConf, is_secret};
use parking_lot::RwLock;
use regex::Regex;

use crate::conf::{REDACTION_REGEX, REDACTION_STRING_REGEX};

/// What is shown in the place of a credential.
pub const REDACTED: &str = "*********(redacted)";

/// Whole names of the parameters that sign a URL or log in to a database.
const SECRET_PARAMETERS: [&str; 6] =
    ["pwd", "sig", "signature", "x-amz-credential", "x-amz-signature", "x-goog-signature"];

/// A shorter value of a secret setting, such as `true`, is not looked for in other text.
const MIN_KNOWN_BYTES: usize = 8;

/// How many of the latest credentials in statements are looked for.
const MAX_LEARNED: usize = 32;

const QUOTES: [char; 3] = ['\'', '"', '`'];

/// Knows what an application's credentials look like.
pub struct Redactor {
    names: Option<Regex>,
    strings: Option<Regex>,
    /// The values of secret settings.
    known: Vec<String>,
    learned: RwLock<VecDeque<String>>,
}

impl Redactor {
    pub fn new(conf: &SparkConf) -> Result<Self, ConfError> {
        let compile = |entry: &ConfigEntry<String>| {
            let pattern = conf.get_raw(entry.key()).filter(|pattern| !pattern.is_empty());
            let compile = |text| Regex::new(text).map_err(|it| ConfError::invalid(entry.key(), text, it.to_string()));
            pattern.map(compile).transpose()
        };
        let (names, strings) = (compile(&REDACTION_REGEX)?, compile(&REDACTION_STRING_REGEX)?);
        let mut this = Self { names, strings, known: Vec::new(), learned: RwLock::default() };
        // Kubernetes' settings give the name of a Secret and where to mount it, and those are no credentials.
        let is_known = |(key, value): &(&str, &str)| {
            let is_reference = key.starts_with("spark.kubernetes.") && key.to_ascii_lowercase().contains("secret");
            value.len() >= MIN_KNOWN_BYTES && this.is_secret(key) && (!is_reference || key.contains("Env."))
        };
        this.known = conf.iter().filter(is_known).map(|(_, value)| value.to_owned()).collect();
        Ok(this)
    }

    /// Hides the credentials of `statement` from now on, because a plan or an error may repeat one without its name.
    pub(super) fn learn(&self, statement: &str, limit: usize) {
        let read = &statement[..statement.floor_char_boundary(limit)];
        for value in url_passwords(read).chain(self.named_values(read)).take(MAX_LEARNED) {
            let value = read[value].trim_matches(|ch: char| ch.is_whitespace() || QUOTES.contains(&ch)).to_owned();
            let mut learned = self.learned.write();
            if value.len() >= MIN_KNOWN_BYTES && !learned.contains(&value) {
                learned.push_front(value);
                learned.truncate(MAX_LEARNED);
            }
        }
    }

    /// What may be shown of a setting's value, in about `limit` bytes. As in Spark, a secret word in either hides it.
    pub fn setting(&self, key: &str, value: &str, limit: usize) -> String {
        let is_pattern = key == REDACTION_STRING_REGEX.key();
        if is_pattern || self.is_secret(key) || self.is_secret(value) {
            REDACTED.to_owned()
        } else {
            self.text(value, limit)
        }
    }

    /// What may be shown of a statement or a message, in about `limit` bytes.
    pub fn text(&self, text: &str, limit: usize) -> String {
        // A credential that straddles the limit can only be recognised whole, so more is read than is shown.
        let (read, end) = (&text[..text.floor_char_boundary(2 * limit)], text.floor_char_boundary(limit));
        let mut secrets: Vec<_> = url_passwords(read).chain(self.named_values(read)).collect();
        let learned = self.learned.read();
        secrets.extend(
            self.known.iter().chain(&*learned).flat_map(|it| read.match_indices(it)).map(|(at, it)| at..at + it.len()),
        );
        secrets.extend(self.strings.iter().flat_map(|strings| strings.find_iter(read)).map(|found| found.range()));
        secrets.sort_unstable_by_key(|secret| secret.start);
        let (mut shown, mut from) = (String::with_capacity(end), 0);
        for secret in secrets.into_iter().filter(|secret| secret.start < end && !secret.is_empty()) {
            if secret.start >= from {
                shown.extend([&text[from..secret.start], REDACTED]);
            }
            from = from.max(secret.end);
        }
        shown.extend([&text[from.min(end)..end], if from.max(end) < text.len() { "…" } else { "" }]);
        shown
    }

    fn is_secret(&self, name: &str) -> bool {
        is_secret(name) || self.names.as_ref().is_some_and(|names| names.is_match(name))
    }

    /// The values that follow secret names, as in `SET a.token=x`, `OPTIONS (password 'x')` and `?sig=x`.
    ///
    /// Names are also looked for within values, so that a quote that is taken for a value's start uncovers nothing.
    fn named_values(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        let is_part = |ch: char| ch.is_ascii_alphanumeric() || matches!(ch, '_' | '.' | '-' | '@' | '#');
        let mut is_set = false;
        text.split(move |ch| !is_part(ch)).filter(|name| name.len() > 2).filter_map(move |name| {
            let start = name.as_ptr().addr() - text.as_ptr().addr();
            let (end, rest) = (start + name.len(), &text[start + name.len()..]);
            is_set |= name.eq_ignore_ascii_case("set");
            let is_parameter =
                rest.starts_with('=') && SECRET_PARAMETERS.iter().any(|it| it.eq_ignore_ascii_case(name));
            let is_secret = is_parameter || self.is_secret(name);
            let value = is_secret.then(|| value_after(name, rest, text[..start].ends_with(QUOTES), is_set))?;
            Some(end + value.start..end + value.end)
        })
    }
}

/// The passwords in URLs. That of an old S3 URL may have slashes in it.
fn url_passwords(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices("://").filter_map(|(at, mark)| {
        let start = at + mark.len();
        // URLs may follow each other with nothing but a comma between.
        let url =
            text[start..].split(mark).next()?.split(|ch: char| ch.is_whitespace() || QUOTES.contains(&ch)).next()?;
        let (user, password) = url.rsplit_once('@')?.0.split_once(':')?;
        let is_port = password.split_once('/').is_some_and(|(port, _)| port.parse::<u16>().is_ok());
        let start = start + user.len() + 1;
        (!user.contains('/') && !is_port).then_some(start..start + password.len())
    })
}

/// Where in `text`, which follows a secret `name`, its value is. In a `SET` statement that is all the rest.
fn value_after(name: &str, text: &str, is_quoted: bool, is_set: bool) -> Range<usize> {
    let after_name = skip_blanks(if is_quoted { text.strip_prefix(QUOTES).unwrap_or(text) } else { text });
    let after_sign =
        after_name.trim_start_matches(|ch| matches!(ch, '=' | '<' | '>' | '!' | ':') || (is_quoted && ch == ','));
    let (has_equals, value) = (after_name.starts_with('='), skip_blanks(after_sign));
    let start = text.len() - value.len();
    if has_equals && is_set {
        return start..text.len();
    }
    let is_joined = has_equals && start == 1;
    let length = match quoted_length(value) {
        0 if is_joined => value.find(|ch: char| ch.is_whitespace() || "&;'\"".contains(ch)).unwrap_or(value.len()),
        // A plan names a column with its number, and gives a constant without quotes.
        0 if after_sign.len() < after_name.len() && name.contains('@') => {
            let end = [" AND ", " OR ", ", "].iter().filter_map(|end| value.find(end)).min().unwrap_or(value.len());
            let column = value[..end].trim_end_matches(|ch: char| ch.is_ascii_digit() || ch == ')');
            if column.ends_with('@') { 0 } else { end }
        }
        0 => value.find(|ch: char| !ch.is_ascii_digit()).unwrap_or(value.len()),
        length => length,
    };
    start..start + length
}

/// `text` after its spaces and SQL comments.
fn skip_blanks(mut text: &str) -> &str {
    loop {
        text = text.trim_start();
        let end = match text.get(..2) {
            Some("--") => "\n",
            Some("/*") => "*/",
            _ => return text,
        };
        let Some((_, rest)) = text.split_once(end) else { return text };
        text = rest;
    }
}

/// The length of the string literals that `text` starts with, which SQL joins into one.
fn quoted_length(text: &str) -> usize {
    let mut length = 0;
    loop {
        let next = skip_blanks(&text[length..]);
        let literal = next.strip_prefix(['r', 'R']).unwrap_or(next);
        let Some(quote) = literal.chars().next().filter(|ch| matches!(ch, '\'' | '"')) else { return length };
        let (has_escapes, mut is_escaped) = (literal.len() == next.len(), false);
        let end = literal[1..].find(|ch| {
            let is_end = ch == quote && !is_escaped;
            is_escaped = has_escapes && ch == '\\' && !is_escaped;
            is_end
        });
        length = end.map_or(text.len(), |end| text.len() - literal.len() + end + 2);
    }
}
