//! Function calls and their windows.

use datafusion::sql::sqlparser::ast::{self, FunctionArg, FunctionArgExpr, FunctionArgumentClause, NullTreatment};

use super::{Converter, foreign, identifier, multipart_name, refuse, reject_foreign};
use crate::error::{Result, SqlError};
use crate::plan::{Expr, Frame, FrameBound, Function, Literal, Window};

impl Converter {
    pub(super) fn function(&mut self, call: ast::Function) -> Result<Expr> {
        let ast::Function { name, uses_odbc_syntax, parameters, args, within_group, filter, null_treatment, over } =
            call;
        reject_foreign(&[(uses_odbc_syntax, "{fn ...}"), (parameters != ast::FunctionArguments::None, "f(...)(...)")])?;
        refuse(&[(!within_group.is_empty(), "WITHIN GROUP")])?;
        let name = multipart_name(name)?.join(".");
        let ast::FunctionArguments::List(ast::FunctionArgumentList { duplicate_treatment, args, clauses }) = args
        else {
            return Err(foreign(format!("this call of {name}")));
        };
        let mut ignore_nulls = null_treatment == Some(NullTreatment::IgnoreNulls);
        for clause in clauses {
            match clause {
                FunctionArgumentClause::IgnoreOrRespectNulls(NullTreatment::IgnoreNulls)
                    if name.eq_ignore_ascii_case("first") || name.eq_ignore_ascii_case("last") =>
                {
                    ignore_nulls = true;
                }
                other => return Err(foreign(format!("{other} among a function's arguments"))),
            }
        }
        let mut call = Function::new(&name, self.arguments(args)?);
        // With three arguments, these take a unit first, which reads like a column.
        if let [first, _, _] = &mut call.args[..]
            && let Expr::Column(unit) = first
            && let Some(name) = match call.name.as_str() {
                "timestampadd" | "dateadd" | "date_add" => Some("timestampadd"),
                "timestampdiff" | "datediff" | "date_diff" | "timediff" => Some("timestampdiff"),
                _ => None,
            }
        {
            *first = Expr::Literal(Literal::String(unit.join(".")));
            call.name = name.to_owned();
        }
        Ok(Expr::Function(Box::new(Function {
            distinct: duplicate_treatment == Some(ast::DuplicateTreatment::Distinct),
            ignore_nulls,
            filter: filter.map(|condition| self.expr(*condition)).transpose()?,
            over: over.map(|window| self.window(window)).transpose()?,
            ..call
        })))
    }

    pub(super) fn arguments(&mut self, args: Vec<FunctionArg>) -> Result<Vec<Expr>> {
        let argument = |arg| match arg {
            FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => self.expr(expr),
            FunctionArg::Unnamed(FunctionArgExpr::Wildcard) => super::query::star(Vec::new(), Default::default()),
            FunctionArg::Unnamed(FunctionArgExpr::WildcardWithOptions(options)) => {
                super::query::star(Vec::new(), options)
            }
            FunctionArg::Unnamed(FunctionArgExpr::QualifiedWildcard(name)) => {
                super::query::star(multipart_name(name)?, Default::default())
            }
            FunctionArg::Named { name, arg: FunctionArgExpr::Expr(value), .. } => {
                Ok(Expr::Named { name: identifier(name)?, value: Box::new(self.expr(value)?) })
            }
            FunctionArg::Named { .. } | FunctionArg::ExprNamed { .. } => {
                Err(SqlError::unsupported("named arguments (=>)"))
            }
        };
        args.into_iter().map(argument).collect()
    }

    /// Takes in a `WINDOW` clause, for the calls that name its windows.
    pub(super) fn define_windows(&mut self, definitions: Vec<ast::NamedWindowDefinition>) -> Result<()> {
        self.windows.clear();
        for ast::NamedWindowDefinition(name, definition) in definitions {
            let name = identifier(name)?;
            if self.windows.iter().any(|(known, _)| *known == name) {
                let message = format!("The definition of window `{name}` is repetitive.");
                return Err(SqlError::new("INVALID_SQL_SYNTAX.REPETITIVE_WINDOW_DEFINITION", message));
            }
            let window = self.window(match definition {
                ast::NamedWindowExpr::NamedWindow(other) => ast::WindowType::NamedWindow(other),
                ast::NamedWindowExpr::WindowSpec(spec) => ast::WindowType::WindowSpec(spec),
            })?;
            self.windows.push((name, window));
        }
        Ok(())
    }

    fn window(&mut self, window: ast::WindowType) -> Result<Window> {
        let ast::WindowSpec { window_name, partition_by, order_by, window_frame } = match window {
            ast::WindowType::NamedWindow(name) => return self.named_window(identifier(name)?),
            ast::WindowType::WindowSpec(spec) => spec,
        };
        if let Some(name) = window_name {
            let is_extended = !partition_by.is_empty() || !order_by.is_empty() || window_frame.is_some();
            reject_foreign(&[(is_extended, "adding to a named window")])?;
            return self.named_window(identifier(name)?);
        }
        let frame = window_frame.map(|frame| self.frame(frame)).transpose()?;
        Ok(Window { partition_by: self.exprs(partition_by)?, order_by: self.sort_orders(order_by)?, frame })
    }

    fn named_window(&self, name: String) -> Result<Window> {
        let found = self.windows.iter().find(|(known, _)| *known == name).map(|(_, window)| window.clone());
        found.ok_or_else(|| {
            let message = format!("Window specification `{name}` is not defined in the WINDOW clause.");
            SqlError::new("MISSING_WINDOW_SPECIFICATION", message)
        })
    }

    fn frame(&mut self, frame: ast::WindowFrame) -> Result<Frame> {
        let ast::WindowFrame { units, start_bound, end_bound } = frame;
        reject_foreign(&[(units == ast::WindowFrameUnits::Groups, "GROUPS")])?;
        let mut bound = |bound| -> Result<FrameBound> {
            let mut offset = |offset: Option<Box<ast::Expr>>| offset.map(|offset| self.expr(*offset)).transpose();
            Ok(match bound {
                ast::WindowFrameBound::Preceding(by) => FrameBound::Preceding(offset(by)?),
                ast::WindowFrameBound::CurrentRow => FrameBound::CurrentRow,
                ast::WindowFrameBound::Following(by) => FrameBound::Following(offset(by)?),
            })
        };
        let (start, end) = (bound(start_bound)?, bound(end_bound.unwrap_or(ast::WindowFrameBound::CurrentRow))?);
        Ok(Frame { rows: units == ast::WindowFrameUnits::Rows, start, end })
    }
}
