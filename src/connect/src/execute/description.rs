//! What an operation is called on the web page: its SQL, or the DataFrame's chain of methods.

use crate::proto::Relation;
use crate::proto::read::ReadType;
use crate::proto::relation::RelType;

/// The most methods that are named. Those nearest the source are left out.
const MAX_METHODS: usize = 20;

/// Describes `relation`, with the `action` that is done to it unless that only fetches its rows.
pub(super) fn describe(mut relation: Option<&Relation>, action: Option<&str>) -> String {
    let mut methods = Vec::from_iter(action);
    let source = loop {
        let (method, input) = match relation.and_then(|relation| relation.rel_type.as_ref()) {
            Some(RelType::Sql(sql)) if methods.is_empty() => return sql.query.clone(),
            Some(RelType::Sql(sql)) => break format!("{}\n-- ", sql.query.trim()),
            Some(RelType::Read(read)) => match &read.read_type {
                Some(ReadType::NamedTable(table)) => break format!("table({})", table.unparsed_identifier),
                Some(ReadType::DataSource(source)) => {
                    break format!("read.{}({})", source.format.as_deref().unwrap_or("load"), source.paths.join(", "));
                }
                None => break "read".to_owned(),
            },
            Some(RelType::Range(range)) => break format!("range({}, {})", range.start.unwrap_or(0), range.end),
            Some(RelType::Catalog(_)) => break "catalog".to_owned(),
            Some(RelType::WithRelations(it)) => {
                relation = it.root.as_deref();
                continue;
            }
            _ if methods.len() == MAX_METHODS => break "DataFrame".to_owned(),
            Some(RelType::ShowString(it)) => ("show", &it.input),
            Some(RelType::HtmlString(it)) => ("show", &it.input),
            Some(RelType::Project(it)) => ("select", &it.input),
            Some(RelType::Filter(it)) => ("filter", &it.input),
            Some(RelType::Aggregate(it)) => ("agg", &it.input),
            Some(RelType::Join(it)) => ("join", &it.left),
            Some(RelType::Sort(it)) => ("sort", &it.input),
            Some(RelType::Limit(it)) => ("limit", &it.input),
            Some(RelType::Deduplicate(it)) => ("dropDuplicates", &it.input),
            Some(RelType::WithColumns(it)) => ("withColumns", &it.input),
            Some(RelType::WithColumnsRenamed(it)) => ("withColumnsRenamed", &it.input),
            Some(RelType::Drop(it)) => ("drop", &it.input),
            Some(RelType::Repartition(it)) => ("repartition", &it.input),
            Some(RelType::RepartitionByExpression(it)) => ("repartition", &it.input),
            Some(RelType::SubqueryAlias(it)) => ("alias", &it.input),
            Some(RelType::ToDf(it)) => ("toDF", &it.input),
            _ => break "DataFrame".to_owned(),
        };
        methods.push(method);
        relation = input.as_deref();
    };
    methods.iter().rev().fold(source, |text, method| format!("{text}.{method}()"))
}
