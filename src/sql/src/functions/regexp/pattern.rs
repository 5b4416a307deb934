//! A compiled regular expression, which finds what Java's `Matcher` finds.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use regex::{CaptureLocations, Regex, RegexBuilder};
use regex_syntax::hir::{Class, Hir, HirKind, Repetition};

use super::syntax::{Assumptions, BACKTRACK, MAX_SIZE, may_be_empty, translate};
use crate::error::{Result, SqlError};
use crate::functions::string::scan::Needle;

/// The most steps back in one search.
const MAX_BACKTRACKING: usize = 100_000_000;

/// How many compiled patterns a thread keeps.
const KEPT: usize = 256;

/// Characters of private use from here on stand for surrogates, which a `str` cannot hold.
const FIRST_HALF: u32 = 0x10_f800;

enum Engine {
    Literal(Box<Needle>),
    /// One character, or with `is_run` as many as there are, of a set that has all of those beyond ASCII or none.
    Bytes {
        members: Box<[bool; 256]>,
        is_run: bool,
    },
    Automaton(Regex, Groups),
    /// With an automaton that finds where a match starts, if there is one, so that no hopeless search is begun.
    Backtracking(Box<fancy_regex::Regex>, Option<Regex>),
}

/// How the groups of a match are found.
enum Groups {
    /// The start and the end of each, as in `id=(\d+)&`.
    Fixed(Vec<[Edge; 2]>),
    /// By a second search, which is several times as slow as the first.
    Searched(RefCell<CaptureLocations>),
}

/// A place that is the same number of bytes from one end of every match.
#[derive(Clone, Copy)]
enum Edge {
    AfterStart(usize),
    BeforeEnd(usize),
}

impl Groups {
    fn fixed(tree: &Hir) -> Option<Self> {
        let parts = if let HirKind::Concat(parts) = tree.kind() { parts } else { std::slice::from_ref(tree) };
        let length =
            |part: &Hir| part.properties().minimum_len().filter(|it| part.properties().maximum_len() == Some(*it));
        let bytes = |parts: &[Hir]| parts.iter().map(length).sum::<Option<usize>>();
        let edge = |at| bytes(&parts[..at]).map(Edge::AfterStart).or_else(|| bytes(&parts[at..]).map(Edge::BeforeEnd));
        let mut edges = Vec::new();
        for (at, part) in parts.iter().enumerate() {
            // A group that is repeated no times has a number, but is not in the tree.
            if matches!(part.kind(), HirKind::Capture(group) if group.index as usize == edges.len() + 1) {
                edges.push([edge(at)?, edge(at + 1)?]);
            }
        }
        (edges.len() == tree.properties().explicit_captures_len()).then_some(Self::Fixed(edges))
    }
}

impl Engine {
    fn new(pattern: &str) -> Option<Self> {
        let Ok(tree) = regex_syntax::parse(pattern) else {
            let mut builder = fancy_regex::RegexBuilder::new(pattern);
            let regex = builder.backtrack_limit(MAX_BACKTRACKING).delegate_size_limit(MAX_SIZE).build().ok()?;
            return Some(Self::Backtracking(Box::new(regex), Regex::new(&pattern.replace(BACKTRACK, "")).ok()));
        };
        Self::simple(&tree).or_else(|| {
            let regex = RegexBuilder::new(pattern).size_limit(MAX_SIZE).build().ok()?;
            let groups = Groups::fixed(&tree).unwrap_or_else(|| Groups::Searched(regex.capture_locations().into()));
            Some(Self::Automaton(regex, groups))
        })
    }

    /// The commonest patterns match many times in a row, and an automaton is slow to start.
    fn simple(tree: &Hir) -> Option<Self> {
        let (tree, is_run) = match tree.kind() {
            HirKind::Capture(group) if group.index == 1 => return Self::simple(&group.sub),
            HirKind::Literal(text) => return Some(Self::Literal(Box::new(Needle::new(&text.0)))),
            HirKind::Repetition(Repetition { min: 1, max: None, greedy: true, sub }) => (&**sub, true),
            _ => (tree, false),
        };
        let members = match tree.kind() {
            HirKind::Literal(text) if text.0.len() == 1 => std::array::from_fn(|byte| byte == usize::from(text.0[0])),
            HirKind::Class(Class::Unicode(set)) => {
                let has = |byte| set.iter().any(|range| (range.start()..=range.end()).contains(&char::from(byte)));
                let last = set.ranges().last()?;
                let is_uniform = last.end().is_ascii() || (last.start() <= '\u{80}' && last.end() == char::MAX);
                is_uniform.then(|| std::array::from_fn(|byte| has(byte as u8)))?
            }
            _ => return None,
        };
        Some(Self::Bytes { members: Box::new(members), is_run })
    }

