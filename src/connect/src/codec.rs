//! Messages to and from bytes.
//!
//! A plan nests two messages for each operator, and decoding recurses as deep. So a request is decoded by its
//! handler and not by the transport, and decoding gives up while the thread still has stack to spare.

use std::cell::Cell;
use std::marker::PhantomData;

use bytes::{Buf, Bytes};
use firesteel_sql::error::{Result, SqlError};
use firesteel_sql::limits;
use prost::Message;
use tonic::Status;
use tonic::codec::{BufferSettings, DecodeBuf, Decoder};
use tonic_prost::ProstEncoder;

use crate::error::invalid_plan;
use crate::proto;
use crate::proto::plan::OpType;
use crate::proto::plan::compressed_operation::OpType as Content;

/// The stack of the server's threads. Only the pages that are touched cost memory.
pub(crate) const STACK_BYTES: usize = 1 << 30;

/// How much stack one message may take to decode. Dropping, copying and comparing it take less.
const DECODING_STACK_BYTES: usize = 384 << 20;

/// Sends messages of the type `T`, and receives bytes.
#[derive(Default)]
pub(crate) struct Codec<T>(PhantomData<T>);

impl<T: Message + 'static> tonic::codec::Codec for Codec<T> {
    type Encode = T;
    type Decode = Bytes;
    type Encoder = ProstEncoder<T>;
    type Decoder = Undecoded;

    fn encoder(&mut self) -> Self::Encoder {
        ProstEncoder::new(BufferSettings::default())
    }

    fn decoder(&mut self) -> Self::Decoder {
        Undecoded
    }
}

pub(crate) struct Undecoded;

impl Decoder for Undecoded {
    type Item = Bytes;
    type Error = Status;

    fn decode(&mut self, source: &mut DecodeBuf<'_>) -> Result<Option<Bytes>, Status> {
        Ok(Some(source.copy_to_bytes(source.remaining())))
    }
}

/// Bytes that seem to end once the stack has shrunk to `floor`.
struct Guarded {
    bytes: Bytes,
    floor: usize,
    is_too_deep: Cell<bool>,
}

impl Buf for Guarded {
    fn remaining(&self) -> usize {
        if stacker::remaining_stack().is_some_and(|left| left < self.floor) {
            self.is_too_deep.set(true);
        }
        if self.is_too_deep.get() { 0 } else { self.bytes.remaining() }
    }

    fn chunk(&self) -> &[u8] {
        self.bytes.chunk()
    }

    fn advance(&mut self, count: usize) {
        self.bytes.advance(count);
    }

    fn copy_to_bytes(&mut self, count: usize) -> Bytes {
        self.bytes.copy_to_bytes(count)
    }
}

/// Decodes a message, on one of the server's threads.
pub(crate) fn decode<M: Message + Default>(bytes: Bytes) -> Result<M> {
    let floor = stacker::remaining_stack().unwrap_or_default().saturating_sub(DECODING_STACK_BYTES);
    let mut input = Guarded { bytes, floor, is_too_deep: Cell::new(false) };
    let message = M::decode(&mut input);
    if input.is_too_deep.get() {
        return Err(limits::too_deep());
    }
    message.map_err(|_| invalid_plan("the request is not a valid Spark Connect message"))
}

/// What a client asks to have run.
#[expect(clippy::large_enum_variant, reason = "there is one for each request")]
pub(crate) enum Root {
    Relation(proto::Relation),
    Command(proto::Command),
}

impl Root {
    /// The content of `plan`, which may be at most `limit` bytes if it has to be decompressed.
    pub(crate) fn of(plan: Option<proto::Plan>, limit: u64) -> Result<Self> {
        match plan.and_then(|plan| plan.op_type).ok_or_else(|| invalid_plan("the plan is empty"))? {
            OpType::Root(relation) => Ok(Self::Relation(relation)),
            OpType::Command(command) => Ok(Self::Command(command)),
            OpType::CompressedOperation(compressed) => match compressed.op_type() {
                Content::Relation => decode(decompress(&compressed.data, limit)?).map(Self::Relation),
                Content::Command => decode(decompress(&compressed.data, limit)?).map(Self::Command),
                Content::Unspecified => Err(invalid_plan("a compressed plan does not say what it holds")),
            },
        }
    }
}

fn decompress(data: &[u8], limit: u64) -> Result<Bytes> {
    use std::io::Read;
    let mut plan = Vec::new();
    zstd::Decoder::with_buffer(data)
        .and_then(|decoder| decoder.take(limit.saturating_add(1)).read_to_end(&mut plan))
        .map_err(|error| SqlError::new("CONNECT_INVALID_PLAN.CANNOT_PARSE", format!("Cannot decompress: {error}.")))?;
    if plan.len() as u64 > limit {
        let message = format!("The plan is larger than {}, {limit} bytes.", crate::conf::MAX_PLAN_SIZE.key());
        return Err(SqlError::new("CONNECT_INVALID_PLAN.PLAN_SIZE_LARGER_THAN_MAX", message));
    }
    Ok(plan.into())
}
