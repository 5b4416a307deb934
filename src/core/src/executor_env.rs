//! The environment variables that tell a process who it is. Every setting reaches an executor when it registers.

/// The driver's address, as `ip:port`.
pub const DRIVER_URL: &str = "SPARK_DRIVER_URL";

/// The executor's id, which no other executor of the application has ever had.
pub const EXECUTOR_ID: &str = "SPARK_EXECUTOR_ID";

/// The application that the executor belongs to.
pub const APPLICATION_ID: &str = "SPARK_APPLICATION_ID";

/// How many tasks the executor runs at once.
pub const EXECUTOR_CORES: &str = "SPARK_EXECUTOR_CORES";

/// The address on which the executor serves blocks. Without it, that is the one from which it reaches the driver.
pub const EXECUTOR_POD_IP: &str = "SPARK_EXECUTOR_POD_IP";

/// The name of the executor's node. Without it, the executor counts as the only one on its machine.
pub const NODE_NAME: &str = "SPARK_EXECUTOR_NODE_NAME";

/// Replaces `spark.local.dir` for this process, whose volumes may not be those of the others.
pub const LOCAL_DIRS: &str = "SPARK_LOCAL_DIRS";

/// The address on which the driver listens, unless `spark.driver.bindAddress` is set or the master is a local one.
pub const DRIVER_BIND_ADDRESS: &str = "SPARK_DRIVER_BIND_ADDRESS";

/// A file of settings for a driver whose command line is its program's own.
pub const PROPERTIES_FILE: &str = "SPARK_PROPERTIES_FILE";

/// The secret that the driver and its executors share. A driver that is given none makes one.
pub const AUTH_SECRET: &str = "_SPARK_AUTH_SECRET";

/// The variable's value without spaces around it, unless that leaves nothing.
pub(crate) fn read(name: &str) -> Option<String> {
    let value = std::env::var_os(name)?.to_string_lossy().trim().to_owned();
    (!value.is_empty()).then_some(value)
}
