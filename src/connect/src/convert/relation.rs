//! Relational operators.

use firesteel_sql::error::{Result, SqlError};
use firesteel_sql::limits::{self, MAX_OPERATORS};
use firesteel_sql::plan::{
    Expr, GroupBy, GroupingSets, JoinCriteria, JoinKind, Literal, MissingValues, NamedExpr, Partitioning, Plan, Select,
    SetOperator, Transform, partitions,
};

use super::{Converter, stat, types};
use crate::error::{invalid_plan, needs_jvm, required};
use crate::proto::aggregate::GroupType;
use crate::proto::expression::ExprType;
use crate::proto::join::JoinType;
use crate::proto::relation::RelType;
use crate::proto::set_operation::SetOpType;
use crate::proto::{self, Expression, Relation};

/// An operator's input.
pub(super) type Input = Option<Box<Relation>>;

/// What one operator comes to.
pub(super) enum Link<'a> {
    /// A plan by itself, with its inputs.
    Start(Plan),
    /// A method that is applied to this input, or nothing at all.
    After(&'a Input, Option<Transform>),
}

impl<'a> Converter<'a> {
    pub(super) fn input(&mut self, input: &'a Input) -> Result<Plan> {
        self.relation(required(input.as_deref(), "an input")?)
    }

    /// Follows a chain of methods in a loop, so that its length costs no depth.
    pub(super) fn relation(&mut self, mut relation: &'a Relation) -> Result<Plan> {
        self.nested(|this| {
            let mut transforms = Vec::new();
            loop {
                this.operators += 1;
                if this.operators > MAX_OPERATORS {
                    return Err(limits::too_many_operators());
                }
                transforms.extend(frame_id(relation).map(Transform::Identify));
                transforms.extend(frame_id(relation).and_then(|id| this.session.caches.rows(id)).map(Transform::Cache));
                match this.link(relation)? {
                    Link::After(input, transform) => {
                        transforms.extend(transform);
                        relation = required(input.as_deref(), "an input")?;
                    }
                    Link::Start(input) => {
                        transforms.reverse();
                        return Ok(input.then(transforms));
                    }
                }
            }
        })
    }

