use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Where the partitions of a persisted dataset are kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct StorageLevel {
    /// Whether what does not fit in memory goes to disk. Otherwise it is computed again.
    pub use_disk: bool,
    /// Whether partitions are kept in memory while they fit.
    pub use_memory: bool,
    /// Whether rows are kept in memory as they are. Encoded, they take less room and more time.
    pub deserialized: bool,
    /// How many executors keep each partition.
    pub replication: u8,
}

macro_rules! levels {
    ($($name:ident = ($use_disk:literal, $use_memory:literal, $deserialized:literal, $replication:literal);)*) => {
        impl StorageLevel {
            $(
                #[doc = concat!("Spark's `", stringify!($name), "`.")]
                pub const $name: Self = Self {
                    use_disk: $use_disk,
                    use_memory: $use_memory,
                    deserialized: $deserialized,
                    replication: $replication,
                };
            )*
            const NAMED: &[(&str, Self)] = &[$((stringify!($name), Self::$name)),*];
        }
    };
}

levels! {
    NONE = (false, false, false, 1);
    DISK_ONLY = (true, false, false, 1);
    DISK_ONLY_2 = (true, false, false, 2);
    DISK_ONLY_3 = (true, false, false, 3);
    MEMORY_ONLY = (false, true, true, 1);
    MEMORY_ONLY_2 = (false, true, true, 2);
    MEMORY_ONLY_SER = (false, true, false, 1);
    MEMORY_ONLY_SER_2 = (false, true, false, 2);
    MEMORY_AND_DISK = (true, true, true, 1);
    MEMORY_AND_DISK_2 = (true, true, true, 2);
    MEMORY_AND_DISK_SER = (true, true, false, 1);
    MEMORY_AND_DISK_SER_2 = (true, true, false, 2);
    OFF_HEAP = (true, true, false, 1);
}

/// A name that is not one of Spark's storage levels.
#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not a storage level; use one of {names}", names = StorageLevel::names())]
pub struct UnknownStorageLevel(String);

impl StorageLevel {
    fn names() -> String {
        Self::NAMED.iter().map(|&(name, _)| name).collect::<Vec<_>>().join(", ")
    }
}

impl FromStr for StorageLevel {
    type Err = UnknownStorageLevel;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let named = Self::NAMED.iter().find(|(name, _)| name.eq_ignore_ascii_case(text));
        named.map(|&(_, level)| level).ok_or_else(|| UnknownStorageLevel(text.to_owned()))
    }
}

/// Spark's description, such as `Disk Memory Deserialized 1x Replicated`.
impl fmt::Display for StorageLevel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let disk = if self.use_disk { "Disk " } else { "" };
        let memory = if self.use_memory { "Memory " } else { "" };
        let form = if self.deserialized { "Deserialized" } else { "Serialized" };
        write!(f, "{disk}{memory}{form} {}x Replicated", self.replication)
    }
}
