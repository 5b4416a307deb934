//! `OVER` and `WINDOW`.

use std::collections::HashMap;

use datafusion::sql::sqlparser::tokenizer::Token;

use super::reader::Reader;
use crate::error::{Result, SqlError};
use crate::limits::{self, MAX_TERMS};
use crate::plan::{Frame, FrameBound, Window};

/// The `WINDOW` clause of the `SELECT` that is being read. It comes after the calls that use it, so the first of them
/// looks ahead for it, and each reads its window from there.
#[derive(Default)]
pub(super) struct NamedWindows {
    /// The token from which to look, until that is done.
    search_from: Option<usize>,
    /// The token at which each definition starts.
    starts: HashMap<String, usize>,
}

impl NamedWindows {
    /// Those of the select list that starts at the token `at`.
    pub fn after(at: usize) -> Self {
        Self { search_from: Some(at), starts: HashMap::new() }
    }
}

impl Reader<'_> {
    /// What follows `OVER`.
    pub fn window(&mut self) -> Result<Window> {
        let Some(name) = self.window_name()? else { return self.window_definition() };
        if let Some(start) = self.windows.search_from.take() {
            self.windows.starts = self.elsewhere(start, Self::find_window_clause)?;
        }
        let Some(&start) = self.windows.starts.get(&name) else {
            let message = format!("The WINDOW clause does not define `{name}`.");
            return Err(SqlError::new("MISSING_WINDOW_SPECIFICATION", message));
        };
        self.elsewhere(start, Self::window_definition)
    }

    /// Reads from the token `start`, and comes back.
    fn elsewhere<T>(&mut self, start: usize, read: fn(&mut Self) -> Result<T>) -> Result<T> {
        let here = std::mem::replace(&mut self.at, start);
        let result = self.nested(1, read)?;
        self.repeated += std::mem::replace(&mut self.at, here) - start;
        if self.repeated > 10 * MAX_TERMS + self.tokens.len() {
            return Err(limits::exceeded("The named windows of a query are too long when written out.".to_owned()));
        }
        Ok(result)
    }

    fn find_window_clause(&mut self) -> Result<HashMap<String, usize>> {
        let mut open = 0;
        while open > 0 || !self.sees_window_clause() {
            match self.peek(0) {
                Token::LParen => open += 1,
                Token::RParen if open > 0 => open -= 1,
                Token::RParen | Token::EOF => break,
                _ if open == 0 && (self.sees("SELECT") || self.sees("|>")) => break,
                _ => {}
            }
            self.at += 1;
        }
        self.window_clause()
    }

    pub fn sees_window_clause(&self) -> bool {
        self.sees("WINDOW") && self.sees_at(2, "AS")
    }

    /// `[WINDOW name AS window, ...]`, as the token at which each window is defined.
    pub fn window_clause(&mut self) -> Result<HashMap<String, usize>> {
        let invalid = |class: &str, message: String| SqlError::new(format!("INVALID_SQL_SYNTAX.{class}"), message);
        if !self.sees_window_clause() {
            return Ok(HashMap::new());
        }
        self.at += 1;
        let definitions = self.separated(|this| {
            let name = this.identifier()?;
            this.expect("AS")?;
            let (start, other) = (this.at, this.window_name()?);
            if other.is_none() {
                this.window_definition()?;
            }
            Ok((name, (start, other)))
        })?;
        let (count, definitions) = (definitions.len(), definitions.into_iter().collect::<HashMap<_, _>>());
        if definitions.len() < count {
            return Err(invalid("REPETITIVE_WINDOW_DEFINITION", "WINDOW defines a name twice.".to_owned()));
        }
        let start = |(name, (start, other)): (&String, &(usize, Option<String>))| match other {
            None => Ok((name.clone(), *start)),
            Some(other) => match definitions.get(other) {
                Some((start, None)) => Ok((name.clone(), *start)),
                Some(_) => Err(invalid("INVALID_WINDOW_REFERENCE", format!("`{other}` only names another window."))),
                None => Err(invalid("UNRESOLVED_WINDOW_REFERENCE", format!("WINDOW does not define `{other}`."))),
            },
        };
        definitions.iter().map(start).collect()
    }

    /// `name` or `(name)`, if one comes next.
    fn window_name(&mut self) -> Result<Option<String>> {
        match (self.peek(0), self.peek(1), self.peek(2)) {
            (Token::LParen, Token::Word(_), Token::RParen) => self.enclosed(Self::identifier).map(Some),
            (Token::LParen, ..) => Ok(None),
            _ => self.identifier().map(Some),
        }
    }

    fn window_definition(&mut self) -> Result<Window> {
        self.expect("(")?;
        let keys = self.choice(&[("PARTITION BY", true), ("DISTRIBUTE BY", true), ("CLUSTER BY", false)]);
        let partition_by = if keys.is_some() { self.exprs()? } else { Vec::new() };
        let is_ordered = keys != Some(false) && (self.eat("ORDER BY") || self.eat("SORT BY"));
        let order_by = if is_ordered { self.separated(Self::sort_order)? } else { Vec::new() };
        let frame = self.choice(&[("ROWS", true), ("RANGE", false)]).map(|rows| self.frame(rows)).transpose()?;
        self.expect(")").map(|()| Window { partition_by, order_by, frame })
    }

    fn frame(&mut self, rows: bool) -> Result<Frame> {
        let (has_end, start) = (self.eat("BETWEEN"), self.frame_bound()?);
        let end = if has_end { self.expect("AND").and_then(|()| self.frame_bound())? } else { FrameBound::CurrentRow };
        Ok(Frame { rows, start, end })
    }

    fn frame_bound(&mut self) -> Result<FrameBound> {
        if self.eat("CURRENT ROW") {
            return Ok(FrameBound::CurrentRow);
        }
        let offset = if self.eat("UNBOUNDED") { None } else { Some(self.expr()?) };
        if self.eat("PRECEDING") {
            return Ok(FrameBound::Preceding(offset));
        }
        self.expect("FOLLOWING").map(|()| FrameBound::Following(offset))
    }
}
