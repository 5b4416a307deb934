//! The expressions that hold no operator outside their own brackets: literals, names, `CASE` and the like.

use datafusion::sql::sqlparser::tokenizer::Token;

use super::data_type::interval_field;
use super::reader::Reader;
use crate::error::{Result, SqlError};
use crate::plan::{Expr, Literal};

const INTERVAL_UNITS: [&str; 10] =
    ["year", "month", "week", "day", "hour", "minute", "second", "millisecond", "microsecond", "nanosecond"];

impl Reader<'_> {
    pub fn primary(&mut self) -> Result<Expr> {
        if let Some(constant) = self.literal()? {
            return Ok(Expr::Literal(constant));
        }
        match (self.peek(0), self.peek(1)) {
            (Token::Placeholder(_), _) | (Token::Colon, Token::Word(_)) if !self.sees("$") => {
                let name = if self.sees(":") { format!(":{}", self.peek(1)) } else { self.peek(0).to_string() };
                Err(SqlError::new("UNBOUND_SQL_PARAMETER", format!("The parameter {name} has no value.")))
            }
            (Token::Mul, _) => self.star(Vec::new()),
            (Token::LParen, _) if self.sees_query() => Ok(Expr::ScalarSubquery(Box::new(self.enclosed(Self::query)?))),
            (Token::Word(_), Token::Arrow) => self.lambda(),
            (Token::LParen, _) if self.sees_parameters() => self.lambda(),
            (Token::LParen, _) => self.row(),
            (Token::Word(_), _) if self.sees("CASE") && !self.ends_item(1) => self.case(),
            (Token::Word(_), Token::Word(_)) if self.sees("FROM") && self.ends_item(2) && !self.sees_at(1, "FROM") => {
                let message = "The select list ends in a comma. Take out the one before FROM.";
                Err(SqlError::new("TRAILING_COMMA_IN_SELECT", message))
            }
            (Token::Word(_), _) if (self.sees("FROM") || self.sees("SELECT")) && !self.ends_item(1) => {
                self.expected("an expression")
            }
            (Token::Word(_), _) => self.named(),
            _ => self.expected("an expression"),
        }
    }

    /// A column, a star after a qualifier, or a call.
    fn named(&mut self) -> Result<Expr> {
        if let Some(call) = self.special_call()? {
            return Ok(call);
        }
        let mut name = vec![self.identifier()?];
        while self.eat(".") {
            if self.sees("*") {
                return self.star(name);
            }
            name.push(self.identifier()?);
        }
        if self.sees("(") { self.call(&name.join(".")) } else { Ok(Expr::Column(name)) }
    }

    fn star(&mut self, qualifier: Vec<String>) -> Result<Expr> {
        self.expect("*")?;
        let has_list = self.sees("EXCEPT (") && !self.sees_query_at(1) && self.eat("EXCEPT");
        Ok(Expr::Star { qualifier, except: if has_list { self.list(Self::name)? } else { Vec::new() } })
    }

    /// `(value)` or `(a, b)`
    fn row(&mut self) -> Result<Expr> {
        self.expect("(")?;
        let first = self.expr()?;
        if self.eat(")") {
            self.row_end += usize::from(self.row_end + 1 == self.at);
            return Ok(first);
        }
        let mut fields = vec![self.alias(first)?];
        self.expect(",")?;
        fields.extend(self.separated(Self::aliased_expr)?);
        self.expect(")")?;
        self.row_end = self.at;
        let named = |(index, field): (usize, Expr)| match field {
            Expr::Alias { ref name, .. } => [Expr::string(name), field],
            Expr::Column(name) => [Expr::string(&name[name.len() - 1]), Expr::Column(name)],
            field => [Expr::string(format!("col{}", index + 1)), field],
        };
        Ok(Expr::call("named_struct", fields.into_iter().enumerate().flat_map(named).collect::<Vec<_>>()))
    }

    /// Whether `(a, b) ->` comes next.
    fn sees_parameters(&self) -> bool {
        let is_name = |at: &usize| matches!(self.peek(*at), Token::Word(_));
        let last = (1..).step_by(2).take_while(is_name).find(|at| *self.peek(at + 1) != Token::Comma);
        last.is_some_and(|last| last > 1 && self.sees_at(last + 1, ") ->"))
    }

    fn lambda(&mut self) -> Result<Expr> {
        let params = if self.sees("(") { self.list(Self::identifier)? } else { vec![self.identifier()?] };
        self.expect("->")?;
        Ok(Expr::Lambda { params, body: Box::new(self.expr()?), hides_columns: true })
    }

    fn case(&mut self) -> Result<Expr> {
        self.expect("CASE")?;
        let operand = if self.sees("WHEN") { None } else { Some(Box::new(self.expr()?)) };
        let mut branches = Vec::new();
        while branches.is_empty() || self.sees("WHEN") {
            self.expect("WHEN")?;
            let when = self.expr()?;
            self.expect("THEN")?;
            branches.push((when, self.expr()?));
        }
        let otherwise = self.after("ELSE", Self::expr)?.map(Box::new);
        self.expect("END").map(|()| Expr::Case { operand, branches, otherwise })
    }

    fn literal(&mut self) -> Result<Option<Literal>> {
        let (constant, length) = match (self.peek(0), self.peek(1)) {
            (Token::Number(digits, _), _) => (Literal::Number(digits.clone()), 1),
            (Token::Minus, Token::Number(digits, _)) => (Literal::Number(format!("-{digits}")), 2),
            (Token::SingleQuotedString(_), _) => (Literal::String(self.string()?), 0),
            (Token::HexStringLiteral(digits), _) => (typed_literal("X", digits.clone())?, 1),
            (Token::Word(_), _) if self.sees("NULL") => (Literal::Null, 1),
            (Token::Word(_), _) if self.sees("TRUE") || self.sees("FALSE") => (Literal::Boolean(self.sees("TRUE")), 1),
            (Token::Word(_), _) if self.sees("INTERVAL") && self.amount_and_unit(1).is_some() => (self.interval()?, 0),
            (Token::Word(word), Token::SingleQuotedString(_)) if !self.sees("CASE") && !self.sees("FROM") => {
                self.at += 1;
                (typed_literal(&word.value, self.string()?)?, 0)
            }
            _ => return Ok(None),
        };
        self.at += length;
        Ok(Some(constant))
    }

    /// `INTERVAL amount unit ...` or `INTERVAL amount unit TO unit`
    fn interval(&mut self) -> Result<Literal> {
        self.expect("INTERVAL")?;
        let mut parts = Vec::new();
        while let Some((amount, unit, length)) = self.amount_and_unit(0) {
            let is_string = matches!(self.peek(length - 2), Token::SingleQuotedString(_));
            if amount.contains(char::is_alphabetic) {
                let message = format!("The amount of an interval must be a number, and not '{amount}'.");
                return Err(SqlError::new("_LEGACY_ERROR_TEMP_0026", message));
            }
            self.at += length;
            if self.eat("TO") {
                let (from, to) = (interval_field(unit)?, interval_field(&self.identifier()?)?);
                return if !parts.is_empty() || self.amount_and_unit(0).is_some() {
                    Err(SqlError::new("_LEGACY_ERROR_TEMP_0024", "An interval with TO can have no other part."))
                } else if is_string {
                    Ok(Literal::IntervalRange { text: amount, from, to })
                } else {
                    Err(SqlError::new("_LEGACY_ERROR_TEMP_0027", "The value of an interval with TO must be a string."))
                };
            }
            parts.push((amount, unit.to_owned()));
        }
        Ok(Literal::Interval(parts))
    }

    /// The signed number or string that is so far ahead, the unit after it, and how many tokens they take.
    fn amount_and_unit(&self, ahead: usize) -> Option<(String, &'static str, usize)> {
        let sign = usize::from(matches!(self.peek(ahead), Token::Plus | Token::Minus));
        let (Token::Number(text, _) | Token::SingleQuotedString(text)) = self.peek(ahead + sign) else { return None };
        let is_unit =
            |unit: &&str| self.sees_at(ahead + sign + 1, unit) || self.sees_at(ahead + sign + 1, &format!("{unit}s"));
        let unit = INTERVAL_UNITS.into_iter().find(is_unit)?;
        let negated = || text.strip_prefix('-').map_or(format!("-{text}"), Into::into);
        Some((if *self.peek(ahead) == Token::Minus { negated() } else { text.clone() }, unit, sign + 2))
    }
}

fn typed_literal(type_name: &str, text: String) -> Result<Literal> {
    match type_name.to_ascii_uppercase().as_str() {
        "DATE" => Ok(Literal::Date(text)),
        "TIMESTAMP" | "TIMESTAMP_LTZ" => Ok(Literal::Timestamp(text)),
        "TIMESTAMP_NTZ" => Ok(Literal::TimestampNtz(text)),
        "INTERVAL" => Ok(Literal::IntervalText(text)),
        "X" => {
            let invalid = |_| SqlError::new("INVALID_TYPED_LITERAL", format!("X'{text}' is not hexadecimal."));
            let padding = if text.len() % 2 == 1 { "0" } else { "" };
            hex::decode(format!("{padding}{text}")).map(Literal::Binary).map_err(invalid)
        }
        "TIME" => Ok(Literal::Time(text)),
        other => {
            let message = format!(
                "Literals of the type \"{other}\" are not supported. Supported types are DATE, TIMESTAMP_NTZ, \
                 TIMESTAMP_LTZ, TIMESTAMP, INTERVAL and X."
            );
            Err(SqlError::new("UNSUPPORTED_TYPED_LITERAL", message))
        }
    }
}
