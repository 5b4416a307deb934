//! The manual's examples in Rust. e2e/manual checks that each stands here word for word.

use std::collections::HashMap;
use std::error::Error;
use std::fs;

use firesteel::SparkSession;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let spark = SparkSession::builder().app_name("words").get_or_create()?;
    let counts = spark
        .spark_context()
        .text_file("books")?
        .flat_map(|line| line.split_whitespace().map(String::from).collect::<Vec<_>>())
        .map(|word| (word, 1))
        .reduce_by_key(|a, b| a + b);
    counts.map(|(word, count)| format!("{word} {count}")).save_as_text_file("counts")?;
    Ok(())
}

fn shared_values(spark: &SparkSession) -> Result<(), Box<dyn Error>> {
    let sc = spark.spark_context();
    let names = HashMap::from([(1, "Al".to_owned()), (2, "Bea".to_owned())]);
    let (ids, shortest) = (sc.parallelize(vec![1, 2, 3], 2), 3_usize);

    let names = sc.broadcast(names)?; // fetched once by each executor
    let unknown = sc.accumulator::<u64>(); // added to by tasks, read by the driver
    let named = ids.with((names, unknown.clone(), shortest)).flat_map(|(names, unknown, shortest), id| {
        let name = names.get(&id);
        unknown.add(name.is_none().into());
        name.filter(|name| name.len() >= *shortest).cloned()
    });
    println!("{} named, {} unknown", named.count()?, unknown.value());

    assert_eq!(unknown.value(), 1);
    assert_eq!(named.collect()?, ["Bea"]);
    Ok(())
}

fn job_groups(spark: &SparkSession) {
    let sc = spark.spark_context();

    sc.set_job_group("report-17", "the weekly report");
    sc.set_local_property("spark.scheduler.pool", Some("batch"));
    // On any other thread:
    sc.cancel_job_group_and_future_jobs("report-17", "the user left");

    let error = sc.range(0..10, 2).count().unwrap_err().to_string();
    assert!(error.contains("the user left"), "{error}");
}

fn with_a_plugin() -> Result<SparkSession, Box<dyn Error>> {
    use firesteel::core::{ExecutorPlugin, TaskContext, TaskFailure};

    #[derive(serde::Serialize, serde::Deserialize)]
    struct LogFailures;

    impl ExecutorPlugin for LogFailures {
        fn name(&self) -> &str {
            "log-failures"
        }

        fn on_task_failed(&self, task: &TaskContext, failure: &TaskFailure) {
            eprintln!("partition {}: {failure}", task.partition_id());
        }
    }

    let builder = SparkSession::builder().extend_context(|context| context.executor_plugin(LogFailures));
    let spark = builder.get_or_create()?;
    Ok(spark)
}

/// One test, because a process has one session and one working folder.
#[test]
fn the_examples_run() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let before = std::env::current_dir()?;
    fs::write(folder.path().join("books"), "to be or\nnot to be\n")?;
    std::env::set_current_dir(&folder)?;
    main()?;
    std::env::set_current_dir(before)?;

    let spark = with_a_plugin()?;
    let mut counts = spark.spark_context().text_file(folder.path().join("counts"))?.collect()?;
    counts.sort();
    assert_eq!(counts, ["be 2", "not 1", "or 1", "to 2"]);
    shared_values(&spark)?;
    job_groups(&spark);
    Ok(())
}
