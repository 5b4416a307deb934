use firesteel_conf::SparkConf;
use firesteel_sql::error::SqlError;
use firesteel_sql::session::SessionState;

use super::{analyze, error_of};

#[test]
fn what_spark_can_do_and_we_cannot_is_refused_by_name() {
    for (statement, name) in [
        ("SELECT * FROM range(1) LATERAL VIEW explode(array(1)) e AS x", "LATERAL VIEW"),
        ("SELECT * FROM range(1) t, LATERAL (SELECT t.id)", "LATERAL"),
        ("SELECT * FROM range(1) PIVOT (count(*) FOR id IN (1))", "PIVOT"),
        ("SELECT * FROM range(1) UNPIVOT (v FOR k IN (id))", "UNPIVOT"),
        ("SELECT * FROM range(9) TABLESAMPLE (10 PERCENT)", "TABLESAMPLE"),
        ("SELECT * FROM t VERSION AS OF 1", "AS OF"),
        ("SELECT * FROM explode(array(1))", "`explode`"),
        ("SELECT id FROM range(1) GROUP BY ROLLUP (id)", "ROLLUP"),
        ("SELECT id FROM range(1) GROUP BY id WITH CUBE", "CUBE"),
        ("SELECT id FROM range(1) GROUP BY GROUPING SETS ((id), ())", "GROUPING SETS"),
        ("SELECT id FROM range(1) SORT BY id", "SORT BY"),
        ("SELECT id FROM range(1) CLUSTER BY id", "CLUSTER BY"),
        ("SELECT id FROM range(1) DISTRIBUTE BY id", "DISTRIBUTE BY"),
        ("FROM range(1) |> SELECT id", "|>"),
        ("WITH RECURSIVE t AS (SELECT 1) SELECT * FROM t", "WITH RECURSIVE"),
        ("SELECT mode() WITHIN GROUP (ORDER BY id) FROM range(1)", "WITHIN GROUP"),
        ("SELECT transform(array(1), x -> x + 1)", "lambda"),
        ("SELECT aggregate(array(1), 0, (a, b) -> a + b)", "lambda"),
        ("SELECT NULL::ARRAY<INT>", "ARRAY"),
        ("SELECT CAST(NULL AS TIME)", "TIME"),
        ("SELECT 'a' COLLATE UTF8_LCASE", "COLLATE"),
        ("SELECT mask(str => 'a')", "named arguments"),
        ("SELECT '${day}'", "variable substitution"),
        ("SELECT ${day}", "variable substitution"),
        ("SELECT * FROM orc.`/data`", "orc"),
        ("CREATE TEMP VIEW v USING delta OPTIONS (path '/data')", "delta"),
        ("CREATE TABLE t (a INT) CLUSTERED BY (a) INTO 2 BUCKETS", "bucketing (CLUSTERED BY) (use the JVM engine"),
        ("CREATE TABLE t (a INT) STORED AS ORC", "Hive"),
        ("INSERT OVERWRITE DIRECTORY '/data' SELECT 1", "Hive"),
        ("FROM s INSERT INTO t SELECT *", "FROM ... INSERT"),
        ("MERGE INTO t USING s ON true WHEN MATCHED THEN DELETE", "MERGE (use the JVM engine"),
        ("ALTER TABLE t RENAME TO u", "ALTER TABLE"),
        ("EXPLAIN SELECT 1", "EXPLAIN"),
        ("SET spark.sql.groupByOrdinal=false", "spark.sql.groupByOrdinal"),
        ("SET spark.sql.legacy.timeParserPolicy=LEGACY", "spark.sql.legacy.timeParserPolicy"),
        ("SELECT id FROM range(2) t GROUP BY id HAVING EXISTS (SELECT 1 WHERE max(t.id) > 0)", "outer query"),
    ] {
        let error = error_of(statement);
        assert!(matches!(&error, SqlError::Unsupported(what) if what.contains(name)), "{statement}: {error}");
    }
}

#[test]
fn a_setting_that_would_change_answers_is_refused_at_the_start_too() {
    let conf = |value| SparkConf::new().with("spark.sql.ansi.doubleQuotedIdentifiers", value);
    assert!(matches!(SessionState::new(conf("true")), Err(SqlError::Unsupported(_))));
    assert!(SessionState::new(conf("FALSE")).is_ok());
    assert!(analyze("SET spark.sql.codegen.wholeStage=false").is_ok());
}
