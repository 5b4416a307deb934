//! The declaration of a function.

use super::args::Kernel;
use super::call::Call;
use super::nested::HigherOrder;
use super::signature::{Param, Signature};
use super::{TypedExpr, aggregate, literal, window};
use crate::conf::SqlConf;
use crate::error::Result;
use crate::types::{Details, SparkType};

/// Where a function may be called.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Scalar,
    /// It may also be used over a window.
    Aggregate,
    /// It needs a window.
    Window,
    /// It makes rows, which it gives as an array of structs.
    Generator,
}

/// Turns a call whose arguments conform to the signature into an expression.
pub(super) type Resolver = fn(Call) -> Result<TypedExpr>;

pub(super) enum Resolution {
    /// The kernel takes the arguments as they are, and gives this type.
    Returns(SparkType),
    With(Resolver),
}

/// When Spark's schema says that the result of a call may be NULL.
#[derive(Clone, Copy)]
pub(super) enum Nulls {
    /// If an argument may be, or as the calls that it is made of say. The default for a scalar function.
    IfAny,
    /// The default for the other kinds.
    Always,
    Never,
    /// From the arguments after their casts. It also says which parts of the result may be NULL.
    By(fn(&Call) -> Details),
}

/// How a call is written in a generated column name.
pub(super) enum Notation {
    /// `name(a, b)`, with the name that the query used.
    AsCalled,
    /// `name(a, b)`, with this name.
    Named(&'static str),
    /// This text, with the name of each argument in place of its `{}`.
    Template(&'static str),
    /// Made from the name that the query used, and the names and types of the arguments.
    Custom(fn(&str, &[(String, SparkType)]) -> String),
}

/// A function or an operator: one row of the function table.
pub struct Function {
    pub(super) names: &'static [&'static str],
    pub(super) signature: Signature,
    pub(super) resolution: Resolution,
    pub(super) kernel: Option<Kernel>,
    pub(super) higher_order: Option<HigherOrder>,
    pub(super) aggregator: Option<aggregate::Builder>,
    /// What runs over a window, if that is not the aggregator.
    pub(super) evaluator: Option<window::Builder>,
    /// Whether the kernel gives NULL whenever an argument is NULL.
    pub(super) is_strict: bool,
    /// Whether the kernel may raise an error, so that it must not see rows that a condition rules out.
    pub(super) can_fail: bool,
    /// Whether only other functions may call it.
    pub(super) is_internal: bool,
    /// What the manual says of its limits.
    pub(super) note: &'static str,
    pub(super) nulls: Nulls,
    parameter_names: &'static [&'static str],
    kind: Kind,
    notation: Notation,
}

