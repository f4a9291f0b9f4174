//! JSON string escapes, both ways.

use std::fmt::Write;

use crate::parse::plain_run_end;

/// Appends `text` as a JSON string.
pub fn push_quoted(out: &mut String, mut text: &str) {
    out.push('"');
    loop {
        let (plain, rest) = text.split_at(plain_run_end(text.as_bytes(), 0));
        out.push_str(plain);
        match rest.as_bytes().first() {
            None => break,
            Some(b'"') => out.push_str("\\\""),
            Some(b'\\') => out.push_str("\\\\"),
            Some(b'\n') => out.push_str("\\n"),
            Some(control) => _ = write!(out, "\\u{control:04x}"),
        }
        text = &rest[1..];
    }
    out.push('"');
}

/// `text` as a JSON string.
pub fn quoted(text: &str) -> String {
    let mut out = String::with_capacity(text.len() + 2);
    push_quoted(&mut out, text);
    out
}

/// The character that the valid escape at the start of `text` stands for, and the escape's length.
/// Half a surrogate pair, which JavaScript leaves when it cuts a string, becomes U+FFFD.
fn escape(text: &str) -> (char, usize) {
    let unit = |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    match text.as_bytes()[1] {
        b'u' => match char::decode_utf16([unit(0), unit(6)].into_iter().flatten()).next() {
            Some(Ok(decoded)) => (decoded, 6 * decoded.len_utf16()),
            _ => (char::REPLACEMENT_CHARACTER, 6),
        },
        b'n' => ('\n', 2),
        b't' => ('\t', 2),
        b'r' => ('\r', 2),
        b'b' => ('\u{8}', 2),
        b'f' => ('\u{c}', 2),
        literal => (char::from(literal), 2),
    }
}

/// Walks the inside of a valid string: each plain run, and the escaped character after it.
fn runs(mut text: &str, mut visit: impl FnMut(&str, Option<char>)) {
    loop {
        let (plain, rest) = text.split_at(plain_run_end(text.as_bytes(), 0));
        if rest.is_empty() {
            return visit(plain, None);
        }
        let (decoded, length) = escape(rest);
        visit(plain, Some(decoded));
        text = &rest[length..];
    }
}

/// Whether valid JSON has half of a surrogate pair in a string.
pub fn has_half_surrogate(mut json: &str) -> bool {
    // Most texts have escapes, but none of this kind.
    if memchr::memchr_iter(b'\\', json.as_bytes())
        .all(|at| json.as_bytes().get(at + 1) != Some(&b'u'))
    {
        return false;
    }
    while let Some(at) = json.find('\\') {
        let (decoded, length) = escape(&json[at..]);
        if decoded == char::REPLACEMENT_CHARACTER
            && !json[at + 2..at + 6].eq_ignore_ascii_case("fffd")
        {
            return true;
        }
        json = &json[at + length..];
    }
    false
}

pub(crate) fn unescape(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    runs(text, |plain, decoded| {
        out.push_str(plain);
        out.extend(decoded);
    });
    out
}

pub(crate) fn unescaped_len(text: &str) -> usize {
    let mut length = 0;
    runs(text, |plain, decoded| {
        length += plain.len() + decoded.map_or(0, char::len_utf8)
    });
    length
}

/// Turns rising offsets into a string's characters into offsets into the string as written.
pub struct EscapedOffsets<'a> {
    raw: &'a str,
    written: usize,
    decoded: usize,
}

impl<'a> EscapedOffsets<'a> {
    /// `raw` is a valid JSON string with its quotes.
    pub fn new(raw: &'a str) -> Self {
        Self::resume(raw, 0, 1)
    }

    /// Goes on from an offset for which [`Self::advance_to`] gave `written`.
    pub fn resume(raw: &'a str, decoded: usize, written: usize) -> Self {
        Self {
            raw,
            written,
            decoded,
        }
    }

    /// Where the byte at `offset` of the decoded string is written.
    pub fn advance_to(&mut self, offset: usize) -> usize {
        while self.decoded < offset {
            let (decoded, written) = if self.raw.as_bytes()[self.written] == b'\\' {
                let (decoded, written) = escape(&self.raw[self.written..]);
                (decoded.len_utf8(), written)
            } else {
                (1, 1)
            };
            self.decoded += decoded;
            self.written += written;
        }
        self.written
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_decode() {
        for (written, decoded) in [
            (r#"a\"\\\/\b\f\n\r\t"#, "a\"\\/\u{8}\u{c}\n\r\t"),
            (r"\u00e9\u00e9é", "ééé"),
            (r"\ud83d\ude00!", "😀!"),
            (r"\ud83d\u0041\ude00", "\u{fffd}A\u{fffd}"),
            (r"\ud83dééééé", "\u{fffd}ééééé"),
        ] {
            assert_eq!(unescape(written), decoded);
            assert_eq!(has_half_surrogate(written), decoded.contains('\u{fffd}'));
            assert_eq!(unescaped_len(written), decoded.len());
        }
    }
}
