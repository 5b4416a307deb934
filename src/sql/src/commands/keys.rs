//! The settings of tables.

use firesteel_conf::ConfigEntry;

pub static WAREHOUSE_DIR: ConfigEntry<String> = ConfigEntry::string("spark.sql.warehouse.dir")
    .default("spark-warehouse")
    .doc("The folder of managed tables. The driver and the executors must all reach it.");

pub static DEFAULT_FORMAT: ConfigEntry<String> =
    ConfigEntry::string("spark.sql.sources.default").default("parquet").doc("The format where none is named.");

pub static STORE_ASSIGNMENT_POLICY: ConfigEntry<AssignmentPolicy> =
    ConfigEntry::new("spark.sql.storeAssignmentPolicy", |text| match text.trim().to_ascii_uppercase().as_str() {
        "ANSI" => Ok(AssignmentPolicy::Ansi),
        "LEGACY" => Ok(AssignmentPolicy::Legacy),
        _ => Err("must be ANSI or LEGACY on the native engine".to_owned()),
    })
    .default("ANSI")
    .doc("How INSERT converts values. ANSI refuses unsafe casts and overflow; LEGACY casts anything, and wraps.");

/// See [`STORE_ASSIGNMENT_POLICY`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AssignmentPolicy {
    Ansi,
    Legacy,
}
