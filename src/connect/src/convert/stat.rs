//! `describe`, `summary` and `DataFrame.stat`, as SQL over the columns in question.

use firesteel_sql::error::{Result, SqlError};
use firesteel_sql::parser::{parse_column_name, parse_expression, parse_statement};
use firesteel_sql::plan::{Expr, Literal, MissingValues, NamedExpr, Plan, Statement, Transform};
use firesteel_sql::types::{SparkType, StructField};

use super::Converter;
use super::relation::Input;
use super::reshape::{cast, column, named, rows_of};
use crate::error::invalid_plan;
use crate::proto;

const DESCRIBE: [&str; 5] = ["count", "mean", "stddev", "min", "max"];
const SUMMARY: [&str; 8] = ["count", "mean", "stddev", "min", "25%", "50%", "75%", "max"];

/// `query`, in which the table `t` is `input` with its `width` columns called `c0`, `c1` and so on.
fn over(input: Plan, width: usize, query: &str) -> Result<Plan> {
    let Statement::Query(body) = parse_statement(query)? else { return Err(invalid_plan("a statistic is no query")) };
    let input = input.then([Transform::RenameAll((0..width).map(|at| format!("c{at}")).collect())]);
    Ok(Plan::With { tables: vec![("t".to_owned(), input)], body: Box::new(body) })
}

/// An aggregate for the array of the quantiles of `value`. It is NULL for no rows.
fn quantiles(value: &str, fractions: &[f64], relative_error: f64) -> Result<String> {
    if relative_error < 0.0 || fractions.iter().any(|fraction| !(0.0..=1.0).contains(fraction)) {
        let message = "A quantile must be from 0 to 1, and its relative error must not be negative.";
        return Err(SqlError::new("INVALID_ARGUMENT", message));
    }
    let fractions: Vec<_> = fractions.iter().map(|fraction| format!("{fraction:e}")).collect();
    let accuracy = ((1.0 / relative_error).ceil() as i32).max(1);
    Ok(format!("percentile_approx({value}, CAST(array({}) AS ARRAY<DOUBLE>), {accuracy})", fractions.join(", ")))
}

pub(super) fn columns(names: &[String]) -> Result<Vec<Expr>> {
    names.iter().map(|name| parse_column_name(name).map(Expr::Column)).collect()
}

impl<'a> Converter<'a> {
    /// The columns `names` of `input`, which must be numbers.
    fn numbers(&mut self, input: &'a Input, names: &[String]) -> Result<Plan> {
        let plan = self.input(input)?.then([Transform::Select(columns(names)?.into_iter().map(Into::into).collect())]);
        match self.schema(plan.clone())?.iter().find(|field| !field.data_type.is_numeric()) {
            Some(StructField { name, data_type }) => {
                let message = format!("The column `{name}` must be a number, and is {}.", data_type.sql());
                Err(SqlError::new("DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE", message))
            }
            None => Ok(plan),
        }
    }

    pub(super) fn describe(&mut self, describe: &'a proto::StatDescribe) -> Result<Plan> {
        let items: Vec<NamedExpr> = columns(&describe.cols)?.into_iter().map(Into::into).collect();
        let input = self.input(&describe.input)?.then((!items.is_empty()).then_some(Transform::Select(items)));
        self.summarize(input, &DESCRIBE)
    }

    pub(super) fn summary(&mut self, summary: &'a proto::StatSummary) -> Result<Plan> {
        let (input, given) =
            (self.input(&summary.input)?, summary.statistics.iter().map(String::as_str).collect::<Vec<_>>());
        self.summarize(input, if given.is_empty() { &SUMMARY } else { &given })
    }

    fn summarize(&self, input: Plan, statistics: &[&str]) -> Result<Plan> {
        let fields = self.schema(input.clone())?;
        let fraction = |name: &str| name.strip_suffix('%')?.parse::<f64>().ok().map(|percent| percent / 100.0);
        let fractions: Vec<_> = statistics.iter().filter_map(|name| fraction(name)).collect();
        let (mut names, mut cells) = (vec!["summary".to_owned()], vec!["count(*)".to_owned()]);
        // Spark's schema lets the name be NULL.
        let label = |name: &&str| vec![Expr::call("nullif", [Expr::string(*name), Expr::string("")])];
        let mut rows: Vec<_> = statistics.iter().map(label).collect();
        for (at, field) in fields.iter().enumerate() {
            let number = match &field.data_type {
                SparkType::String => format!("try_cast(c{at} AS DOUBLE)"),
                other if other.is_numeric() => format!("c{at}"),
                _ => continue,
            };
            names.push(field.name.clone());
            if !fractions.is_empty() {
                cells.push(format!("{} q{at}", quantiles(&number, &fractions, 1e-4)?));
            }
            let mut picked = 0..;
            for (name, row) in statistics.iter().zip(&mut rows) {
                let cell = match name.to_lowercase().as_str() {
                    _ if fraction(name).is_some() => {
                        row.push(parse_expression(&format!("string(q{at}[{}])", picked.next().unwrap_or(0)))?);
                        continue;
                    }
                    plain @ ("count" | "approx_count_distinct" | "min" | "max") => format!("{plain}(c{at})"),
                    plain @ ("mean" | "stddev") => format!("{plain}({number})"),
                    "count_distinct" => format!("count(DISTINCT c{at})"),
                    _ => return Err(SqlError::unsupported(format!("the statistic {name}"))),
                };
                row.push(column(&format!("s{}", cells.len())));
                cells.push(format!("string({cell}) s{}", cells.len()));
            }
        }
        let values = over(input, fields.len(), &format!("SELECT {} FROM t", cells.join(", ")))?;
        Ok(values.then([Transform::Select(vec![rows_of(&names, rows.into_iter())])]))
    }

