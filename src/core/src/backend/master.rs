use std::num::NonZero;
use std::str::FromStr;
use std::sync::Arc;
use std::thread;

use super::ExternalClusterManager;

/// More threads or processes than this on one machine are taken for a typing mistake.
const MAX_LOCAL: usize = 4096;

/// A master URL that cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum MasterError {
    /// It begins like a built-in master, but is not one.
    #[error(
        "invalid master URL {0:?}: use local, local[N], local[*], local[N,maxFailures] or \
         local-cluster[executors,cores,memoryMiB], with whole numbers from 1, and at most {MAX_LOCAL} threads"
    )]
    Malformed(String),
    /// It belongs to one of Spark's cluster managers that is not here.
    #[error("master URL {url:?} needs the {manager} cluster manager, which is not supported")]
    Unsupported { url: String, manager: &'static str },
    /// No cluster manager takes it.
    #[error("no cluster manager accepts the master URL {0:?}")]
    NoManager(String),
    /// More than one does.
    #[error("several cluster managers accept the master URL {url:?}: {}", managers.join(", "))]
    SeveralManagers { url: String, managers: Vec<String> },
}

/// A master that needs no cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LocalMaster {
    /// Tasks run on the driver's own threads.
    Threads { threads: u32, max_failures: u32 },
    /// Tasks run in child processes.
    Cluster { executors: u32, cores: u32, memory_mib: u32 },
}

impl LocalMaster {
    /// `None` if the URL is for an [`ExternalClusterManager`].
    pub(crate) fn parse(url: &str) -> Result<Option<Self>, MasterError> {
        let (name, arguments) = url.split_once('[').unwrap_or((url, "1]"));
        if name != "local" && name != "local-cluster" {
            return Ok(None);
        }
        let parse = || {
            let arguments: Vec<_> = arguments.strip_suffix(']')?.split(',').map(str::trim).collect();
            Some(match (name, arguments.as_slice()) {
                ("local", [threads]) => Self::Threads { threads: thread_count(threads)?, max_failures: 1 },
                ("local", [threads, failures]) => {
                    Self::Threads { threads: thread_count(threads)?, max_failures: positive(failures)? }
                }
                ("local-cluster", [executors, cores, memory]) => {
                    let (executors, cores) = (positive(executors)?, positive(cores)?);
                    within_limit(executors.checked_mul(cores)?)?;
                    Self::Cluster { executors, cores, memory_mib: positive(memory)? }
                }
                _ => return None,
            })
        };
        parse().map(Some).ok_or_else(|| MasterError::Malformed(url.to_owned()))
    }
}

fn positive(text: &str) -> Option<u32> {
    NonZero::from_str(text).ok().map(NonZero::get)
}

fn within_limit(count: u32) -> Option<u32> {
    (count as usize <= MAX_LOCAL).then_some(count)
}

fn thread_count(text: &str) -> Option<u32> {
    match text {
        "*" => Some(thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_LOCAL) as u32)),
        _ => within_limit(positive(text)?),
    }
}

/// The one manager that accepts `url`.
pub(crate) fn find_manager(
    url: &str,
    managers: &[Arc<dyn ExternalClusterManager>],
) -> Result<Arc<dyn ExternalClusterManager>, MasterError> {
    let matching: Vec<_> = managers.iter().filter(|manager| manager.can_create(url)).collect();
    let url = url.to_owned();
    match matching.as_slice() {
        [only] => Ok(Arc::clone(only)),
        [] if url == "yarn" || url.starts_with("yarn-") => Err(MasterError::Unsupported { url, manager: "YARN" }),
        [] if url.starts_with("spark://") => Err(MasterError::Unsupported { url, manager: "standalone" }),
        [] => Err(MasterError::NoManager(url)),
        several => {
            let managers = several.iter().map(|manager| manager.name().to_owned()).collect();
            Err(MasterError::SeveralManagers { url, managers })
        }
    }
}
