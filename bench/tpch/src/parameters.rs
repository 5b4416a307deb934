//! The values that fill in the queries' templates.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use fastrand::Rng;
use tpchgen::distribution::{Distribution, Distributions};

/// Each query's validation parameters, in the order of the template's `:1`, `:2` and so on.
const VALIDATION: [&[&str]; 22] = [
    &["90"],
    &["15", "BRASS", "EUROPE"],
    &["BUILDING", "1995-03-15"],
    &["1993-07-01"],
    &["ASIA", "1994-01-01"],
    &["1994-01-01", "0.06", "24"],
    &["FRANCE", "GERMANY"],
    &["BRAZIL", "AMERICA", "ECONOMY ANODIZED STEEL"],
    &["green"],
    &["1993-10-01"],
    &["GERMANY"], // and a fraction that depends on the scale factor
    &["MAIL", "SHIP", "1994-01-01"],
    &["special", "requests"],
    &["1995-09-01"],
    &["1996-01-01"],
    &["Brand#45", "MEDIUM POLISHED", "49", "14", "23", "45", "19", "3", "36", "9"],
    &["Brand#23", "MED BOX"],
    &["300"],
    &["Brand#12", "Brand#23", "Brand#34", "1", "10", "20"],
    &["forest", "1994-01-01", "CANADA"],
    &["SAUDI ARABIA"],
    &["13", "31", "23", "29", "30", "18", "17"],
];

/// Which values the queries get.
#[derive(Clone, Copy, Debug)]
pub enum Parameters {
    /// Those that the official answers are for.
    Validation,
    /// Drawn with this seed, from the ranges in clause 2.4 of the specification.
    Drawn(u64),
}

impl Parameters {
    /// The values of query `number`, which must exist.
    pub(crate) fn of(self, number: usize) -> Vec<String> {
        match self {
            Self::Validation => VALIDATION[number - 1].iter().map(ToString::to_string).collect(),
            Self::Drawn(seed) => Draw(Rng::with_seed(seed ^ (number as u64).reverse_bits())).query(number),
        }
    }
}

struct Draw(Rng);

impl Draw {
    fn query(&mut self, number: usize) -> Vec<String> {
        let all = Distributions::static_default();
        let (nations, regions, types) = (all.nations(), all.regions(), all.part_types());
        match number {
            1 => vec![self.number(60..=120)],
            2 => vec![self.number(1..=50), self.part_type().1, self.one(regions)],
            3 => vec![self.one(all.market_segments()), format!("1995-03-{:02}", self.0.u32(1..=31))],
            4 | 15 => vec![self.month(0..=57)],
            5 => vec![self.one(regions), self.year()],
            6 => vec![self.year(), format!("0.0{}", self.0.u32(2..=9)), self.number(24..=25)],
            7 => self.distinct(2, |draw| draw.one(nations)),
            8 => {
                // The weights add up to the key of a nation's region.
                let nation = self.0.usize(..nations.size());
                let region = regions.get_value(nations.get_weight(nation) as usize);
                vec![nations.get_value(nation).to_owned(), region.to_owned(), self.one(types)]
            }
            9 => vec![self.one(all.part_colors())],
            10 => vec![self.month(1..=24)],
            11 | 21 => vec![self.one(nations)],
            12 => [self.distinct(2, |draw| draw.one(all.ship_modes())), vec![self.year()]].concat(),
            13 => vec![
                self.among(&["special", "pending", "unusual", "express"]),
                self.among(&["packages", "requests", "accounts", "deposits"]),
            ],
            14 => vec![self.month(0..=59)],
            16 => [vec![self.brand(), self.part_type().0], self.distinct(8, |draw| draw.number(1..=50))].concat(),
            17 => vec![self.brand(), self.one(all.part_containers())],
            18 => vec![self.number(312..=315)],
            19 => {
                let brands = [self.brand(), self.brand(), self.brand()];
                [brands, [1..=10, 10..=20, 20..=30].map(|quantities| self.number(quantities))].concat()
            }
            20 => vec![self.one(all.part_colors()), self.year(), self.one(nations)],
            _ => self.distinct(7, |draw| draw.number(10..=34)),
        }
    }

    fn number(&mut self, range: RangeInclusive<u32>) -> String {
        self.0.u32(range).to_string()
    }

    fn among(&mut self, values: &[&str]) -> String {
        values[self.0.usize(..values.len())].to_owned()
    }

    fn one(&mut self, values: &Distribution) -> String {
        self.among(values.get_values())
    }

    fn distinct(&mut self, count: usize, one: impl Fn(&mut Self) -> String) -> Vec<String> {
        let mut values = BTreeSet::new();
        while values.len() < count {
            values.insert(one(self));
        }
        values.into_iter().collect()
    }

    /// The first day of a month, counted from January 1993.
    fn month(&mut self, months: RangeInclusive<u32>) -> String {
        let month = self.0.u32(months);
        format!("{}-{:02}-01", 1993 + month / 12, month % 12 + 1)
    }

    fn year(&mut self) -> String {
        format!("{}-01-01", self.0.u32(1993..=1997))
    }

    fn brand(&mut self) -> String {
        format!("Brand#{}{}", self.0.u32(1..=5), self.0.u32(1..=5))
    }

    /// The first two words of a type, and its last.
    fn part_type(&mut self) -> (String, String) {
        let name = self.one(Distributions::static_default().part_types());
        let (start, end) = name.rsplit_once(' ').unwrap_or_default();
        (start.to_owned(), end.to_owned())
    }
}
