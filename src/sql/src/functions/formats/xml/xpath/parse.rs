//! The grammar of XPath.

use crate::error::{Result, SqlError};
use crate::functions::formats::xml::document::{Kind, is_space, leading_name};

/// The most operands in a path. It bounds the depth of recursion, and is well above the JVM's 100 operators.
const MAX_OPERANDS: usize = 200;

/// The most pairs of parentheses that only group, as in the JVM.
const MAX_GROUPS: usize = 10;

/// The operators, from those that bind least.
const LEVELS: [&[&str]; 6] =
    [&["or"], &["and"], &["=", "!="], &["<=", "<", ">=", ">"], &["+", "-"], &["*", "div", "mod"]];

pub(super) enum Expr<'a> {
    Number(f64),
    Literal(&'a str),
    /// A function or an operator.
    Call(&'a str, Vec<Expr<'a>>),
    Root,
    Context,
    /// Steps from each of some nodes.
    Path(Box<Expr<'a>>, Vec<Step<'a>>),
    /// Those of some nodes that pass a predicate.
    Filter(Box<Expr<'a>>, Box<Expr<'a>>),
}

pub(super) struct Step<'a> {
    pub(super) axis: Axis,
    /// What the nodes must be, and be called. A name with a prefix matches nothing, since Spark binds no prefix.
    pub(super) kind: Option<Kind>,
    pub(super) name: Option<&'a str>,
    pub(super) predicates: Vec<Expr<'a>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Axis {
    Ancestor { with_self: bool },
    Descendant { with_self: bool },
    Attribute,
    Child,
    Following,
    FollowingSibling,
    Itself,
    Parent,
    Preceding,
    PrecedingSibling,
}

pub(super) fn parse(path: &str) -> Result<Expr<'_>> {
    let mut parser = Parser { path, rest: path, operands: 0, groups: 0 };
    let expr = parser.operation(0)?;
    if parser.rest.chars().all(is_space) { Ok(expr) } else { Err(parser.invalid("it should end here")) }
}

struct Parser<'a> {
    path: &'a str,
    rest: &'a str,
    operands: usize,
    groups: usize,
}

impl<'a> Parser<'a> {
    fn invalid(&self, why: &str) -> SqlError {
        SqlError::other(format!("The XPath '{}' is invalid at '{}': {why}.", self.path, self.rest))
    }