impl Function {
    fn declare(names: &'static [&'static str], params: &'static [Param], resolution: Resolution) -> Self {
        Self {
            names,
            signature: Signature { params, optional: 0, is_variadic: false, is_exact: false, defaults: Vec::new() },
            resolution,
            kernel: None,
            higher_order: None,
            aggregator: None,
            evaluator: None,
            is_strict: true,
            can_fail: false,
            is_internal: false,
            note: "",
            nulls: Nulls::IfAny,
            parameter_names: &[],
            kind: Kind::Scalar,
            notation: Notation::AsCalled,
        }
    }

    /// A scalar function that is nothing but a kernel with a fixed result type.
    pub(super) fn simple(
        names: &'static [&'static str],
        params: &'static [Param],
        result: SparkType,
        kernel: Kernel,
    ) -> Self {
        Self::declare(names, params, Resolution::Returns(result)).kernel(kernel)
    }

    /// A scalar function whose calls `resolver` resolves.
    pub(super) fn scalar(names: &'static [&'static str], params: &'static [Param], resolver: Resolver) -> Self {
        Self::declare(names, params, Resolution::With(resolver))
    }

    pub(super) fn aggregate(names: &'static [&'static str], params: &'static [Param], resolver: Resolver) -> Self {
        Self { kind: Kind::Aggregate, nulls: Nulls::Always, ..Self::scalar(names, params, resolver) }
    }

    pub(super) fn window(names: &'static [&'static str], params: &'static [Param], resolver: Resolver) -> Self {
        Self { kind: Kind::Window, nulls: Nulls::Always, ..Self::scalar(names, params, resolver) }
    }

    /// See [`Kind::Generator`]. Under a name that ends in `_outer`, it makes a row of NULLs in place of no rows.
    pub(super) fn generator(names: &'static [&'static str], params: &'static [Param], resolver: Resolver) -> Self {
        Self { kind: Kind::Generator, ..Self::scalar(names, params, resolver) }
    }

    /// Lets a call give its arguments as `name => value`.
    pub(super) fn parameter_names(self, parameter_names: &'static [&'static str]) -> Self {
        Self { parameter_names, ..self }
    }

    pub(super) fn kernel(self, kernel: Kernel) -> Self {
        Self { kernel: Some(kernel), ..self }
    }

    pub(super) fn higher_order(self, higher_order: HigherOrder) -> Self {
        Self { higher_order: Some(higher_order), is_strict: false, ..self }
    }

    pub(super) fn aggregator(self, aggregator: aggregate::Builder) -> Self {
        Self { aggregator: Some(aggregator), ..self }
    }

    pub(super) fn evaluator(self, evaluator: window::Builder) -> Self {
        Self { evaluator: Some(evaluator), ..self }
    }

    /// Lets a call leave out the last `count` arguments.
    pub(super) fn optional(mut self, count: usize) -> Self {
        self.signature.optional = count;
        self
    }

    /// Gives values to the last parameters.
    pub(super) fn defaults(mut self, values: impl Into<Vec<TypedExpr>>) -> Self {
        self.signature.defaults = values.into();
        self.signature.optional = self.signature.defaults.len();
        self
    }

    /// Lets a call repeat the last argument.
    pub(super) fn variadic(mut self) -> Self {
        self.signature.is_variadic = true;
        self
    }

    /// Makes an argument of another type an error.
    pub(super) fn exact(mut self) -> Self {
        self.signature.is_exact = true;
        self
    }

    /// Says that the kernel may give a value for a NULL argument.
    pub(super) fn sees_nulls(self) -> Self {
        Self { is_strict: false, ..self }
    }

    /// See [`Nulls::Always`].
    pub(super) fn nullable(self) -> Self {
        Self { nulls: Nulls::Always, ..self }
    }

    /// See [`Nulls::Never`].
    pub(super) fn never_null(self) -> Self {
        Self { nulls: Nulls::Never, ..self }
    }

    /// See [`Nulls::By`].
    pub(super) fn nulls_by(self, rule: fn(&Call) -> Details) -> Self {
        Self { nulls: Nulls::By(rule), ..self }
    }

    pub(super) fn can_fail(self) -> Self {
        Self { can_fail: true, ..self }
    }

    pub(super) fn internal(self) -> Self {
        Self { is_internal: true, ..self }
    }

    pub(super) fn note(self, note: &'static str) -> Self {
        Self { note, ..self }
    }

    /// See [`Notation::Named`].
    pub(super) fn named(self, name: &'static str) -> Self {
        Self { notation: Notation::Named(name), ..self }
    }

    /// See [`Notation::Template`].
    pub(super) fn written(self, template: &'static str) -> Self {
        Self { notation: Notation::Template(template), ..self }
    }

    /// See [`Notation::Custom`].
    pub(super) fn written_by(self, write: fn(&str, &[(String, SparkType)]) -> String) -> Self {
        Self { notation: Notation::Custom(write), ..self }
    }

    /// The name and any default of each parameter, if they have names.
    pub fn parameters(&self) -> impl Iterator<Item = (&'static str, Option<&TypedExpr>)> {
        let required = std::iter::repeat_n(None, self.signature.params.len() - self.signature.defaults.len());
        self.parameter_names.iter().copied().zip(required.chain(self.signature.defaults.iter().map(Some)))
    }

    /// Where the function may be called.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// The name that Spark gives to a column that is a call of this function as `name`. Each of `args` is the name of
    /// an argument, with its type before any implicit cast.
    pub fn column_name(&self, name: &str, args: &[(String, SparkType)], distinct: bool) -> String {
        let default = |value: &TypedExpr| (literal::name(value, &SqlConf::default()), value.data_type.clone());
        let defaults = self.signature.missing_defaults(args.len()).iter().map(default);
        let args: Vec<_> = args.iter().cloned().chain(defaults).collect();
        let name = name.trim_start_matches(super::FOR_DATAFRAMES).to_ascii_lowercase();
        let call = |name: &str| format!("{name}({}{})", if distinct { "DISTINCT " } else { "" }, join_names(&args));
        match self.notation {
            Notation::AsCalled => call(&name),
            Notation::Named(name) => call(name),
            Notation::Template(template) => fill(template, &args),
            Notation::Custom(write) if self.signature.takes(args.len()) => write(&name, &args),
            // The call is about to be refused for its number of arguments.
            Notation::Custom(_) => call(&name),
        }
    }
}

/// The names of `args`, with commas between them.
pub(super) fn join_names(args: &[(String, SparkType)]) -> String {
    args.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", ")
}

/// `template` with the name of each of `args` in place of its `{}`.
pub(super) fn fill<'a>(template: &str, args: impl IntoIterator<Item = &'a (String, SparkType)>) -> String {
    let mut names = std::iter::once("").chain(args.into_iter().map(|(name, _)| name.as_str()));
    template.split("{}").flat_map(|text| [names.next().unwrap_or_default(), text]).collect()
}
