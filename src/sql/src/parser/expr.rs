//! Expressions.

use datafusion::sql::sqlparser::ast::{self, BinaryOperator, Expr as Ast, UnaryOperator, Value};

use super::data_type::{data_type, interval_field};
use super::{Converter, foreign, identifier, reject_foreign, syntax_error};
use crate::error::{Result, SqlError};
use crate::plan::{Expr, Literal};

impl Converter {
    pub(super) fn exprs(&mut self, exprs: impl IntoIterator<Item = Ast>) -> Result<Vec<Expr>> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    pub(super) fn expr(&mut self, expr: Ast) -> Result<Expr> {
        self.nested(1, |this| this.convert(expr))
    }

    fn call(&mut self, name: &str, args: impl IntoIterator<Item = Ast>) -> Result<Expr> {
        Ok(Expr::call(name, self.exprs(args)?))
    }

    fn convert(&mut self, expr: Ast) -> Result<Expr> {
        let boolean = |value| Ast::value(Value::Boolean(value));
        match expr {
            Ast::Identifier(name) => Ok(Expr::Column(vec![identifier(name)?])),
            Ast::CompoundIdentifier(parts) => {
                parts.into_iter().map(identifier).collect::<Result<_>>().map(Expr::Column)
            }
            Ast::Nested(inner) => self.convert(*inner),
            Ast::Value(value) => literal(value.value).map(Expr::Literal),
            Ast::Prefixed { prefix, value } => Ok(Expr::Literal(match *value {
                Ast::Tuple(parts) => {
                    let parts = parts.into_iter().map(string).collect::<Result<Vec<_>>>()?;
                    Literal::Interval(parts.chunks_exact(2).map(|pair| (pair[0].clone(), pair[1].clone())).collect())
                }
                text => typed_literal(&prefix.value, string(text)?)?,
            })),
            Ast::Interval(ast::Interval { value, leading_field: Some(from), last_field: Some(to), .. }) => {
                Ok(Expr::Literal(Literal::IntervalRange {
                    text: string(*value)?,
                    from: interval_field(&from.to_string())?,
                    to: interval_field(&to.to_string())?,
                }))
            }
            Ast::BinaryOp { left, op: op @ (BinaryOperator::And | BinaryOperator::Or), right } => {
                self.chain(*left, op, *right)
            }
            Ast::BinaryOp { left, op: BinaryOperator::NotEq, right } => self.call("=", [*left, *right]).map(not),
            Ast::BinaryOp { left, op, right } => self.call(binary_operator(&op)?, [*left, *right]),
            Ast::UnaryOp { op, expr } => match op {
                UnaryOperator::Not => self.call("not", [*expr]),
                UnaryOperator::Minus => self.call("unary-", [*expr]),
                UnaryOperator::Plus => self.call("positive", [*expr]),
                UnaryOperator::BitwiseNot => self.call("~", [*expr]),
                other => Err(foreign(format!("the operator {other}"))),
            },
            Ast::IsNull(expr) => self.call("isnull", [*expr]),
            Ast::IsNotNull(expr) => self.call("isnotnull", [*expr]),
            Ast::IsUnknown(expr) => self.call("isunknown", [*expr]),
            Ast::IsNotUnknown(expr) => self.call("isnotunknown", [*expr]),
            Ast::IsTrue(expr) => self.call("<=>", [*expr, boolean(true)]),
            Ast::IsNotTrue(expr) => self.call("<=>", [*expr, boolean(true)]).map(not),
            Ast::IsFalse(expr) => self.call("<=>", [*expr, boolean(false)]),
            Ast::IsNotFalse(expr) => self.call("<=>", [*expr, boolean(false)]).map(not),
            Ast::IsDistinctFrom(left, right) => self.call("<=>", [*left, *right]).map(not),
            Ast::IsNotDistinctFrom(left, right) => self.call("<=>", [*left, *right]),
            Ast::Between { expr, negated, low, high } => {
                Ok(not_if(negated, self.call("between", [*expr, *low, *high])?))
            }
            Ast::InList { expr, list, negated } => {
                Ok(not_if(negated, self.call("in", [*expr].into_iter().chain(list))?))
            }
            Ast::InSubquery { expr, subquery, negated } => {
                let values = match *expr {
                    Ast::Tuple(values) => self.exprs(values)?,
                    value => vec![self.expr(value)?],
                };
                Ok(not_if(negated, Expr::InSubquery { values, query: Box::new(self.query(*subquery)?) }))
            }
            Ast::Exists { subquery, negated } => Ok(not_if(negated, Expr::Exists(Box::new(self.query(*subquery)?)))),
            Ast::Subquery(query) => Ok(Expr::ScalarSubquery(Box::new(self.query(*query)?))),
            Ast::Like { negated, any: false, expr, pattern, escape_char } => {
                self.like("like", negated, *expr, *pattern, escape_char.map(|it| *it))
            }
            Ast::ILike { negated, any: false, expr, pattern, escape_char } => {
                self.like("ilike", negated, *expr, *pattern, escape_char.map(|it| *it))
            }
            Ast::RLike { negated, expr, pattern, regexp: _ } => {
                Ok(not_if(negated, self.call("rlike", [*expr, *pattern])?))
            }
            Ast::Cast { kind, expr, data_type: to, format } => {
                reject_foreign(&[(kind == ast::CastKind::SafeCast, "SAFE_CAST"), (format.is_some(), "FORMAT")])?;
                Ok(Expr::Cast {
                    expr: Box::new(self.expr(*expr)?),
                    to: data_type(to)?,
                    is_try: kind == ast::CastKind::TryCast,
                })
            }
            Ast::Case { case_token: _, end_token: _, operand, conditions, else_result } => {
                let operand = operand.map(|operand| self.expr(*operand).map(Box::new)).transpose()?;
                let branch = |ast::CaseWhen { condition, result }| Ok((self.expr(condition)?, self.expr(result)?));
                let branches = conditions.into_iter().map(branch).collect::<Result<_>>()?;
                let otherwise = else_result.map(|result| self.expr(*result).map(Box::new)).transpose()?;
                Ok(Expr::Case { operand, branches, otherwise })
            }
            Ast::Function(call) => self.function(call),
            Ast::Tuple(fields) => {
                let named = |(index, field): (usize, Expr)| {
                    let column = if let Expr::Column(name) = &field { name.last().cloned() } else { None };
                    [Expr::Literal(Literal::String(column.unwrap_or_else(|| format!("col{}", index + 1)))), field]
                };
                Ok(Expr::call(
                    "named_struct",
                    self.exprs(fields)?.into_iter().enumerate().flat_map(named).collect::<Vec<_>>(),
                ))
            }
            Ast::CompoundFieldAccess { root, access_chain } => {
                self.nested(access_chain.len(), |this| this.access(*root, access_chain))
            }
            Ast::JsonAccess { .. } => Err(SqlError::unsupported("the path operator (:)")),
            Ast::Collate { .. } => Err(SqlError::unsupported("COLLATE")),
            Ast::AllOp { .. } | Ast::AnyOp { .. } => Err(foreign("a comparison with ALL or ANY")),
            other => Err(foreign(other)),
        }
    }

