//! Writes JSON from templates, which is many times quicker than building values.

use crate::push_quoted;

/// Appends `template`, with each `$` replaced by the next value as a JSON string, and each `%` by
/// the next value as it is.
pub fn fill(out: &mut String, template: &str, values: &[&str]) {
    let mut rest = template;
    for value in values {
        let hole = rest
            .bytes()
            .position(|byte| byte == b'$' || byte == b'%')
            .expect("a hole for each value");
        out.push_str(&rest[..hole]);
        if rest.as_bytes()[hole] == b'$' {
            push_quoted(out, value)
        } else {
            out.push_str(value)
        }
        rest = &rest[hole + 1..];
    }
    out.push_str(rest);
}

/// [`fill`], for the next element of the array that `out` ends in.
pub fn item(out: &mut String, template: &str, values: &[&str]) {
    if !out.ends_with('[') {
        out.push(',');
    }
    fill(out, template, values);
}

/// [`fill`], into a new string.
pub fn filled(template: &str, values: &[&str]) -> String {
    let mut out = String::new();
    fill(&mut out, template, values);
    out
}
