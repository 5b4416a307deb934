//! The names that the objects at one place in a schema have. They mostly come in the same order, so the next one is
//! guessed, and the guess is checked with one comparison.

use foldhash::HashMap;

use super::lexer::{Lexer, Problem, Token};
use crate::datasource::textual::load;

/// A name's number if there was no room to remember it.
pub(super) const FORGOTTEN: usize = usize::MAX;

pub(super) struct Keys {
    keys: Vec<Key>,
    numbers: HashMap<Box<str>, usize>,
    /// The name that came first the last time, and then for each name the one that followed it.
    guesses: Vec<usize>,
    /// How many names may be remembered.
    capacity: usize,
}

struct Key {
    name: Box<str>,
    /// The name in quotes and its colon, unless it needs escapes.
    written: Option<Box<[u8]>>,
    /// The first 16 bytes of that, and the bits that they cover.
    head: u128,
    mask: u128,
}

/// How far an object has been read.
#[derive(Default)]
pub(super) struct Position(usize);

impl Keys {
    /// Names are numbered in the order in which they become known, from these on.
    pub(super) fn new<'a>(names: impl IntoIterator<Item = &'a str>, room: usize) -> Self {
        let mut keys = Self { keys: Vec::new(), numbers: HashMap::default(), guesses: vec![0], capacity: 0 };
        names.into_iter().for_each(|name| keys.add(name));
        keys.capacity = keys.keys.len() + room;
        keys
    }

    pub(super) fn name(&self, number: usize) -> &str {
        &self.keys[number].name
    }

    fn add(&mut self, name: &str) {
        let written = format!("\"{name}\":").into_bytes();
        let (head, mask) =
            (u128::from_le_bytes(load(&written, 0)), u128::MAX >> (8 * 16usize.saturating_sub(written.len())));
        let is_plain = !name.contains(|c| c < ' ' || c == '"' || c == '\\');
        // Of two fields with one name, the later gets the value.
        if let Some(earlier) = self.numbers.insert(name.into(), self.keys.len()) {
            self.keys[earlier].written = None;
        }
        self.keys.push(Key { name: name.into(), written: is_plain.then(|| written.into()), head, mask });
        self.guesses.push(self.keys.len());
    }

    /// Reads up to the next name of an object and gives its number, or reads the object's end.
    #[inline(always)]
    pub(super) fn next(&mut self, lexer: &mut Lexer, position: &mut Position) -> Result<Option<usize>, Problem> {
        let guess = self.guesses[position.0];
        if let Some(at) = lexer.upcoming_name()
            && let Some(Key { written: Some(written), head, mask, .. }) = self.keys.get(guess)
            && let Some(next) = lexer.bytes.get(at..at + written.len())
            && u128::from_le_bytes(load(lexer.text.as_bytes(), at)) & mask == *head
            && (written.len() <= 16 || next[16..] == written[16..])
        {
            position.0 = guess + 1;
            return lexer.pass_name(at + written.len()).map(|()| Some(guess));
        }
        self.look_up(lexer, position)
    }

    fn look_up(&mut self, lexer: &mut Lexer, position: &mut Position) -> Result<Option<usize>, Problem> {
        loop {
            match lexer.next()? {
                Token::Name => break,
                Token::EndObject | Token::None => return Ok(None),
                // The rest of an array that was given up.
                _ => lexer.skip_children()?,
            }
        }
        let mut scratch = String::new();
        let name = lexer.resolve(lexer.name, &mut scratch).as_str();
        let number = match self.numbers.get(name) {
            Some(number) => *number,
            None if self.keys.len() == self.capacity => return Ok(Some(FORGOTTEN)),
            None => {
                self.add(name);
                self.keys.len() - 1
            }
        };
        self.guesses[position.0] = number;
        position.0 = number + 1;
        Ok(Some(number))
    }
}
