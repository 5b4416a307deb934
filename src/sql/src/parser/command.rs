//! The statements that work on the catalog. sqlparser has no grammar for Spark's.

use datafusion::sql::sqlparser::parser::Parser;
use datafusion::sql::sqlparser::tokenizer::{Token, TokenWithSpan};

use super::clauses::{
    clause, if_not_exists, name, not_allowed, partition_spec, properties, refuse_next, simple_name, string,
};
use super::dialect::{eat, strings};
use super::tokens::starts_with;
use super::{create, insert, statement};
use crate::error::{Result, SqlError};
use crate::plan::{Name, Show, Statement};

const DATABASE: [&str; 3] = ["DATABASE", "SCHEMA", "NAMESPACE"];

/// Parses the command in `tokens`, which are those of `parser`, up to its end. Gives `None` for other statements.
pub(super) fn parse(parser: &mut Parser, tokens: &[TokenWithSpan]) -> Result<Option<Statement>> {
    if let Some(at) = insert::start(tokens) {
        return insert::parse(parser, tokens, at).map(Some);
    }
    let eat_database = |parser: &mut Parser, verb| DATABASE.iter().any(|noun| eat(parser, &format!("{verb} {noun}")));
    Ok(Some(if eat_database(parser, "CREATE") {
        create_database(parser)?
    } else if let Some(statement) = create::parse(parser, tokens)? {
        statement
    } else if eat_database(parser, "DROP") {
        let (if_exists, name) = (eat(parser, "IF EXISTS"), name(parser)?);
        Statement::DropDatabase { name, if_exists, cascade: !eat(parser, "RESTRICT") && eat(parser, "CASCADE") }
    } else if eat(parser, "DROP TABLE") {
        let (if_exists, name) = (eat(parser, "IF EXISTS"), name(parser)?);
        // There is no trash for it to skip.
        eat(parser, "PURGE");
        Statement::DropTable { name, if_exists }
    } else if eat(parser, "DROP VIEW") {
        Statement::DropView { if_exists: eat(parser, "IF EXISTS"), name: name(parser)? }
    } else if (tokens.len() > 2 && eat_database(parser, "USE")) || eat(parser, "USE") {
        Statement::Use(name(parser)?)
    } else if eat(parser, "TRUNCATE TABLE") {
        Statement::Truncate { table: name(parser)?, partition: partition_spec(parser)? }
    } else if eat(parser, "MSCK REPAIR TABLE") || eat(parser, "REPAIR TABLE") {
        let table = name(parser)?;
        let _ = ["ADD PARTITIONS", "DROP PARTITIONS", "SYNC PARTITIONS"].iter().any(|mode| eat(parser, mode));
        Statement::RepairTable(table)
    } else if starts_with(&tokens[tokens.len().saturating_sub(2)..], "RECOVER PARTITIONS") && eat(parser, "ALTER TABLE")
    {
        let table = name(parser)?;
        eat(parser, "RECOVER PARTITIONS");
        Statement::RepairTable(table)
    } else if starts_with(tokens, "CACHE") {
        cache_table(parser, tokens)?
    } else if eat(parser, "UNCACHE TABLE") {
        Statement::UncacheTable { if_exists: eat(parser, "IF EXISTS"), name: name(parser)? }
    } else if eat(parser, "CLEAR CACHE") {
        Statement::ClearCache
    } else if eat(parser, "REFRESH TABLE") {
        Statement::RefreshTable(name(parser)?)
    } else if !starts_with(tokens, "REFRESH FUNCTION") && eat(parser, "REFRESH") {
        // Without quotes, the path is all the rest.
        let rest = std::iter::from_fn(|| Some(parser.next_token().token).filter(|token| *token != Token::EOF));
        let text = |token| if let Token::SingleQuotedString(text) = token { text } else { Token::to_string(&token) };
        Statement::RefreshPath(rest.map(text).collect())
    } else if eat(parser, "DESCRIBE") || eat(parser, "DESC") {
        Statement::Show(describe(parser, tokens)?)
    } else {
        return Ok(show(parser)?.map(Statement::Show));
    }))
}

/// Parses what follows `CREATE DATABASE`.
fn create_database(parser: &mut Parser) -> Result<Statement> {
    let (if_not_exists, name) = (if_not_exists(parser), name(parser)?);
    let (mut comment, mut location, mut notes) = (None, None, None);
    // Properties describe a database to people, and no statement here shows them.
    while clause(parser, "COMMENT", &mut comment, string)?
        || clause(parser, "LOCATION", &mut location, string)?
        || clause(parser, "WITH DBPROPERTIES", &mut notes, properties)?
        || clause(parser, "WITH PROPERTIES", &mut notes, properties)?
    {}
    Ok(Statement::CreateDatabase { name, if_not_exists, comment, location })
}

