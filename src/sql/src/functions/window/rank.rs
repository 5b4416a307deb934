//! Functions of a row's place in its partition.

use std::ops::Range;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, Float64Array, Int32Array};
use serde::{Deserialize, Serialize};

use super::{Edge, Evaluator, Frames, positive, reframe};
use crate::error::Result;
use crate::functions::TypedExpr;
use crate::functions::call::Call;
use crate::functions::function::{Function, Resolver};
use crate::functions::signature::{ANY, INT, Param};
use crate::types::SparkType;

pub(super) fn functions() -> Vec<Function> {
    let place = |names, params: &'static [Param], resolver: Resolver| {
        Function::window(names, params, resolver)
            .evaluator(|call| Ok(Box::new(Places { place: call.options()?, peers: 0..0, dense_rank: 0 })))
            .never_null()
    };
    // Spark takes arguments for these, and puts the sort keys in their place.
    let rank = |names, resolver| place(names, &[ANY], resolver).optional(1).variadic();
    vec![
        place(&["row_number"], &[], |call| resolve(call, Place::RowNumber)),
        rank(&["rank"], |call| resolve(call, Place::Rank)).written("RANK()"),
        rank(&["dense_rank"], |call| resolve(call, Place::DenseRank)).written("DENSE_RANK()"),
        rank(&["percent_rank"], |call| resolve(call, Place::PercentRank)).written("PERCENT_RANK()"),
        place(&["cume_dist"], &[], |call| resolve(call, Place::CumeDist)),
        place(&["ntile"], &[INT], |call| positive(&call, 0).and_then(|tiles| resolve(call, Place::Tile(tiles))))
            .defaults([TypedExpr::int(1)]),
    ]
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Place {
    RowNumber,
    Rank,
    DenseRank,
    PercentRank,
    CumeDist,
    Tile(usize),
}

fn resolve(mut call: Call, place: Place) -> Result<TypedExpr> {
    let (end, result) = match place {
        Place::RowNumber | Place::Rank | Place::DenseRank => (Edge::Rows(0), SparkType::Integer),
        Place::Tile(_) => (Edge::Unbounded, SparkType::Integer),
        Place::PercentRank | Place::CumeDist => (Edge::Unbounded, SparkType::Double),
    };
    reframe(&mut call, Edge::Unbounded, end);
    call.args.clear();
    call.aggregated(result, &place)
}

struct Places {
    place: Place,
    /// The rows with the same sort keys as the last one, as far as is known.
    peers: Range<usize>,
    dense_rank: usize,
}

impl Evaluator for Places {
    fn evaluate(&mut self, rows: &Frames) -> Result<ArrayRef> {
        let (place, is_new) = (self.place, |row: usize| rows.new_peers.value(row - rows.offset));
        let places = rows.frames.iter().zip(rows.first..).map(|(frame, row)| {
            if is_new(row) {
                self.dense_rank = if row == frame.start { 1 } else { self.dense_rank + 1 };
                self.peers = row..(row + 1..frame.end).find(|row| is_new(*row)).unwrap_or(frame.end);
            }
            let (index, count) = (row - frame.start, frame.len());
            let place = match place {
                Place::RowNumber => index + 1,
                Place::Rank => self.peers.start - frame.start + 1,
                Place::DenseRank => self.dense_rank,
                Place::PercentRank => self.peers.start - frame.start,
                Place::CumeDist => self.peers.end - frame.start,
                Place::Tile(tiles) => {
                    // The first tiles have one row more than the others.
                    let (size, larger) = (count / tiles, count % tiles);
                    1 + if index < larger * (size + 1) { index / (size + 1) } else { (index - larger) / size }
                }
            };
            (place, count)
        });
        let share = |(place, count): (usize, usize)| place as f64 / count.max(1) as f64;
        Ok(match place {
            Place::PercentRank => Arc::new(Float64Array::from_iter_values(places.map(|(it, n)| share((it, n - 1))))),
            Place::CumeDist => Arc::new(Float64Array::from_iter_values(places.map(share))),
            _ => Arc::new(Int32Array::from_iter_values(places.map(|(place, _)| place as i32))),
        })
    }

    fn needs_from(&self, last: &Range<usize>, _: bool) -> usize {
        last.end
    }
}
