//! URLs, as `java.net.URI` parses them and as HTML forms encode them.

use std::net::Ipv6Addr;

use datafusion::arrow::array::ArrayRef;

use super::args::Args;
use super::function::Function;
use super::regexp::Pattern;
use super::signature::STRING;
use super::string::build::{Last, push_short, push_utf8};
use crate::error::{Result, SqlError};
use crate::types::SparkType;

pub(super) fn functions() -> Vec<Function> {
    vec![
        Function::simple(&["parse_url"], &[STRING, STRING, STRING], SparkType::String, parse_url)
            .optional(1)
            .exact()
            .can_fail()
            .nullable(),
        Function::scalar(&["try_parse_url"], &[STRING, STRING, STRING], |call| call.trying().forward("parse_url"))
            .optional(1)
            .exact()
            .nullable(),
        Function::simple(&["url_encode"], &[STRING], SparkType::String, |args| {
            args.write(|bytes, out| url::form_urlencoded::byte_serialize(bytes).for_each(|part| push_short(out, part)))
        })
        .nullable(),
        Function::simple(&["url_decode"], &[STRING], SparkType::String, |args| {
            let mut bytes = Vec::new();
            args.try_write(|text: &str, out| {
                let invalid = || SqlError::new("CANNOT_DECODE_URL", format!("'{text}' has a broken % escape."));
                args.or_fail_always(unescape(text.as_bytes(), &mut bytes).map(|()| push_utf8(out, &bytes)), invalid)
            })
        })
        .can_fail()
        .nullable(),
        Function::scalar(&["try_url_decode"], &[STRING], |call| call.trying().forward("url_decode")).nullable(),
    ]
}

fn unescape(mut text: &[u8], out: &mut Vec<u8>) -> Option<()> {
    out.clear();
    while let Some(at) = memchr::memchr2(b'%', b'+', text) {
        out.extend_from_slice(&text[..at]);
        let (byte, length) = match text[at] {
            b'+' => (b' ', 1),
            // Java reads the two characters as a number, which may have a sign.
            _ => (i16::from_str_radix(str::from_utf8(text.get(at + 1..at + 3)?).ok()?, 16).ok()?.try_into().ok()?, 3),
        };
        out.push(byte);
        text = &text[at + length..];
    }
    out.extend_from_slice(text);
    Some(())
}

fn parse_url(args: &Args) -> Result<ArrayRef> {
    let (read, key) = (args.complete_rows(), args.arrays.get(2).map(|_| args.nullable::<&str>(2)));
    let mut last = Last::default();
    args.collect(|row| {
        let Some((text, part)): Option<(&str, &str)> = read(row) else { return Ok(None) };
        let key = key.as_ref().and_then(|key| key(row));
        if key.is_some() && part != "QUERY" {
            return Ok(None);
        }
        let Some(url) = Url::parse(text) else {
            return args.fail(|| SqlError::new("INVALID_URL", format!("'{text}' is not a valid URL.")));
        };
        let Some((key, query)) = key.zip(url.query) else { return Ok(url.part(part)) };
        // The key is a regular expression, though mostly a plain word.
        let is_plain = |key: &str| key.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'));
        let compile = |key| (!is_plain(key)).then(|| Pattern::of(&format!("(&|^){key}=([^&]*)"))).transpose();
        let Some(pattern) = last.get(key, compile)? else {
            return Ok(query.split('&').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('=')));
        };
        let mut groups = [0..0, 0..0];
        let found = pattern.find(query, &mut groups)?.filter(|_| groups[1] != (0..0));
        Ok(found.map(|_| &query[groups[1].clone()]))
    })
}

/// The characters that a part may hold, besides escapes and most of those beyond ASCII.
struct Allowed([bool; 256]);

impl Allowed {
    const PATH: Self = Self::unreserved_and(b":@&=+$,;/");
    const QUERY: Self = Self::unreserved_and(b":@&=+$,;/?[]");
    const AUTHORITY: Self = Self::unreserved_and(b":@&=+$,;");

    const fn unreserved_and(more: &[u8]) -> Self {
        let (mut table, mut index) = ([false; 256], 0);
        while index < 128 {
            let byte = index as u8;
            table[index] |=
                byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'!' | b'.' | b'~' | b'\''..=b'*');
            if index < more.len() {
                table[more[index] as usize] = true;
            }
            index += 1;
        }
        Self(table)
    }

    fn check<'a>(&self, text: &'a str) -> Option<&'a str> {
        let mut rest = text;
        while let Some(at) = rest.bytes().position(|byte| !self.0[usize::from(byte)]) {
            let next = rest[at..].chars().next()?;
            rest = &rest[at + next.len_utf8()..];
            let is_escape = next == '%' && rest.as_bytes().get(..2)?.iter().all(u8::is_ascii_hexdigit);
            (is_escape || !(next.is_ascii() || next.is_whitespace() || next.is_control())).then_some(())?;
        }
        Some(text)
    }
}

