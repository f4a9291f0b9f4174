//! What the provider is to play, and to hold requests to.

use std::fmt;
use std::str::FromStr;

use serde_json::{Map, Value};
use trimcheck_cases::{Choices, Entry, Features, Seeded};
use trimcheck_oracle::Levels;

/// A tool that the model may call. It is written `NAME`, or `NAME={"with": "arguments"}`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tool {
    /// What the agent declares it as.
    pub name: String,
    /// `{n}` in a string is the number of the call. Without them, harmless ones are made from its schema.
    pub arguments: Option<Map<String, Value>>,
}

impl FromStr for Tool {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, json) =
            (text.split_once('=')).map_or((text, None), |(name, it)| (name, Some(it)));
        if name.is_empty() || name.contains([',', ' ']) {
            return Err("expected one tool, as NAME or NAME={\"key\": \"value\"}".into());
        }
        let arguments = json.map(serde_json::from_str::<Map<_, _>>).transpose();
        let written = serde_json::to_string(&arguments.as_ref().ok()).unwrap_or_default();
        let mut numbers = json
            .unwrap_or_default()
            .split(|it: char| !it.is_ascii_digit());
        if let Some(number) =
            numbers.find(|it| arguments.is_ok() && it.len() > 18 && !written.contains(it))
        {
            return Err(format!(
                "{number} has too many digits to be passed on exactly"
            ));
        }
        Ok(Self {
            name: name.into(),
            arguments: arguments
                .map_err(|error| format!("the arguments of {name} are no JSON object: {error}"))?,
        })
    }
}

impl Tool {
    /// The given arguments, for the `nth` call.
    pub(crate) fn given(&self, nth: u32) -> Option<Value> {
        let text = serde_json::to_string(self.arguments.as_ref()?).ok()?;
        serde_json::from_str(&text.replace("{n}", &nth.to_string())).ok()
    }
}

impl fmt::Display for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        (self.arguments.iter()).try_for_each(|it| write!(f, "={}", Value::from(it.clone())))
    }
}

/// Where the model's replies come from.
#[derive(Clone, Debug)]
pub enum Replies {
    /// A script whose prompts the agent has been given. A request's prompt says which turn it is.
    Prompted(Vec<Entry>),
    /// The replies of a script, over and over, whatever the prompts are.
    Repeated(Vec<Entry>),
    /// The replies of random scripts, from this seed and within these features.
    Random(u64, Features),
}

/// What the user says of the model.
#[derive(Clone, Debug, Default)]
pub struct ModelOptions {
    /// The only tools that it calls on the way.
    pub tools: Vec<Tool>,
    /// The tools through which it gives its answer, where a request declares one.
    pub answer_tools: Vec<Tool>,
    /// The most tokens that a request may have.
    pub window: Option<u64>,
}

/// All that is set for one case, or for as long as the provider runs alone.
#[derive(Clone, Debug, Default)]
pub struct Setup {
    /// What the model says.
    pub replies: Replies,
    /// What it may do.
    pub model: ModelOptions,
    /// Changes to the rules' levels. A request is refused for an error.
    pub levels: Levels,
    /// The [closing words](trimcheck_judge::wire::Heard::closing) that the agent adds to ordinary
    /// requests, which so ask for no summary. Until they are known, the first two requests show them.
    pub habits: Option<Vec<String>>,
}

/// Plain answers.
impl Default for Replies {
    fn default() -> Self {
        Self::Repeated(Vec::new())
    }
}

impl Setup {
    /// The text of a prompt or a reply. It is short enough to be a command's argument and to leave
    /// room in the window, and a long one has its marker at both ends, since either may be cut off.
    pub fn text(&self, entry: &Entry) -> String {
        const LONGEST_PROMPT: u64 = 150;
        // A cost of 1 is up to about 100 tokens with accents and emoji, and else under 40.
        let tokens = if entry.traits.non_ascii { 100 } else { 40 };
        let mut cost = (entry.cost).min(self.model.window.map_or(u64::MAX, |it| it / 5 / tokens));
        if entry.shape.is_human() {
            cost = cost.min(LONGEST_PROMPT);
        }
        match cost {
            0 | 1 => Entry {
                cost: 1,
                ..entry.clone()
            }
            .text(),
            _ => format!("[m{0}] {1} [m{0}]", entry.marker, filler(entry, cost)),
        }
    }
}

/// Words in no order. Some agents take a text that repeats itself for a model that is stuck.
fn filler(entry: &Entry, cost: u64) -> String {
    const LARGEST_COST: u64 = 20_000;
    const PLAIN: &str = "the of and a to in is that it for on with as was at by from this have not \
        river window garden table letter morning bridge market paper stone light water field road";
    const DENSE: &str = "né 日本 🙂🙂 été 語学 🌍🌧 ça 天気 🚲 über 雨の日 🎈🙂 año 東京 🍎🍐";
    let words = Vec::from_iter(if entry.traits.non_ascii { DENSE } else { PLAIN }.split(' '));
    let mut choices = Seeded::new(0, entry.marker.into());
    let endless = std::iter::repeat_with(|| choices.pick(&words).chars().chain([' ']));
    let chars = (cost.min(LARGEST_COST) as usize - 1) * Entry::CHARS_PER_COST;
    endless.flatten().take(chars).collect()
}
