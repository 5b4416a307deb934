//! The library's `SparkSession`. A process has one at a time, so the tests take turns.

use std::sync::Mutex;

use firesteel::SparkSession;
use firesteel::sql::arrow::array::AsArray;
use firesteel::sql::arrow::datatypes::Int64Type;

static TURN: Mutex<()> = Mutex::new(());

#[test]
fn a_second_call_gives_the_same_session_until_it_is_stopped() {
    let _turn = TURN.lock();
    let start = |name: &str| SparkSession::builder().master("local[2]").app_name(name).get_or_create().unwrap();
    let name = |spark: &SparkSession| spark.spark_context().conf().get_raw("spark.app.name").unwrap().to_owned();
    let (first, second) = (start("first"), start("second"));
    assert_eq!(name(&second), "first");
    first.sql("CREATE TEMPORARY VIEW numbers AS SELECT * FROM range(10)").unwrap();
    let batches = second.sql("SELECT sum(id) FROM numbers").unwrap().collect().unwrap();
    assert_eq!(batches[0].column(0).as_primitive::<Int64Type>().value(0), 45);

    // A dataset keeps the context running, and a later session shares it.
    let rdd = first.spark_context().range(0..10, 2);
    drop((first, second));
    let third = start("third");
    assert_eq!(rdd.union(&third.spark_context().range(0..10, 1)).sum().unwrap(), 90);
    third.stop();
    assert!(rdd.count().unwrap_err().to_string().contains("has been stopped"));
    assert_eq!(name(&start("fourth")), "fourth");
}

#[test]
fn a_bad_setting_is_named_and_leaves_no_session() {
    let _turn = TURN.lock();
    let error = SparkSession::builder().config("spark.executor.memory", "lots").get_or_create().unwrap_err();
    assert!(error.to_string().contains("spark.executor.memory"), "{error}");
    assert!(SparkSession::builder().get_or_create().unwrap().spark_context().is_local());
}

/// The way in for executors. In the test run itself, no driver has launched it.
#[test]
fn executors_stay_in_get_or_create() {
    let _turn = TURN.lock();
    let spark = SparkSession::builder()
        .master("local-cluster[1,1,64]")
        .config("spark.firesteel.executorArgs", "session::executors_stay_in_get_or_create --exact")
        .get_or_create()
        .unwrap();
    let ask = |_| (std::process::id(), SparkSession::builder().get_or_create().unwrap_err().to_string());
    let (process, error) = spark.spark_context().range(0..1, 1).map(ask).first().unwrap().unwrap();
    assert_ne!(process, std::process::id());
    assert_eq!(error, "only the driver can use the SparkSession, and this is an executor");
}
