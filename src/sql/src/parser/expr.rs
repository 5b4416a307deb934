//! Expressions, from the loosest operators to the tightest.

use datafusion::sql::sqlparser::tokenizer::Token;

use super::reader::Reader;
use super::tokens::is_word;
use crate::error::{Result, SqlError};
use crate::plan::{Expr, Literal, NamedExpr};

/// The function that a binary operator calls, and how tightly it binds.
fn binary_operator(token: &Token, next: &Token) -> Option<(&'static str, u8)> {
    Some(match (token, next) {
        (Token::Eq | Token::DoubleEq, _) => ("=", 1),
        (Token::Neq, _) => ("!=", 1),
        (Token::Spaceship, _) => ("<=>", 1),
        (Token::Lt, _) => ("<", 1),
        (Token::Gt, _) => (">", 1),
        (Token::LtEq, _) | (Token::ExclamationMark, Token::Gt) => ("<=", 1),
        (Token::GtEq, _) | (Token::ExclamationMark, Token::Lt) => (">=", 1),
        (Token::Pipe, _) => ("|", 2),
        (Token::Caret, _) => ("^", 3),
        (Token::Ampersand, _) => ("&", 4),
        (Token::ShiftLeft, _) => ("<<", 5),
        (Token::ShiftRight, Token::Gt) => (">>>", 5),
        (Token::ShiftRight, _) => (">>", 5),
        (Token::Plus, _) => ("+", 6),
        (Token::Minus, _) => ("-", 6),
        (Token::StringConcat, _) => ("concat", 6),
        (Token::Mul, _) => ("*", 7),
        (Token::Div, _) => ("/", 7),
        (Token::Mod, _) => ("%", 7),
        _ if is_word(token, "DIV") => ("div", 7),
        _ => return None,
    })
}

