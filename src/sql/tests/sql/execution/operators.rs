//! The plans of executions, and what each operator did.

use std::sync::Arc;

use firesteel_core::status::{SqlData, State};

use super::*;

fn last_execution(session: &SparkSession) -> Arc<SqlData> {
    session.context().status().sql_executions().pop().unwrap()
}

/// The rows of each operator of this name, in the order of planning.
fn rows_of(execution: &SqlData, name: &str) -> Vec<u64> {
    let named = execution.operators.values().filter(|data| data.operator.name == name);
    named.map(|data| data.metrics.unwrap().rows).collect()
}

#[test]
fn rows_are_summed_over_tasks_and_executors() {
    let sql =
        "SELECT a.id % 10, count(*) FROM range(0, 1000, 1, 5) a JOIN range(0, 1000, 4, 3) b ON a.id = b.id GROUP BY 1";
    for session in [session(THREADS, &[]), session(PROCESSES, NO_BROADCAST)] {
        rows(&session, sql);
        let execution = last_execution(&session);
        assert_eq!((&*execution.description, execution.span.state()), (sql, State::Succeeded));
        assert_eq!((rows_of(&execution, "Scan")[0], rows_of(&execution, "HashJoin")), (250, vec![250]));
        assert_eq!([rows_of(&execution, "Aggregate").last(), rows_of(&execution, "Collect").last()], [Some(&5); 2]);
    }
}

/// A task numbers the operators that it has decoded, so that must give each the number that the driver gave it.
#[test]
fn every_operator_gets_its_own_numbers_and_every_stage_leads_on() {
    let session = session(THREADS, NO_BROADCAST);
    let t = "(SELECT id, id % 7 k, array(id, 1) a FROM range(0, 500, 1, 4))";
    for (sql, result) in [
        ("SELECT 1".to_owned(), 1),
        ("SELECT * FROM VALUES 1, 2, 3 t(n) WHERE n > 1".to_owned(), 2),
        (format!("SELECT k FROM {t} UNION ALL SELECT count(*) FROM {t} UNION ALL SELECT 5"), 502),
        (format!("SELECT k, count(DISTINCT id), sum(id) FROM {t} GROUP BY ROLLUP(k)"), 8),
        (format!("SELECT rank() OVER (PARTITION BY k ORDER BY id), explode(a) FROM {t} ORDER BY 1, 2"), 1000),
        (format!("SELECT * FROM {t} l FULL JOIN {t} r ON l.id = r.id + 100 AND l.k >= 0"), 600),
        (format!("SELECT * FROM {t} l JOIN range(3) r ON l.id < r.id"), 3),
        (format!("SELECT * FROM {t} WHERE id > (SELECT avg(id) FROM {t}) ORDER BY k, id LIMIT 9 OFFSET 2"), 9),
        (format!("SELECT * FROM {t} LIMIT 20"), 20),
    ] {
        rows(&session, &sql);
        let execution = last_execution(&session);
        assert_eq!(rows_of(&execution, "Collect").last(), Some(&result), "{sql}");
        for data in execution.operators.values() {
            let (operator, rows) = (&data.operator, data.metrics.unwrap().rows);
            let taken: u64 = operator.inputs.iter().map(|input| execution.operators[input].metrics.unwrap().rows).sum();
            match &*operator.name {
                "Projection" | "Window" | "Exchange" | "Collect" | "Take" => assert_eq!(rows, taken, "{sql}: {data:?}"),
                "Filter" | "Sort" | "GlobalLimit" | "LocalLimit" => assert!(rows <= taken, "{sql}: {data:?}"),
                "Shuffle" | "Broadcast" => assert_eq!(operator.inputs.len(), 1, "{sql}: {data:?}"),
                _ => {}
            }
            let is_read = execution.operators.values().any(|other| other.operator.inputs.contains(&operator.id));
            assert!(data.stage.is_some() && is_read == (operator.name != "Collect"), "{sql}: {data:?}");
        }
    }
}

