//! What one message says, however it is spelled: for comparing it with what a trimmer made of it.

use std::collections::BTreeMap;

use trimcheck_json::{Json, Tape, has_half_surrogate};
use trimcheck_oracle::Role;

use crate::history::{History, Kind, ReadPart};

/// Members that no part stands for, and that still change what a provider does with a message.
const TELLING_KEYS: [&str; 8] = [
    "cache_control",
    "cachePoint",
    "encrypted_content",
    "is_error",
    "providerOptions",
    "status",
    "thoughtSignature",
    "thought_signature",
];

/// What a message tells the model. Defaults, metadata, spacing, and text as a string or in parts
/// make no difference to it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Gist(Option<Role>, Vec<(Kind, String)>, BTreeMap<String, String>);

impl History<'_> {
    /// The text of each result of message `index`.
    pub fn result_texts(&self, index: usize) -> Vec<String> {
        let mut texts: Vec<String> = Vec::new();
        for part in self.parts_of(index) {
            if matches!(part.kind, Kind::Result | Kind::LegacyResult) {
                texts.push(String::new());
            } else if let (true, Some(text)) = (part.nested, texts.last_mut()) {
                text.extend(part.texts());
            }
        }
        texts
    }

    /// For each of those, whether it has no call, or is the second for its call.
    pub fn are_strays(&self, index: usize) -> Vec<bool> {
        let strays = self.strays();
        let is_result =
            |&at: &usize| matches!(self.parts[at].kind, Kind::Result | Kind::LegacyResult);
        let results = self.messages[index].part_range().filter(is_result);
        results.map(|at| strays.contains(at)).collect()
    }

    /// How many characters the model reads in message `index`, its reasoning and arguments included.
    pub fn content_chars(&self, index: usize) -> usize {
        let sent = self
            .parts_of(index)
            .iter()
            .filter(|it| it.kind != Kind::Mirror);
        let chars = |part: &ReadPart| match part.body() {
            Some(text) if part.kind == Kind::Text => text.text().chars().count(),
            _ => spelling(part).chars().count(),
        };
        sent.map(chars).sum()
    }

    /// The arguments in message `index` that are not a JSON object, or a string of one.
    pub fn invalid_arguments(&self, index: usize) -> Vec<String> {
        let is_json = |body: Json| {
            body.is_object() || Tape::parse(body.text()).is_ok_and(|it| it.root().is_object())
        };
        let calls = self
            .parts_of(index)
            .iter()
            .filter(|it| it.kind == Kind::Call);
        calls
            .filter(|call| !call.body().is_some_and(is_json))
            .map(|call| call.text().into())
            .collect()
    }

    /// Whether message `index` has half a surrogate pair, be it in the JSON inside its arguments.
    pub fn has_half_character(&self, index: usize) -> bool {
        let calls = self
            .parts_of(index)
            .iter()
            .filter(|it| it.kind == Kind::Call);
        let mut arguments = calls.filter_map(|call| Tape::parse(call.body()?.text()).ok());
        has_half_surrogate(self.raw(index)) || arguments.any(|it| has_half_surrogate(it.text()))
    }

    /// That of message `index`.
    pub fn gist(&self, index: usize) -> Gist {
        let mut pieces: Vec<(Kind, String)> = Vec::new();
        for part in self.parts_of(index) {
            match (part.kind, pieces.last_mut()) {
                (Kind::Mirror, _) => {}
                (Kind::Text, Some((Kind::Text, text))) => {
                    text.extend(part.text().split_whitespace())
                }
                (Kind::Text, _) if part.text().trim().is_empty() => {}
                (Kind::Text, _) => {
                    pieces.push((Kind::Text, part.text().split_whitespace().collect()))
                }
                (Kind::Result, _) => pieces.push((Kind::Result, part.id_text().into())),
                (kind, _) => {
                    let (id, name) = (part.id_text(), part.name_text());
                    pieces.push((kind, format!("{id} {name} {}", spelling(part))));
                }
            }
        }
        let mut members = BTreeMap::new();
        find_telling_members(self.messages[index].json, &mut members);
        Gist(self.role(index), pieces, members)
    }
}

/// One spelling for all that a part's JSON may have. Arguments may be JSON inside a string.
fn spelling(part: &ReadPart) -> String {
    match (part.kind, part.body()) {
        (Kind::Result | Kind::LegacyResult, _) | (Kind::Call, None) => String::new(),
        (Kind::Call, Some(body)) => {
            Tape::parse(body.text()).map_or_else(|_| body.text().into(), |it| canonical(it.root()))
        }
        (_, body) => canonical(body.unwrap_or(part.block)),
    }
}

fn canonical(value: Json) -> String {
    if value.is_array() {
        let items: Vec<String> = value.items().map(canonical).collect();
        return format!("[{}]", items.join(","));
    } else if !value.is_object() {
        return value.text().into();
    }
    let members = value.members().filter(|(_, value)| !value.is_null());
    let mut members: Vec<String> = members
        .map(|(key, value)| format!("{}:{}", key.text(), canonical(value)))
        .collect();
    members.sort_unstable();
    format!("{{{}}}", members.join(","))
}

fn find_telling_members(value: Json, found: &mut BTreeMap<String, String>) {
    for (key, value) in value.members() {
        let is_default = value.is_null()
            || value.raw() == "false"
            || value.is("success")
            || value.is("completed");
        if !is_default && TELLING_KEYS.iter().any(|telling| key.is(telling)) {
            *found.entry(key.text().into()).or_default() += &canonical(value);
        }
    }
    value
        .values()
        .for_each(|inner| find_telling_members(inner, found));
}
