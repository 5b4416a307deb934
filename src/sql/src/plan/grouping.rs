//! `ROLLUP`, `CUBE` and `GROUPING SETS`, each as the sets that it stands for.

use super::{Expr, GroupBy};
use crate::error::Result;
use crate::limits;

/// Every row is aggregated once for each set. A cube of 16 keys has this many.
const MAX_SETS: usize = 1 << 16;

/// Keys, which may repeat, and for each set the positions of its own among them. By default there is no set.
#[derive(Clone, Debug, Default)]
pub struct GroupingSets {
    keys: Vec<Expr>,
    sets: Vec<Vec<usize>>,
}

impl GroupingSets {
    /// One set.
    pub fn of(keys: Vec<Expr>) -> Self {
        Self { sets: vec![(0..keys.len()).collect()], keys }
    }

    /// No set, but these keys come first in `grouping_id()`.
    pub fn naming(keys: Vec<Expr>) -> Self {
        Self { keys, sets: Vec::new() }
    }

    /// The keys of each of `parts` stay together.
    pub fn rollup(parts: Vec<Vec<Expr>>) -> Result<Self> {
        parts.into_iter().try_rfold(Self::of(Vec::new()), |rest, part| Self::of(part).times(rest)?.or_none())
    }

    /// The keys of each of `parts` stay together.
    pub fn cube(parts: Vec<Vec<Expr>>) -> Result<Self> {
        parts.into_iter().try_fold(Self::of(Vec::new()), |all, part| all.times(Self::of(part).or_none()?))
    }

    fn or_none(self) -> Result<Self> {
        self.plus(Self::of(Vec::new()))
    }

    /// The sets of both.
    pub fn plus(mut self, other: Self) -> Result<Self> {
        check_count(self.sets.len() + other.sets.len())?;
        let added = self.adopt(other)?;
        self.sets.extend(added);
        Ok(self)
    }

    /// Each of these sets with each of the other's.
    pub fn times(mut self, other: Self) -> Result<Self> {
        check_count(self.sets.len() * other.sets.len())?;
        let theirs = self.adopt(other)?;
        self.sets = self.sets.iter().flat_map(|ours| theirs.iter().map(|set| [&ours[..], set].concat())).collect();
        Ok(self)
    }

    /// Takes the keys of `other`, and gives its sets with their new positions.
    fn adopt(&mut self, other: Self) -> Result<Vec<Vec<usize>>> {
        let position = |key| {
            self.keys.iter().position(|known| *known == key).unwrap_or_else(|| {
                self.keys.push(key);
                self.keys.len() - 1
            })
        };
        let positions: Vec<_> = other.keys.into_iter().map(position).collect();
        // Some may yet turn out to be the same, so the limit of 64 is checked later.
        if self.keys.len() > 256 {
            return Err(too_many_keys());
        }
        Ok(other.sets.into_iter().map(|set| set.into_iter().map(|key| positions[key]).collect()).collect())
    }
}

impl From<GroupingSets> for GroupBy {
    fn from(GroupingSets { keys, sets }: GroupingSets) -> Self {
        if sets.is_empty() { Self::Keys(keys) } else { Self::Sets(keys, sets) }
    }
}

fn check_count(sets: usize) -> Result<()> {
    let exceeded = || limits::exceeded(format!("GROUP BY may have at most {MAX_SETS} grouping sets."));
    (sets <= MAX_SETS).then_some(()).ok_or_else(exceeded)
}

/// `grouping_id()` has a bit for each key.
pub(crate) fn too_many_keys() -> crate::error::SqlError {
    crate::error::SqlError::new("GROUPING_SIZE_LIMIT_EXCEEDED", "Grouping sets may have at most 64 keys in all.")
}
