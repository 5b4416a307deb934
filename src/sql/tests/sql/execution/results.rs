//! Results that are larger than the driver's memory.

use std::process::Command;
use std::time::Duration;

use datafusion::arrow::array::AsArray;
use datafusion::arrow::datatypes::Int64Type;
use firesteel_sql::error::Result;

use super::*;
use crate::support::context;

const ROWS: i64 = 48_000;

/// Reads 48 MB from four tasks, and checks their order. With `loss`, the executor dies once it holds them all.
fn stream(loss: Option<&str>) -> Result<i64> {
    // The test harness ignores the mark, by which this context's executors are told from those of other tests.
    let arguments = format!("executor_process --exact --nocapture --skip {}", loss.unwrap_or("none"));
    let limits = [("spark.driver.memory", "8m"), ("spark.driver.maxResultSize", "1m")];
    let sc = context("local-cluster[1,1,64]", &[limits[0], limits[1], ("spark.firesteel.executorArgs", &arguments)]);
    let sql = format!("SELECT id, repeat('x', 1000) || id FROM range(0, {ROWS}, 1, 4)");
    let mut next = 0;
    SparkSession::new(sc.clone())?.sql(&sql)?.for_each_batch(|batch| {
        if let (0, Some(mark)) = (next, loss) {
            while sc.status().executors()[0].tasks.succeeded < 4 {
                std::thread::sleep(Duration::from_millis(10));
            }
            let parent = std::process::id().to_string();
            assert!(Command::new("pkill").args(["-KILL", "-P", &parent, "-f", mark]).status().unwrap().success());
        }
        let ids = batch.column(0).as_primitive::<Int64Type>().values();
        assert!(ids.iter().copied().eq(next..next + ids.len() as i64));
        next += ids.len() as i64;
        Ok(())
    })?;
    Ok(next)
}

#[test]
fn a_result_larger_than_memory_arrives_whole_and_in_order() {
    assert_eq!(stream(None).unwrap(), ROWS);
}

#[test]
fn a_result_that_is_lost_before_it_is_read_is_computed_again() {
    assert_eq!(stream(Some("lost-result")).unwrap(), ROWS);
}