#[test]
fn a_spill_is_put_down_to_the_operator_that_made_it() {
    let session =
        session("local[1]", &[("spark.driver.memory", "12m"), ("spark.sql.shuffle.partitions", "1"), NO_BROADCAST[0]]);
    let t = "(SELECT id, repeat('x', 1000) || id s FROM range(20000))";
    for (name, sql) in [
        ("HashJoin", format!("SELECT count(*) FROM {t} l JOIN {t} r ON l.id = r.id AND l.s <= r.s")),
        ("Sort", format!("SELECT sum(n) FROM (SELECT row_number() OVER (ORDER BY s) n FROM {t})")),
        ("Aggregate", format!("SELECT sum(n) FROM (SELECT count(*) n FROM {t} GROUP BY s)")),
    ] {
        rows(&session, &sql);
        let execution = last_execution(&session);
        let spills =
            execution.operators.values().map(|data| (&*data.operator.name, data.metrics.unwrap().spilled_bytes));
        let stages = session.context().status().stages().into_iter();
        let spilled =
            stages.filter(|it| it.sql_execution == Some(execution.id)).map(|it| it.metrics.spilled_bytes).sum();
        assert_eq!(spills.filter(|&(_, bytes)| bytes > 0).collect::<Vec<_>>(), [(name, spilled)], "{sql}");
    }
}

#[test]
fn a_write_and_a_scan_count_their_files_bytes() {
    let session = session(THREADS, &[]);
    for format in ["parquet", "csv"] {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("t");
        let sql = format!(
            "CREATE TABLE t_{format} USING {format} LOCATION '{}' AS SELECT * FROM range(0, 900, 1, 3)",
            path.display()
        );
        rows(&session, &sql);
        let (execution, written) =
            (last_execution(&session), session.context().status().stages().pop().unwrap().metrics);
        assert_eq!((&*execution.description, rows_of(&execution, "Write")), (&*sql, vec![900]));
        let bytes = path.read_dir().unwrap().map(|file| file.unwrap()).filter(|file| file.path().extension().is_some());
        let bytes: u64 = bytes.map(|file| file.metadata().unwrap().len()).sum();
        assert_eq!((written.output_records, written.output_bytes), (900, bytes));
        rows(&session, &format!("SELECT * FROM t_{format}"));
        let read = session.context().status().stages().pop().unwrap().metrics;
        assert_eq!((read.input_records, read.input_bytes), (900, bytes));
    }
}

#[test]
fn a_cached_table_is_among_the_datasets_until_it_is_uncached() {
    let session = session(THREADS, &[]);
    rows(&session, "CACHE TABLE t AS SELECT id, id * 2 twice FROM range(0, 100, 1, 4)");
    // The store hears of these from the scheduler, in order with the next job.
    let datasets = || {
        rows(&session, "SELECT count(*) FROM range(9)");
        session.context().status().datasets()
    };
    let [dataset] = &datasets()[..] else { panic!("one dataset is cached") };
    let blocks: usize = dataset.blocks.values().map(|blocks| blocks.len()).sum();
    assert_eq!((&*dataset.name, dataset.num_partitions, blocks), ("DataFrame[id, twice]", 4, 4));
    rows(&session, "UNCACHE TABLE t");
    assert_eq!(datasets(), []);
}

#[test]
fn a_failure_is_kept_and_credentials_are_not() {
    let session = session(THREADS, &[]);
    rows(&session, "SET spark.hadoop.fs.s3a.secret.key = hunter2");
    let error = error_of(
        &session,
        "SELECT 1 / (id - 5) FROM (SELECT id, 'p' || id password FROM range(9) LIMIT 8) WHERE password <> 'hunter2000'",
    );
    assert_eq!(last_execution(&session).span.failure.as_ref(), Some(&error));
    let all = format!("{:?}", session.context().status());
    assert!(all.contains("secret.key") && !all.contains("hunter2"), "{all}");
}
