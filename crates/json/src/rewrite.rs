//! Edits inside one value that leave the rest of its bytes alone.

use std::collections::BTreeMap;

use crate::{Json, quoted};

#[derive(Default)]
struct Edit {
    removed: bool,
    replacement: Option<String>,
    /// New elements or members, which go before the old ones.
    prepended: Vec<String>,
    appended: Vec<String>,
}

/// Edits to values of one tape.
#[derive(Default)]
pub struct Rewrite {
    /// Boxed, since a map of one takes the room of eleven.
    edits: BTreeMap<u32, Box<Edit>>,
}

impl Rewrite {
    fn edit(&mut self, value: Json) -> &mut Edit {
        self.edits.entry(value.node()).or_default()
    }

    /// Removes an array's element, or an object's value with its key.
    pub fn remove(&mut self, value: Json) {
        self.edit(value).removed = true;
    }

    /// Whether it removes `value`.
    pub fn removes(&self, value: Json) -> bool {
        self.edits
            .get(&value.node())
            .is_some_and(|edit| edit.removed)
    }

    /// Whether it puts new elements at the start of `array`.
    pub fn extends(&self, array: Json) -> bool {
        self.edits
            .get(&array.node())
            .is_some_and(|edit| !edit.prepended.is_empty())
    }

    /// Puts `json` in the place of `value`.
    pub fn replace(&mut self, value: Json, json: String) {
        self.edit(value).replacement = Some(json);
    }

    /// Puts new elements at the start of `array`.
    pub fn prepend(&mut self, array: Json, elements: Vec<String>) {
        self.edit(array).prepended.extend(elements);
    }

    /// Replaces the value under `key`, or adds one.
    pub fn set(&mut self, object: Json, key: &str, json: String) {
        match object.member(key) {
            Some(old) => self.replace(old, json),
            None => self
                .edit(object)
                .appended
                .push(format!("{}:{json}", quoted(key))),
        }
    }

    /// The text of `value`, with the edits inside it made.
    pub fn apply(&self, value: Json) -> String {
        let mut out = String::new();
        self.write(value, &mut out);
        out
    }

    fn write(&self, value: Json, out: &mut String) {
        let untouched = Edit::default();
        let edit = self.edits.get(&value.node()).map_or(&untouched, |it| it);
        if let Some(replacement) = &edit.replacement {
            return out.push_str(replacement);
        }
        let edited_within = self
            .edits
            .range(value.node()..value.after())
            .next()
            .is_some();
        if !edited_within || !(value.is_array() || value.is_object()) {
            return out.push_str(value.raw());
        }
        let (text, span) = (value.tape.text(), value.span());
        out.push_str(&text[span.start..=span.start]);
        let opened = out.len();
        let separate = |out: &mut String| out.extend((out.len() > opened).then_some(','));
        out.push_str(&edit.prepended.join(","));
        let mut end = span.start + 1;
        for child in value.values() {
            // What lies before a child: space, the comma unless it is the first, and its key.
            let lead = &text[end..child.span().start];
            end = child.span().end;
            if !self.removes(child) {
                separate(out);
                out.push_str(lead.trim_ascii_start().strip_prefix(',').unwrap_or(lead));
                self.write(child, out);
            }
        }
        for member in &edit.appended {
            separate(out);
            out.push_str(member);
        }
        out.push_str(&text[end..span.end]);
    }
}