#[derive(Default)]
struct Url<'a> {
    scheme: Option<&'a str>,
    authority: Option<&'a str>,
    user: Option<&'a str>,
    host: Option<&'a str>,
    /// The path, with any query.
    file: Option<&'a str>,
    path: Option<&'a str>,
    query: Option<&'a str>,
    fragment: Option<&'a str>,
}

/// What precedes `mark`, and what follows it if it is there.
fn cut(text: &str, mark: u8) -> (&str, Option<&str>) {
    memchr::memchr(mark, text.as_bytes()).map_or((text, None), |at| (&text[..at], Some(&text[at + 1..])))
}

impl<'a> Url<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let (mut rest, fragment) = cut(text, b'#');
        let mut url = Self { fragment, ..Self::default() };
        Allowed::QUERY.check(fragment.unwrap_or_default())?;
        if let Some(at) = rest.bytes().position(|byte| matches!(byte, b':' | b'/' | b'?'))
            && let (scheme, Some(after)) = (&rest[..at], rest[at..].strip_prefix(':'))
        {
            let is_valid =
                scheme.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.'));
            (is_valid && scheme.starts_with(|c: char| c.is_ascii_alphabetic()) && !after.is_empty()).then_some(())?;
            (url.scheme, rest) = (Some(scheme), after);
            if !rest.starts_with('/') {
                return Allowed::QUERY.check(rest).map(|_| url);
            }
        }
        if let Some(after) = rest.strip_prefix("//") {
            let authority;
            (authority, rest) =
                after.split_at(after.bytes().position(|byte| matches!(byte, b'/' | b'?')).unwrap_or(after.len()));
            (!after.is_empty() || fragment.is_some()).then_some(())?;
            url.authority = Some(authority).filter(|authority| !authority.is_empty());
            // An authority that names no server has no host, but may still be valid.
            match server(authority) {
                Some((user, host)) => (url.user, url.host) = (user, Some(host)),
                None => _ = Allowed::AUTHORITY.check(authority)?,
            }
        }
        let (path, query) = cut(rest, b'?');
        Allowed::QUERY.check(query.unwrap_or_default())?;
        Some(Self { file: Some(rest), path: Some(Allowed::PATH.check(path)?), query, ..url })
    }

    fn part(&self, name: &str) -> Option<&'a str> {
        match name {
            "PROTOCOL" => self.scheme,
            "AUTHORITY" => self.authority,
            "USERINFO" => self.user,
            "HOST" => self.host,
            "FILE" => self.file,
            "PATH" => self.path,
            "QUERY" => self.query,
            "REF" => self.fragment,
            _ => None,
        }
    }
}

/// The user and the host in `[user@]host[:port]`.
fn server(authority: &str) -> Option<(Option<&str>, &str)> {
    let (user, rest) = match cut(authority, b'@') {
        (user, Some(rest)) => (Some(Allowed::AUTHORITY.check(user)?), rest),
        (rest, None) => (None, rest),
    };
    let end = if rest.starts_with('[') { rest.find(']')? + 1 } else { cut(rest, b':').0.len() };
    let (host, port) = rest.split_at(end);
    let is_valid = match host.strip_prefix('[') {
        Some(address) => {
            let (address, scope) = cut(&address[..address.len() - 1], b'%');
            let is_name = |name: &str| {
                !name.is_empty() && name.bytes().all(|it| it.is_ascii_alphanumeric() || b"_.".contains(&it))
            };
            address.parse::<Ipv6Addr>().is_ok() && scope.is_none_or(is_name)
        }
        None => {
            is_host_name(host) || (host.split('.').count() == 4 && host.split('.').all(|part| is_number(part, 255)))
        }
    };
    let has_valid_port =
        matches!(port, "" | ":") || port.strip_prefix(':').is_some_and(|port| is_number(port, i32::MAX));
    (is_valid && has_valid_port).then_some((user, host))
}

fn is_number(text: &str, most: i32) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit()) && text.parse().is_ok_and(|number: i32| number <= most)
}

/// The last of several labels must start with a letter.
fn is_host_name(host: &str) -> bool {
    let labels = || host.strip_suffix('.').unwrap_or(host).as_bytes().split(|byte| *byte == b'.');
    let is_label = |label: &[u8]| {
        label.first().zip(label.last()).is_some_and(|(first, last)| *first != b'-' && *last != b'-')
            && label.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'-')
    };
    labels().all(is_label) && labels().skip(1).last().is_none_or(|label| label[0].is_ascii_alphabetic())
}
