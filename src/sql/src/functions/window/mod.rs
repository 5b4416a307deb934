//! Functions that need a window, and how any function is evaluated over one.
//!
//! DataFusion plans windows, and `execution::budget::window` runs them: it finds each row's frame, and an [`Evaluator`]
//! gives the values for many frames at once.

mod frames;
mod rank;
mod udwf;
mod value;

pub(super) use self::frames::once_for_each_frame;
pub(crate) use self::frames::{Evaluator, Frames};
pub(crate) use self::udwf::WindowCall;
pub use self::udwf::{Edge, Over, decode_udwf, encode_udwf};
pub(super) use self::value::Nth;
use super::TypedExpr;
use super::aggregate::{Aggregation, integer_option};
use super::call::Call;
use super::function::Function;
use super::signature::{ANY, mismatch};
use crate::conf::SqlConf;
use crate::error::Result;

/// Makes the evaluator for a call.
pub(super) type Builder = fn(&Aggregation) -> Result<Box<dyn Evaluator>>;

pub(super) fn functions() -> Vec<Function> {
    let bound = Function::scalar(&["decimal_bound"], &[ANY, ANY], |call| call.returning_same())
        .kernel(|args| args.binary(|key: i128, ahead: i128| Some(key.saturating_add(ahead)), |_, _| Ok(None)))
        .internal();
    rank::functions().into_iter().chain(value::functions()).chain([bound]).collect()
}

/// The sum of two decimals of one type. It is only compared with sort keys, so it may have more digits than the type.
pub(crate) fn decimal_bound(key: TypedExpr, ahead: TypedExpr, conf: &SqlConf) -> Result<TypedExpr> {
    Call::of("decimal_bound", [key, ahead], conf)?.resolve()
}

/// The argument at `index`, which must be a constant above 0.
fn positive(call: &Call, index: usize) -> Result<usize> {
    let value = if call.constant(index)?.is_null() { 0 } else { integer_option(call, index)? };
    let problem = || format!("argument {} must be positive, not {value}", index + 1);
    usize::try_from(value)
        .ok()
        .filter(|it| *it > 0)
        .ok_or_else(|| mismatch(call.name(), "VALUE_OUT_OF_RANGE", problem()))
}

/// Gives the call the frame that its evaluator needs.
fn reframe(call: &mut Call, start: Edge, end: Edge) {
    if let Some(over) = &mut call.over {
        (over.edges, over.bounds) = ([start, end], Vec::new());
    }
}
