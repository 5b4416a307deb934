//! Writes to a real file system that runs out of blocks, or of inodes, at each point in turn.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use firesteel_sql::plan::SaveMode::{Append, Overwrite};
use tempfile::tempdir;

use super::{save, saved, saving, tree};
use crate::support::session;

/// A small tmpfs, in the mount namespace of a process that waits for its input to end.
struct SmallDisk(Child, PathBuf);

impl SmallDisk {
    fn mount(at: &Path) -> Self {
        let script = r#"mount -t tmpfs -o size=4m,nr_inodes=2000 tmpfs "$0" && echo mounted && read -r _"#;
        let mut command = Command::new("unshare");
        command.args(["--map-root-user", "--mount", "sh", "-c", script]).arg(at);
        let mut holder = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        assert_eq!(BufReader::new(holder.stdout.take().unwrap()).lines().next().unwrap().unwrap(), "mounted");
        let path = format!("/proc/{}/root{}", holder.id(), at.display()).into();
        Self(holder, path)
    }

    /// Fills the disk with files of `size` bytes, and then removes `spare` of them.
    fn fill(&self, size: usize, spare: usize) {
        let file = |number: usize| self.1.join(format!("ballast/{number}"));
        fs::create_dir(self.1.join("ballast")).unwrap();
        let count = (0..).take_while(|&number| fs::write(file(number), vec![0; size]).is_ok()).count();
        let _ = fs::remove_file(file(count));
        (0..spare).for_each(|number| fs::remove_file(file(number)).unwrap());
    }
}

impl Drop for SmallDisk {
    fn drop(&mut self) {
        let _ = self.0.wait();
    }
}

#[test]
fn a_full_disk_fails_the_write_and_leaves_the_old_data_and_no_litter() {
    let (session, mount_point) = (session("local[1]", &[]), tempdir().unwrap());
    for (ballast, mode) in [(4096, Overwrite), (0, Overwrite), (4096, Append), (0, Append)] {
        let disk = SmallDisk::mount(mount_point.path());
        let folder = &disk.1.join("table");
        save(&session, saving("SELECT 0 AS a, 0 AS p", folder, Append, &["p"])).unwrap();
        let (before, mut causes) = (tree(folder), Vec::new());
        for spare in 0.. {
            disk.fill(ballast, spare);
            let outcome = save(&session, saving("SELECT 1 AS a, id AS p FROM range(3)", folder, mode, &["p"]));
            fs::remove_dir_all(disk.1.join("ballast")).unwrap();
            let Err(error) = outcome else { break };
            assert!(error.to_string().contains("No space left on device"), "{error}");
            assert_eq!(tree(folder), before, "{error}");
            causes.push(error.to_string());
        }
        let expected = ["0,0", "1,0", "1,1", "1,2"];
        assert_eq!(saved(&session, folder), expected[usize::from(mode == Overwrite)..]);
        for file in [".lease", "/files/", "/journal"] {
            assert!(causes.iter().any(|cause| cause.contains(file)), "the disk was never full at {file}: {causes:#?}");
        }
    }
}
