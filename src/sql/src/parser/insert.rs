//! `INSERT`, into a table or a folder.

use datafusion::sql::sqlparser::parser::Parser;
use datafusion::sql::sqlparser::tokenizer::TokenWithSpan;

use super::clauses::{
    if_not_exists, list, name, not_allowed, partition_spec, properties, refuse_next, simple_name, with_path,
};
use super::create::{format, starts_list};
use super::dialect::{eat, strings};
use super::reader::Reader;
use super::statement::rest_as_query;
use super::tokens::starts_with;
use crate::datasource::format::jvm_only;
use crate::error::Result;
use crate::plan::{Insert, Plan, Save, SaveMode, SaveTarget, Statement};

/// Where `INSERT` is in a statement that has it: first, or after a `WITH` or `FROM` clause.
pub(super) fn start(tokens: &[TokenWithSpan]) -> Option<usize> {
    let is_insert = |at: &usize| ["INSERT INTO", "INSERT OVERWRITE"].iter().any(|it| starts_with(&tokens[*at..], it));
    let has_preface = starts_with(tokens, "WITH") || starts_with(tokens, "FROM");
    (0..if has_preface { tokens.len() } else { 1 }).find(is_insert)
}

/// Parses the statement whose `INSERT` is at `start`.
pub(super) fn parse(parser: &mut Parser, tokens: &[TokenWithSpan], start: usize) -> Result<Statement> {
    if starts_with(tokens, "FROM") {
        return Err(jvm_only("FROM ... INSERT"));
    }
    (0..start).for_each(|_| parser.advance_token());
    let rows = |parser: &mut Parser| with_tables(&tokens[..start], rest_as_query(parser, tokens)?);
    let is_local = eat(parser, "INSERT OVERWRITE LOCAL DIRECTORY");
    if is_local || eat(parser, "INSERT OVERWRITE DIRECTORY") {
        let mut path = strings(parser);
        if !eat(parser, "USING") {
            return Err(jvm_only("Hive's INSERT OVERWRITE DIRECTORY without USING"));
        }
        if is_local && path.take_if(|path| path.contains("://") && !path.starts_with("file:")).is_some() {
            return Err(not_allowed("LOCAL with a path that is not local"));
        }
        let format = Some(format(parser)?);
        let options = with_path(if eat(parser, "OPTIONS") { properties(parser)? } else { Vec::new() }, path)?;
        let (target, mode) = (SaveTarget::Path, SaveMode::Overwrite);
        let save =
            Save { query: rows(parser)?, target, format, options, partition_by: Vec::new(), buckets: None, mode };
        return Ok(Statement::Save(Box::new(save)));
    }
    let overwrite = !eat(parser, "INSERT INTO") && eat(parser, "INSERT OVERWRITE");
    eat(parser, "TABLE");
    let table = name(parser)?;
    let has_options = starts_with(&tokens[parser.index()..], "WITH (") && eat(parser, "WITH");
    let options = if has_options { properties(parser)? } else { Vec::new() };
    let partition = partition_spec(parser)?;
    let if_partition_not_exists = if_not_exists(parser);
    if if_partition_not_exists && (!overwrite || partition.is_empty() || partition.iter().any(|it| it.1.is_none())) {
        return Err(not_allowed("IF NOT EXISTS, but in INSERT OVERWRITE of one partition"));
    }
    refuse_next(parser, &[("REPLACE WHERE", "INSERT ... REPLACE WHERE")])?;
    let by_name = eat(parser, "BY NAME");
    let has_columns = !by_name && starts_list(&tokens[parser.index()..]);
    let columns = if has_columns { list(parser, simple_name)? } else { Vec::new() };
    let query = rows(parser)?;
    let insert = Insert { table, query, overwrite, partition, if_partition_not_exists, columns, by_name, options };
    Ok(Statement::Insert(Box::new(insert)))
}

/// `body`, under the `WITH` clause in `tokens`, if there is one.
fn with_tables(tokens: &[TokenWithSpan], body: Plan) -> Result<Plan> {
    let Some((_, clause)) = tokens.split_first() else { return Ok(body) };
    Ok(Plan::With { tables: Reader::new(clause).all(Reader::common_tables)?, body: Box::new(body) })
}
