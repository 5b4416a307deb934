//! `df["c"]`: a column that is named through the DataFrame that it came from.
//!
//! Where the plan passes that DataFrame, the column is marked. The mark goes wherever the column goes unchanged, and
//! is lost to an alias, as Spark's expression id would be.

use std::collections::HashMap;
use std::sync::Arc;

use super::pipeline::Pipeline;
use super::scope::{Attribute, Scope, quoted, unresolved_column};
use super::{Analyzer, Relation};
use crate::error::{Result, SqlError};
use crate::plan::{FrameId, Plan, References, Transform};

/// That a column was one of a DataFrame's.
#[derive(Clone, Copy)]
struct Mark {
    frame: FrameId,
    /// Tells apart the places where the plan passes the DataFrame.
    pass: usize,
    position: usize,
}

/// The DataFrames that a column has been a column of, latest first.
#[derive(Clone, Default)]
pub(super) struct Origins(Option<Arc<(Mark, Origins)>>);

impl Origins {
    fn iter(&self) -> impl Iterator<Item = Mark> {
        std::iter::successors(self.0.as_deref(), |(_, earlier)| earlier.0.as_deref()).map(|(mark, _)| *mark)
    }

    fn mark_of(&self, frame: FrameId) -> Option<Mark> {
        self.iter().find(|mark| mark.frame == frame)
    }

    fn position_in(&self, frame: FrameId) -> Option<usize> {
        self.mark_of(frame).map(|mark| mark.position)
    }

    fn with(self, mark: Mark) -> Self {
        Self(Some(Arc::new((mark, self))))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }
}

/// What the analyzer knows of the DataFrames that the query refers to.
#[derive(Default)]
pub(super) struct Frames {
    references: HashMap<FrameId, References>,
    /// The number of visible columns of each that has been passed.
    passed: HashMap<FrameId, usize>,
    passes: usize,
}

/// The DataFrame that `plan` is.
fn frame_of(plan: &Plan) -> Option<FrameId> {
    match plan {
        Plan::Chain(chain) if let Some(Transform::Identify(frame)) = chain.transforms.last() => Some(*frame),
        _ => None,
    }
}

/// The columns of a join's two sides, as its condition sees them. A DataFrame that is one side itself wins over the
/// same DataFrame further down the other.
pub(super) fn join_columns(sides: [(&Plan, &Relation); 2]) -> Vec<Attribute> {
    let frames = sides.map(|(plan, _)| frame_of(plan));
    let mut columns = Vec::new();
    for (side, (_, relation)) in sides.into_iter().enumerate() {
        let other = frames[1 - side].filter(|_| frames[0] != frames[1]);
        for mut column in relation.columns.iter().cloned() {
            if other.is_some_and(|other| column.origins.position_in(other).is_some()) {
                let kept = column.origins.iter().filter(|mark| Some(mark.frame) != other);
                column.origins = kept.fold(Origins::default(), Origins::with);
            }
            columns.push(column);
        }
    }
    columns
}

fn ambiguous(name: &str) -> SqlError {
    let message = format!(
        "Column {name} is ambiguous, because the DataFrame that it belongs to is joined with itself. Give each side \
         an alias, as in df.alias(\"a\"), and name the column col(\"a.id\")."
    );
    SqlError::new("AMBIGUOUS_COLUMN_REFERENCE", message)
}

fn stranger(name: &str) -> SqlError {
    let message = format!(
        "Cannot resolve the DataFrame column {name}. It belongs to a DataFrame that this one is not made from, as in \
         df1.select(df2.a)."
    );
    SqlError::new("CANNOT_RESOLVE_DATAFRAME_COLUMN", message)
}

impl Analyzer<'_> {
    pub(super) fn referring(&mut self, references: &HashMap<FrameId, References>, body: &Plan) -> Result<Relation> {
        let frames = Frames { references: references.clone(), ..Frames::default() };
        let outer = std::mem::replace(&mut self.frames, frames);
        let relation = self.relation(body);
        self.frames = outer;
        relation
    }

    /// Runs `resolve`, whose DataFrames and those around it know nothing of each other.
    pub(super) fn apart<T>(&mut self, resolve: impl FnOnce(&mut Self) -> T) -> T {
        let passed = std::mem::take(&mut self.frames.passed);
        let result = resolve(self);
        self.frames.passed = passed;
        result
    }

    /// Marks the columns that the query takes from `frame`, which `pipeline` now is.
    pub(super) fn identify(&mut self, frame: FrameId, pipeline: &mut Pipeline) {
        let Some(references) = self.frames.references.get(&frame) else { return };
        let mut positions: Vec<_> = match references.all {
            true => (0..pipeline.columns.len()).collect(),
            false => references.names.iter().flat_map(|name| pipeline.names.positions(name)).copied().collect(),
        };
        positions.sort_unstable();
        positions.dedup();
        self.frames.passes += 1;
        let (mut visible, pass) = (0, self.frames.passes);
        for position in positions {
            let column = &mut pipeline.columns[position];
            let place = if column.hidden { usize::MAX } else { visible };
            visible += usize::from(!column.hidden);
            column.origins = std::mem::take(&mut column.origins).with(Mark { frame, pass, position: place });
        }
        self.frames.passed.insert(frame, visible);
    }

    /// Resolves `frame[name]`.
    pub(super) fn frame_column(&self, frame: FrameId, name: &[String], scope: Scope) -> Result<Attribute> {
        for candidates in [scope.named(name), scope.dropped(name)] {
            let own = |column: &Attribute| {
                let hidden = column.origins.position_in(frame)? == usize::MAX;
                Some(Attribute { hidden, ..column.clone() })
            };
            let own: Vec<_> = candidates.into_iter().filter_map(own).collect();
            match self.find(name, &own) {
                Ok(None) => {}
                Ok(Some(column)) => return Ok(column),
                Err(_) if has_twice(&own, frame) => return Err(ambiguous(&quoted(name))),
                Err(error) => return Err(error),
            }
        }
        Err(if self.frames.passed.contains_key(&frame) {
            unresolved_column(name, scope.input)
        } else {
            stranger(&quoted(name))
        })
    }

    /// The columns that `frame["*"]` stands for. As in Spark, only a use of it that still has all of them counts.
    pub(super) fn frame_star(&self, frame: FrameId, input: &[Attribute]) -> Result<Vec<Attribute>> {
        let width = *self.frames.passed.get(&frame).ok_or_else(|| stranger("*"))?;
        let mut passes = HashMap::<usize, Vec<Option<Attribute>>>::new();
        for column in input {
            if let Some(mark) = column.origins.mark_of(frame).filter(|mark| mark.position < width) {
                let columns = passes.entry(mark.pass).or_insert_with(|| vec![None; width]);
                columns[mark.position] = Some(Attribute { hidden: false, ..column.clone() });
            }
        }
        let mut whole = passes.into_values().filter_map(|columns| columns.into_iter().collect());
        match (whole.next(), whole.next()) {
            (_, Some(_)) => Err(ambiguous("*")),
            (found, None) => found.or_else(|| (width == 0).then(Vec::new)).ok_or_else(|| stranger("*")),
        }
    }
}

/// Whether two of `columns` are the same column of `frame`, from two uses of it.
fn has_twice(columns: &[Attribute], frame: FrameId) -> bool {
    let position = |column: &Attribute| column.origins.position_in(frame);
    (1..columns.len()).any(|at| columns[..at].iter().any(|earlier| position(earlier) == position(&columns[at])))
}
