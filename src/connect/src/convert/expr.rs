//! Expressions.

use firesteel_sql::error::{Result, SqlError};
use firesteel_sql::functions::{self, FOR_DATAFRAMES};
use firesteel_sql::parser::{parse_column_name, parse_expression_under, parse_type};
use firesteel_sql::plan::{Expr, Frame, FrameBound, Function, NamedExpr, SortOrder, Window};

use super::{Converter, types};
use crate::error::{invalid_plan, needs_jvm, required};
use crate::proto::expression::cast::{CastToType, EvalMode};
use crate::proto::expression::literal::LiteralType;
use crate::proto::expression::sort_order::{NullOrdering, SortDirection};
use crate::proto::expression::window::window_frame::frame_boundary::Boundary;
use crate::proto::expression::window::window_frame::{FrameBoundary, FrameType};
use crate::proto::expression::{self, ExprType};
use crate::proto::subquery_expression::SubqueryType;
use crate::proto::{self, Expression};

/// A longer chain of `&` or of `|` is balanced, so that its length is not limited. A shorter one keeps its shape,
/// which shows in its name.
const MAX_UNBALANCED: usize = 32;

impl Converter<'_> {
    pub(super) fn exprs(&mut self, exprs: &[Expression]) -> Result<Vec<Expr>> {
        exprs.iter().map(|expr| self.expr(expr)).collect()
    }

    /// Expressions that become columns.
    pub(super) fn items(&mut self, exprs: &[Expression]) -> Result<Vec<NamedExpr>> {
        exprs.iter().map(|expr| self.expr(expr).map(NamedExpr::from)).collect()
    }

    pub(super) fn expr(&mut self, expr: &Expression) -> Result<Expr> {
        self.nested(|this| this.convert(required(expr.expr_type.as_ref(), "an expression")?))
    }

    fn operand(&mut self, expr: &Option<Box<Expression>>) -> Result<Box<Expr>> {
        self.expr(required(expr.as_deref(), "an operand")?).map(Box::new)
    }

    fn convert(&mut self, expr: &ExprType) -> Result<Expr> {
        Ok(match expr {
            ExprType::Literal(literal) => self.literal(literal)?,
            ExprType::UnresolvedAttribute(column) => self.column(&column.unparsed_identifier, column.plan_id)?,
            ExprType::UnresolvedStar(star) => match (&star.unparsed_target, star.plan_id) {
                (None, Some(frame)) => {
                    self.references.entry(frame).or_default().all = true;
                    Expr::FrameStar(frame)
                }
                (target, _) => {
                    let qualifier =
                        target.as_deref().and_then(|target| target.strip_suffix(".*")).map(parse_column_name);
                    Expr::Star { qualifier: qualifier.transpose()?.unwrap_or_default(), except: Vec::new() }
                }
            },
            ExprType::UnresolvedRegex(it) => match it.col_name.strip_prefix('`').and_then(|it| it.strip_suffix('`')) {
                Some(pattern) => Expr::ColumnsMatching(pattern.to_owned()),
                None => self.column(&it.col_name, it.plan_id)?,
            },
            ExprType::ExpressionString(text) => parse_expression_under(&text.expression, &self.session.sql.conf())?,
            ExprType::UnresolvedFunction(call) => {
                self.function(&call.function_name, &call.arguments, call.is_distinct)?
            }
            ExprType::CallFunction(call) => self.function(&call.function_name, &call.arguments, false)?,
            ExprType::Alias(alias) => self.alias(alias)?,
            ExprType::Cast(cast) => {
                let (to, _) = match required(cast.cast_to_type.as_ref(), "the type of a cast")? {
                    CastToType::Type(data_type) => types::from_proto(data_type)?,
                    CastToType::TypeStr(text) => parse_type(text)?,
                };
                Expr::Cast { expr: self.operand(&cast.expr)?, to, is_try: cast.eval_mode() == EvalMode::Try }
            }
            ExprType::UnresolvedExtractValue(it) => {
                Expr::Extract { parent: self.operand(&it.child)?, key: self.operand(&it.extraction)? }
            }
            ExprType::UpdateFields(update) => Expr::UpdateField {
                parent: self.operand(&update.struct_expression)?,
                path: parse_column_name(&update.field_name)?,
                value: update.value_expression.as_deref().map(|value| self.expr(value).map(Box::new)).transpose()?,
            },
            ExprType::Window(window) => self.window(window)?,
            ExprType::SubqueryExpression(subquery) => self.subquery(subquery)?,
            ExprType::SortOrder(_) | ExprType::DirectShufflePartitionId(_) => {
                let message = "An order such as `desc()` has no value. It belongs in a sort or in a window.";
                return Err(SqlError::new("UNSUPPORTED_EXPR_FOR_OPERATOR", message));
            }
            ExprType::CommonInlineUserDefinedFunction(call) => self.python_call(call)?,
            ExprType::LambdaFunction(lambda) => Expr::Lambda {
                params: lambda.arguments.iter().map(|variable| variable.name_parts.join(".")).collect(),
                body: self.operand(&lambda.function)?,
                hides_columns: false,
            },
            ExprType::UnresolvedNamedLambdaVariable(variable) => Expr::LambdaVariable(variable.name_parts.clone()),
            ExprType::NamedArgumentExpression(it) => {
                Expr::Named { name: it.key.clone(), value: self.operand(&it.value)? }
            }
            ExprType::MergeAction(_) => return Err(SqlError::unsupported("MERGE")),
            ExprType::TypedAggregateExpression(_) => return Err(needs_jvm("a typed aggregator")),
            ExprType::Extension(it) => return Err(needs_jvm(format!("the extension {}", it.type_url))),
        })
    }

    fn column(&mut self, name: &str, frame: Option<i64>) -> Result<Expr> {
        let name = parse_column_name(name)?;
        let Some(frame) = frame else { return Ok(Expr::Column(name)) };
        // The column is the first part, or the second if the first is a qualifier.
        self.references.entry(frame).or_default().names.extend(name.iter().take(2).cloned());
        Ok(Expr::FrameColumn { frame, name })
    }

    pub(super) fn alias(&mut self, alias: &expression::Alias) -> Result<Expr> {
        let [name] = &alias.name[..] else {
            return Ok(Expr::Aliases { expr: self.operand(&alias.expr)?, names: alias.name.clone() });
        };
        let metadata = types::metadata(alias.metadata.as_deref())?;
        Ok(Expr::Alias { expr: self.operand(&alias.expr)?, name: name.clone(), metadata })
    }

    fn function(&mut self, name: &str, args: &[Expression], distinct: bool) -> Result<Expr> {
        if let ("and" | "or", Some(operands)) = (name, long_chain(name, args)) {
            return Ok(Expr::balanced(name, operands.into_iter().map(|it| self.expr(it)).collect::<Result<_>>()?));
        }
        let mut call = Function { distinct, ..Function::new(name, self.exprs(args)?) };
        match (call.name.as_str(), &call.args[..]) {
            ("when", [_, _, ..]) => {
                let otherwise = if call.args.len() % 2 == 1 { call.args.pop().map(Box::new) } else { None };
                let mut args = call.args.into_iter();
                let branches = std::iter::from_fn(|| args.next().zip(args.next())).collect();
                return Ok(Expr::Case { operand: None, branches, otherwise });
            }
            ("distributed_sequence_id", []) => return Err(SqlError::unsupported("the pandas API on Spark")),
            (name, _) if functions::find(&format!("{FOR_DATAFRAMES}{name}")).is_some() => {
                call.name.insert_str(0, FOR_DATAFRAMES);
            }
            _ => {}
        }
        Ok(Expr::Function(Box::new(call)))
    }

    pub(super) fn sort_orders<'e>(
        &mut self,
        order: impl IntoIterator<Item = &'e expression::SortOrder>,
    ) -> Result<Vec<SortOrder>> {
        let key = |key: &expression::SortOrder| {
            let ascending = key.direction() != SortDirection::Descending;
            let nulls_first = match key.null_ordering() {
                NullOrdering::SortNullsUnspecified => ascending,
                given => given == NullOrdering::SortNullsFirst,
            };
            Ok(SortOrder { expr: *self.operand(&key.child)?, ascending, nulls_first })
        };
        order.into_iter().map(key).collect()
    }

    fn window(&mut self, window: &expression::Window) -> Result<Expr> {
        let Expr::Function(mut call) = *self.operand(&window.window_function)? else {
            let message = "Only a call of an aggregate or a window function can be taken over a window.";
            return Err(SqlError::new("UNSUPPORTED_EXPR_FOR_WINDOW", message));
        };
        let frame = window.frame_spec.as_deref().map(|frame| -> Result<_> {
            Ok(Frame {
                rows: frame.frame_type() == FrameType::Row,
                start: frame_bound(frame.lower.as_deref(), FrameBound::Preceding(None))?,
                end: frame_bound(frame.upper.as_deref(), FrameBound::Following(None))?,
            })
        });
        let (partition_by, order_by) = (self.exprs(&window.partition_spec)?, self.sort_orders(&window.order_spec)?);
        call.over = Some(Window { partition_by, order_by, frame: frame.transpose()? });
        Ok(Expr::Function(call))
    }

    fn subquery(&mut self, subquery: &proto::SubqueryExpression) -> Result<Expr> {
        let relation = *required(self.subqueries.get(&subquery.plan_id), "the plan of a subquery")?;
        let query = Box::new(self.relation(relation)?);
        match subquery.subquery_type() {
            SubqueryType::Scalar => Ok(Expr::ScalarSubquery(query)),
            SubqueryType::Exists => Ok(Expr::Exists(query)),
            SubqueryType::In => Ok(Expr::InSubquery { values: self.exprs(&subquery.in_subquery_values)?, query }),
            SubqueryType::TableArg => self.table_argument(*query, subquery.table_arg_options.as_ref()),
            SubqueryType::Unknown => Err(invalid_plan("a subquery has no kind")),
        }
    }
}

