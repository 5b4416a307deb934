use firesteel_sql::parser::parse_statement;
use firesteel_sql::plan::{Statement, ViewBody};

use super::{analyze, error_of};
use crate::support::{THREADS, rows, session};

fn parse_script(text: &str) -> firesteel_sql::error::Result<Vec<Statement>> {
    firesteel_sql::parser::parse_script(text, &firesteel_conf::SparkConf::new())
}

#[test]
fn a_script_as_people_save_it_reads_like_a_clean_one() {
    let clean = parse_script("SET a=b;SELECT 'x;y' AS `a;b`;SELECT 2").unwrap();
    assert_eq!(clean.len(), 3);
    for text in [
        "\u{feff}SET a=b;\r\nSELECT 'x;y' AS `a;b`;\r\nSELECT 2;\r\n",
        ";; SET a = b ;\n;\nSELECT 'x;y' /* ; */ AS `a;b` -- it's; done\n;SELECT\u{a0}2\n-- the end;",
        "-- héllo\r\n/* 🔥 */ SET a=b\r\n;\tSELECT 'x;y'\rAS `a;b`; /* a /* nested; */ one */ SELECT 2",
        "SET a=b -- why\n;SELECT 'x;y' AS `a;b`;SELECT 2",
    ] {
        assert_eq!(parse_script(text).unwrap(), clean, "{text:?}");
    }
}

#[test]
fn a_script_may_be_empty_and_a_statement_may_not() {
    assert_eq!(parse_script(" ;\n-- nothing\n").unwrap(), []);
    assert_eq!(parse_statement(";").unwrap_err().class(), Some("PARSE_EMPTY_STATEMENT"));
    assert_eq!(parse_statement("SELECT 1; SELECT 2").unwrap_err().class(), Some("PARSE_SYNTAX_ERROR"));
}

#[test]
fn a_syntax_error_says_where_it_is_in_the_script() {
    for (script, place) in [
        ("SELECT 1;\nSELEC 2", "found SELEC at line 2, column 1"),
        ("SELECT 1;\r\nSELECT 1 +;\r\nSELECT 3", "at line 2, column 11"),
        ("SELECT * FROM (\n  SELECT a,, b FROM t\n) x", "found , at line 2, column 12"),
        ("SELECT 1 IN (SELECT a FROM t WHERE a = = 1)", "found = at line 1, column 40"),
        ("SELECT 1\nFROM t WHERE x = 'open", "at line 2, column 18"),
        ("CREATE TEMP VIEW v SELECT 1", "found SELECT at line 1, column 20"),
        ("CREATE TEMP VIEW v (a b) AS SELECT 1", "found b at line 1, column 23"),
        ("SELECT 1;\nSELECT 1 AS 'a'", "at line 2, column 13"),
    ] {
        let error = error_of(script);
        assert_eq!(error.class(), Some("PARSE_SYNTAX_ERROR"), "{script}");
        assert!(error.to_string().contains(place), "{script}: {error}");
    }
}

#[test]
fn options_are_read_in_all_their_forms() {
    let statement = parse_statement("create temp view v using Parquet options (path = \"/a\", 'b' TRUE, c.d 1)");
    let options = [("path", "/a"), ("b", "true"), ("c.d", "1")].map(|(key, value)| (key.into(), value.into()));
    let body = ViewBody::DataSource { columns: Vec::new(), format: "Parquet".into(), options: options.into() };
    let Ok(Statement::CreateView(view)) = statement else { panic!("{statement:?}") };
    assert_eq!(view.body, body);
}

#[test]
fn a_misspelt_column_gets_the_nearest_suggestion_first() {
    let error = error_of("SELECT amout FROM VALUES (1, 2) AS t(id, amount)").to_string();
    assert!(error.contains("`amout`") && error.contains("[`t`.`amount`, `t`.`id`]"), "{error}");
}

#[test]
fn explain_shows_a_plan_and_runs_nothing() {
    let session = session(THREADS, &[]);
    let query = "WITH RECURSIVE r(n) AS (SELECT id FROM range(2) UNION ALL SELECT 1 DIV (n - n) FROM r) TABLE r";
    let [plain, extended] = ["", "EXTENDED"].map(|mode| rows(&session, &format!("EXPLAIN {mode} {query}")).concat());
    assert!(plain.starts_with("== Physical Plan ==") && plain.contains("Union"), "{plain}");
    assert!(extended.contains("Recursion") && extended.ends_with(&plain), "{extended}");
}

