//! A request's parameters, and why it may fail.

use std::fmt::Display;
use std::str::FromStr;

use firesteel_core::BoxError;

#[derive(Debug, thiserror::Error)]
pub(super) enum Error {
    #[error("{0}")]
    NotFound(String),
    #[error("Bad value for parameter \"{name}\". Expected {expected}, got \"{value}\"")]
    BadParameter { name: &'static str, expected: String, value: String },
    #[error(transparent)]
    Unreadable(BoxError),
}

impl Error {
    pub(super) fn no_resource(path: &[&str]) -> Self {
        Self::NotFound(format!("no such resource: /api/v1/{}", path.join("/")))
    }

    pub(super) fn unknown(what: &str, id: impl Display) -> Self {
        Self::NotFound(format!("unknown {what}: {id}"))
    }
}

pub(super) type Result<T, E = Error> = std::result::Result<T, E>;

/// The id in a segment of the path.
pub(super) fn id<T: FromStr>(segment: &str, what: &str) -> Result<T> {
    segment.parse().map_err(|_| Error::unknown(what, segment))
}

/// The query string. A name may come several times.
pub(super) struct Params(pub(super) Vec<(String, String)>);

impl Params {
    /// Every value of `name`. One that `read` cannot make sense of is not what was `expected`.
    pub(super) fn all<T>(
        &self,
        name: &'static str,
        expected: &str,
        read: impl Fn(&str) -> Option<T>,
    ) -> Result<Vec<T>> {
        let bad = |value: &String| Error::BadParameter { name, expected: expected.to_owned(), value: value.clone() };
        let values = self.0.iter().filter(|(key, _)| key == name);
        values.map(|(_, value)| read(value.trim()).ok_or_else(|| bad(value))).collect()
    }

    pub(super) fn first<T>(
        &self,
        name: &'static str,
        expected: &str,
        read: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>> {
        Ok(self.all(name, expected, read)?.into_iter().next())
    }

    pub(super) fn number<T: FromStr>(&self, name: &'static str) -> Result<Option<T>> {
        self.first(name, "a whole number from 0 up", |text| text.parse().ok())
    }

    pub(super) fn flag(&self, name: &'static str, default: bool) -> Result<bool> {
        Ok(self.first(name, "true or false", |text| text.to_ascii_lowercase().parse().ok())?.unwrap_or(default))
    }

    /// The statuses that `name` asks for, in any case. With none, it asks for all that are `known`.
    pub(super) fn statuses(&self, name: &'static str, known: &[&'static str]) -> Result<Vec<&'static str>> {
        let find = |text: &str| known.iter().copied().find(|status| status.eq_ignore_ascii_case(text));
        let wanted = self.all(name, &format!("one of {}", known.join(", ")), find)?;
        Ok(if wanted.is_empty() { known.to_vec() } else { wanted })
    }

    /// The part of a list that `offset` and `length` ask for.
    pub(super) fn page<T>(&self, all: Vec<T>) -> Result<impl Iterator<Item = T> + use<T>> {
        Ok(all.into_iter().skip(self.number("offset")?.unwrap_or(0)).take(self.number("length")?.unwrap_or(20)))
    }

    /// In ascending order.
    pub(super) fn quantiles(&self, default: [f64; 5]) -> Result<Vec<f64>> {
        let quantile = |text: &str| text.trim().parse().ok().filter(|quantile| (0.0..=1.0).contains(quantile));
        let read =
            |list: &str| list.split(',').map(quantile).collect::<Option<Vec<f64>>>().filter(|it| it.len() <= 101);
        let given = self.first("quantiles", "up to 101 numbers from 0 to 1, separated by commas", read)?;
        let mut quantiles = given.unwrap_or(default.to_vec());
        quantiles.sort_by(f64::total_cmp);
        Ok(quantiles)
    }
}