/// `CACHE [LAZY] TABLE name [OPTIONS (...)] [[AS] query]`
fn cache_table(parser: &mut Parser, tokens: &[TokenWithSpan]) -> Result<Statement> {
    let is_lazy = eat(parser, "CACHE LAZY TABLE");
    if !is_lazy && !eat(parser, "CACHE TABLE") {
        return Ok(parser.expected_ref("CACHE [LAZY] TABLE", parser.peek_token_ref())?);
    }
    let name = name(parser)?;
    // The one option is the storage level, and all levels keep rows alike.
    clause(parser, "OPTIONS", &mut None, properties)?;
    let has_query = eat(parser, "AS") || parser.peek_token_ref().token != Token::EOF;
    if has_query && name.len() > 1 {
        return Err(SqlError::new("_LEGACY_ERROR_TEMP_0037", "A query is cached under a name of a single part."));
    }
    let query = has_query.then(|| statement::rest_as_query(parser, tokens)).transpose()?;
    Ok(Statement::CacheTable { name, query, is_lazy })
}

fn show(parser: &mut Parser) -> Result<Option<Show>> {
    let eat_any = |parser: &mut Parser, form: &str| DATABASE.iter().any(|noun| eat(parser, &form.replace("{}", noun)));
    Ok(Some(if eat(parser, "SHOW CATALOGS") {
        Show::Catalogs
    } else if eat_any(parser, "SHOW CURRENT {}") {
        Show::CurrentDatabase
    } else if eat_any(parser, "SHOW {}S") {
        let _ = eat(parser, "IN spark_catalog") || eat(parser, "FROM spark_catalog");
        Show::Databases { pattern: pattern(parser)? }
    } else if eat(parser, "SHOW TABLES") {
        Show::Tables { database: within(parser)?, pattern: pattern(parser)?, only_views: false }
    } else if eat(parser, "SHOW VIEWS") {
        Show::Tables { database: within(parser)?, pattern: pattern(parser)?, only_views: true }
    } else if let Some(kind) =
        ["", "ALL ", "SYSTEM ", "USER "].iter().find(|it| eat(parser, &format!("SHOW {it}FUNCTIONS")))
    {
        let (system, user) = (*kind != "USER ", *kind != "SYSTEM ");
        Show::Functions { database: within(parser)?, pattern: pattern(parser)?, system, user }
    } else if eat(parser, "SHOW COLUMNS IN") || eat(parser, "SHOW COLUMNS FROM") {
        let (table, database) = (name(parser)?, within(parser)?);
        if table.len() > 1 && !database.is_empty() && !table[..table.len() - 1].ends_with(&database) {
            return Err(not_allowed("SHOW COLUMNS with two databases"));
        }
        Show::Columns { table: if table.len() == 1 { [database, table].concat() } else { table } }
    } else if eat(parser, "SHOW PARTITIONS") {
        Show::Partitions { table: name(parser)?, partition: partition_spec(parser)? }
    } else if eat(parser, "SHOW TBLPROPERTIES") {
        let (table, mut key) = (name(parser)?, None);
        if parser.consume_token(&Token::LParen) {
            key = Some(strings(parser).map_or_else(|| name(parser).map(|parts| parts.join(".")), Ok)?);
            parser.expect_token(&Token::RParen)?;
        }
        Show::Properties { table, key }
    } else {
        return Ok(None);
    }))
}

/// `[{FROM | IN} database]`
fn within(parser: &mut Parser) -> Result<Name> {
    if eat(parser, "FROM") || eat(parser, "IN") { name(parser) } else { Ok(Name::new()) }
}

/// `[[LIKE] 'pattern']`
fn pattern(parser: &mut Parser) -> Result<Option<String>> {
    if eat(parser, "LIKE") { string(parser).map(Some) } else { Ok(strings(parser)) }
}

/// Parses what follows `DESCRIBE`.
fn describe(parser: &mut Parser, tokens: &[TokenWithSpan]) -> Result<Show> {
    let has_more = tokens.len() > 2;
    let is_query = ["SELECT", "WITH", "VALUES", "FROM", "("].iter().any(|start| starts_with(&tokens[1..], start));
    if has_more && (is_query || eat(parser, "QUERY")) {
        return Ok(Show::DescribeQuery(Box::new(statement::rest_as_query(parser, tokens)?)));
    } else if has_more && DATABASE.iter().any(|noun| eat(parser, noun)) {
        refuse_next(parser, &[("EXTENDED", "DESCRIBE DATABASE EXTENDED")])?;
        return Ok(Show::DescribeDatabase(name(parser)?));
    } else if has_more {
        let others =
            [("FUNCTION", "DESCRIBE FUNCTION"), ("HISTORY", "DESCRIBE HISTORY"), ("DETAIL", "DESCRIBE DETAIL")];
        refuse_next(parser, &others)?;
        eat(parser, "TABLE");
    }
    let (extended, table) = (has_more && (eat(parser, "EXTENDED") || eat(parser, "FORMATTED")), name(parser)?);
    refuse_next(parser, &[("PARTITION", "DESCRIBE of a partition"), ("AS JSON", "DESCRIBE ... AS JSON")])?;
    match parser.peek_token_ref().token {
        Token::EOF => Ok(Show::DescribeTable { table, extended }),
        _ if extended => Err(SqlError::unsupported("DESCRIBE EXTENDED of a column")),
        _ => Ok(Show::DescribeColumn { table, column: simple_name(parser)? }),
    }
}
