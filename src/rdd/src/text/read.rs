//! Lists text files on the driver, and reads their splits in tasks.

use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::iter;
use std::path::{Path, PathBuf};

use firesteel_core::{TaskContext, TaskError};
use serde::{Deserialize, Serialize};

use super::lines::Lines;
use super::local_path;
use crate::chunks::{self, Stream, or_unwind};
use crate::closure::{self, Closure};
use crate::node::{Node, check_partitions};
use crate::stage::Step;
use crate::{Error, Rdd, Result, SparkContext};

/// The default of Spark's `spark.files.maxPartitionBytes`.
const MAX_SPLIT_BYTES: u64 = 128 << 20;

const BUFFER_BYTES: usize = 64 << 10;

/// How a file is compressed, by its extension.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Codec {
    None,
    Gzip,
    Deflate,
    Bzip2,
    Zstd,
}

impl Codec {
    fn of(path: &Path) -> Result<Self> {
        Ok(match path.extension().and_then(|extension| extension.to_str()) {
            Some("gz") => Self::Gzip,
            Some("deflate") => Self::Deflate,
            Some("bz2") => Self::Bzip2,
            Some("zst") => Self::Zstd,
            Some(other @ ("lz4" | "snappy")) => {
                return Err(Error::file("read", path)(io::Error::other(format!("RDDs do not support {other} files"))));
            }
            _ => Self::None,
        })
    }

    fn decode(self, file: File) -> io::Result<Box<dyn Read + Send>> {
        Ok(match self {
            Self::None => Box::new(file),
            Self::Gzip => Box::new(flate2::read::MultiGzDecoder::new(file)),
            Self::Deflate => Box::new(flate2::read::ZlibDecoder::new(file)),
            Self::Bzip2 => Box::new(bzip2::read::MultiBzDecoder::new(file)),
            Self::Zstd => Box::new(zstd::Decoder::new(file)?),
        })
    }
}

/// The lines of a file that begin after `start`, or at 0, and up to `last`.
#[derive(Clone, Serialize, Deserialize)]
struct Split {
    path: PathBuf,
    /// The file's length when it was listed. What is appended later is not read, so that a retry gets the same rows.
    length: u64,
    codec: Codec,
    start: u64,
    last: u64,
}

impl Split {
    fn read(self, task: &TaskContext) -> Result<Stream<String>, TaskError> {
        let open = || {
            let mut file = File::open(&self.path)?;
            if file.metadata()?.len() < self.length {
                return Err(io::Error::other("it has become shorter since it was listed"));
            }
            file.seek(SeekFrom::Start(self.start))?;
            let most = if self.codec == Codec::None { self.length - self.start } else { u64::MAX };
            let reader = BufReader::with_capacity(BUFFER_BYTES, self.codec.decode(file)?.take(most));
            Lines::new(reader, self.start, self.last, task.memory().limit() / 2)
        };
        let mut lines = open().map_err(Error::file("read", &self.path))?;
        let failed = move |error| Error::file("read", &self.path)(error).into();
        Ok(chunks::chunked(iter::from_fn(move || or_unwind(lines.next().map_err(&failed)))))
    }
}

impl SparkContext {
    /// The lines of a file, of a folder's files, or of those that a pattern such as `logs/*.txt` matches.
    ///
    /// The path must be the same on the driver and on every executor. Names in a folder that begin with `_` or `.` are
    /// left out. Files that end in `.gz`, `.bz2`, `.zst` or `.deflate` are decompressed, each by one task. Others are
    /// cut into partitions of at most 128 MiB, and into at least as many as there are cores.
    pub fn text_file(&self, path: impl AsRef<Path>) -> Result<Rdd<String>> {
        self.text_file_in_partitions(path, self.default_parallelism())
    }

    /// [`Self::text_file`], in at least so many partitions if the files can be cut.
    pub fn text_file_in_partitions(&self, path: impl AsRef<Path>, min_partitions: usize) -> Result<Rdd<String>> {
        check_partitions(min_partitions).map_err(Error::InvalidArgument)?;
        let files = list(&local_path(path.as_ref())?)?;
        let total: u64 = files.iter().map(|(_, length)| length).sum();
        let split_bytes = (total / min_partitions as u64).clamp(1, MAX_SPLIT_BYTES);
        let mut splits = Vec::new();
        for (path, length) in files.into_iter().filter(|(_, length)| *length > 0) {
            let whole = Split { codec: Codec::of(&path)?, path, length, start: 0, last: u64::MAX };
            if whole.codec != Codec::None {
                splits.push(whole);
                continue;
            }
            // The splits of a file are of one size, and a remainder of less than a tenth makes no further one.
            let count = (length - split_bytes.min(length) / 10).div_ceil(split_bytes);
            let bound = |index: u64| (u128::from(length) * u128::from(index) / u128::from(count)) as u64;
            splits.extend((0..count).map(|index| Split {
                start: bound(index),
                last: bound(index + 1),
                ..whole.clone()
            }));
        }
        let compute = Closure::new((), |(), step: Step| Ok(step.counting(step.payload::<Split>()?.read(&step.task)?)));
        let node = Node::source("text_file", splits.len(), compute);
        Ok(Rdd::new(self, node.with_payloads(splits.iter().map(closure::encode).collect())))
    }
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| matches!(name.as_encoded_bytes(), [b'_' | b'.', ..]))
}

/// The files that `path` stands for, with their lengths, in the order of their names.
fn list(path: &Path) -> Result<Vec<(PathBuf, u64)>> {
    let pattern = path.to_string_lossy();
    let mut roots = vec![path.to_owned()];
    if !path.exists() && pattern.contains(['*', '?', '[']) {
        let matches = glob::glob(&pattern).map_err(io::Error::other);
        let matches = matches.and_then(|paths| paths.map(|it| it.map_err(io::Error::other)).collect());
        roots = matches.map_err(Error::file("list", path))?;
        roots.retain(|path| !is_hidden(path));
        if roots.is_empty() {
            return Err(Error::file("read", path)(io::Error::new(io::ErrorKind::NotFound, "no file matches it")));
        }
    }
    let mut files = Vec::new();
    for root in roots {
        let mut paths = vec![root.clone()];
        if root.is_dir() {
            let entries = fs::read_dir(&root).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
            paths = entries.map_err(Error::file("list", &root))?;
            paths.retain(|path| !is_hidden(path));
            paths.sort();
        }
        for path in paths {
            let metadata = fs::metadata(&path).map_err(Error::file("read", &path))?;
            if !metadata.is_file() {
                let hint =
                    if metadata.is_dir() { ": to read folders within a folder, end its path with /*" } else { "" };
                return Err(Error::file("read", path)(io::Error::other(format!("it is not a regular file{hint}"))));
            }
            files.push((path, metadata.len()));
        }
    }
    Ok(files)
}
