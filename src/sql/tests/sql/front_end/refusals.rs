use firesteel_conf::SparkConf;
use firesteel_sql::error::SqlError;
use firesteel_sql::session::SessionState;

use super::{analyze, error_of};

#[test]
fn what_spark_can_do_and_we_cannot_is_refused_by_name() {
    for (statement, name) in [
        ("SELECT * FROM t VERSION AS OF 1", "AS OF"),
        ("SELECT 'a' COLLATE UTF8_LCASE", "collation UTF8_LCASE"),
        ("SELECT * FROM orc.`/data`", "orc"),
        ("CREATE TEMP VIEW v USING delta OPTIONS (path '/data')", "delta"),
        ("CREATE TABLE t (a INT) CLUSTERED BY (a) INTO 2 BUCKETS", "bucketing (CLUSTERED BY) (use the JVM engine"),
        ("CREATE TABLE t (a INT) STORED AS ORC", "Hive"),
        ("INSERT OVERWRITE DIRECTORY '/data' SELECT 1", "Hive"),
        ("FROM s INSERT INTO t SELECT *", "FROM ... INSERT"),
        ("MERGE INTO t USING s ON true WHEN MATCHED THEN DELETE", "MERGE (use the JVM engine"),
        ("ALTER TABLE t RENAME TO u", "ALTER TABLE"),
        ("EXPLAIN DROP TABLE t", "EXPLAIN"),
        ("SELECT TRANSFORM (id) USING 'cat' FROM range(1)", "TRANSFORM"),
        ("SELECT '${env:HOME}'", "credential"),
        ("SET my.token=a; SET other=${my.token}", "credential"),
        ("WITH RECURSIVE t(x) AS (SELECT 0D UNION ALL SELECT rand() FROM t WHERE x = 0) TABLE t", "random values"),
        ("SET spark.sql.groupByOrdinal=false", "spark.sql.groupByOrdinal"),
        ("SET spark.sql.legacy.timeParserPolicy=LEGACY", "spark.sql.legacy.timeParserPolicy"),
    ] {
        let error = error_of(statement);
        assert!(matches!(&error, SqlError::Unsupported(what) if what.contains(name)), "{statement}: {error}");
    }
}

#[test]
fn a_setting_that_would_change_answers_is_refused_at_the_start_too() {
    let conf = |value| SparkConf::new().with("spark.sql.ansi.enforceReservedKeywords", value);
    assert!(matches!(SessionState::new(conf("true")), Err(SqlError::Unsupported(_))));
    assert!(SessionState::new(conf("FALSE")).is_ok());
    assert!(analyze("SET spark.sql.codegen.wholeStage=false").is_ok());
}
