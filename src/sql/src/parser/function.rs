//! Calls of functions.

use datafusion::sql::sqlparser::tokenizer::{Token, TokenWithSpan};

use super::reader::Reader;
use crate::error::{Result, SqlError};
use crate::plan::{Expr, Function, Plan, TableArgument};

#[rustfmt::skip]
const DATETIME_UNITS: [&str; 11] =
    ["YEAR", "QUARTER", "MONTH", "WEEK", "DAY", "DAYOFYEAR", "HOUR", "MINUTE", "SECOND", "MILLISECOND", "MICROSECOND"];

impl Reader<'_> {
    /// What follows the `name` of a function: its arguments and its clauses.
    pub fn call(&mut self, name: &str) -> Result<Expr> {
        let mut call = Function::new(name, Vec::new());
        self.expect("(")?;
        if !self.ends_item(1) {
            call.distinct = self.choice(&[("DISTINCT", true), ("ALL", false)]).unwrap_or_default();
        }
        if !self.sees(")") {
            call.args = self.separated(|this| this.argument(Self::expr))?;
        }
        call.ignore_nulls =
            matches!((&*call.name, &call.args[..]), ("first" | "last" | "any_value", [_])) && self.eat("IGNORE NULLS");
        self.expect(")")?;
        if self.eat("WITHIN GROUP ( ORDER BY") {
            call.within_group = self.separated(Self::sort_order)?;
            self.expect(")")?;
        }
        if self.eat("FILTER ( WHERE") {
            call.filter = Some(self.expr()?);
            self.expect(")")?;
        }
        call.ignore_nulls |= self.choice(&[("IGNORE NULLS", true), ("RESPECT NULLS", false)]).unwrap_or_default();
        if !self.ends_item(1) {
            call.over = self.after("OVER", Self::window)?;
        }
        Ok(Expr::Function(Box::new(call)))
    }

    /// `[name =>] value`
    fn argument(&mut self, value: fn(&mut Self) -> Result<Expr>) -> Result<Expr> {
        if *self.peek(1) != Token::RArrow {
            return value(self);
        }
        let name = self.identifier()?;
        self.expect("=>")?;
        Ok(Expr::Named { name, value: Box::new(value(self)?) })
    }

    /// The arguments of a function in `FROM`, with their parentheses.
    pub fn table_arguments(&mut self) -> Result<Vec<Expr>> {
        self.list_or_none(|this| {
            this.argument(|this| if this.eat("TABLE (") { this.table_argument() } else { this.expr() })
        })
    }

    /// What follows `TABLE (`.
    fn table_argument(&mut self) -> Result<Expr> {
        let input = if self.starts_query(0) || self.sees("(") { self.query()? } else { Plan::Table(self.name()?) };
        self.expect(")")?;
        let keys =
            match self.choice(&[("WITH SINGLE PARTITION", false), ("PARTITION BY", true), ("DISTRIBUTE BY", true)]) {
                Some(true) if self.sees("(") => Some(self.list(Self::expr)?),
                Some(true) => Some(vec![self.expr()?]),
                Some(false) => Some(Vec::new()),
                None => None,
            };
        let order = match keys.is_some() && (self.eat("ORDER BY") || self.eat("SORT BY")) {
            true if self.sees("(") => self.list(Self::sort_order)?,
            true => vec![self.sort_order()?],
            false => Vec::new(),
        };
        Ok(Expr::Table(Box::new(TableArgument { input, keys, order })))
    }

    /// The call that comes next, if it is of a function that has a grammar of its own.
    pub fn special_call(&mut self) -> Result<Option<Expr>> {
        let (Token::Word(word), Token::LParen) = (self.peek(0), self.peek(1)) else { return Ok(None) };
        let name = if word.quote_style.is_none() { word.value.to_ascii_lowercase() } else { return Ok(None) };
        let has_unit = || DATETIME_UNITS.iter().any(|unit| self.sees_at(2, unit)) && self.count_arguments() == 3;
        let read: fn(&mut Self, &str) -> Result<Expr> = match name.as_str() {
            "cast" | "try_cast" => Self::cast,
            "exists" if self.sees_query_at(1) => |this, _| Ok(Expr::Exists(Box::new(this.query()?))),
            "struct" if !self.sees_at(2, ")") => |this, name| Ok(Expr::call(name, this.separated(Self::aliased_expr)?)),
            "extract" if self.sees_at(3, "FROM") => |this, name| this.call_with_unit(name, "FROM"),
            "timestampadd" | "dateadd" | "date_add" if has_unit() => |this, _| this.call_with_unit("timestampadd", ","),
            "timestampdiff" | "datediff" | "date_diff" | "timediff" if has_unit() => {
                |this, _| this.call_with_unit("timestampdiff", ",")
            }
            "timestampadd" | "dateadd" | "date_add" | "timestampdiff" | "datediff" | "date_diff" | "timediff"
                if matches!(self.peek(2), Token::SingleQuotedString(_)) && self.count_arguments() == 3 =>
            {
                let message = format!("The unit of `{name}` is a word such as DAY, and takes no quotes.");
                return Err(SqlError::new("INVALID_PARAMETER_VALUE.DATETIME_UNIT", message));
            }
            "trim" if !self.sees_at(2, ")") => Self::trim,
            "substring" | "substr" | "position" | "overlay" if !self.sees_at(2, ")") => Self::call_with_keywords,
            "identifier" => return Err(SqlError::unsupported("IDENTIFIER of anything but strings and parameters")),
            _ => return Ok(None),
        };
        self.at += 1;
        self.nested(0, |this| this.enclosed(|this| read(this, &name))).map(Some)
    }

    /// Of the call that comes next, up to 3.
    fn count_arguments(&self) -> usize {
        let is_comma = |open: &mut usize, token: &TokenWithSpan| {
            *open = *open + usize::from(token.token == Token::LParen) - usize::from(token.token == Token::RParen);
            (*open > 0).then_some(*open == 1 && token.token == Token::Comma)
        };
        1 + self.tokens[self.at + 1..].iter().scan(0, is_comma).filter(|is_comma| *is_comma).take(2).count()
    }

    fn cast(&mut self, name: &str) -> Result<Expr> {
        let expr = Box::new(self.expr()?);
        self.expect("AS")?;
        Ok(Expr::Cast { expr, to: self.data_type()?, is_try: name == "try_cast" })
    }

    /// A word, which becomes a string, and after `separator` the other arguments.
    fn call_with_unit(&mut self, name: &str, separator: &str) -> Result<Expr> {
        let unit = if matches!(self.peek(0), Token::Word(_)) { self.identifier()? } else { self.string()? };
        self.expect(separator)?;
        Ok(Expr::call(name, [vec![Expr::string(unit)], self.exprs()?].concat()))
    }

    fn trim(&mut self, name: &str) -> Result<Expr> {
        let sides = [("BOTH", name), ("LEADING", "ltrim"), ("TRAILING", "rtrim")];
        let side = if matches!(self.peek(1), Token::RParen | Token::Comma) { None } else { self.choice(&sides) };
        let mut args = if self.sees("FROM") { Vec::new() } else { self.exprs()? };
        if args.len() < 2 && self.eat("FROM") {
            args.push(self.expr()?);
        } else if side.is_some() {
            return self.expected("FROM");
        }
        Ok(Expr::call(side.unwrap_or(name), args))
    }

    /// A call whose arguments either commas or keywords separate.
    fn call_with_keywords(&mut self, name: &str) -> Result<Expr> {
        let (keywords, argument): (&[&str], fn(&mut Self) -> _) = match name {
            "position" => (&["IN"], |this| this.nested(1, Self::value)),
            "overlay" => (&["PLACING", "FROM", "FOR"], Self::expr),
            _ => (&["FROM", "FOR"], Self::expr),
        };
        let (mut args, mut has_keyword) = (vec![argument(self)?], false);
        while !self.sees(")") {
            has_keyword = keywords.get(args.len() - 1).is_some_and(|keyword| self.eat(keyword));
            if !has_keyword {
                self.expect(",")?;
            }
            args.push(argument(self)?);
        }
        let name = match name {
            "position" if has_keyword => "locate",
            "substr" if has_keyword => "substring",
            other => other,
        };
        Ok(Expr::call(name, args))
    }
}