    pub(super) fn approx_quantile(&mut self, request: &'a proto::StatApproxQuantile) -> Result<Plan> {
        let input = self.numbers(&request.input, &request.cols)?;
        let list = |at| {
            quantiles(&format!("nanvl(double(c{at}), NULL)"), &request.probabilities, request.relative_error)
                .map(|it| format!("coalesce({it}, array())"))
        };
        let lists = (0..request.cols.len()).map(list).collect::<Result<Vec<_>>>()?;
        over(input, request.cols.len(), &format!("SELECT array({}) approx_quantile FROM t", lists.join(", ")))
    }

    /// The `1 / support` commonest values of each column, among which are all that are so frequent.
    pub(super) fn frequent_items(&mut self, request: &'a proto::StatFreqItems) -> Result<Plan> {
        let support = request.support.unwrap_or(0.01);
        if !(1e-4..=1.0).contains(&support) {
            return Err(SqlError::new(
                "INVALID_ARGUMENT",
                format!("The support must be from 1e-4 to 1, not {support}."),
            ));
        }
        // The struct keeps a NULL in the list.
        let commonest = |at| {
            let values =
                format!("SELECT c{at} v FROM t GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT {}", (1.0 / support) as u32);
            format!("coalesce((SELECT collect_list(struct(v)).v FROM ({values})), array())")
        };
        let (width, items) = (request.cols.len(), columns(&request.cols)?.into_iter().map(Into::into).collect());
        let lists: Vec<_> = (0..width).map(commonest).collect();
        let input = self.input(&request.input)?.then([Transform::Select(items)]);
        let names = request.cols.iter().map(|name| format!("{name}_freqItems")).collect();
        Ok(over(input, width, &format!("SELECT {}", lists.join(", ")))?.then([Transform::RenameAll(names)]))
    }

    /// The `aggregate` of two columns, or `otherwise` if that is NULL. As in Spark, a NULL in a column counts as 0.
    fn of_pair(&mut self, input: &'a Input, names: [&String; 2], aggregate: &str, otherwise: &str) -> Result<Plan> {
        let query = format!("SELECT nvl({aggregate}(nvl(double(c0), 0), nvl(double(c1), 0)), {otherwise}) FROM t");
        over(self.numbers(input, &names.map(String::clone))?, 2, &query)
    }

    pub(super) fn covariance(&mut self, request: &'a proto::StatCov) -> Result<Plan> {
        self.of_pair(&request.input, [&request.col1, &request.col2], "covar_samp", "0")
    }

    pub(super) fn correlation(&mut self, request: &'a proto::StatCorr) -> Result<Plan> {
        if request.method.as_deref().is_some_and(|method| method != "pearson") {
            return Err(SqlError::unsupported("correlations other than Pearson's"));
        }
        self.of_pair(&request.input, [&request.col1, &request.col2], "corr", "double('NaN')")
    }

    pub(super) fn crosstab(&mut self, request: &'a proto::StatCrosstab) -> Result<Plan> {
        let text = |name: &String| -> Result<Expr> {
            let value = cast(Expr::Column(parse_column_name(name)?), SparkType::String);
            Ok(Expr::call("coalesce", [value, Expr::string("null")]))
        };
        let key = named(format!("{}_{}", request.col1, request.col2), text(&request.col1)?).expr;
        let by = Expr::call("replace", [text(&request.col2)?, Expr::string("`")]);
        let [zero, one] = ["0", "1"].map(|digit| Expr::Literal(Literal::Number(digit.to_owned())));
        let input = self.input(&request.input)?;
        let counts = self.pivot_by(input, vec![key], by, Vec::new(), vec![Expr::call("count", [one]).into()])?;
        Ok(counts.then([Transform::MissingValues { columns: Vec::new(), what: MissingValues::Fill(vec![zero]) }]))
    }
}
