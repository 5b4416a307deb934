use firesteel_conf::{ConfigEntry, SparkConf, keys};

#[test]
fn a_value_beats_the_default() {
    assert_eq!(SparkConf::new().get(&keys::EXECUTOR_MEMORY).unwrap(), 1 << 30);
    assert_eq!(SparkConf::new().with("spark.executor.memory", 64).get(&keys::EXECUTOR_MEMORY).unwrap(), 64 << 20);
}

#[test]
fn an_entry_with_no_default_is_required_or_optional_as_the_reader_asks() {
    assert_eq!(SparkConf::new().get(&keys::MASTER).unwrap_err().to_string(), "spark.master must be set");
    assert_eq!(SparkConf::new().get_optional(&keys::MASTER).unwrap(), None);
}

#[test]
fn errors_name_the_key_the_value_and_the_rule() {
    let error = SparkConf::new().with("spark.executor.cores", 0).get(&keys::EXECUTOR_CORES).unwrap_err();
    assert_eq!(error.to_string(), r#"invalid value "0" for spark.executor.cores: must be at least 1"#);
}

#[test]
fn booleans_ignore_case_and_spaces() {
    let entry = ConfigEntry::boolean("flag");
    assert!(entry.parse(" TRUE ").unwrap());
    assert!(entry.parse("yes").is_err());
}

#[test]
fn debug_output_holds_no_values() {
    let shown = format!("{:?}", SparkConf::new().with("spark.password", "hunter2"));
    assert!(shown.contains("spark.password") && !shown.contains("hunter2"));
}
