//! Cuts one piece of text down to a number of tokens, and says so in the text.

use trimcheck_json::{Json, Rewrite, Tape, quoted};

use crate::count::{Counter, compact};
use crate::reader::SUMMARY_HEADING;

/// Room for the marker and a few words, under every tokenizer.
pub(super) const SMALLEST_CAP: u64 = 24;

/// More than any marker's length. A string that would lose less than this is left whole.
const MARKER_BYTES: usize = 40;

#[derive(Clone, Copy)]
pub(super) enum Snip<'t> {
    Text(Json<'t>),
    /// A structured result. Its strings are cut, and if that is not enough, its JSON as a whole.
    Data(Json<'t>),
    /// An object, or a string that holds one. Only the strings in it are cut, so it keeps its schema.
    Arguments(Json<'t>),
}

impl<'t> Snip<'t> {
    pub fn value(self) -> Json<'t> {
        let (Self::Text(value) | Self::Data(value) | Self::Arguments(value)) = self;
        value
    }

    pub fn what(self) -> &'static str {
        if matches!(self, Self::Arguments(_)) {
            "a call's arguments"
        } else {
            "text"
        }
    }

    pub fn floor(self, counter: &Counter) -> u64 {
        match self {
            Self::Arguments(value) => tokens(counter, &cut_arguments(value, 0)),
            _ => SMALLEST_CAP,
        }
    }

    /// The JSON that replaces the value. `cap` is at least [`Self::floor`].
    pub fn within(self, cap: u64, counter: &Counter) -> String {
        // No token is much longer than this, and a bound keeps the search from reading all the text.
        let most = cap.saturating_mul(32).min(self.value().span().len() as u64);
        let best = |cut: &dyn Fn(usize) -> String| {
            largest(0, most, |bytes| {
                tokens(counter, &cut(bytes as usize)) <= cap
            })
            .map(|bytes| cut(bytes as usize))
        };
        let fitted = match self {
            Self::Text(value) => {
                let text = Measured::new(value.text().into_owned());
                best(&|bytes| quoted(&text.cut(bytes)))
            }
            Self::Arguments(value) => best(&|bytes| cut_arguments(value, bytes)),
            Self::Data(value) => best(&|bytes| cut_strings(value, bytes)).or_else(|| {
                let text = Measured::new(compact(value));
                best(&|bytes| format!("{{\"shortened\":{}}}", quoted(&text.cut(bytes))))
            }),
        };
        fitted.expect("the floor fits")
    }
}

fn tokens(counter: &Counter, json: &str) -> u64 {
    Tape::parse(json).map_or(u64::MAX, |tape| counter.value(tape.root()))
}

struct Measured {
    text: String,
    characters: usize,
}

impl Measured {
    fn new(text: String) -> Self {
        Self {
            characters: text.chars().count(),
            text,
        }
    }

    /// About `bytes` of it, half from each end: a question or an error tends to come last. A summary
    /// keeps the heading by which it is known.
    fn cut(&self, bytes: usize) -> String {
        let text = &self.text;
        let heading = if text.starts_with(SUMMARY_HEADING) {
            SUMMARY_HEADING.len()
        } else {
            0
        };
        let (head, rest) = text.split_at(text.floor_char_boundary(bytes.div_ceil(2).max(heading)));
        let tail = &rest[rest
            .ceil_char_boundary(rest.len().saturating_sub(bytes.saturating_sub(head.len())))..];
        let lost = self.characters - head.chars().count() - tail.chars().count();
        format!("{head}[... {lost} characters cut]{tail}")
    }
}

fn cut_strings(value: Json, bytes: usize) -> String {
    fn visit(value: Json, bytes: usize, rewrite: &mut Rewrite) {
        if value.is_string() && value.text_len() > bytes + MARKER_BYTES {
            rewrite.replace(
                value,
                quoted(&Measured::new(value.text().into_owned()).cut(bytes)),
            );
        }
        value
            .values()
            .for_each(|inner| visit(inner, bytes, rewrite));
    }
    let mut rewrite = Rewrite::default();
    visit(value, bytes, &mut rewrite);
    rewrite.apply(value)
}

fn cut_arguments(value: Json, bytes: usize) -> String {
    match value.is_string().then(|| Tape::parse(value.text())) {
        Some(Ok(inner)) => quoted(&cut_strings(inner.root(), bytes)),
        _ => cut_strings(value, bytes),
    }
}

/// A number from `low` to `high` that `fits` while the next does not, if `low` fits.
pub(super) fn largest(
    mut low: u64,
    mut high: u64,
    mut fits: impl FnMut(u64) -> bool,
) -> Option<u64> {
    if !fits(low) {
        return None;
    }
    while low < high {
        let middle = low + (high - low).div_ceil(2);
        if fits(middle) {
            low = middle
        } else {
            high = middle - 1
        }
    }
    Some(low)
}