    /// The first match at or after `from`. It also fills `groups`, from group 1 on, with nothing for one left out.
    #[inline]
    fn find(&self, text: &str, from: usize, groups: &mut [Range<usize>]) -> Result<Option<Range<usize>>> {
        let bytes = text.as_bytes();
        let found = match self {
            Self::Literal(text) => text.find(&bytes[from..]).map(|at| from + at..from + at + text.bytes().len()),
            Self::Bytes { members, is_run } => {
                let next = |from: usize, is_member| {
                    bytes[from..].iter().position(|byte| members[usize::from(*byte)] == is_member).map(|at| from + at)
                };
                next(from, true).map(|start| match is_run {
                    true => start..next(start, false).unwrap_or(text.len()),
                    false => start..text.ceil_char_boundary(start + 1),
                })
            }
            Self::Automaton(regex, _) if groups.is_empty() => regex.find_at(text, from).map(|found| found.range()),
            Self::Automaton(regex, Groups::Fixed(edges)) => {
                let Some(found) = regex.find_at(text, from) else { return Ok(None) };
                let place = |edge| match edge {
                    Edge::AfterStart(bytes) => found.start() + bytes,
                    Edge::BeforeEnd(bytes) => found.end() - bytes,
                };
                for (at, group) in groups.iter_mut().enumerate() {
                    *group = edges.get(at).map_or(0..0, |[start, end]| place(*start)..place(*end));
                }
                return Ok(Some(found.range()));
            }
            Self::Automaton(regex, Groups::Searched(locations)) => {
                let mut locations = locations.borrow_mut();
                let found = regex.captures_read_at(&mut locations, text, from);
                for (group, index) in groups.iter_mut().zip(1..) {
                    *group = locations.get(index).map_or(0..0, |(start, end)| start..end);
                }
                return Ok(found.map(|found| found.range()));
            }
            Self::Backtracking(regex, scout) => {
                let start = scout.as_ref().map_or(Some(from), |scout| Some(scout.find_at(text, from)?.start()));
                let Some(from) = start else { return Ok(None) };
                if groups.is_empty() {
                    return Ok(regex.find_from_pos(text, from).map_err(SqlError::other)?.map(|found| found.range()));
                }
                let Some(found) = regex.captures_from_pos(text, from).map_err(SqlError::other)? else {
                    return Ok(None);
                };
                for (group, index) in groups.iter_mut().zip(1..) {
                    *group = found.get(index).map_or(0..0, |group| group.range());
                }
                return Ok(found.get(0).map(|found| found.range()));
            }
        };
        // A simple pattern has no group but one around it all.
        if let ([group, ..], Some(found)) = (groups, &found) {
            *group = found.clone();
        }
        Ok(found)
    }
}

pub struct Pattern {
    exact: Engine,
    quick: Option<(Assumptions, Engine)>,
    /// For a pattern with `\G`, which stays at the end of an empty match though the next cannot start there.
    after_empty: Option<Engine>,
    /// The name of each capturing group, or an empty string.
    pub groups: Vec<String>,
    may_be_empty: bool,
}

impl Pattern {
    /// The compiled form of `source`. Each thread keeps its own, and so waits for no other.
    pub fn of(source: &str) -> Result<Rc<Self>> {
        thread_local!(static COMPILED: RefCell<HashMap<String, Rc<Pattern>>> = RefCell::default());
        COMPILED.with_borrow_mut(|compiled| {
            if let Some(known) = compiled.get(source) {
                return Ok(Rc::clone(known));
            } else if compiled.len() == KEPT {
                compiled.clear();
            }
            Ok(Rc::clone(compiled.entry(source.to_owned()).or_insert(Rc::new(Self::compile(source)?))))
        })
    }

    fn compile(source: &str) -> Result<Self> {
        let quick = translate(source, None)?;
        let exact = translate(source, Some(quick.groups.len()))?;
        let refusal = || SqlError::unsupported(format!("the regular expression '{source}'"));
        let is_different = quick.assumptions != Assumptions::default();
        let after_empty = exact.pattern.contains(r"\G").then(|| format!(r"(?!\G)(?:{})", exact.pattern));
        Ok(Self {
            after_empty: after_empty.map(|pattern| Engine::new(&pattern).ok_or_else(refusal)).transpose()?,
            exact: Engine::new(&exact.pattern).ok_or_else(refusal)?,
            quick: is_different.then(|| Engine::new(&quick.pattern)).flatten().map(|it| (quick.assumptions, it)),
            groups: exact.groups,
            may_be_empty: may_be_empty(&quick.pattern),
        })
    }

