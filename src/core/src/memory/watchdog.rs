//! Evicts stored blocks when the process nears its container's limit, whatever the accounts say.
//!
//! The budget leaves room for what nobody counts: users' own data, buffers, and pages that the allocator keeps. This
//! is for when that room is not enough. It refuses no task anything, so it can cost time but never a result.

use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use firesteel_conf::SparkConf;

use super::{MemoryManager, available_memory};
use crate::{BoxError, MetricsSystem, conf, threads};

const INTERVAL: Duration = Duration::from_millis(50);

/// The part of the limit beyond which blocks are evicted. The rest lasts until the next look, and holds the program.
const HIGH_WATER: f64 = 0.8;

/// It ends when dropped.
pub(crate) struct Watchdog(Option<(mpsc::Sender<()>, JoinHandle<()>)>);

impl Watchdog {
    /// It needs no thread where there is no limit.
    pub(crate) fn start(
        conf: &SparkConf,
        manager: &Arc<MemoryManager>,
        metrics: &MetricsSystem,
    ) -> Result<Self, BoxError> {
        metrics.gauge("memory.resident", || resident_bytes().unwrap_or(0));
        let Some(limit) = conf.get_optional(&conf::MEMORY_LIMIT)?.or_else(|| available_memory().1) else {
            return Ok(Self(None));
        };
        let (manager, high_water) = (manager.clone(), (limit as f64 * HIGH_WATER) as u64);
        let (guard, dropped) = mpsc::channel();
        let watch = move || {
            let mut has_warned = false;
            while dropped.recv_timeout(INTERVAL) == Err(mpsc::RecvTimeoutError::Timeout) {
                let Some(excess) = resident_bytes().and_then(|resident| resident.checked_sub(high_water)) else {
                    continue;
                };
                let error = manager.shed(excess as usize).err().map(|error| error.to_string());
                if !std::mem::replace(&mut has_warned, true) {
                    tracing::warn!(limit, error, "the process is near its memory limit, and is evicting stored blocks");
                }
            }
        };
        Ok(Self(Some((guard, thread::Builder::new().name("memory".to_owned()).spawn(watch)?))))
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        if let Some((guard, thread)) = self.0.take() {
            drop(guard);
            threads::join(thread);
        }
    }
}

/// The process's memory that the kernel cannot reclaim: not its program, nor files' pages.
fn resident_bytes() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kib = status.lines().find_map(|line| line.strip_prefix("RssAnon:")?.strip_suffix("kB"))?;
    Some(kib.trim().parse::<u64>().ok()? << 10)
}