#[test]
fn set_does_not_show_credentials() {
    let session = session(THREADS, &[]);
    for key in ["spark.hadoop.fs.s3a.secret.key", "fs.s3a.access.key", "my.PASSWORD"] {
        assert_eq!(rows(&session, &format!("SET {key}=hunter2")), [format!("{key},*********(redacted)")]);
        assert!(rows(&session, "SET").contains(&format!("{key},*********(redacted)")));
    }
}

#[test]
fn a_failed_statement_changes_nothing() {
    let session = session(THREADS, &[("spark.sql.session.timeZone", "+01:00")]);
    session.sql("CREATE TEMP VIEW v AS SELECT 1").unwrap();
    for statement in ["CREATE OR REPLACE TEMP VIEW v AS SELECT nothing", "SET spark.sql.session.timeZone=Mars"] {
        assert!(session.sql(statement).is_err(), "{statement}");
    }
    assert_eq!(rows(&session, "TABLE v"), ["1"]);
    assert_eq!(rows(&session, "SET spark.sql.session.timeZone"), ["spark.sql.session.timeZone,+01:00"]);
}

#[test]
fn damaged_statements_give_errors_and_never_panics() {
    let statements = [
        "WITH t ( a , b ) AS ( VALUES ( 1 , 'x' ) , ( NULL , 'y' ) ) SELECT DISTINCT a , count ( * ) FILTER ( WHERE b \
         LIKE ANY ( 'x%' ) ) AS n FROM t GROUP BY 1 HAVING n > 0 ORDER BY 2 DESC NULLS LAST LIMIT 3 OFFSET 1",
        "SELECT l . * , ( SELECT max ( id ) FROM range ( 3 ) WHERE id < l . id ) FROM range ( 1 , 5 ) l FULL JOIN \
         VALUES 1 , 2 r ( id ) USING ( id ) WHERE ( id , 1 ) NOT IN ( SELECT 1 , 2 ) OR EXISTS ( SELECT r . id )",
        "SELECT CASE id WHEN 1 THEN trim ( BOTH 'x' FROM 'y' ) END , - 1.5D :: DECIMAL ( 3 , 1 ) , INTERVAL - '1-2' \
         YEAR TO MONTH , sum ( id ) OVER ( ORDER BY id ROWS 1 PRECEDING ) FROM range ( 2 ) EXCEPT ALL TABLE v",
        "WITH RECURSIVE r ( n ) AS ( SELECT 1 UNION ALL SELECT n + 1 FROM r ) FROM r , LATERAL explode ( array ( n ) ) e \
         LATERAL VIEW OUTER stack ( 1 , n ) s AS z |> EXTEND rank ( ) OVER ( ORDER BY n ) |> SET z = 2 |> DROP col \
         |> TABLESAMPLE ( 5 PERCENT ) |> AGGREGATE max ( z ) GROUP BY 1 |> SELECT /*+ COALESCE(1) */ * |> CLUSTER BY n",
        "SET a = é ; RESET a ; CREATE OR REPLACE TEMP VIEW v ( a COMMENT 'b' ) AS SELECT X'1F' ; DROP VIEW IF EXISTS v",
    ]
    .map(|statement| statement.split(' ').collect::<Vec<_>>());
    let words = statements.concat();
    let mut rng = fastrand::Rng::with_seed(1);
    let mut accepted = 0;
    for _ in 0..3000 {
        let mut damaged = statements[rng.usize(..statements.len())].clone();
        for _ in 0..rng.usize(1..3) {
            let (at, word) = (rng.usize(..=damaged.len()), words[rng.usize(..words.len())]);
            match rng.u8(..8) {
                0 => damaged.truncate(at),
                1..3 => damaged.insert(at, word),
                _ if at == damaged.len() => {}
                3..5 => drop(damaged.remove(at)),
                _ => damaged[at] = word,
            }
        }
        let script = damaged.join(" ");
        match analyze(&script) {
            Ok(_) => accepted += 1,
            Err(error) => assert!(error.class().is_some(), "{script}: {error}"),
        }
    }
    assert!(accepted > 30, "only {accepted} statements got through the analyzer");
}