impl Reader<'_> {
    pub fn expr(&mut self) -> Result<Expr> {
        self.nested(1, |this| this.chain("or", |this| this.chain("and", Self::negation)))
    }

    pub fn exprs(&mut self) -> Result<Vec<Expr>> {
        self.separated(Self::expr)
    }

    /// `expr [[AS] name | [AS] (name, ...)]`
    pub fn named_expr(&mut self) -> Result<NamedExpr> {
        self.aliased_expr().map(|expr| match expr {
            Expr::Alias { expr, name, .. } => NamedExpr { expr: *expr, alias: Some(name) },
            expr => expr.into(),
        })
    }

    /// The same, with any alias inside the expression.
    pub fn aliased_expr(&mut self) -> Result<Expr> {
        self.expr().and_then(|expr| self.alias(expr))
    }

    /// `expr` under the alias that comes next, if one does.
    pub fn alias(&mut self, expr: Expr) -> Result<Expr> {
        let is_explicit = !matches!(self.peek(1), Token::Comma | Token::RParen | Token::EOF) && self.eat("AS");
        Ok(if self.sees("(") {
            Expr::Aliases { expr: Box::new(expr), names: self.list(Self::identifier)? }
        } else if is_explicit || self.sees_alias() {
            Expr::Alias { expr: Box::new(expr), name: self.plain_identifier()?, metadata: None }
        } else {
            expr
        })
    }

    /// Balances a chain of `AND` or of `OR`, as Spark does, so that its length is not limited.
    fn chain(&mut self, operator: &str, operand: fn(&mut Self) -> Result<Expr>) -> Result<Expr> {
        self.nested(0, |this| {
            let mut operands = vec![operand(this)?];
            while this.eat(operator) {
                operands.push(operand(this)?);
            }
            this.deepen(operands.len().next_power_of_two().ilog2() as usize)?;
            Ok(Expr::balanced(operator, operands))
        })
    }

    fn negation(&mut self) -> Result<Expr> {
        if !self.ends_item(1) && (self.eat("NOT") || self.eat("!")) {
            return self.nested(1, Self::negation).map(not);
        }
        self.nested(0, |this| {
            let (value, end) = (this.value()?, this.at);
            let tested = this.predicate(value)?;
            this.deepen(usize::from(this.at > end)).map(|()| tested)
        })
    }

    /// The test of `value`, if one follows.
    fn predicate(&mut self, value: Expr) -> Result<Expr> {
        let end = self.at;
        if let Some(negated) = self.choice(&[("IS NOT", true), ("IS", false)]) {
            let equals = |value, other| Expr::call("<=>", [value, other]);
            return Ok(if self.eat("NULL") {
                Expr::call(if negated { "isnotnull" } else { "isnull" }, [value])
            } else if self.eat("UNKNOWN") {
                Expr::call(if negated { "isnotunknown" } else { "isunknown" }, [value])
            } else if let Some(truth) = self.choice(&[("TRUE", true), ("FALSE", false)]) {
                not_if(negated, equals(value, Expr::Literal(Literal::Boolean(truth))))
            } else {
                self.expect("DISTINCT FROM")?;
                not_if(!negated, equals(value, self.value()?))
            });
        }
        let negated = self.sees("NOT");
        let kinds = ["between", "in", "rlike", "regexp", "like", "ilike"];
        let Some(kind) = kinds.into_iter().find(|kind| self.sees_at(negated.into(), kind)) else { return Ok(value) };
        self.at += usize::from(negated) + 1;
        let test = match kind {
            "between" => {
                let low = self.value()?;
                self.expect("AND")?;
                Expr::call(kind, [value, low, self.value()?])
            }
            "in" if self.sees_query() => {
                Expr::InSubquery { values: self.fields_of(value, end), query: Box::new(self.enclosed(Self::query)?) }
            }
            "in" => Expr::call(kind, std::iter::once(value).chain(self.list(Self::expr)?).collect::<Vec<_>>()),
            "rlike" | "regexp" => Expr::call("rlike", [value, self.value()?]),
            _ if let Some(all) = self.choice(&[("ANY (", false), ("SOME (", false), ("ALL (", true)]) => {
                let (value, patterns) = (Box::new(value), self.exprs()?);
                self.expect(")")?;
                return Ok(Expr::MultiLike { value, patterns, all, negated, ignore_case: kind == "ilike" });
            }
            _ => {
                let mut args = vec![value, self.value()?];
                if let Some(escape) = self.after("ESCAPE", Self::string)? {
                    if escape.encode_utf16().count() != 1 {
                        return Err(SqlError::new(
                            "INVALID_ESC",
                            format!("ESCAPE takes one character, not '{escape}'."),
                        ));
                    }
                    args.push(Expr::string(escape));
                }
                Expr::call(kind, args)
            }
        };
        Ok(not_if(negated, test))
    }

    /// The fields of `row`, which ended before the token `end`, if it is `(a, b)` or `struct(a, b)`. Otherwise itself.
    pub fn fields_of(&self, row: Expr, end: usize) -> Vec<Expr> {
        match row {
            Expr::Function(call) if call.name == "struct" => call.args,
            Expr::Function(call) if call.name == "named_struct" && self.row_end == end => {
                call.args.into_iter().skip(1).step_by(2).collect()
            }
            value => vec![value],
        }
    }

    /// An expression with no predicate and no logical operator outside parentheses.
    pub fn value(&mut self) -> Result<Expr> {
        self.operation(1)
    }

    /// Operands and the operators between them that bind at least so tightly.
    fn operation(&mut self, loosest: u8) -> Result<Expr> {
        self.nested(0, |this| {
            let mut left = this.operand()?;
            while let Some((name, binding)) = binary_operator(this.peek(0), this.peek(1)).filter(|it| it.1 >= loosest) {
                this.at += 1 + usize::from(name == ">>>" || this.sees("!"));
                let args = [left, this.operation(binding + 1)?];
                left = if name == "!=" { not(Expr::call("=", args)) } else { Expr::call(name, args) };
                this.deepen(1)?;
            }
            Ok(left)
        })
    }

    fn operand(&mut self) -> Result<Expr> {
        // A sign is part of a literal, so -2147483648 is an INT.
        if !matches!((self.peek(0), self.peek(1)), (Token::Minus, Token::Number(..)))
            && let Some(name) = self.choice(&[("-", "unary-"), ("+", "positive"), ("~", "~")])
        {
            return Ok(Expr::call(name, [self.nested(1, Self::operand)?]));
        }
        let mut parent = self.primary()?;
        loop {
            parent = match (self.peek(0), self.peek(1)) {
                (Token::Period | Token::LBracket, _) => {
                    let key = if self.eat(".") { Expr::string(self.identifier()?) } else { self.subscript()? };
                    Expr::Extract { parent: Box::new(parent), key: Box::new(key) }
                }
                (Token::DoubleColon, _) => {
                    self.at += 1;
                    Expr::Cast { expr: Box::new(parent), to: self.data_type()?, is_try: false }
                }
                (Token::Colon, Token::Word(_) | Token::LBracket) => self.path_in_variant(parent)?,
                (_, Token::Word(_)) if self.sees("COLLATE") => {
                    self.at += 1;
                    let name = self.name()?.join(".");
                    let upper = name.to_uppercase();
                    if upper.strip_prefix("SYSTEM.BUILTIN.").unwrap_or(&upper) != "UTF8_BINARY" {
                        return Err(SqlError::unsupported(format!("the collation {upper}")));
                    }
                    Expr::call("collate:", [parent, Expr::string(name)])
                }
                _ => return Ok(parent),
            };
            self.deepen(1)?;
        }
    }

    fn subscript(&mut self) -> Result<Expr> {
        self.expect("[")?;
        let key = self.nested(1, Self::value)?;
        self.expect("]").map(|()| key)
    }

    /// `variant:a.b[0]['c']`, which is named after its last key.
    fn path_in_variant(&mut self, variant: Expr) -> Result<Expr> {
        let (mut path, mut last_key) = (String::from("$"), None);
        loop {
            match (self.peek(0), self.peek(1), self.peek(2)) {
                (Token::Colon, Token::LBracket, _) if path.len() == 1 => self.at += 1,
                (separator @ (Token::Colon | Token::Period), Token::Word(key), _)
                    if (*separator == Token::Colon) == (path.len() == 1) =>
                {
                    path += &format!(".{}", key.value);
                    (last_key, self.at) = (key.value.rsplit('.').next().map(str::to_owned), self.at + 2);
                }
                (Token::LBracket, Token::Number(index, _), Token::RBracket) => {
                    path += &format!("[{index}]");
                    self.at += 3;
                }
                (Token::LBracket, Token::SingleQuotedString(key), Token::RBracket) => {
                    path += &if key.contains('\'') { format!("[\"{key}\"]") } else { format!("['{key}']") };
                    (last_key, self.at) = (Some(key.clone()), self.at + 3);
                }
                _ if path.len() == 1 => return self.expected("a key or an index"),
                _ => break,
            }
        }
        let expr = Expr::call("variant:", [variant, Expr::string(path)]);
        Ok(match last_key {
            Some(name) => Expr::Alias { expr: Box::new(expr), name, metadata: None },
            None => expr,
        })
    }
}

fn not(expr: Expr) -> Expr {
    Expr::call("not", [expr])
}

fn not_if(negated: bool, expr: Expr) -> Expr {
    if negated { not(expr) } else { expr }
}
