//! A number as decimal digits, which `format_string` and `format_number` round and lay out.

use std::fmt::Write;

use crate::types::text::write_floating;

/// The magnitude of a finite number. It is reused from row to row.
#[derive(Default)]
pub struct Digits {
    /// Without zeros at either end, so zero has none.
    digits: Vec<u8>,
    /// How many digits precede the decimal point. It may be negative, or more than there are.
    pub point: i64,
    text: String,
}

impl Digits {
    pub fn len(&self) -> i64 {
        self.digits.len() as i64
    }

    pub fn is_zero(&self) -> bool {
        self.digits.is_empty()
    }

    /// The digits that Java prints for `value`.
    pub fn set_double(&mut self, value: f64) {
        self.set(|text| write_floating(text, value.abs()));
    }

    /// `value`, rounded exactly to `count` digits, of which there is at least one.
    pub fn set_rounded(&mut self, value: f64, count: i64) {
        self.set(|text| _ = write!(text, "{:.*e}", count as usize - 1, value.abs()));
    }

    pub fn set_decimal(&mut self, unscaled: i128, scale: u8) {
        self.set(|text| text.push_str(itoa::Buffer::new().format(unscaled.unsigned_abs())));
        self.point -= if self.is_zero() { 0 } else { i64::from(scale) };
    }

    fn set(&mut self, write: impl FnOnce(&mut String)) {
        self.text.clear();
        write(&mut self.text);
        let bytes = self.text.as_bytes();
        let end = bytes.iter().position(u8::is_ascii_alphabetic).unwrap_or(bytes.len());
        let exponent = self.text.get(end + 1..).and_then(|exponent| exponent.parse().ok()).unwrap_or(0);
        let all = bytes[..end].iter().filter(|byte| **byte != b'.');
        let zeros = all.clone().take_while(|byte| **byte == b'0').count();
        self.point = bytes.iter().position(|byte| *byte == b'.').unwrap_or(end) as i64 - zeros as i64 + exponent;
        self.digits.clear();
        self.digits.extend(all.skip(zeros));
        self.drop_last(b'0');
    }

    fn drop_last(&mut self, unwanted: u8) {
        while self.digits.pop_if(|digit| *digit == unwanted).is_some() {}
        if self.is_zero() && unwanted == b'0' {
            self.point = 0;
        }
    }

    /// The digit at `index`, counted from the first that is not zero.
    pub fn at(&self, index: i64) -> u8 {
        usize::try_from(index).ok().and_then(|index| self.digits.get(index)).map_or(b'0', |digit| *digit)
    }

    /// Whether the number is halfway between the two nearest of `count` digits.
    pub fn is_tie(&self, count: i64) -> bool {
        count + 1 == self.len() && self.at(count) == b'5'
    }

    /// Keeps `count` digits.
    pub fn round(&mut self, count: i64, tie_goes_up: bool) {
        let is_up = self.at(count) >= b'5' && (tie_goes_up || !self.is_tie(count));
        self.digits.truncate(count.max(0) as usize);
        self.drop_last(if is_up { b'9' } else { b'0' });
        match self.digits.last_mut() {
            Some(last) => *last += u8::from(is_up),
            None if is_up => {
                self.digits.push(b'1');
                self.point += 1;
            }
            None => {}
        }
    }

    /// Appends the last `count` digits before the point, with commas between groups of `group` unless that is zero.
    pub fn push_whole(&self, out: &mut String, count: i64, group: i64) {
        for left in (0..count).rev() {
            out.push(self.at(self.point - 1 - left).into());
            if group > 0 && left > 0 && left % group == 0 {
                out.push(',');
            }
        }
    }

    /// Appends the first `count` digits after the point.
    pub fn push_fraction(&self, out: &mut String, count: i64) {
        out.extend((0..count).map(|index| char::from(self.at(self.point + index))));
    }
}