    /// `root.field[key]` and the like.
    fn access(&mut self, root: Ast, chain: Vec<ast::AccessExpr>) -> Result<Expr> {
        let mut parent = self.expr(root)?;
        for access in chain {
            let key = match (access, &mut parent) {
                (ast::AccessExpr::Dot(Ast::Identifier(field)), Expr::Column(name)) => {
                    name.push(identifier(field)?);
                    continue;
                }
                (ast::AccessExpr::Dot(Ast::Identifier(field)), _) => Expr::string(identifier(field)?),
                (ast::AccessExpr::Subscript(ast::Subscript::Index { index }), _) => self.expr(index)?,
                (other, _) => return Err(foreign(other)),
            };
            parent = Expr::Extract { parent: Box::new(parent), key: Box::new(key) };
        }
        Ok(parent)
    }

    /// Balances a chain of `AND` or of `OR`, as Spark does, so that its length is not limited.
    fn chain(&mut self, mut left: Ast, op: BinaryOperator, right: Ast) -> Result<Expr> {
        let mut operands = vec![right];
        loop {
            match left {
                Ast::BinaryOp { left: rest, op: next, right } if next == op => {
                    operands.push(*right);
                    left = *rest;
                }
                first => break operands.push(first),
            }
        }
        let levels = operands.len().ilog2() as usize;
        let operands = self.nested(levels, |this| this.exprs(operands.into_iter().rev()))?;
        Ok(Expr::balanced(if op == BinaryOperator::And { "and" } else { "or" }, operands))
    }

