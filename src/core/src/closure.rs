//! Sends generic code, with the data that it needs, to another process of the same binary.
//!
//! A monomorphised function lies at the same distance from [`ANCHOR`] in every process of one executable, wherever
//! the loader put it. That distance travels in front of the data. This module holds the project's only `unsafe`.

use std::fs::File;
use std::io::{self, Read};
use std::marker::PhantomData;
use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::TaskError;
use crate::serializer::Serializer;
use crate::stage::StageRunner;

/// The one type of function that travels: it rebuilds a stage, or a plugin, from its data.
pub(crate) type Trampoline<T = Arc<dyn StageRunner>> = fn(&Serializer, &[u8]) -> Result<T, TaskError>;

static ANCHOR: u8 = 0;

/// How much of the executable is hashed. The segment table and the linker's build id both lie within it.
const HASHED_BYTES: u64 = 64 << 10;

/// Tells executables apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct BuildId([u8; 32]);

impl BuildId {
    pub(crate) fn of_this_process() -> io::Result<Self> {
        let file = File::open(running_executable()?)?;
        let length = file.metadata()?.len();
        let mut head = Vec::new();
        file.take(HASHED_BYTES).read_to_end(&mut head)?;
        Ok(Self(Sha256::new().chain_update(length.to_le_bytes()).chain_update(head).finalize().into()))
    }
}

/// A path to the code that this process runs, even if an upgrade has since replaced the file.
pub(crate) fn running_executable() -> io::Result<PathBuf> {
    // Linux reports a replaced executable under a name that does not exist.
    let path = std::env::current_exe()?;
    Ok(if path.exists() { path } else { PathBuf::from("/proc/self/exe") })
}

/// A trampoline and its data. Only [`ClosureSerializer::serialize`] makes one.
#[derive(Clone, Serialize, Deserialize)]
#[serde(bound = "")]
pub(crate) struct Closure<T = Arc<dyn StageRunner>> {
    build: BuildId,
    offset: usize,
    data: Bytes,
    output: PhantomData<fn() -> T>,
}

/// Turns a stage's generic `Rdd` and `Partitioner` into bytes and back.
pub(crate) struct ClosureSerializer {
    build: BuildId,
    serializer: Serializer,
}

impl ClosureSerializer {
    pub(crate) fn new(serializer: Serializer) -> io::Result<Self> {
        Ok(Self { build: BuildId::of_this_process()?, serializer })
    }

    pub(crate) fn build_id(&self) -> BuildId {
        self.build
    }

    pub(crate) fn serialize<T>(
        &self,
        trampoline: Trampoline<T>,
        data: &impl Serialize,
    ) -> Result<Closure<T>, TaskError> {
        let offset = (trampoline as *const ()).expose_provenance().wrapping_sub(anchor());
        Ok(Closure { build: self.build, offset, data: self.serializer.serialize(data)?, output: PhantomData })
    }

    #[expect(unsafe_code, reason = "safe Rust cannot call a function that is known by its address")]
    pub(crate) fn deserialize<T>(&self, closure: &Closure<T>) -> Result<T, TaskError> {
        if closure.build != self.build {
            return Err(TaskError::failed("the stage was made by another build of this program"));
        }
        let address = std::ptr::with_exposed_provenance::<()>(anchor().wrapping_add(closure.offset));
        // SAFETY: `serialize` took the offset from a `Trampoline<T>` in this same executable, as the build id shows.
        // A `Closure` is decoded only from a peer that has proved it holds the application's secret.
        let trampoline = unsafe { std::mem::transmute::<*const (), Trampoline<T>>(address) };
        trampoline(&self.serializer, &closure.data)
    }
}

fn anchor() -> usize {
    (&raw const ANCHOR).addr()
}
