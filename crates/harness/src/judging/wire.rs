//! Histories into a format's JSON, and back.

use foldhash::{HashMap, HashSet};

use trimcheck_cases::{CallId, Entry, Feature, Features, Layout, Profile};
use trimcheck_formats::{Document, Draft, DraftCall, DraftResult, Format, History, Id, Settings};
use trimcheck_oracle::{Message, Role};

const TOOL: &str = "lookup";

/// The histories that a format can express.
pub(crate) fn profile_for(settings: &Settings) -> Profile {
    let (layout, usual) = (settings.layout(), Profile::default());
    let lacking = [
        (Feature::ManySystem, layout.inline_system),
        (Feature::MidSystem, layout.mid_history_system),
        (Feature::Mixed, layout.mixed_user_content),
        (Feature::Approvals, layout.approvals),
        (Feature::InvalidCalls, layout.invalid_calls),
        (Feature::Thinking, layout.thinking),
        (Feature::ServerTools, layout.server_tools),
    ];
    let lacking: Features = lacking
        .into_iter()
        .filter_map(|(feature, has)| (!has).then_some(feature))
        .collect();
    let features = usual
        .features
        .with(Feature::Mixed)
        .with(Feature::Approvals)
        .with(Feature::InvalidCalls)
        .without(lacking);
    Profile {
        features,
        system_prompt: layout.inline_system,
        ..usual
    }
}

pub(crate) fn layout_for(format: Format) -> Layout {
    let layout = format.layout();
    Layout {
        merged_results: layout.merged_results,
        mixed: layout.mixed_user_content,
        split_calls: layout.split_calls,
        reasoning_items: layout.reasoning_items,
        approvals: layout.approvals,
        system: layout.inline_system,
    }
}

/// One entry for each JSON message, each with its JSON and the cost of that.
pub(crate) fn render(format: Format, history: &[Entry]) -> Vec<Entry> {
    let mut rendered = layout_for(format).fit(history);
    let mut after_reasoning = false;
    let mut json = String::new();
    for (entry, marker) in rendered.iter_mut().zip(0..) {
        after_reasoning &= entry.shape.joins;
        if entry.verbatim.is_none() {
            entry.marker = marker;
            compose(format, entry, after_reasoning, &mut json);
        }
        after_reasoning |= entry.traits.thinking;
    }
    rendered
}

/// Writes an entry's JSON into it. `json` is scratch space.
pub(super) fn compose(format: Format, entry: &mut Entry, after_reasoning: bool, json: &mut String) {
    let Message {
        role,
        calls,
        results,
        user_content,
        ..
    } = &entry.shape;
    entry.traits.empty &= format.layout().empty_text || !calls.is_empty() || !results.is_empty();
    let text = entry.text();
    let is_plain = calls.is_empty() && results.len() < 2 && !user_content && !entry.traits.thinking;
    let argument = if is_plain {
        String::new()
    } else {
        entry.argument()
    };
    // The first call holds the marker, which is all that a call item without text has.
    let arguments = if calls.is_empty() {
        String::new()
    } else {
        format!(r#"{{"q":"{argument}"}}"#)
    };
    let mut ids: Vec<String> = calls.iter().chain(results).map(CallId::to_string).collect();
    // The layout has put an approval's id last, and its answer in the next message.
    let approval = ids
        .pop_if(|_| entry.traits.approval && format.layout().approvals)
        .map(|_| format!("a{}", entry.marker.saturating_sub(calls.is_empty().into())));
    let (call_ids, result_ids) = ids.split_at(calls.len().min(ids.len()));
    let calls: Vec<_> = (call_ids.iter().enumerate())
        .map(|(nth, id)| DraftCall {
            id,
            name: TOOL,
            arguments: if nth == 0 { &arguments } else { "{}" },
        })
        .collect();
    let results: Vec<_> = (result_ids.iter().enumerate())
        .map(|(nth, id)| DraftResult {
            id,
            name: TOOL,
            text: if nth == 0 || text.is_empty() {
                &text
            } else {
                &argument
            },
        })
        .collect();
    let words = match role {
        Role::Tool if *user_content => &argument,
        Role::Tool => "",
        _ => &text,
    };
    json.clear();
    let draft = Draft {
        calls: &calls,
        results: &results,
        thinking: entry.traits.thinking.then_some(&argument),
        after_reasoning,
        server_tool: entry.traits.server_tool,
        approval: approval.as_deref(),
        invalid_call: entry.traits.invalid_call,
        ..Draft::new(*role, entry.marker, words)
    };
    format.compose(&draft, json);
    entry.cost = cost(json);
    entry.verbatim = Some(json.as_str().into());
}

/// 1, and 1 more for each full hundred characters in the string values of valid JSON. The shims'
/// `count` is the same, so that both sides agree on messages that the target edits or makes.
pub(super) fn cost(json: &str) -> u64 {
    // Most messages are too short, even with their keys, to need counting.
    if json.len() < Entry::CHARS_PER_COST {
        return 1;
    }
    let (mut total, mut rest) = (0, json);
    while let Some((_, string)) = rest.split_once('"') {
        let chars;
        (chars, rest) = string_chars(string);
        if !rest.trim_ascii_start().starts_with(':') {
            total += chars;
        }
    }
    1 + (total / Entry::CHARS_PER_COST) as u64
}

/// The code points up to the closing quote, and what follows that.
fn string_chars(mut rest: &str) -> (usize, &str) {
    let half = |escape: Option<&str>| {
        u16::from_str_radix(escape?.strip_prefix("\\u")?, 16)
            .ok()
            .map(|unit| unit & 0xfc00)
    };
    let mut chars = 0;
    loop {
        let (plain, special) =
            rest.split_at(memchr::memchr2(b'"', b'\\', rest.as_bytes()).unwrap_or(rest.len()));
        chars += plain.chars().count();
        let escape_len = match half(special.get(..6)) {
            _ if !special.starts_with('\\') => {
                return (chars, special.get(1..).unwrap_or_default());
            }
            Some(0xd800) if half(special.get(6..12)) == Some(0xdc00) => 12,
            Some(_) => 6,
            None => 2,
        };
        rest = special.get(escape_len..).unwrap_or_default();
        chars += 1;
    }
}

pub(super) fn text_chars(format: Format, json: &str) -> u64 {
    let document = Document::from_messages(&[json]).ok();
    let history = document
        .as_ref()
        .and_then(|document| document.history(&format.into()).ok());
    history.map_or(0, |history| history.text_chars(0) as u64)
}

/// Gives short names to the ids of one call's input and output.
#[derive(Clone, Default)]
pub(super) struct Names<'t> {
    given: HashMap<&'t Id<'t>, CallId>,
    taken: HashSet<CallId>,
    /// No name below this is free.
    lowest_free: u32,
}

