//! Hadoop's patterns for paths: `*`, `?`, `[a-c]`, `[^a]`, `{a,b/c}`, and `\` before any of those.

use globset::{GlobBuilder, GlobMatcher};

use super::is_hidden;
use crate::datasource::parallel::in_parallel;
use crate::datasource::{Entry, FileStatus, Location};
use crate::error::{Result, SqlError};

const MAX_ALTERNATIVES: usize = 10_000;

/// A file or a folder that a user named.
pub(in crate::datasource) struct Root {
    pub(super) location: Location,
    /// Absent for a folder.
    pub(super) file: Option<FileStatus>,
    /// Whether a pattern found it.
    pub(super) is_match: bool,
}

impl Root {
    pub(super) fn folder(location: Location) -> Self {
        Self { location, file: None, is_match: false }
    }

    pub(in crate::datasource) fn at(location: Location, is_match: bool) -> Result<Option<Self>> {
        let file = |entry| if let Entry::File(file) = entry { Some(file) } else { None };
        Ok(location.stat()?.map(|entry| Self { location, file: file(entry), is_match }))
    }
}

fn is_pattern(text: &str) -> bool {
    text.contains(['*', '?', '[', ']', '{', '}', '\\'])
}

/// What `path` stands for, in order. It is an error if that is nothing.
pub(in crate::datasource) fn expand(path: &Location) -> Result<Vec<Root>> {
    let mut roots = Vec::new();
    if is_pattern(path.path()) {
        for pattern in alternatives(path.path())? {
            roots.extend(matches(path.root(), &pattern)?);
        }
        roots.sort_by(|left, right| left.location.path().cmp(right.location.path()));
        roots.dedup_by(|left, right| left.location.path() == right.location.path());
    } else {
        roots.extend(Root::at(path.clone(), false)?);
    }
    if roots.is_empty() {
        return Err(SqlError::new("PATH_NOT_FOUND", format!("Path does not exist: {path}.")));
    }
    Ok(roots)
}

/// Lists only where a name is a pattern.
fn matches(root: Location, pattern: &str) -> Result<Vec<Root>> {
    let mut names = pattern.split('/').filter(|name| !name.is_empty()).peekable();
    let mut folders = vec![root];
    while let Some(name) = names.next() {
        if !is_pattern(name) {
            folders.iter_mut().for_each(|folder| *folder = folder.child(name));
            continue;
        }
        let matcher = NamePattern::new(name)?;
        // Work in progress is kept in hidden folders, so a wildcard does not lead into one.
        let enters = |it: &Location| matcher.matches(it.name()) && (!is_hidden(it.name()) || is_hidden(name));
        let mut files = Vec::new();
        for listing in in_parallel(&std::mem::take(&mut folders), Location::list)? {
            folders.extend(listing.folders.into_iter().filter(enters));
            files.extend(listing.files.into_iter().filter(|file| matcher.matches(file.location.name())));
        }
        if names.peek().is_none() {
            let files = files.into_iter().map(|file| (file.location.clone(), Some(file)));
            let found = files.chain(folders.into_iter().map(|folder| (folder, None)));
            return Ok(found.map(|(location, file)| Root { location, file, is_match: true }).collect());
        }
    }
    Ok(in_parallel(&folders, |location| Root::at(location.clone(), true))?.into_iter().flatten().collect())
}

/// A pattern for one name.
#[derive(Clone, Debug)]
pub(super) struct NamePattern(GlobMatcher);

impl NamePattern {
    pub(super) fn new(pattern: &str) -> Result<Self> {
        let glob = GlobBuilder::new(pattern).backslash_escape(true).empty_alternates(true).build();
        Ok(Self(glob.map_err(|error| illegal(pattern, error.kind()))?.compile_matcher()))
    }

    pub(super) fn matches(&self, name: &str) -> bool {
        self.0.is_match(name)
    }
}

fn illegal(pattern: &str, why: impl std::fmt::Display) -> SqlError {
    SqlError::other(format!("Illegal file pattern {pattern}: {why}."))
}

/// `pattern` with its braces multiplied out, since they may hold slashes.
fn alternatives(pattern: &str) -> Result<Vec<String>> {
    let (mut pending, mut done) = (vec![pattern.to_owned()], Vec::new());
    while let Some(text) = pending.pop() {
        // The positions of the first group's opening brace, its commas and its closing brace.
        let (mut marks, mut depth, mut chars) = (Vec::new(), 0usize, text.char_indices());
        while let Some((at, ch)) = chars.next() {
            match (ch, depth) {
                ('\\', _) => _ = chars.next(),
                ('{', 0) | (',' | '}', 1) => marks.push(at),
                _ => {}
            }
            depth = (depth + usize::from(ch == '{')).saturating_sub(usize::from(ch == '}'));
            if depth == 0 && !marks.is_empty() {
                break;
            }
        }
        match marks[..] {
            _ if depth > 0 => return Err(illegal(pattern, "a brace is not closed")),
            [open, .., close] => {
                let (before, after) = (&text[..open], &text[close + 1..]);
                pending.extend(marks.windows(2).map(|ends| [before, &text[ends[0] + 1..ends[1]], after].concat()));
            }
            _ => done.push(text),
        }
        if pending.len() + done.len() > MAX_ALTERNATIVES {
            return Err(illegal(pattern, format_args!("it has more than {MAX_ALTERNATIVES} alternatives")));
        }
    }
    Ok(done)
}