    fn like(&mut self, name: &str, negated: bool, value: Ast, pattern: Ast, escape: Option<Ast>) -> Result<Expr> {
        let (value, pattern) = (self.expr(value)?, self.expr(pattern)?);
        let mut args = match pattern {
            // `LIKE ANY (...)` was read as a call of `any`.
            Expr::Function(list) if matches!(list.name.as_str(), "any" | "some" | "all") => {
                if list.args.is_empty() || !list.is_plain() || escape.is_some() {
                    return Err(syntax_error("LIKE ANY and LIKE ALL take one or more patterns, and no ESCAPE"));
                }
                let (all, ignore_case) = (list.name == "all", name == "ilike");
                return Ok(Expr::MultiLike { value: Box::new(value), patterns: list.args, all, negated, ignore_case });
            }
            pattern => vec![value, pattern],
        };
        if let Some(escape) = escape {
            let escape = string(escape)?;
            if escape.chars().count() != 1 {
                return Err(SqlError::new(
                    "INVALID_ESC",
                    format!("The escape string '{escape}' must be one character."),
                ));
            }
            args.push(Expr::Literal(Literal::String(escape)));
        }
        Ok(not_if(negated, Expr::call(name, args)))
    }
}

fn not(expr: Expr) -> Expr {
    Expr::call("not", [expr])
}

fn not_if(negated: bool, expr: Expr) -> Expr {
    if negated { not(expr) } else { expr }
}

fn binary_operator(op: &BinaryOperator) -> Result<&'static str> {
    Ok(match op {
        BinaryOperator::Plus => "+",
        BinaryOperator::Minus => "-",
        BinaryOperator::Multiply => "*",
        BinaryOperator::Divide => "/",
        BinaryOperator::Modulo => "%",
        BinaryOperator::MyIntegerDivide => "div",
        BinaryOperator::StringConcat => "concat",
        BinaryOperator::Eq => "=",
        BinaryOperator::Spaceship => "<=>",
        BinaryOperator::Lt => "<",
        BinaryOperator::LtEq => "<=",
        BinaryOperator::Gt => ">",
        BinaryOperator::GtEq => ">=",
        BinaryOperator::BitwiseAnd => "&",
        BinaryOperator::BitwiseOr => "|",
        BinaryOperator::BitwiseXor => "^",
        BinaryOperator::PGBitwiseShiftLeft => "<<",
        BinaryOperator::PGBitwiseShiftRight => ">>",
        BinaryOperator::Arrow => return Err(SqlError::unsupported("lambda functions")),
        other => return Err(foreign(format!("the operator {other}"))),
    })
}

fn string(expr: Ast) -> Result<String> {
    match expr {
        Ast::Value(ast::ValueWithSpan { value: Value::SingleQuotedString(text), .. }) => Ok(text),
        other => Err(syntax_error(format!("expected a string, found {other}"))),
    }
}

fn literal(value: Value) -> Result<Literal> {
    match value {
        Value::Null => Ok(Literal::Null),
        Value::Boolean(value) => Ok(Literal::Boolean(value)),
        Value::Number(text, _) => Ok(Literal::Number(text)),
        Value::SingleQuotedString(text) => Ok(Literal::String(text)),
        Value::HexStringLiteral(digits) => typed_literal("X", digits),
        Value::Placeholder(name) if name.starts_with(['?', ':']) => {
            Err(SqlError::new("UNBOUND_SQL_PARAMETER", format!("Found the unbound parameter {name}.")))
        }
        other => Err(foreign(other)),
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
