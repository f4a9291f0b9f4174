//! Keys in camelCase and in snake_case, which SDKs use for the same thing.

use crate::{Json, Tape, quoted};

/// How the words of a key are joined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyCase {
    /// `toolCallId`
    Camel,
    /// `tool_call_id`
    Snake,
}

impl KeyCase {
    /// That of a key of several words.
    pub fn of(key: &str) -> Self {
        if key.contains('_') {
            Self::Snake
        } else {
            Self::Camel
        }
    }

    /// `key` in this case.
    pub fn spell(self, key: &str) -> String {
        let mut spelled = Vec::new();
        for (starts_word, letter) in letters(key.as_bytes()) {
            match (self, starts_word) {
                (_, false) => spelled.push(letter),
                (Self::Camel, true) => spelled.push(letter.to_ascii_uppercase()),
                (Self::Snake, true) => spelled.extend([b'_', letter]),
            }
        }
        String::from_utf8_lossy(&spelled).into_owned()
    }

    /// Valid `json`, with every key in this case.
    pub fn respell(self, json: &str) -> String {
        let Ok(tape) = Tape::parse(json) else {
            return json.into();
        };
        let mut keys = Vec::new();
        push_keys(tape.root(), &mut keys);
        let (mut respelled, mut copied) = (String::new(), 0);
        for key in keys {
            respelled.push_str(&json[copied..key.span().start]);
            respelled.push_str(&quoted(&self.spell(&key.text())));
            copied = key.span().end;
        }
        respelled + &json[copied..]
    }
}

fn push_keys<'t>(value: Json<'t>, keys: &mut Vec<Json<'t>>) {
    value.items().for_each(|item| push_keys(item, keys));
    for (key, inner) in value.members() {
        keys.push(key);
        push_keys(inner, keys);
    }
}

/// Each byte in lower case, and whether it starts a later word.
fn letters(mut key: &[u8]) -> impl Iterator<Item = (bool, u8)> {
    std::iter::from_fn(move || {
        let (letter, rest) = match key {
            [b'_', next @ b'a'..=b'z', rest @ ..] => ((true, *next), rest),
            [byte, rest @ ..] => ((byte.is_ascii_uppercase(), byte.to_ascii_lowercase()), rest),
            [] => return None,
        };
        key = rest;
        Some(letter)
    })
}

pub(crate) fn is_same_key(one: &[u8], other: &[u8]) -> bool {
    let last = |key: &[u8]| key.last().map(u8::to_ascii_lowercase);
    last(one) == last(other) && (one == other || letters(one).eq(letters(other)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_change_case_and_values_do_not() {
        let camel = r#"{"toolCalls": [{"callId":"a_b"}], "é":"isError"}"#;
        let snake = r#"{"tool_calls": [{"call_id":"a_b"}], "é":"isError"}"#;
        assert_eq!(KeyCase::Snake.respell(camel), snake);
        assert_eq!(KeyCase::Camel.respell(snake), camel);
    }

    #[test]
    fn a_member_is_found_in_either_case_and_a_null_hides_none() {
        let tape = Tape::parse(r#"{"callId":1,"call_id":null,"is_error":2,"toolname":3}"#).unwrap();
        let found = |key| tape.root().get(key).map(Json::raw);
        let keys = ["call_id", "callId", "isError", "toolName"];
        assert_eq!(keys.map(found), [Some("1"), Some("1"), Some("2"), None]);
    }
}