    /// The name that is next, which is empty if there is none.
    fn peek_name(&mut self) -> &'a str {
        self.rest = self.rest.trim_start_matches(is_space);
        leading_name(self.rest, false)
    }

    fn eat(&mut self, token: &str) -> bool {
        let name = self.peek_name();
        (name.is_empty() || name == token) && self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.invalid(&format!("`{token}` should be here"))) }
    }

    /// Takes the name that is next, if `token` follows it, and that too.
    fn name_before(&mut self, token: &str) -> Option<&'a str> {
        let name = Some(self.peek_name()).filter(|name| !name.is_empty())?;
        self.rest = self.rest[name.len()..].trim_start_matches(is_space).strip_prefix(token)?;
        Some(name)
    }

    fn literal(&mut self) -> Result<Option<&'a str>> {
        let Some(quote) = ["'", "\""].into_iter().find(|quote| self.eat(quote)) else { return Ok(None) };
        let text;
        (text, self.rest) = self.rest.split_once(quote).ok_or_else(|| self.invalid("a string has no end"))?;
        Ok(Some(text))
    }

    fn operation(&mut self, level: usize) -> Result<Expr<'a>> {
        let Some(operators) = LEVELS.get(level) else {
            let (is_negated, mut union) = (self.eat("-"), self.path()?);
            while self.eat("|") {
                union = Expr::Call("|", vec![union, self.path()?]);
            }
            return Ok(if is_negated { Expr::Call("*", vec![Expr::Number(-1.0), union]) } else { union });
        };
        let mut left = self.operation(level + 1)?;
        while let Some(operator) = operators.iter().find(|operator| self.eat(operator)) {
            left = Expr::Call(operator, vec![left, self.operation(level + 1)?]);
        }
        Ok(left)
    }

    #[recursive::recursive]
    fn path(&mut self) -> Result<Expr<'a>> {
        self.operands += 1;
        if self.operands > MAX_OPERANDS || self.groups > MAX_GROUPS {
            return Err(self.invalid(&format!("it has more than {MAX_OPERANDS} operands or {MAX_GROUPS} groups")));
        }
        let mut steps = Vec::new();
        let start = if let Some(mut primary) = self.primary()? {
            for predicate in self.predicates()? {
                primary = Expr::Filter(primary.into(), predicate.into());
            }
            primary
        } else if let Some(after) = self.rest.strip_prefix('/') {
            let next = after.trim_start_matches(is_space);
            if leading_name(next, false).is_empty() && !next.starts_with(['/', '.', '@', '*']) {
                self.rest = after;
            }
            Expr::Root
        } else {
            steps.push(self.step()?);
            Expr::Context
        };
        loop {
            if self.eat("//") {
                steps.push(Step::any(Axis::Descendant { with_self: true }));
            } else if !self.eat("/") {
                return Ok(if steps.is_empty() { start } else { Expr::Path(start.into(), steps) });
            }
            steps.push(self.step()?);
        }
    }

    fn primary(&mut self) -> Result<Option<Expr<'a>>> {
        let before = self.rest.trim_start_matches(is_space);
        let (digits, after) =
            before.split_at(before.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(before.len()));
        Ok(if let Ok(number) = digits.parse() {
            self.rest = after;
            Some(Expr::Number(number))
        } else if self.eat("(") {
            self.groups += 1;
            let inner = self.operation(0)?;
            self.expect(")").map(|()| Some(inner))?
        } else if let Some(name) = self.name_before("(").filter(|name| kind_test(name).is_none()) {
            Some(self.call(name)?)
        } else {
            self.rest = before;
            self.literal()?.map(Expr::Literal)
        })
    }

    fn call(&mut self, name: &'a str) -> Result<Expr<'a>> {
        let mut args = Vec::new();
        while !self.eat(")") {
            if !args.is_empty() {
                self.expect(",")?;
            }
            args.push(self.operation(0)?);
        }
        let counts = match name {
            "last" | "position" | "true" | "false" => 0..=0,
            "string" | "number" | "string-length" | "normalize-space" | "name" | "local-name" | "namespace-uri" => {
                args.extend(args.is_empty().then_some(Expr::Context));
                1..=1
            }
            "count" | "sum" | "boolean" | "not" | "floor" | "ceiling" | "round" => 1..=1,
            "starts-with" | "contains" | "substring-before" | "substring-after" => 2..=2,
            "substring" => 2..=3,
            "translate" => 3..=3,
            "concat" => 2..=usize::MAX,
            "id"
            | "lang"
            | "current"
            | "generate-id"
            | "key"
            | "here"
            | "system-property"
            | "function-available"
            | "element-available"
            | "unparsed-entity-uri"
            | "document-location" => {
                return Err(SqlError::unsupported(format!("the XPath function `{name}`")));
            }
            _ => return Err(self.invalid(&format!("there is no function `{name}`"))),
        };
        if counts.contains(&args.len()) {
            Ok(Expr::Call(name, args))
        } else {
            Err(self.invalid(&format!("`{name}` does not take {} arguments", args.len())))
        }
    }

    fn step(&mut self) -> Result<Step<'a>> {
        let axis = match self.name_before("::") {
            None if self.eat("..") => return Ok(Step::any(Axis::Parent)),
            None if self.eat(".") => return Ok(Step::any(Axis::Itself)),
            None if self.eat("@") => Axis::Attribute,
            None | Some("child") => Axis::Child,
            Some(name @ ("ancestor" | "ancestor-or-self")) => Axis::Ancestor { with_self: name != "ancestor" },
            Some(name @ ("descendant" | "descendant-or-self")) => Axis::Descendant { with_self: name != "descendant" },
            Some("attribute") => Axis::Attribute,
            Some("following") => Axis::Following,
            Some("following-sibling") => Axis::FollowingSibling,
            Some("parent") => Axis::Parent,
            Some("preceding") => Axis::Preceding,
            Some("preceding-sibling") => Axis::PrecedingSibling,
            Some("self") => Axis::Itself,
            Some("namespace") => return Err(SqlError::unsupported("the XPath axis `namespace`")),
            Some(name) => return Err(self.invalid(&format!("there is no axis `{name}`"))),
        };
        let named = Some(if axis == Axis::Attribute { Kind::Attribute } else { Kind::Element });
        let (kind, name) = if let Some(test) = self.name_before("(") {
            let kind = kind_test(test).ok_or_else(|| self.invalid("a function cannot be a step"))?;
            let name = if kind == Some(Kind::Instruction) { self.literal()? } else { None };
            self.expect(")").map(|()| (kind, name))?
        } else if self.eat("*") {
            (named, None)
        } else {
            let name = leading_name(self.rest, true);
            let star = usize::from(name.ends_with(':') && self.rest[name.len()..].starts_with('*'));
            if name.is_empty() {
                return Err(self.invalid("a step should be here"));
            }
            self.rest = &self.rest[name.len() + star..];
            (named, Some(name))
        };
        Ok(Step { axis, kind, name, predicates: self.predicates()? })
    }

    fn predicates(&mut self) -> Result<Vec<Expr<'a>>> {
        let mut predicates = Vec::new();
        while self.eat("[") {
            predicates.push(self.operation(0)?);
            self.expect("]")?;
        }
        Ok(predicates)
    }
}

impl Step<'_> {
    fn any(axis: Axis) -> Self {
        Self { axis, kind: None, name: None, predicates: Vec::new() }
    }
}

/// What the nodes must be that pass the test `name()`, if there is such a test.
fn kind_test(name: &str) -> Option<Option<Kind>> {
    match name {
        "node" => Some(None),
        "text" => Some(Some(Kind::Text)),
        "comment" => Some(Some(Kind::Comment)),
        "processing-instruction" => Some(Some(Kind::Instruction)),
        _ => None,
    }
}