impl<'t> Names<'t> {
    /// Says what the names stand for that were given out since `earlier`.
    pub fn legend(&self, earlier: &Self) -> Vec<String> {
        let new = self.given.iter().filter(|(id, name)| {
            !earlier.given.contains_key(*id) && CallId::parse(id.as_str()) != Some(**name)
        });
        let mut lines: Vec<String> = new
            .map(|(id, name)| format!("{name} stands for the id {id}, which is not in the input"))
            .collect();
        lines.sort();
        lines
    }

    /// A generated id is its own name. Any other gets the lowest that is free.
    pub fn shapes(&mut self, history: &'t History<'t>) -> Vec<Message<CallId>> {
        let mut name = |id: &'t Id<'t>| {
            *self.given.entry(id).or_insert_with(|| {
                let mut name = CallId::parse(id.as_str());
                while !name.is_some_and(|name| self.taken.insert(name)) {
                    self.lowest_free += 1;
                    name = Some(CallId(self.lowest_free));
                }
                name.unwrap_or(CallId(0))
            })
        };
        history
            .oracle_messages()
            .iter()
            .map(|message| message.map_ids(|id| name(id)))
            .collect()
    }
}

/// Real messages as entries, which are given to a target just as they are.
pub(crate) fn entries_of(history: &History) -> Vec<Entry> {
    let entry = |(shape, index): (Message<CallId>, usize)| {
        // A line break in valid JSON is only ever spacing, and the protocol has no room for it.
        let json = history.raw(index).replace(['\n', '\r'], "");
        Entry {
            marker: index as u32,
            cost: cost(&json),
            verbatim: Some(json.into()),
            ..Entry::new(shape)
        }
    };
    Names::default()
        .shapes(history)
        .into_iter()
        .zip(0..)
        .map(entry)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::cost;

    #[test]
    fn cost_counts_the_code_points_of_string_values() {
        for unit in [
            "a",
            "é",
            "🙂",
            r"\n",
            r"\\",
            r#"\""#,
            r"\u00e9",
            r"\ud83d\ude42",
            r"\ud83d",
            ":",
        ] {
            let message = |count: usize| {
                format!(
                    r#"{{"a long key" : ["xy", 12345, {{"k": "{}"}}]}}"#,
                    unit.repeat(count)
                )
            };
            assert_eq!(
                [97, 98, 198].map(|count| cost(&message(count))),
                [1, 2, 3],
                "{unit}"
            );
        }
    }
}
