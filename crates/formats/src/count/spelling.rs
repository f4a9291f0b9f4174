//! One spelling for a value, whatever its whitespace and escapes in the file.

use trimcheck_json::{Json, push_quoted};

pub(crate) fn compact(value: Json) -> String {
    let mut text = String::with_capacity(value.span().len());
    push(&mut text, value);
    text
}

fn push(text: &mut String, value: Json) {
    if value.is_string() {
        return push_quoted(text, &value.text());
    }
    let raw = value.raw();
    if !value.is_array() && !value.is_object() {
        return text.push_str(raw);
    }
    text.push_str(&raw[..1]);
    for (nth, item) in value.items().enumerate() {
        text.extend((nth > 0).then_some(','));
        push(text, item);
    }
    for (nth, (key, member)) in value.members().enumerate() {
        text.extend((nth > 0).then_some(','));
        push_quoted(text, &key.text());
        text.push(':');
        push(text, member);
    }
    text.push_str(&raw[raw.len() - 1..]);
}
