//! `sentences`, which breaks text where Java's `BreakIterator` does.

use std::sync::{Arc, LazyLock};

use datafusion::arrow::array::{ArrayRef, ListBuilder, StringViewBuilder};
use regex::bytes::Regex;

use super::chars::Kinds;
use crate::error::{Result, SqlError};
use crate::functions::TypedExpr;
use crate::functions::args::Args;
use crate::functions::function::Function;
use crate::functions::signature::STRING;
use crate::types::{Details, SparkType};

pub(super) fn function() -> Function {
    Function::scalar(&["sentences"], &[STRING, STRING, STRING], |call| {
        check_language(call.args[1].value().and_then(|language| language.try_as_str().flatten()))?;
        call.returning(SparkType::Array(words().into()))
    })
    .defaults(["", ""].map(TypedExpr::string))
    .kernel(sentences)
    .sees_nulls()
    .nulls_by(|_| Details::default().with_parts([Details::new(true).with_parts([Details::new(true)])]))
    .note("Not with the language `th`, for which Java has a dictionary.")
}

fn words() -> SparkType {
    SparkType::Array(SparkType::String.into())
}

fn check_language(language: Option<&str>) -> Result<()> {
    match language.is_some_and(|language| language.eq_ignore_ascii_case("th")) {
        true => Err(SqlError::unsupported("`sentences` for Thai")),
        false => Ok(()),
    }
}

/// In both tables `i` marks what is ignored, and `d` the full stops of Devanagari.
static IN_SENTENCES: LazyLock<Kinds> = LazyLock::new(|| {
    Kinds::new(&[
        (b'i', r"\p{Mn}\p{Me}\p{Cf}"),
        (b'a', r"\p{Ll}"),
        (b'A', r"\pL"),
        (b' ', r"\t\n\f\r\u2028\p{Zs}"),
        (b'"', "\"'"),
        (b'(', r"\p{Ps}\p{Pi}"),
        (b')', r"\p{Pe}\p{Pf}"),
        (b'1', r"\pN,"),
        (b'!', "!?。！？"),
        (b'.', ".．"),
        (b'P', r"\u2029"),
        (b'd', "।॥"),
    ])
});

static IN_WORDS: LazyLock<Kinds> = LazyLock::new(|| {
    Kinds::new(&[
        (b'-', r"\p{Pd}\p{Pc}\xad\u2027"),
        (b'i', r"\p{Cf}"),
        (b'K', r"\u3005\u4e00-\u9fa5\uf900-\ufa2d"),
        (b'T', r"\u30a1-\u30fa\u30fd\u30fe"),
        (b'H', r"\u3041-\u3094\u309d\u309e"),
        (b'D', r"\u3099-\u309c\u30fb\u30fc"),
        (b'm', r"\p{Mn}\p{Me}"),
        (b'a', r"\pL\p{Mc}"),
        (b'1', r"\pN"),
        (b'"', "\"'"),
        (b'.', "."),
        (b',', r",\u066b"),
        (b'%', r"%\&¢\u066a‰‱"),
        (b'$', r"\p{Sc}#"),
        (b'd', "।॥"),
    ])
});

