//! Keeps users' text from acting on a terminal.

use std::borrow::Cow;

/// Whether a character can move the cursor, start an escape sequence, or reorder what is shown.
/// U+FFFE and U+FFFF do none of that, but XML forbids them.
fn acts(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// Spells out control characters, line breaks included, so that `text` stays one line of text.
///
/// The escapes are JSON's, so one line of JSON keeps its meaning.
///
/// ```
/// assert_eq!(trimcheck_harness::terminal_safe("a\x1b[2J\né"), r"a\u001b[2J\né");
/// ```
pub fn terminal_safe(text: &str) -> Cow<'_, str> {
    if !text.contains(acts) {
        return Cow::Borrowed(text);
    }
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\n' => safe.push_str("\\n"),
            _ if acts(character) => safe.push_str(&format!("\\u{:04x}", u32::from(character))),
            _ => safe.push(character),
        }
    }
    Cow::Owned(safe)
}
