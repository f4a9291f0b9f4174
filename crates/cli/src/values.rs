//! Parsers for the values of flags.

use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};

/// A parser that knows its values, so that help, errors and completions can list them.
pub fn one_of<T: Clone + Send + Sync + 'static>(
    values: impl IntoIterator<Item = T>,
    name: fn(&T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    let values: Vec<T> = values.into_iter().collect();
    PossibleValuesParser::new(values.iter().map(name)).try_map(move |chosen| {
        values
            .iter()
            .find(|value| name(value) == chosen)
            .cloned()
            .ok_or("no such value")
    })
}

pub fn pointer(text: &str) -> Result<String, &'static str> {
    if text.is_empty() || text.starts_with('/') {
        Ok(text.into())
    } else {
        Err("a JSON Pointer starts with /, as in /request/body")
    }
}

/// `30s`, `2m`, `500ms`, or a number of seconds.
pub fn duration(text: &str) -> Result<Duration, String> {
    let parsed = match text.parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).map_err(|error| error.to_string()),
        Err(_) => humantime::parse_duration(text).map_err(|error| error.to_string()),
    };
    parsed.and_then(|time| {
        if time.is_zero() {
            Err("it must be more than 0".into())
        } else {
            Ok(time)
        }
    })
}
