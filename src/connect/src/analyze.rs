//! `AnalyzePlan`: questions about a plan that do not run it.

use firesteel_sql::DataFrame;
use firesteel_sql::error::Result;
use firesteel_sql::types::{Details, SparkType};

use crate::codec::Root;
use crate::conf::MAX_PLAN_SIZE;
use crate::convert::{self, types};
use crate::error::{invalid_plan, required};
use crate::proto;
use crate::proto::analyze_plan_request::Analyze;
use crate::proto::analyze_plan_request::explain::ExplainMode;
use crate::proto::analyze_plan_response::{self as response, Result as Answer};
use crate::session::Session;

pub(crate) fn answer(session: &Session, question: Option<Analyze>) -> Result<Answer> {
    let frame = |plan: Option<proto::Plan>| match Root::of(plan, session.sql.context().conf().get(&MAX_PLAN_SIZE)?)? {
        Root::Relation(relation) => session.sql.analyze(&convert::plan(session, &relation)?),
        Root::Command(_) => Err(invalid_plan("a command stands where a query must")),
    };
    Ok(match required(question, "a question")? {
        Analyze::Schema(it) => {
            let frame = frame(it.plan)?;
            Answer::Schema(response::Schema { schema: Some(types::schema_to_proto(frame.schema(), frame.details())) })
        }
        Analyze::Explain(it) => {
            let is_extended = matches!(it.explain_mode(), ExplainMode::Extended | ExplainMode::Cost);
            Answer::Explain(response::Explain { explain_string: frame(it.plan)?.explain(is_extended)? })
        }
        Analyze::TreeString(it) => {
            let levels = it.level.and_then(|level| usize::try_from(level).ok()).filter(|level| *level > 0);
            Answer::TreeString(response::TreeString {
                tree_string: tree(&frame(it.plan)?, levels.unwrap_or(usize::MAX)),
            })
        }
        Analyze::IsLocal(it) => {
            let is_local = matches!(
                it.plan.as_ref().and_then(|plan| plan.op_type.as_ref()),
                Some(proto::plan::OpType::Root(proto::Relation {
                    rel_type: Some(proto::relation::RelType::LocalRelation(_)),
                    ..
                }))
            );
            frame(it.plan).map(|_| Answer::IsLocal(response::IsLocal { is_local }))?
        }
        Analyze::IsStreaming(it) => {
            frame(it.plan).map(|_| Answer::IsStreaming(response::IsStreaming { is_streaming: false }))?
        }
        Analyze::InputFiles(it) => Answer::InputFiles(response::InputFiles { files: frame(it.plan)?.input_files()? }),
        Analyze::SparkVersion(_) => {
            Answer::SparkVersion(response::SparkVersion { version: firesteel_core::status::SPARK_VERSION.to_owned() })
        }
        Analyze::DdlParse(it) => {
            let (data_type, details) = firesteel_sql::parser::parse_schema(&it.ddl_string)?;
            Answer::DdlParse(response::DdlParse { parsed: Some(types::to_proto(&data_type, &details)) })
        }
        Analyze::JsonToDdl(it) => {
            let (fields, details) = types::columns(types::from_text(&it.json_string)?);
            let column = |(field, details): (_, &Details)| column_ddl(field, details);
            Answer::JsonToDdl(response::JsonToDdl {
                ddl_string: fields.iter().zip(&details).map(column).collect::<Vec<_>>().join(","),
            })
        }
        Analyze::SameSemantics(it) => {
            let result = frame(it.target_plan)?.semantic_hash()? == frame(it.other_plan)?.semantic_hash()?;
            Answer::SameSemantics(response::SameSemantics { result })
        }
        Analyze::SemanticHash(it) => {
            Answer::SemanticHash(response::SemanticHash { result: frame(it.plan)?.semantic_hash()? as i32 })
        }
        Analyze::Persist(it) => {
            session.caches.persist(&session.sql, it.relation.as_ref(), it.storage_level)?;
            Answer::Persist(response::Persist {})
        }
        Analyze::Unpersist(it) => {
            session.caches.unpersist(&session.sql, it.relation.as_ref())?;
            Answer::Unpersist(response::Unpersist {})
        }
        Analyze::GetStorageLevel(it) => {
            let none = proto::StorageLevel { replication: 1, ..Default::default() };
            let storage_level = Some(session.caches.level(&session.sql, it.relation.as_ref())?.unwrap_or(none));
            Answer::GetStorageLevel(response::GetStorageLevel { storage_level })
        }
    })
}

/// `name TYPE [NOT NULL]`
fn column_ddl(field: &firesteel_sql::types::StructField, details: &Details) -> String {
    let is_plain = field.name.chars().all(|ch| ch.is_ascii_alphanumeric() || ch == '_')
        && field.name.starts_with(|ch: char| !ch.is_ascii_digit());
    let name = if is_plain { field.name.clone() } else { format!("`{}`", field.name.replace('`', "``")) };
    format!("{name} {}{}", field.data_type.sql(), if details.not_null { " NOT NULL" } else { "" })
}

/// The text of `printSchema`, down to `levels`. Only clients before 4.0 and those of other languages ask for it.
fn tree(frame: &DataFrame, levels: usize) -> String {
    fn write(out: &mut String, data_type: &SparkType, details: &Details, depth: usize, levels: usize) {
        let parts = match data_type {
            _ if depth == levels => Vec::new(),
            SparkType::Struct(fields) => fields.iter().map(|it| (&*it.name, &it.data_type, "nullable")).collect(),
            SparkType::Array(element) => vec![("element", &**element, "containsNull")],
            SparkType::Map(key, value) => vec![("key", &**key, ""), ("value", &**value, "valueContainsNull")],
            _ => Vec::new(),
        };
        for (index, (name, data_type, flag)) in parts.into_iter().enumerate() {
            let type_name = match data_type {
                SparkType::Byte => "byte".to_owned(),
                SparkType::Short => "short".to_owned(),
                SparkType::Integer => "integer".to_owned(),
                SparkType::Long => "long".to_owned(),
                other => other.to_string().split('<').take(1).collect(),
            };
            let details = details.part(index);
            let flag = if flag.is_empty() { String::new() } else { format!(" ({flag} = {})", !details.not_null) };
            *out += &format!("{} |-- {name}: {type_name}{flag}\n", " |   ".repeat(depth));
            write(out, data_type, &details, depth + 1, levels);
        }
    }
    let (mut out, details) = ("root\n".to_owned(), Details::default().with_parts(frame.details().iter().cloned()));
    write(&mut out, &SparkType::Struct(frame.schema().into()), &details, 0, levels);
    out
}
