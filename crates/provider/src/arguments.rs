//! The least that a JSON Schema takes: for a tool's arguments, or a structured answer.

use serde_json::{Value, json};

/// A schema may refer to itself, or ask for a million items.
const MOST_VALUES: usize = 500;
const DEEPEST: usize = 16;

/// What a string in each of these formats is. None leads anywhere.
const FORMATS: &[(&str, &str)] = &[
    ("date", "2024-01-02"),
    ("date-time", "2024-01-02T03:04:05Z"),
    ("time", "03:04:05"),
    ("duration", "PT1S"),
    ("email", "user@example.invalid"),
    ("hostname", "example.invalid"),
    ("ipv4", "192.0.2.1"),
    ("uri", "https://example.invalid/"),
    ("url", "https://example.invalid/"),
    ("uuid", "00000000-0000-4000-8000-000000000000"),
];

/// A value with what `schema` requires, and an item in each list. Its free strings are `text`.
pub(crate) fn least(schema: &Value, text: &str) -> Value {
    let mut filler = Filler {
        root: schema,
        text,
        room: MOST_VALUES,
    };
    filler.value(schema, 0)
}

struct Filler<'a> {
    root: &'a Value,
    text: &'a str,
    room: usize,
}

impl Filler<'_> {
    fn value(&mut self, schema: &Value, depth: usize) -> Value {
        self.room = self.room.saturating_sub(1);
        if self.room == 0 || depth > DEEPEST {
            return Value::Null;
        }
        let fixed = [&schema["const"], &schema["default"], &schema["enum"][0]];
        if let Some(fixed) = fixed.into_iter().find(|it| !it.is_null()) {
            return fixed.clone();
        }
        let referred =
            (schema["$ref"].as_str()).and_then(|it| self.root.pointer(it.strip_prefix('#')?));
        let choices = ["anyOf", "oneOf", "allOf"].map(|key| items(&schema[key]));
        let choice = choices
            .into_iter()
            .flatten()
            .find(|it| it["type"] != "null");
        if let Some(inner) = referred.or(choice.filter(|_| schema["properties"].is_null())) {
            return self.value(inner, depth + 1);
        }
        let types = items(&schema["type"]).chain([&schema["type"]]);
        let name = types.filter_map(Value::as_str).find(|it| *it != "null");
        let implied = if schema["properties"].is_object() {
            "object"
        } else {
            "string"
        };
        // Gemini writes its types in capitals.
        match &*name.unwrap_or(implied).to_ascii_lowercase() {
            "object" => {
                let member = |key: &str| {
                    (
                        key.into(),
                        self.value(&schema["properties"][key], depth + 1),
                    )
                };
                Value::Object(
                    items(&schema["required"])
                        .filter_map(Value::as_str)
                        .map(member)
                        .collect(),
                )
            }
            "array" => {
                let len = schema["minItems"]
                    .as_u64()
                    .unwrap_or(0)
                    .max(u64::from(schema["maxItems"] != 0 && depth < 4))
                    .min(self.room as u64);
                (0..len)
                    .map(|_| self.value(&schema["items"], depth + 1))
                    .collect()
            }
            "integer" | "number" => number(schema),
            "boolean" => false.into(),
            _ => self.string(schema).into(),
        }
    }

    fn string(&self, schema: &Value) -> String {
        if let Some((_, example)) = FORMATS.iter().find(|it| schema["format"] == it.0) {
            return (*example).into();
        }
        let bound = |key: &str| schema[key].as_u64().map(|it| it.min(100_000) as usize);
        let len = self
            .text
            .chars()
            .count()
            .max(bound("minLength").unwrap_or(0));
        let padded = self.text.chars().chain(std::iter::repeat('x'));
        padded
            .take(len.min(bound("maxLength").unwrap_or(len)))
            .collect()
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// 1, or the nearest that is in range.
fn number(schema: &Value) -> Value {
    let bound = |key: &str, step: f64| schema[key].as_f64().map(|it| it + step);
    let least = bound("minimum", 0.0).or(bound("exclusiveMinimum", 1.0));
    let most = bound("maximum", 0.0).or(bound("exclusiveMaximum", -1.0));
    let number = least
        .map_or(1.0, |it| it.max(1.0))
        .min(most.unwrap_or(f64::MAX));
    match number.fract() == 0.0 {
        true => json!(number as i64),
        false => json!(number),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_required_is_filled_in() {
        let schema = json!({
            "type": "OBJECT",
            "required": ["city", "days", "unit", "near", "tags", "force", "site"],
            "properties": {
                "city": {"type": "string", "maxLength": 4},
                "days": {"type": ["null", "integer"], "minimum": 3},
                "unit": {"enum": ["C", "F"]},
                "near": {"anyOf": [{"type": "null"}, {"$ref": "#/$defs/place"}]},
                "tags": {"type": "array", "minItems": 1, "items": {"type": "string"}},
                "force": {"type": "boolean"},
                "site": {"type": "string", "format": "uri"},
                "delete": {"type": "boolean", "default": true},
            },
            "$defs": {"place": {"properties": {"x": {"type": "number", "maximum": 0.5}}, "required": ["x"]}},
        });
        assert_eq!(
            least(&schema, "example"),
            json!({"city": "exam", "days": 3, "unit": "C", "near": {"x": 0.5}, "tags": ["example"],
                   "force": false, "site": "https://example.invalid/"})
        );
    }

    #[test]
    fn a_schema_without_end_gives_a_small_value() {
        let list = json!({"type": "array", "minItems": 1_000_000, "items": {"$ref": "#"}});
        let schema =
            json!({"type": "object", "required": ["a", "b"], "properties": {"a": list, "b": list}});
        assert!(least(&schema, "x").to_string().len() < 50_000);
    }
}