    fn link(&mut self, relation: &'a Relation) -> Result<Link<'a>> {
        let after = |input, transform| Ok(Link::After(input, Some(transform)));
        let missing_values = |input, names: &[String], what| {
            after(input, Transform::MissingValues { columns: stat::columns(names)?, what })
        };
        let refuse = |what: &str| Err(SqlError::unsupported(what));
        match required(relation.rel_type.as_ref(), "an operator")? {
            RelType::Read(_)
            | RelType::LocalRelation(_)
            | RelType::CachedLocalRelation(_)
            | RelType::ChunkedCachedLocalRelation(_) => self.leaf(relation).map(Link::Start),
            RelType::Range(range) => {
                let numbers = [range.start.unwrap_or(0), range.end, range.step].into_iter();
                let numbers = numbers.chain(range.num_partitions.map(i64::from));
                let args = numbers.map(|number| Expr::Literal(Literal::Number(number.to_string()))).collect();
                Ok(Link::Start(Plan::TableFunction { name: "range".to_owned(), args }))
            }
            RelType::UnresolvedTableValuedFunction(call) => {
                let (name, args) = (call.function_name.to_lowercase(), self.exprs(&call.arguments)?);
                Ok(Link::Start(Plan::TableFunction { name, args }))
            }
            RelType::Sql(_) => self.sql_query(relation).map(Link::Start),
            RelType::WithRelations(it) if matches!(operator(&it.root), Some(RelType::Sql(_))) => {
                self.sql_query(relation).map(Link::Start)
            }
            RelType::WithRelations(it) => {
                self.subqueries.extend(it.references.iter().filter_map(|query| Some((frame_id(query)?, query))));
                Ok(Link::After(&it.root, None))
            }
            RelType::Catalog(request) => self.catalog(request).map(Link::Start),
            RelType::Project(it) if it.input.is_none() => {
                Ok(Link::Start(Plan::OneRow.then([Transform::Select(self.items(&it.expressions)?)])))
            }
            RelType::Project(it) => after(&it.input, Transform::Select(self.items(&it.expressions)?)),
            RelType::WithColumns(it) => {
                let items = it.aliases.iter().map(|alias| self.alias(alias).map(NamedExpr::from));
                after(&it.input, Transform::WithColumns(items.collect::<Result<_>>()?))
            }
            RelType::WithColumnsRenamed(it) => {
                let pairs = it.renames.iter().map(|pair| (pair.col_name.clone(), pair.new_col_name.clone()));
                after(&it.input, Transform::Rename(pairs.collect()))
            }
            RelType::ToDf(it) => after(&it.input, Transform::RenameAll(it.column_names.clone())),
            RelType::ToSchema(it) => {
                let (fields, details) = types::columns(types::from_proto(required(it.schema.as_ref(), "a schema")?)?);
                after(&it.input, Transform::Conform(fields.into_iter().zip(details).collect()))
            }
            RelType::Drop(it) => {
                after(&it.input, Transform::Drop { columns: self.exprs(&it.columns)?, names: it.column_names.clone() })
            }
            RelType::SubqueryAlias(it) => {
                let input = Box::new(self.input(&it.input)?);
                Ok(Link::Start(Plan::Alias { input, name: Some(it.alias.clone()), columns: Vec::new() }))
            }
            RelType::Filter(it) => self.filter(it),
            RelType::Sort(it) => self.sort(it),
            RelType::Limit(it) => after(&it.input, Transform::Limit(it.limit)),
            RelType::Offset(it) => after(&it.input, Transform::Offset(it.offset)),
            RelType::Tail(it) => self.tail(it).map(Link::Start),
            RelType::Deduplicate(it) if it.within_watermark() => Err(needs_jvm("streaming queries")),
            RelType::Deduplicate(it) => {
                after(&it.input, Transform::Deduplicate((!it.all_columns_as_keys()).then(|| it.column_names.clone())))
            }
            RelType::Aggregate(it) if it.group_type() == GroupType::Pivot => self.pivot(it).map(Link::Start),
            RelType::Aggregate(it) => Ok(Link::Start(Plan::Select(self.aggregate(it)?))),
            RelType::Join(it) => self.join(it).map(Link::Start),
            RelType::SetOp(it) => self.set_operation(it).map(Link::Start),
            RelType::Repartition(it) => match partitions(it.num_partitions.into())? {
                count if it.shuffle() => {
                    after(&it.input, Transform::Repartition { count: Some(count), by: Partitioning::Hash(Vec::new()) })
                }
                count => after(&it.input, Transform::Coalesce(count)),
            },
            RelType::RepartitionByExpression(it) => {
                let count = it.num_partitions.map(|count| partitions(count.into())).transpose()?;
                after(&it.input, Transform::Repartition { count, by: self.partitioning(&it.partition_exprs)? })
            }
            RelType::Hint(it) => Ok(Link::After(&it.input, Transform::hint(&it.name, self.exprs(&it.parameters)?)?)),
            // It says how late a stream's rows may be, and does nothing to a batch.
            RelType::WithWatermark(it) => Ok(Link::After(&it.input, None)),
            RelType::Sample(it) => self.sample(it).map(Link::Start),
            RelType::SampleBy(it) => self.sample_by(it).map(Link::Start),
            RelType::Unpivot(it) => self.unpivot(it).map(Link::Start),
            RelType::FillNa(it) => {
                let values = it.values.iter().map(|value| self.literal(value)).collect::<Result<_>>()?;
                missing_values(&it.input, &it.cols, MissingValues::Fill(values))
            }
            RelType::DropNa(it) => {
                missing_values(&it.input, &it.cols, MissingValues::Drop { at_least: it.min_non_nulls })
            }
            RelType::Replace(it) => {
                let mut value = |value: &Option<_>| self.literal(required(value.as_ref(), "a value")?);
                let pairs = it.replacements.iter().map(|pair| Ok((value(&pair.old_value)?, value(&pair.new_value)?)));
                missing_values(&it.input, &it.cols, MissingValues::Replace(pairs.collect::<Result<_>>()?))
            }
            RelType::Describe(it) => self.describe(it).map(Link::Start),
            RelType::Summary(it) => self.summary(it).map(Link::Start),
            RelType::Crosstab(it) => self.crosstab(it).map(Link::Start),
            RelType::Cov(it) => self.covariance(it).map(Link::Start),
            RelType::Corr(it) => self.correlation(it).map(Link::Start),
            RelType::ApproxQuantile(it) => self.approx_quantile(it).map(Link::Start),
            RelType::CachedRemoteRelation(it) => self.session.caches.checkpoint(&it.relation_id).map(Link::Start),
            RelType::FreqItems(it) => self.frequent_items(it).map(Link::Start),
            RelType::Transpose(it) => self.transpose(it).map(Link::Start),
            RelType::CollectMetrics(it) => self.observe(frame_id(relation).unwrap_or_default(), it).map(Link::Start),
            RelType::LateralJoin(it) => Ok(Link::Start(Plan::LateralJoin {
                left: Box::new(self.input(&it.left)?),
                right: Box::new(self.input(&it.right)?),
                kind: join_kind(it.join_type()),
                condition: it.join_condition.as_ref().map(|condition| self.expr(condition)).transpose()?,
            })),
            RelType::MapPartitions(it) => self.python_map(it.func.as_ref(), &[(&it.input, None)]),
            RelType::GroupMap(it) => self.python_map(it.func.as_ref(), &[(&it.input, Some(&it.grouping_expressions))]),
            RelType::CoGroupMap(it) => self.python_map(
                it.func.as_ref(),
                &[(&it.input, Some(&it.input_grouping_expressions)), (&it.other, Some(&it.other_grouping_expressions))],
            ),
            RelType::CommonInlineUserDefinedTableFunction(it) => self.python_table(it).map(Link::Start),
            RelType::CommonInlineUserDefinedDataSource(_) => refuse("Python data sources"),
            RelType::AsOfJoin(it) => self.as_of_join(it).map(Link::Start),
            RelType::NearestByJoin(_) => refuse("nearest-neighbour joins"),
            RelType::Zip(_) => refuse("`zip`"),
            RelType::Parse(_) => refuse("reading CSV or JSON from a DataFrame"),
            RelType::RelationChanges(_) => refuse("reading a table's changes"),
            RelType::ApplyInPandasWithState(_) => Err(needs_jvm("streaming queries")),
            RelType::MlRelation(_) => Err(needs_jvm("MLlib")),
            RelType::Extension(it) => Err(needs_jvm(format!("the extension {}", it.type_url))),
            RelType::ShowString(_) | RelType::HtmlString(_) | RelType::Unknown(_) => {
                Err(invalid_plan("an operator stands where it cannot"))
            }
        }
    }

    fn aggregate(&mut self, aggregate: &'a proto::Aggregate) -> Result<Box<Select>> {
        let keys = self.exprs(&aggregate.grouping_expressions)?;
        let singly = || keys.iter().map(|key| vec![key.clone()]).collect();
        let group_by = match aggregate.group_type() {
            GroupType::Groupby => GroupBy::Keys(keys.clone()),
            GroupType::Rollup => GroupingSets::rollup(singly())?.into(),
            GroupType::Cube => GroupingSets::cube(singly())?.into(),
            GroupType::GroupingSets => {
                let mut sets = GroupingSets::naming(keys.clone());
                for set in &aggregate.grouping_sets {
                    sets = sets.plus(GroupingSets::of(self.exprs(&set.grouping_set)?))?;
                }
                sets.into()
            }
            GroupType::Pivot | GroupType::Unspecified => {
                return Err(SqlError::unsupported("this use of an aggregate after `agg`"));
            }
        };
        let items = self.items(&aggregate.aggregate_expressions)?;
        let mut select = Select::grouped(self.input(&aggregate.input)?, keys, items);
        select.group_by = Some(group_by);
        Ok(select)
    }

    /// Right after `agg`, a condition may aggregate too, as in `HAVING`.
    fn filter(&mut self, filter: &'a proto::Filter) -> Result<Link<'a>> {
        let condition = self.expr(required(filter.condition.as_ref(), "a condition")?)?;
        Ok(match operator(&filter.input) {
            Some(RelType::Aggregate(input)) if condition.has_aggregate() => {
                let select = Select { having: Some(condition), ..*self.aggregate(input)? };
                Link::Start(identified(Plan::Select(Box::new(select)), &filter.input))
            }
            _ => Link::After(&filter.input, Some(Transform::Filter(condition))),
        })
    }

    /// So may a sort key.
    fn sort(&mut self, sort: &'a proto::Sort) -> Result<Link<'a>> {
        let (order, global) = (self.sort_orders(&sort.order)?, sort.is_global.unwrap_or(true));
        Ok(match operator(&sort.input) {
            Some(RelType::Aggregate(input)) if global && order.iter().any(|key| key.expr.has_aggregate()) => {
                let input = Box::new(Plan::Select(self.aggregate(input)?));
                Link::Start(identified(Plan::Sort { input, order }, &sort.input))
            }
            _ => Link::After(&sort.input, Some(Transform::Sort { order, global })),
        })
    }

    fn join(&mut self, join: &'a proto::Join) -> Result<Plan> {
        let kind = join_kind(join.join_type());
        let criteria = match &join.join_condition {
            Some(condition) => JoinCriteria::On(self.expr(condition)?),
            None if join.using_columns.is_empty() => JoinCriteria::None,
            None => JoinCriteria::Using(join.using_columns.clone()),
        };
        Ok(Plan::Join {
            left: Box::new(self.input(&join.left)?),
            right: Box::new(self.input(&join.right)?),
            kind,
            criteria,
        })
    }

    fn set_operation(&mut self, last: &'a proto::SetOperation) -> Result<Plan> {
        let operator = match last.set_op_type() {
            SetOpType::Union => SetOperator::Union,
            SetOpType::Intersect => SetOperator::Intersect,
            SetOpType::Except => SetOperator::Except,
            SetOpType::Unspecified => return Err(invalid_plan("a set operation has no kind")),
        };
        // A run of unions becomes one, so that its length is not limited.
        let kind = |it: &proto::SetOperation| (it.set_op_type(), it.is_all(), it.by_name(), it.allow_missing_columns());
        let (mut first, mut inputs) = (&last.left_input, vec![&last.right_input]);
        while let Some(RelType::SetOp(earlier)) = self::operator(first)
            && operator == SetOperator::Union
            && kind(earlier) == kind(last)
        {
            inputs.push(&earlier.right_input);
            first = &earlier.left_input;
        }
        let inputs =
            [first].into_iter().chain(inputs.into_iter().rev()).map(|it| self.input(it)).collect::<Result<_>>()?;
        match (last.by_name(), operator, last.is_all()) {
            (false, operator, all) => Ok(Plan::SetOperation { operator, all, inputs }),
            (true, SetOperator::Union, true) => {
                Ok(Plan::UnionByName { inputs, allow_missing: last.allow_missing_columns() })
            }
            (true, ..) => Err(invalid_plan("only a union of all rows can match columns by name")),
        }
    }

    fn partitioning(&mut self, keys: &[Expression]) -> Result<Partitioning> {
        let order = |key: &'_ Expression| match &key.expr_type {
            Some(ExprType::SortOrder(order)) => Some(order.clone()),
            _ => None,
        };
        match (keys, keys.iter().map(order).collect::<Option<Vec<_>>>()) {
            ([Expression { expr_type: Some(ExprType::DirectShufflePartitionId(id)), .. }], _) => {
                self.expr(required(id.child.as_deref(), "a partition id")?).map(Partitioning::Id)
            }
            ([_, ..], Some(order)) => self.sort_orders(order.iter().map(|key| &**key)).map(Partitioning::Range),
            _ => self.exprs(keys).map(Partitioning::Hash),
        }
    }
}

fn join_kind(kind: JoinType) -> JoinKind {
    match kind {
        JoinType::Unspecified | JoinType::Inner | JoinType::Cross => JoinKind::Inner,
        JoinType::LeftOuter => JoinKind::Left,
        JoinType::RightOuter => JoinKind::Right,
        JoinType::FullOuter => JoinKind::Full,
        JoinType::LeftSemi => JoinKind::Semi,
        JoinType::LeftAnti => JoinKind::Anti,
    }
}

pub(crate) fn frame_id(relation: &Relation) -> Option<i64> {
    relation.common.as_ref()?.plan_id
}

pub(super) fn operator(input: &Input) -> Option<&RelType> {
    input.as_ref()?.rel_type.as_ref()
}

/// `plan`, whose columns are those of the DataFrame `frame`.
fn identified(plan: Plan, frame: &Input) -> Plan {
    plan.then(frame.as_deref().and_then(frame_id).map(Transform::Identify))
}
