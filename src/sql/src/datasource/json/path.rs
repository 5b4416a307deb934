//! The paths of `get_json_object`, and what they pick from a document.

use super::copy::LAST_PLAIN_IN_BYTES;
use super::lexer::{Lexer, Problem, Syntax, Token};
use crate::error::{Result, SqlError};

#[derive(Clone, Copy)]
enum Step<'a> {
    Name(&'a str),
    Index(i64),
    /// `[*]`.
    Each,
    /// `.*`, which Spark allows, and which never matches.
    Nothing,
}

/// How what is found is written.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    /// A string loses its quotes.
    Raw,
    Quoted,
    /// An array loses its brackets.
    Flat,
}

/// Reads a step from the start of `text`, and gives what follows it too. Spark skips white space in some places only.
fn step(text: &str) -> Result<Option<(Step<'_>, &str)>> {
    fn run(text: &str, is_in: impl Fn(char) -> bool) -> Option<(&str, &str)> {
        let text = text.trim_start_matches(is_space);
        Some(text.split_at(text.find(|c| !is_in(c)).unwrap_or(text.len()))).filter(|(run, _)| !run.is_empty())
    }
    let trimmed = text.trim_start_matches(is_space);
    Ok(if let Some(rest) = trimmed.strip_prefix(".*").or_else(|| trimmed.strip_prefix("['*']")) {
        Some((Step::Nothing, rest))
    } else if let Some(rest) = text.strip_prefix('.') {
        run(rest, |c| c != '.' && c != '[').map(|(name, rest)| (Step::Name(name), rest))
    } else if let Some(rest) = trimmed.strip_prefix("['") {
        run(rest, |c| c != '\'').and_then(|(name, rest)| Some((Step::Name(name), rest.strip_prefix("']")?)))
    } else if let Some(rest) = text.strip_prefix("[*]") {
        Some((Step::Each, rest))
    } else if let Some((digits, rest)) = text.strip_prefix('[').and_then(|rest| run(rest, |c| c.is_ascii_digit())) {
        let index =
            digits.parse().map_err(|_| SqlError::other(format!("The index {digits} of a path is too large.")))?;
        rest.strip_prefix(']').map(|rest| (Step::Index(index), rest))
    } else {
        None
    })
}

fn is_space(c: char) -> bool {
    matches!(c, ' ' | '\t'..='\r')
}

/// Picks parts of documents. It reads a path again only if it differs from the last one.
#[derive(Default)]
pub(crate) struct Picker<'a> {
    path: &'a str,
    is_valid: bool,
    steps: Vec<Step<'a>>,
    scratch: String,
}

impl<'a> Picker<'a> {
    /// Writes what `path` picks from `document` into the empty `text`, if both are sound and it picks anything.
    pub(crate) fn pick(&mut self, document: &str, path: &'a str, text: &mut String) -> Result<Option<()>> {
        if path != self.path {
            self.path = path;
            self.is_valid = self.parse_path()?;
        }
        if !self.is_valid {
            return Ok(None);
        }
        let mut output = Output { text, scratch: &mut self.scratch, depth: 0, gathering: 0 };
        let mut lexer = Lexer::of_string(document, Syntax::OF_FUNCTIONS);
        let is_found = lexer.first().and_then(|_| output.select(&mut lexer, Style::Raw, &self.steps));
        Ok(matches!(is_found, Ok(true)).then_some(()))
    }

    fn parse_path(&mut self) -> Result<bool> {
        self.steps.clear();
        let Some(mut rest) = self.path.strip_prefix('$') else { return Ok(false) };
        while let Some((step, after)) = step(rest)? {
            self.steps.push(step);
            rest = after;
        }
        Ok(rest.chars().all(is_space))
    }
}

struct Output<'a> {
    text: &'a mut String,
    scratch: &'a mut String,
    /// How many arrays are open in `text`, and how many of those may yet lose their brackets.
    depth: usize,
    gathering: usize,
}

impl Output<'_> {
    /// Writes what `path` picks from the value that starts with the current token, and says whether there is any.
    fn select(&mut self, lexer: &mut Lexer, style: Style, path: &[Step]) -> Result<bool, Problem> {
        match (lexer.token, path) {
            (Token::String, []) if style == Style::Raw => {
                self.text.push_str(lexer.resolve(lexer.string, self.scratch).as_str());
                Ok(true)
            }
            (Token::StartArray, []) if style == Style::Flat => Ok(self.each(lexer, style, path)? > 0),
            (_, []) => {
                self.separate();
                let last_plain = if self.gathering > 0 { char::MAX } else { LAST_PLAIN_IN_BYTES };
                lexer.rewrite(self.text, self.scratch, last_plain).map(|()| true)
            }
            (Token::StartObject, [Step::Name(name), rest @ ..]) => {
                let mut is_found = false;
                while lexer.next()? == Token::Name {
                    let is_wanted = !is_found && lexer.resolve(lexer.name, self.scratch).is(name);
                    if lexer.next()? != Token::Null && is_wanted {
                        is_found = self.select(lexer, style, rest)?;
                    } else {
                        lexer.skip_children()?;
                    }
                }
                Ok(is_found)
            }
            (Token::StartArray, [Step::Each, Step::Each, rest @ ..]) => Ok(self.array(lexer, Style::Flat, rest)?.1 > 0),
            (Token::StartArray, [Step::Each, rest @ ..]) if style == Style::Quoted => {
                Ok(self.array(lexer, style, rest)?.1 > 0)
            }
            (Token::StartArray, [Step::Each, rest @ ..]) => {
                let before = self.text.len();
                self.gathering += 1;
                let (open, found) = self.array(lexer, if style == Style::Raw { Style::Quoted } else { style }, rest)?;
                self.gathering -= 1;
                if found == 0 {
                    self.text.truncate(before);
                } else if found == 1 {
                    self.text.pop();
                    self.text.remove(open);
                }
                Ok(found > 0)
            }
            (Token::StartArray, [Step::Index(wanted), rest @ ..]) => {
                let style = if matches!(rest, [Step::Each, ..]) { Style::Quoted } else { style };
                let (mut index, mut is_found) = (0, false);
                while lexer.next()? != Token::EndArray {
                    if index == *wanted {
                        is_found = self.select(lexer, style, rest)?;
                    } else {
                        lexer.skip_children()?;
                    }
                    index += 1;
                }
                Ok(is_found)
            }
            _ => lexer.skip_children().map(|()| false),
        }
    }

    /// Writes what `path` picks from each element of an array, and says from how many it picked anything.
    fn each(&mut self, lexer: &mut Lexer, style: Style, path: &[Step]) -> Result<usize, Problem> {
        let mut found = 0;
        while lexer.next()? != Token::EndArray {
            found += usize::from(self.select(lexer, style, path)?);
        }
        Ok(found)
    }

    /// As [`Self::each`], in brackets. It also says where they open.
    fn array(&mut self, lexer: &mut Lexer, style: Style, path: &[Step]) -> Result<(usize, usize), Problem> {
        self.separate();
        let open = self.text.len();
        self.text.push('[');
        self.depth += 1;
        let found = self.each(lexer, style, path)?;
        self.depth -= 1;
        self.text.push(']');
        Ok((open, found))
    }

    fn separate(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with('[') {
            self.text.push(if self.depth == 0 { ' ' } else { ',' });
        }
    }
}
