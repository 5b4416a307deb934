//! The value of an XPath expression in a document.

use std::borrow::Cow;
use std::iter::successors;

use super::parse::{Axis, Expr, Step};
use crate::error::{Result, SqlError};
use crate::functions::formats::xml::document::{Document, Kind, is_space, local_name};

pub(super) enum Value<'a> {
    /// In the order of the document.
    Nodes(Vec<usize>),
    Boolean(bool),
    Number(f64),
    String(Cow<'a, str>),
}

impl Value<'_> {
    pub(super) fn is_true(&self) -> bool {
        match self {
            Self::Nodes(nodes) => !nodes.is_empty(),
            Self::Boolean(value) => *value,
            Self::Number(number) => *number != 0.0 && !number.is_nan(),
            Self::String(text) => !text.is_empty(),
        }
    }

    pub(super) fn into_nodes(self) -> Result<Vec<usize>> {
        match self {
            Self::Nodes(nodes) => Ok(nodes),
            _ => Err(SqlError::other("An XPath gives a string, a number or a boolean where nodes are needed.")),
        }
    }

    fn of_nodes(mut nodes: Vec<usize>) -> Self {
        nodes.sort_unstable();
        nodes.dedup();
        Self::Nodes(nodes)
    }
}

/// A node, and its place among those that a predicate is given.
#[derive(Clone, Copy)]
struct Context {
    node: usize,
    position: f64,
    size: f64,
}

#[derive(Clone, Copy)]
pub(super) struct Evaluator<'a>(pub(super) &'a Document<'a>);

