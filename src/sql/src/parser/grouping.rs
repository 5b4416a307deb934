//! `GROUP BY`.

use super::reader::Reader;
use crate::error::Result;
use crate::plan::{Expr, GroupBy, GroupingSets};

impl Reader<'_> {
    /// What follows `GROUP BY`.
    pub fn group_by(&mut self) -> Result<GroupBy> {
        let mut keys = Vec::new();
        while !self.sees_sets() {
            keys.push(self.expr()?);
            if !self.eat(",") {
                return self.after_keys(keys);
            }
        }
        let mut all = GroupingSets::of(keys);
        loop {
            let next = if self.sees_sets() { self.grouping_sets()? } else { GroupingSets::of(vec![self.expr()?]) };
            all = all.times(next)?;
            if !self.eat(",") {
                return Ok(all.into());
            }
        }
    }

    fn after_keys(&mut self, keys: Vec<Expr>) -> Result<GroupBy> {
        let singly = |keys: Vec<Expr>| keys.into_iter().map(|key| vec![key]).collect();
        Ok(if self.eat("WITH ROLLUP") {
            GroupingSets::rollup(singly(keys))?.into()
        } else if self.eat("WITH CUBE") {
            GroupingSets::cube(singly(keys))?.into()
        } else if self.eat("GROUPING SETS") {
            let mut sets = self.list(Self::grouping_set)?.into_iter().map(GroupingSets::of);
            sets.try_fold(GroupingSets::naming(keys), GroupingSets::plus)?.into()
        } else if matches!(&keys[..], [Expr::Column(name)] if matches!(&name[..], [word] if word.eq_ignore_ascii_case("all")))
        {
            GroupBy::All
        } else {
            GroupBy::Keys(keys)
        })
    }

    fn sees_sets(&self) -> bool {
        ["ROLLUP (", "CUBE (", "GROUPING SETS"].iter().any(|start| self.sees(start))
    }

    fn grouping_sets(&mut self) -> Result<GroupingSets> {
        if !self.sees_sets() {
            return self.grouping_set().map(GroupingSets::of);
        } else if let Some(is_cube) = self.choice(&[("ROLLUP", false), ("CUBE", true)]) {
            let parts = self.list(Self::grouping_set)?;
            return if is_cube { GroupingSets::cube(parts) } else { GroupingSets::rollup(parts) };
        }
        self.expect("GROUPING SETS (")?;
        let mut all = self.nested(1, Self::grouping_sets)?;
        while self.eat(",") {
            all = all.plus(self.nested(1, Self::grouping_sets)?)?;
        }
        self.expect(")").map(|()| all)
    }

    /// `()`, `(a, b)` or `a`
    fn grouping_set(&mut self) -> Result<Vec<Expr>> {
        if self.eat("( )") {
            return Ok(Vec::new());
        }
        let (is_enclosed, key) = (self.sees("("), self.expr()?);
        Ok(if is_enclosed { self.fields_of(key, self.at) } else { vec![key] })
    }
}