/// The operands of `a NAME b NAME c ...`, whose last call has `args`, if there are very many.
fn long_chain<'a>(name: &str, mut args: &'a [Expression]) -> Option<Vec<&'a Expression>> {
    let mut operands = Vec::new();
    while let [left, right] = args {
        operands.push(right);
        match &left.expr_type {
            Some(ExprType::UnresolvedFunction(call)) if call.function_name == name && call.arguments.len() == 2 => {
                args = &call.arguments;
            }
            _ => {
                operands.push(left);
                break;
            }
        }
    }
    operands.reverse();
    (operands.len() > MAX_UNBALANCED).then_some(operands)
}

/// The value of `expr`, if it is a whole number.
pub(super) fn integer(expr: &Expression) -> Option<i64> {
    let Some(ExprType::Literal(literal)) = &expr.expr_type else { return None };
    match literal.literal_type {
        Some(LiteralType::Integer(value)) => Some(value.into()),
        Some(LiteralType::Long(value)) => Some(value),
        _ => None,
    }
}

fn frame_bound(bound: Option<&FrameBoundary>, unbounded: FrameBound) -> Result<FrameBound> {
    match required(bound.and_then(|bound| bound.boundary.as_ref()), "a bound of a window's frame")? {
        Boundary::CurrentRow(_) => Ok(FrameBound::CurrentRow),
        Boundary::Unbounded(_) => Ok(unbounded),
        Boundary::Value(offset) => {
            integer(offset).map(FrameBound::Offset).ok_or_else(|| invalid_plan("a frame's bound is no whole number"))
        }
    }
}