impl<'a> Evaluator<'a> {
    pub(super) fn evaluate_at_root(self, expr: &Expr<'a>) -> Result<Value<'a>> {
        self.evaluate(expr, Context { node: 0, position: -1.0, size: 0.0 })
    }

    #[recursive::recursive]
    fn evaluate(self, expr: &Expr<'a>, context: Context) -> Result<Value<'a>> {
        Ok(match expr {
            Expr::Number(number) => Value::Number(*number),
            Expr::Literal(text) => Value::String(Cow::Borrowed(text)),
            Expr::Root => Value::Nodes(vec![0]),
            Expr::Context => Value::Nodes(vec![context.node]),
            Expr::Path(start, steps) => steps
                .iter()
                .try_fold(self.evaluate(start, context)?, |from, step| self.step(&from.into_nodes()?, step))?,
            Expr::Filter(nodes, predicate) => {
                let mut nodes = self.evaluate(nodes, context)?.into_nodes()?;
                self.filter(&mut nodes, 0, predicate).map(|()| Value::Nodes(nodes))?
            }
            Expr::Call(name @ ("and" | "or"), args) => match self.evaluate(&args[0], context)?.is_true() {
                decisive if decisive == (*name == "or") => Value::Boolean(decisive),
                _ => Value::Boolean(self.evaluate(&args[1], context)?.is_true()),
            },
            Expr::Call("last", _) => Value::Number(context.size),
            Expr::Call("position", _) => Value::Number(context.position),
            Expr::Call(name, args) => {
                self.call(name, args.iter().map(|arg| self.evaluate(arg, context)).collect::<Result<_>>()?)?
            }
        })
    }

    fn step(self, from: &[usize], step: &Step<'a>) -> Result<Value<'a>> {
        let (mut found, mut limit) = (Vec::new(), 2 * self.0.nodes.len());
        for node in from {
            let start = found.len();
            self.walk(*node, step.axis, |at| {
                let node = &self.0.nodes[at];
                if step.kind.is_none_or(|it| it == node.kind) && step.name.is_none_or(|it| it == local_name(node.name))
                {
                    found.push(at);
                }
            });
            step.predicates.iter().try_for_each(|predicate| self.filter(&mut found, start, predicate))?;
            // Many nodes may lead to the same ones.
            if found.len() > limit {
                found = Value::of_nodes(found).into_nodes()?;
                limit = found.len() + self.0.nodes.len();
            }
        }
        Ok(Value::of_nodes(found))
    }

    /// Visits the nodes on an axis, from the nearest on.
    fn walk(self, from: usize, axis: Axis, visit: impl FnMut(usize)) {
        let (nodes, node) = (&self.0.nodes, &self.0.nodes[from]);
        let is_content = |at: &usize| !matches!(nodes[*at].kind, Kind::Attribute | Kind::End);
        let is_sibling = |at: &usize| is_content(&from) && *at != 0 && nodes[*at].parent == node.parent;
        let lineage = successors(Some(from), |at| (*at != 0).then(|| nodes[*at].parent));
        match axis {
            Axis::Ancestor { with_self } => lineage.skip(usize::from(!with_self)).for_each(visit),
            Axis::Descendant { with_self } => {
                with_self.then_some(from).into_iter().chain((from + 1..node.after).filter(is_content)).for_each(visit)
            }
            Axis::Attribute if node.kind != Kind::Element => {}
            Axis::Attribute => (from + 1..).take(self.0.attributes(from).count()).for_each(visit),
            Axis::Child => self.0.children(from).for_each(visit),
            Axis::Following => (node.after..nodes.len()).filter(is_content).for_each(visit),
            Axis::FollowingSibling => {
                (node.after..nodes[node.parent].after).filter(is_content).filter(is_sibling).for_each(visit)
            }
            Axis::Itself => lineage.take(1).for_each(visit),
            Axis::Parent => lineage.skip(1).take(1).for_each(visit),
            Axis::Preceding => (0..from).rev().filter(is_content).filter(|at| nodes[*at].after <= from).for_each(visit),
            Axis::PrecedingSibling => (node.parent..from).rev().filter(is_content).filter(is_sibling).for_each(visit),
        }
    }

    /// Keeps those of the nodes from `start` on that pass `predicate`.
    fn filter(self, nodes: &mut Vec<usize>, start: usize, predicate: &Expr<'a>) -> Result<()> {
        let (size, mut kept) = ((nodes.len() - start) as f64, start);
        for at in start..nodes.len() {
            let position = (at - start + 1) as f64;
            let passes = match self.evaluate(predicate, Context { node: nodes[at], position, size })? {
                Value::Number(number) => number.trunc() == position,
                other => other.is_true(),
            };
            nodes[kept] = nodes[at];
            kept += usize::from(passes);
        }
        nodes.truncate(kept);
        Ok(())
    }

    /// All the text in a node.
    fn text(self, at: usize) -> Cow<'a, str> {
        let node = &self.0.nodes[at];
        if !matches!(node.kind, Kind::Root | Kind::Element) {
            return self.0.value(node).into();
        }
        let texts = self.0.nodes[at..node.after].iter().filter(|node| node.kind == Kind::Text);
        texts.fold(Cow::Borrowed(""), |all, node| all + self.0.value(node))
    }

    pub(super) fn string(self, value: &Value<'a>) -> Cow<'a, str> {
        match value {
            Value::Nodes(nodes) => nodes.first().map(|first| self.text(*first)).unwrap_or_default(),
            Value::Boolean(value) => if *value { "true" } else { "false" }.into(),
            Value::Number(number) => (number + 0.0).to_string().replace("inf", "Infinity").into(),
            Value::String(text) => text.clone(),
        }
    }

    pub(super) fn number(self, value: &Value<'a>) -> f64 {
        match value {
            Value::Boolean(value) => u8::from(*value).into(),
            Value::Number(number) => *number,
            _ => number(&self.string(value)),
        }
    }

    /// Nodes compare as true if any of them does, except with a boolean.
    fn compare(self, operator: &str, left: &Value<'a>, right: &Value<'a>) -> bool {
        let text = |at: &usize| Value::String(self.text(*at));
        let ordering = match (left, right, matches!(operator, "=" | "!=")) {
            (Value::Nodes(_), Value::Boolean(_), _) | (Value::Boolean(_), Value::Nodes(_), _) => {
                Some(left.is_true().cmp(&right.is_true()))
            }
            (Value::Nodes(nodes), ..) => return nodes.iter().any(|at| self.compare(operator, &text(at), right)),
            (_, Value::Nodes(nodes), _) => return nodes.iter().any(|at| self.compare(operator, left, &text(at))),
            (Value::Boolean(_), _, true) | (_, Value::Boolean(_), true) => Some(left.is_true().cmp(&right.is_true())),
            (Value::String(left), Value::String(right), true) => Some(left.cmp(right)),
            _ => self.number(left).partial_cmp(&self.number(right)),
        };
        ordering.map_or(operator == "!=", |ordering| match operator {
            "=" => ordering.is_eq(),
            "!=" => ordering.is_ne(),
            "<" => ordering.is_lt(),
            "<=" => ordering.is_le(),
            ">" => ordering.is_gt(),
            _ => ordering.is_ge(),
        })
    }

    /// The parser has checked the name, and the number of arguments.
    fn call(self, name: &str, mut args: Vec<Value<'a>>) -> Result<Value<'a>> {
        let (string, float) = (|index: usize| self.string(&args[index]), |index: usize| self.number(&args[index]));
        let owned = |text: &str| Value::String(text.to_owned().into());
        Ok(match name {
            "=" | "!=" | "<" | "<=" | ">" | ">=" => Value::Boolean(self.compare(name, &args[0], &args[1])),
            "+" => Value::Number(float(0) + float(1)),
            "-" => Value::Number(float(0) - float(1)),
            "*" => Value::Number(float(0) * float(1)),
            "div" => Value::Number(float(0) / float(1)),
            "mod" => Value::Number(float(0) % float(1)),
            "number" => Value::Number(float(0)),
            "floor" => Value::Number(float(0).floor()),
            "ceiling" => Value::Number(float(0).ceil()),
            "round" => Value::Number((float(0) + 0.5).floor().copysign(float(0))),
            "true" | "false" => Value::Boolean(name == "true"),
            "boolean" | "not" => Value::Boolean(args[0].is_true() != (name == "not")),
            "string" => Value::String(string(0)),
            "concat" => Value::String((0..args.len()).map(string).collect::<String>().into()),
            "starts-with" => Value::Boolean(string(0).starts_with(&*string(1))),
            "contains" => Value::Boolean(string(0).contains(&*string(1))),
            "substring-before" => owned(string(0).split_once(&*string(1)).unwrap_or_default().0),
            "substring-after" => owned(string(0).split_once(&*string(1)).unwrap_or_default().1),
            "substring" => Value::String(substring(&string(0), float(1), (args.len() > 2).then(|| float(2)))?.into()),
            "string-length" => Value::Number(string(0).encode_utf16().count() as f64),
            "normalize-space" => {
                owned(&string(0).split(is_space).filter(|it| !it.is_empty()).collect::<Vec<_>>().join(" "))
            }
            "translate" => {
                let [text, from, to] = [0, 1, 2].map(|index| string(index).encode_utf16().collect::<Vec<_>>());
                let change = |unit| from.iter().position(|it| *it == unit).map_or(Some(unit), |at| to.get(at).copied());
                Value::String(from_utf16(text.into_iter().filter_map(change)).into())
            }
            _ => {
                let nodes = args.remove(0).into_nodes()?;
                let first = nodes.first().map_or("", |first| self.0.nodes[*first].name);
                match name {
                    "|" => Value::of_nodes([nodes, args.remove(0).into_nodes()?].concat()),
                    "count" => Value::Number(nodes.len() as f64),
                    "sum" => Value::Number(nodes.iter().fold(0.0, |sum, at| sum + number(&self.text(*at)))),
                    "name" => Value::String(first.into()),
                    "local-name" => Value::String(local_name(first).into()),
                    // To Spark, no node is in a namespace.
                    _ => Value::String("".into()),
                }
            }
        })
    }
}

fn number(text: &str) -> f64 {
    let text = text.trim_matches(is_space);
    let is_plain = text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.' || byte == b'-');
    text.parse().ok().filter(|_| is_plain).unwrap_or(f64::NAN)
}

/// Half a surrogate pair becomes a question mark, as in Java's encoder.
fn from_utf16(units: impl Iterator<Item = u16>) -> String {
    char::decode_utf16(units).map(|decoded| decoded.unwrap_or('?')).collect()
}

fn substring(text: &str, start: f64, length: Option<f64>) -> Result<String> {
    let (round, len) = (|number: f64| (number + 0.5).floor() as i64 as f64, text.encode_utf16().count() as f64);
    let start = if start.is_nan() { -1e6 } else { round(start) };
    let [first, end] =
        [start, length.map_or(f64::MAX, |length| start + round(length))].map(|at| (at - 1.0).clamp(0.0, len));
    if end < first {
        return Err(SqlError::other("An XPath asks for a substring whose length is negative."));
    }
    Ok(from_utf16(text.encode_utf16().take(end as usize).skip(first as usize)))
}
