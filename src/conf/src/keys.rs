//! The settings that more than one crate reads.

use crate::{ByteUnit, ConfigEntry};

const AT_LEAST_ONE: &str = "must be at least 1";
const AT_LEAST_ONE_MIB: &str = "must be at least 1m";

pub static MASTER: ConfigEntry<String> =
    ConfigEntry::string("spark.master").doc("Where tasks run: local, local[N], local-cluster[N,C,M] or k8s://URL.");

pub static DEPLOY_MODE: ConfigEntry<String> = ConfigEntry::string("spark.submit.deployMode")
    .default("client")
    .check(|mode| mode == "client" || mode == "cluster", "must be client or cluster")
    .doc("Whether the driver runs where it was submitted, or is started on the cluster.");

pub static APP_NAME: ConfigEntry<String> = ConfigEntry::string("spark.app.name").doc("The application's name.");

pub static APP_ID: ConfigEntry<String> =
    ConfigEntry::string("spark.app.id").doc("The application's id. The backend makes one if it is not set.");

pub static LOCAL_DIR: ConfigEntry<String> = ConfigEntry::string("spark.local.dir")
    .doc("Folders for spills, separated by commas, in place of the temporary folder. SPARK_LOCAL_DIRS wins over it.");

pub static DRIVER_CORES: ConfigEntry<u32> = ConfigEntry::<u32>::parsed("spark.driver.cores")
    .default("1")
    .check(|&cores| cores >= 1, AT_LEAST_ONE)
    .doc("Cores that the driver pod requests.");

pub static DRIVER_MEMORY: ConfigEntry<u64> = ConfigEntry::size("spark.driver.memory", ByteUnit::MiB)
    .default("1g")
    .check(|&bytes| bytes > 0, AT_LEAST_ONE_MIB)
    .doc("The driver's memory. On local[N] the default is the machine's or the container's.");

pub static EXECUTOR_CORES: ConfigEntry<u32> = ConfigEntry::<u32>::parsed("spark.executor.cores")
    .default("1")
    .check(|&cores| cores >= 1, AT_LEAST_ONE)
    .doc("Cores of each executor, which is how many tasks it runs at once.");

pub static EXECUTOR_MEMORY: ConfigEntry<u64> = ConfigEntry::size("spark.executor.memory", ByteUnit::MiB)
    .default("1g")
    .check(|&bytes| bytes > 0, AT_LEAST_ONE_MIB)
    .doc("Each executor's memory. On local-cluster[N,C,M] the default is M.");

pub static EXECUTOR_INSTANCES: ConfigEntry<u32> = ConfigEntry::<u32>::parsed("spark.executor.instances")
    .default("2")
    .check(|&instances| instances >= 1, AT_LEAST_ONE)
    .doc("How many executors to keep. The operator sets it, to 1 unless the manifest says otherwise.");
