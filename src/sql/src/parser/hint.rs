//! Hints: `SELECT /*+ name(parameter, ...) */`.

use datafusion::sql::sqlparser::tokenizer::{Token, Whitespace};

use super::reader::Reader;
use super::tokens::Source;
use crate::error::Result;
use crate::plan::{Expr, Plan, Select, Transform};

pub(super) type Hint = (String, Vec<Expr>);

impl Reader<'_> {
    pub fn hints(&mut self) -> Result<Vec<Hint>> {
        let mut hints = Vec::new();
        while let Token::Whitespace(Whitespace::MultiLineComment(text)) = self.peek(0) {
            self.at += 1;
            let tokens = Source::new(&text[1..]).tokenize()?;
            let mut inner = self.beside(&tokens);
            while inner.at < tokens.len() {
                let name = inner.identifier()?;
                hints.push((name, if inner.sees("(") { inner.list(Reader::expr)? } else { Vec::new() }));
                inner.eat(",");
            }
        }
        Ok(hints)
    }
}

/// `select` as `hints` ask. Those about partitions are pointless if its rows are shuffled next.
pub(super) fn with_hints(mut select: Box<Select>, hints: Vec<Hint>, is_shuffled: bool) -> Result<Plan> {
    let mut transforms = Vec::new();
    for (name, parameters) in hints.into_iter().rev() {
        match Transform::hint(&name, parameters.clone())? {
            Some(Transform::Broadcast) if !parameters.is_empty() => broadcast(&mut select.input, &parameters),
            transform => transforms.extend(transform.filter(|_| !is_shuffled)),
        }
    }
    Ok(if transforms.is_empty() { Plan::Select(select) } else { Plan::Select(select).then(transforms) })
}

/// Marks the tables of a `FROM` clause that one of `names` means.
fn broadcast(plan: &mut Plan, names: &[Expr]) {
    let own = match plan {
        Plan::Table(name) => name.last(),
        Plan::Alias { name: Some(name), .. } => Some(&*name),
        Plan::Alias { input, .. } | Plan::Filter { input, .. } | Plan::LateralJoin { left: input, .. } => {
            return broadcast(input, names);
        }
        Plan::LateralView(view) => return broadcast(&mut view.input, names),
        Plan::Join { left, right, .. } => return [left, right].into_iter().for_each(|side| broadcast(side, names)),
        _ => None,
    };
    let is_meant = |name: &Expr| match name {
        Expr::Column(name) => name.last().zip(own).is_some_and(|(name, own)| name.eq_ignore_ascii_case(own)),
        name => own.is_some_and(|own| *name == Expr::string(own)),
    };
    if names.iter().any(is_meant) {
        *plan = std::mem::replace(plan, Plan::OneRow).then([Transform::Broadcast]);
    }
}