/// What stays together, in the kinds of [`IN_WORDS`]: words and numbers in turn, or a run of one Japanese script.
static PIECE: LazyLock<Regex> = LazyLock::new(|| {
    let (word, number) = (r#"(?:(?:am*)+(?:[-".](?:am*)+)*d?)"#, r#"(?:(?:1m*)+(?:[",.](?:1m*)+)*)"#);
    let mixed = format!("(?:{number}(?:{word}{number})*(?:{word}|%)?)");
    let piece = format!("[KTHD]m+|{word}{mixed}?|[$.]?{mixed}|D*T[TD]*|D*H[HD]*|D+|K+|.");
    Regex::new(&piece).expect("the pattern is valid")
});

/// Spark keeps the pieces whose first UTF-16 unit is a letter or a digit.
static KEPT: LazyLock<Kinds> = LazyLock::new(|| Kinds::new(&[(b'k', r"\pL\d&&\x00-\uffff")]));

#[derive(Clone, Copy, PartialEq)]
enum After {
    Text,
    /// `!` or `?`, and what closes with it.
    Mark,
    /// The spaces after that, or after a full stop of Devanagari.
    MarkSpace,
    Danda,
    Paragraph,
    /// The next four follow a full stop, and are where the sentence ends if the right letter comes.
    Stop,
    StopQuote,
    StopSpace,
    StopSpaces,
    /// Punctuation after those.
    Opening,
    /// Its first character after `StopQuote` or `StopSpaces`, where Java's table has no way back to `Text`.
    DeadEnd,
}

/// The length of the first sentence of `text`, which is not empty.
fn first_sentence(text: &str) -> usize {
    use After::*;
    let (mut state, mut sure, mut possible) = (Text, text.ceil_char_boundary(1), 0);
    for (at, c) in text.char_indices() {
        state = match (state, IN_SENTENCES.of(c)) {
            (Paragraph, kind) if kind != b'i' => return sure,
            (_, b'i') | (Mark, b'!' | b'.' | b')' | b'"') | (Danda, b' ') => state,
            (Mark | MarkSpace, b' ') => MarkSpace,
            (Mark | MarkSpace, b'P') => Paragraph,
            (Mark | MarkSpace | Danda, _) => return sure,
            (Opening | DeadEnd | StopQuote | StopSpaces, b'a' | b'A') | (StopSpace, b'A') => return possible,
            (Stop | StopQuote, b')') => Stop,
            (Stop | StopQuote, b'"') => StopQuote,
            (Stop | StopQuote, b' ') => StopSpace,
            (StopSpace | StopSpaces, b' ') => StopSpaces,
            (StopQuote | StopSpaces, b'"' | b'(' | b'd' | Kinds::OTHER) => DeadEnd,
            (Stop | StopSpace | Opening | DeadEnd, b'"' | b'(' | b'd' | Kinds::OTHER) => Opening,
            (DeadEnd, _) => return sure,
            (_, b'!') => Mark,
            (_, b'.') => Stop,
            (_, b'd') => Danda,
            (_, b'P') => Paragraph,
            _ => Text,
        };
        match state {
            Stop | StopQuote | StopSpace | StopSpaces => possible = at + c.len_utf8(),
            Opening | DeadEnd => {}
            _ => sure = at + c.len_utf8(),
        }
    }
    if possible == text.len() { possible } else { sure }
}

fn sentences(args: &Args) -> Result<ArrayRef> {
    let sentence = ListBuilder::new(StringViewBuilder::new()).with_field(SparkType::String.element_field());
    let mut all = ListBuilder::new(sentence).with_field(words().element_field());
    let (text, language, mut kinds, mut starts) = (args.nullable::<&str>(0), args.nullable(1), Vec::new(), Vec::new());
    for row in 0..args.rows {
        check_language(language(row))?;
        let mut rest = text(row).unwrap_or_default();
        while !rest.is_empty() {
            let sentence;
            (sentence, rest) = rest.split_at(first_sentence(rest));
            kinds.clear();
            starts.clear();
            for (at, kind) in
                sentence.char_indices().map(|(at, c)| (at, IN_WORDS.of(c))).filter(|(_, kind)| *kind != b'i')
            {
                starts.push(if kinds.is_empty() { 0 } else { at });
                kinds.push(kind);
            }
            starts.push(sentence.len());
            let pieces = PIECE.find_iter(&kinds).map(|piece| &sentence[starts[piece.start()]..starts[piece.end()]]);
            all.values().append_value(pieces.filter(|piece| piece.starts_with(|c| KEPT.of(c) == b'k')).map(Some));
        }
        all.append(text(row).is_some());
    }
    Ok(Arc::new(all.finish()))
}