    #[inline]
    fn engine(&self, text: &str) -> &Engine {
        self.quick.as_ref().filter(|(assumptions, _)| assumptions.hold_for(text)).map_or(&self.exact, |quick| &quick.1)
    }

    pub fn is_match(&self, text: &str) -> Result<bool> {
        match self.engine(text) {
            Engine::Automaton(regex, _) | Engine::Backtracking(_, Some(regex)) => Ok(regex.is_match(text)),
            engine => Ok(engine.find(text, 0, &mut [])?.is_some()),
        }
    }

    /// The first match. It also fills `groups`, from group 1 on.
    pub fn find(&self, text: &str, groups: &mut [Range<usize>]) -> Result<Option<Range<usize>>> {
        self.engine(text).find(text, 0, groups)
    }

    /// Calls `visit` with each match and its `groups`, for as long as it gives true.
    #[inline]
    pub fn for_each(
        &self,
        text: &str,
        groups: &mut [Range<usize>],
        mut visit: impl FnMut(Range<usize>, &[Range<usize>]) -> Result<bool>,
    ) -> Result<()> {
        let usual = self.engine(text);
        let (mut engine, mut from) = (usual, 0);
        while let Some(found) = engine.find(text, from, groups)?
            && visit(found.clone(), groups)?
            && found.start < text.len()
        {
            (engine, from) = match &self.after_empty {
                _ if !found.is_empty() => (usual, found.end),
                Some(engine) => (engine, found.end),
                None => (usual, text.ceil_char_boundary(found.end + 1)),
            };
        }
        Ok(())
    }

    /// `text`, ready for [`Self::for_each`].
    #[inline]
    pub fn subject<'a>(&self, text: &'a str) -> Result<Subject<'a>> {
        if !self.may_be_empty || text.bytes().all(|byte| byte < 0xf0) {
            return Ok(Subject(text.into()));
        }
        let (mut halved, mut copied) = (String::new(), 0);
        self.for_each(text, &mut [], |found, _| {
            if let Some(next @ '\u{10000}'..) = text[found.end..].chars().next().filter(|_| found.is_empty()) {
                halved.push_str(&text[copied..found.end]);
                let half = |unit: &u16| char::from_u32(FIRST_HALF + u32::from(unit - 0xd800));
                halved.extend(next.encode_utf16(&mut [0; 2]).iter().filter_map(half));
                copied = found.end + next.len_utf8();
            }
            Ok(true)
        })?;
        Ok(Subject(if copied == 0 { text.into() } else { (halved + &text[copied..]).into() }))
    }

    /// The parts of `text` between matches, as `String.split` has them. A positive `limit` is the most parts.
    #[inline]
    pub fn split<'a>(&self, text: &'a str, limit: i32, mut part: impl FnMut(Cow<'a, str>)) -> Result<()> {
        let subject = self.subject(text)?;
        let (mut start, mut left) = (0, if limit > 0 { limit - 1 } else { i32::MAX });
        self.for_each(&subject.0, &mut [], |found, _| {
            if left > 0 && found.end > 0 {
                part(subject.part(start..found.start));
                (start, left) = (found.end, left - 1);
            }
            Ok(left > 0)
        })?;
        part(subject.part(start..subject.0.len()));
        Ok(())
    }
}

/// A text to search. After an empty match Java moves on by one UTF-16 unit, even into the middle of a character. If it
/// would, this is a copy in which such characters are two halves.
pub struct Subject<'a>(pub Cow<'a, str>);

impl<'a> Subject<'a> {
    #[inline]
    pub fn part(&self, range: Range<usize>) -> Cow<'a, str> {
        match &self.0 {
            Cow::Borrowed(text) => text[range].into(),
            Cow::Owned(text) => join_halves(&text[range]).into(),
        }
    }
}

/// Undoes what [`Pattern::subject`] did. A half on its own becomes a question mark, as when Java writes it in UTF-8.
pub fn join_halves(text: &str) -> String {
    let mut units = Vec::new();
    for next in text.chars() {
        match u32::from(next).checked_sub(FIRST_HALF) {
            Some(half) => units.push(0xd800 + half as u16),
            None => units.extend_from_slice(next.encode_utf16(&mut [0; 2])),
        }
    }
    char::decode_utf16(units).map(|next| next.unwrap_or('?')).collect()
}
