//! Tells a dead driver from one that is still writing.
//!
//! A driver rewrites its lease all the while. On a local disk it also locks it, which tells other processes of that
//! machine at once. A wrong verdict fails the job that was taken for dead, and does no other harm.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant, SystemTime};

use crate::datasource::store::{Entry, Location};
use crate::error::{Result, SqlError};

/// How often a lease is renewed within its timeout.
const RENEWALS: u32 = 10;

/// After this many timeouts, a lease's age is proof enough, however the clocks differ.
const TIMEOUTS_OF_AGE: u32 = 40;

pub(super) struct Lease {
    stop: Sender<()>,
    renewer: Option<JoinHandle<()>>,
}

impl Lease {
    pub fn take(location: Location, timeout: Duration) -> Result<Self> {
        let failed = |error: io::Error| SqlError::other(format!("Cannot write {location}: {error}"));
        let file = location.local_path().map(create_locked).transpose().map_err(failed)?;
        if file.is_none() {
            location.put(renewal(0).into())?;
        }
        let (stop, stopped) = mpsc::channel();
        let renewed = location.clone();
        let renew = move || {
            for count in
                (1..).take_while(|_| stopped.recv_timeout(timeout / RENEWALS) == Err(RecvTimeoutError::Timeout))
            {
                let written = match &file {
                    // A network file system shows a write to other machines only once it is flushed.
                    Some(file) => file.write_all_at(renewal(count).as_bytes(), 0).and_then(|()| file.sync_data()),
                    None => renewed.put(renewal(count).into()).map_err(io::Error::other),
                };
                if let Err(error) = written {
                    tracing::warn!(lease = %renewed, %error, "cannot renew a lease");
                }
            }
            // Closing it would not be enough while a child process that is being started has a copy.
            let _ = file.as_ref().map(File::unlock);
        };
        let renewer = thread::Builder::new().name("commit-lease".to_owned()).spawn(renew).map_err(failed)?;
        Ok(Self { stop, renewer: Some(renewer) })
    }
}

impl Drop for Lease {
    // A renewal that came after the lease was deleted would bring it back.
    fn drop(&mut self) {
        let _ = self.stop.send(());
        let _ = self.renewer.take().map(JoinHandle::join);
    }
}

fn create_locked(path: &Path) -> io::Result<File> {
    let create = || {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        File::create_new(path)
    };
    // A job that ends removes the folder if it is empty, perhaps between those two steps.
    let vanished = |made: &io::Result<File>| made.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound);
    let file = std::iter::repeat_with(create).take(10).find(|made| !vanished(made)).unwrap_or_else(create)?;
    // Some file systems have no locks. A lease that names no machine is judged by its renewals alone.
    let machine = file.try_lock().ok().and_then(|()| machine()).unwrap_or_default();
    file.write_all_at((renewal(0) + &machine).as_bytes(), 0).inspect_err(|_| drop(fs::remove_file(path)))?;
    Ok(file)
}

/// The start of a lease, which has the same length each time.
fn renewal(count: u64) -> String {
    format!("{count:020}\n")
}

/// Names the running kernel. A network file system may keep a lock from all other machines.
fn machine() -> Option<String> {
    fs::read_to_string("/proc/sys/kernel/random/boot_id").ok().filter(|id| !id.is_empty())
}

/// Whether the holder of `lease` is dead. If that is not plain, and `must_know` is set, this watches the lease for up
/// to `timeout`.
pub(super) fn has_lapsed(lease: &Location, must_know: bool, timeout: Duration) -> Result<bool> {
    let (Some(Entry::File(status)), Some(first)) = (lease.stat()?, lease.read()?) else { return Ok(true) };
    if let Some(path) = lease.local_path()
        && machine().is_some_and(|machine| first.ends_with(machine.as_bytes()))
        && let Ok(file) = File::open(path)
    {
        match file.try_lock_shared() {
            Ok(()) => return Ok(true),
            Err(TryLockError::WouldBlock) => return Ok(false),
            Err(TryLockError::Error(_)) => {}
        }
    }
    let renewed = SystemTime::UNIX_EPOCH + Duration::from_micros(status.modified.max(0).cast_unsigned());
    let is_old = renewed.elapsed().is_ok_and(|age| age > timeout.saturating_mul(TIMEOUTS_OF_AGE));
    if is_old || !must_know {
        return Ok(is_old);
    }
    tracing::info!(%lease, "another job is in mid-commit; waiting to see whether its driver is alive");
    let start = Instant::now();
    while start.elapsed() < timeout {
        thread::sleep(timeout / RENEWALS / RENEWALS);
        if lease.read()?.as_ref() != Some(&first) {
            return Ok(false);
        }
    }
    Ok(true)
}
