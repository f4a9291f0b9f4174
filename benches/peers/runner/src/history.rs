//! An OpenAI chat message, and how core, the oracle and rig each see it.

use std::collections::HashMap;

use anyhow::{Context, Result};
use rig_core::message::{self as rig, AssistantContent, CallId, ToolName};
use serde::Deserialize;
use trimcheck_core as core;
use trimcheck_oracle as oracle;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Role {
    System,
    User,
    Assistant,
    Tool,
}

#[derive(Clone, Deserialize)]
pub struct Message {
    role: Role,
    content: String,
    #[serde(default)]
    tool_calls: Vec<Call>,
    tool_call_id: Option<String>,
}

#[derive(Clone, Deserialize)]
struct Call {
    id: String,
    function: Function,
}

#[derive(Clone, Deserialize)]
struct Function {
    name: String,
    arguments: String,
}

impl Message {
    pub fn is_users(&self) -> bool {
        matches!(self.role, Role::User)
    }

    /// What a tokenizer has to read.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        let functions = self.tool_calls.iter().map(|call| &call.function);
        let calls = functions.flat_map(|function| [&*function.name, &*function.arguments]);
        std::iter::once(&*self.content).chain(calls)
    }

    /// Four bytes to a token and three tokens of framing, as LangChain's approximation has it.
    pub fn approximate_tokens(&self) -> u64 {
        self.texts().map(str::len).sum::<usize>().div_ceil(4) as u64 + 3
    }

    pub fn for_oracle(&self) -> oracle::Message<&str> {
        match self.role {
            Role::System => oracle::Message::new(oracle::Role::System),
            Role::User => oracle::Message::new(oracle::Role::Human),
            Role::Assistant => oracle::Message::calling(self.tool_calls.iter().map(|c| &*c.id)),
            Role::Tool => oracle::Message::answering(self.tool_call_id.as_deref()),
        }
    }
}

impl core::Message for Message {
    type Id = str;

    fn role(&self) -> core::Role {
        match self.role {
            Role::System => core::Role::System,
            Role::User => core::Role::Human,
            Role::Assistant => core::Role::Ai,
            Role::Tool => core::Role::Tool,
        }
    }

    fn calls(&self) -> impl Iterator<Item = &str> {
        self.tool_calls.iter().map(|call| &*call.id)
    }

    fn results(&self) -> impl Iterator<Item = &str> {
        self.tool_call_id.as_deref().into_iter()
    }
}

/// The same history in rig's types, message for message.
pub fn for_rig(history: &[Message]) -> Result<Vec<rig::Message>> {
    let mut tool_of = HashMap::new();
    let mut converted = Vec::with_capacity(history.len());
    for message in history {
        let text = &message.content;
        converted.push(match message.role {
            Role::System => rig::Message::system(text),
            Role::User => rig::Message::user(text),
            Role::Assistant => {
                let mut parts = vec![AssistantContent::text(text)];
                for Call { id, function } in &message.tool_calls {
                    let name = ToolName::new(&function.name)?;
                    tool_of.insert(id, name.clone());
                    let arguments = serde_json::from_str(&function.arguments)?;
                    parts.push(AssistantContent::tool_call(id, name, arguments));
                }
                parts.into()
            }
            Role::Tool => {
                let id = message
                    .tool_call_id
                    .as_ref()
                    .context("a result has no id")?;
                let name = tool_of.get(id).context("a result has no call")?;
                rig::Message::tool_result(CallId::from_wire(id), name.clone(), text)
            }
        });
    }
    Ok(converted)
}
