//! The functions that count characters, for [raw strings](crate::functions::raw).

use datafusion::arrow::array::Array;

use super::{Text, number, overlay, pad, span, text};
use crate::functions::args::Value;
use crate::functions::function::Function;
use crate::functions::signature::{INT, STRING};

pub(super) fn functions() -> Vec<Function> {
    let all = [
        number(&["raw_length"], &[STRING], |args| args.map(|text: Raw| text.count() as i32)),
        text(&["raw_substring"], &[STRING, INT, INT], |args| {
            args.map(|(text, from, count): (Raw, i32, i32)| text.substring(from, count).0)
        }),
        text(&["raw_overlay"], &[STRING, STRING, INT, INT], |args| overlay::<Raw>(args)),
        text(&["raw_lpad"], &[STRING, INT, STRING], |args| pad::<Raw>(args, true)),
        text(&["raw_rpad"], &[STRING, INT, STRING], |args| pad::<Raw>(args, false)),
    ];
    all.map(Function::internal).into()
}

#[derive(Clone, Copy)]
struct Raw<'a>(&'a str);

impl Raw<'_> {
    /// The offset of each character. As in Spark, its first byte says how long it is, whatever follows.
    fn starts(self) -> impl Iterator<Item = usize> {
        let mut bytes = self.0.char_indices();
        std::iter::from_fn(move || {
            let (start, first) = bytes.next()?;
            let following = match first {
                '\u{c2}'..='\u{df}' => 1,
                '\u{e0}'..='\u{ef}' => 2,
                '\u{f0}'..='\u{f4}' => 3,
                _ => 0,
            };
            bytes.by_ref().take(following).for_each(drop);
            Some(start)
        })
    }
}

impl<'a> Value<'a> for Raw<'a> {
    fn reader(array: &'a dyn Array) -> impl Fn(usize) -> Self {
        let read = <&str as Value>::reader(array);
        move |row| Self(read(row))
    }
}

impl AsRef<[u8]> for Raw<'_> {
    fn as_ref(&self) -> &[u8] {
        self.0.as_bytes()
    }
}

impl<'a> Text<'a> for Raw<'a> {
    type Buffer = String;

    fn count(self) -> usize {
        if self.0.is_ascii() { self.0.len() } else { self.starts().count() }
    }

    fn substring(self, from: i32, count: i32) -> Self {
        let span = span(|| self.count(), from, count, self.0.len());
        let offset = |index| self.starts().nth(index).unwrap_or(self.0.len());
        Self(&self.0[offset(span.start)..offset(span.end)])
    }

    fn push_to(self, out: &mut String) {
        out.push_str(self.0);
    }
}
