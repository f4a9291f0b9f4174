//! Histories in a line: `S H A(c1,c2) T(c1) T(c2) Sum`.
//!
//! `T(c1)+H` is a result with the user's words beside it. A leading `+` joins a message to the one
//! before it.

use std::fmt::{self, Display};

use crate::message::{Ids, Message, Role};

const LETTERS: [(Role, &str); 5] = [
    (Role::System, "S"),
    (Role::Human, "H"),
    (Role::Ai, "A"),
    (Role::Tool, "T"),
    (Role::Summary, "Sum"),
];

impl<Id: Display> Display for Message<Id> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.joins {
            f.write_str("+")?;
        }
        let letter = LETTERS.iter().find(|(role, _)| *role == self.role);
        f.write_str(letter.map_or("?", |(_, letter)| letter))?;
        for ids in [&self.calls, &self.results] {
            if !ids.is_empty() {
                let ids: Vec<String> = ids.iter().map(Id::to_string).collect();
                write!(f, "({})", ids.join(","))?;
            }
        }
        if self.user_content {
            f.write_str("+H")?;
        }
        Ok(())
    }
}

/// Writes a history in the notation.
pub fn notation<'a, Id: Display + 'a>(
    history: impl IntoIterator<Item = &'a Message<Id>>,
) -> String {
    let words: Vec<String> = history.into_iter().map(Message::to_string).collect();
    words.join(" ")
}

/// A word that is no message.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("message {index}, {word:?}, is not one of S, H, A, A(ids), T(ids), T(ids)+H or Sum")]
pub struct NotationError {
    /// Its position in the history.
    pub index: usize,
    /// What stands there.
    pub word: String,
}

/// Reads a history from the notation.
///
/// # Errors
///
/// Names the first word that is no message.
pub fn parse_notation(text: &str) -> Result<Vec<Message<&str>>, NotationError> {
    let words = text.split_whitespace().enumerate();
    words
        .map(|(index, word)| {
            parse_word(word).ok_or_else(|| NotationError {
                index,
                word: word.into(),
            })
        })
        .collect()
}

fn parse_word(word: &str) -> Option<Message<&str>> {
    let (joins, word) = word
        .strip_prefix('+')
        .map_or((false, word), |rest| (true, rest));
    let (user_content, word) = word
        .strip_suffix("+H")
        .map_or((false, word), |rest| (true, rest));
    let (letter, ids): (_, Ids<&str>) = match word.split_once('(') {
        Some((letter, rest)) => (letter, rest.strip_suffix(')')?.split(',').collect()),
        None => (word, Ids::new()),
    };
    if ids
        .iter()
        .any(|id| id.is_empty() || id.contains(['(', ')']))
    {
        return None;
    }
    let &(role, _) = LETTERS.iter().find(|(_, known)| *known == letter)?;
    let message = match role {
        Role::Tool if !ids.is_empty() => Message::answering(ids),
        Role::Ai if !user_content => Message::calling(ids),
        Role::System | Role::Human | Role::Summary if ids.is_empty() && !user_content => {
            Message::new(role)
        }
        _ => return None,
    };
    Some(Message {
        joins,
        user_content,
        ..message
    })
}
