//! Spark's functions and operators.
//!
//! Each is declared once, in the file of its family, as a [`Function`]: its names, the types it takes, how a call is
//! resolved, and its kernel. Resolving a call casts the arguments as Spark would and gives a [`TypedExpr`], whose
//! DataFusion expression needs no further coercion. It is one of DataFusion's own where that is exact.

mod aggregate;
mod args;
mod arithmetic;
mod bitwise;
mod call;
mod cast;
mod cast_kernel;
mod cipher;
mod conditional;
mod datetime;
mod decimal_arithmetic;
mod digest;
mod expr;
mod formats;
mod function;
mod generator;
mod guard;
mod hash;
mod java_random;
pub mod literal;
mod math;
mod misc;
mod nested;
pub(crate) mod per_task;
mod poisson;
mod predicate;
mod random;
pub(crate) mod raw;
mod recovery;
pub(crate) mod regexp;
mod signature;
mod simd;
mod string;
mod table;
mod udf;
mod url;
mod window;

pub(crate) use self::aggregate::{Grouping, aggregate_name, restricted};
pub use self::aggregate::{decode_udaf, encode_udaf};
pub use self::call::{Modifiers, aggregate, call, window};
pub use self::cast::{cast, coerce, try_cast};
pub use self::conditional::case;
pub(crate) use self::datetime::{TimeWindow, timestamp_on};
pub use self::expr::TypedExpr;
pub use self::function::{Function, Kind};
pub(crate) use self::guard::guard;
pub use self::guard::guard_failures;
pub use self::hash::murmur3;
pub use self::misc::fail_if;
pub(crate) use self::nested::{CLOSURE_PREFIX, Closure};
pub use self::nested::{
    VARIABLE_NAME, arrays_zip, close_lambdas, convert_parts, entries, field, field_of_each, item, lambda,
    lambda_variables, part_variable, with_part,
};
pub(crate) use self::per_task::poisson;
pub use self::predicate::{comparable, in_list, normalize};
pub(crate) use self::recovery::recovering;
pub(crate) use self::table::names;
pub use self::table::{FOR_DATAFRAMES, find, is_aggregate, lookup, manual};
pub use self::udf::{decode_udf, encode_udf};
pub(crate) use self::udf::{is_pure_kernel, name_of, never_fails};
pub use self::window::{Edge, Over, decode_udwf, encode_udwf};
pub(crate) use self::window::{Evaluator, Frames, WindowCall, decimal_bound};
pub use crate::types::common_type;
