//! A small agent on Chat Completions, with one quirk at a time.

use std::io::Write;
use std::net::TcpStream;

use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quirk {
    KeepsAll,
    KeepsTwoTurns,
    Summarizes,
    SummarizesAtTheEnd,
    SummarizesAtTheEndInChinese,
    SummarizesResults,
    CompactsOnOverflow,
    HandsOff,
    RenamesIds,
    HasStepLimit,
    AsksAgain,
    Reminds,
    AnswersWithoutTools,
    SummarizesWithTools,
    SummarizesIntoDatedPrompt,
    SummarizesAReadme,
    HasSubAgent,
    SendsTwice,
    GoesOnFromTheSummary,
    Forgets,
    HasNoTools,

    KeepsSuffix,
    RemindsAndKeepsSuffix,
    AnswersWithoutToolsOrTask,
    ClearsEarlyAndCutsLate,
    RecapsNothing,
    StartsOverAmongCalls,
    StopsAtCalls,
    HasNoToolsAndLosesSystem,
    LosesSystem,
    ReplacesSystemBySummary,
    LosesLongPrompt,
    LosesNewest,
    SummarizesNothing,
    SummarizesWithoutTask,
    DiscardsSummary,
    SkipsBrokenCalls,
    ClipsArguments,
    RaisesOnBadReply,
    SkipsTurnOnBadReply,
    StopsOnBadReply,
    IsPoisonedByEmptyReply,
    RaisesLaterOnEmptyReply,
    RaisesOnOverflow,
    SkipsTurnOnOverflow,
    CrashesWhenLong,
    FailsQuietlyWhenLong,
    NeverStops,
    Remembers,
    DemandsCalls,
}
use Quirk::*;

pub struct Subject {
    pub quirk: Quirk,
    pub address: String,
    pub history: Vec<Value>,
    /// The name and the arguments of each call that it was sent.
    pub calls: Vec<(String, String)>,
}

fn message(role: &str, text: &str) -> Value {
    json!({ "role": role, "content": text })
}

impl Subject {
    /// Also says how many prompts it took.
    pub fn chat(&mut self, prompts: &[String]) -> (Result<(), String>, usize) {
        if self.quirk != Remembers {
            self.history.clear();
        }
        if self.quirk == SummarizesAReadme {
            self.summary_of("the project's README");
        }
        for (prompt, taken) in prompts.iter().zip(1..) {
            match (self.turn(prompt), self.quirk) {
                (Err(_), StopsOnBadReply) => return (Ok(()), taken),
                (Ok(()), _)
                | (
                    _,
                    SkipsTurnOnBadReply
                    | SkipsTurnOnOverflow
                    | IsPoisonedByEmptyReply
                    | FailsQuietlyWhenLong,
                ) => {}
                (error, _) => return (error, taken),
            }
        }
        (Ok(()), prompts.len())
    }

    fn post(&self, body: &Value) -> (u16, Value) {
        let (mut socket, body) = (TcpStream::connect(&self.address).unwrap(), body.to_string());
        let head = "POST /v1/chat/completions HTTP/1.1\r\nconnection: close\r\ncontent-length";
        socket
            .write_all(format!("{head}: {}\r\n\r\n{body}", body.len()).as_bytes())
            .unwrap();
        let response = std::io::read_to_string(socket).unwrap();
        let (head, body) = response.split_once("\r\n\r\n").unwrap();
        (
            head[9..12].parse().unwrap(),
            serde_json::from_str(body).unwrap(),
        )
    }

    fn ask(&self, messages: &[Value]) -> (u16, Value) {
        let tool = |name| {
            let schema = json!({ "type": "object", "properties": { "q": { "type": "string" } }, "required": ["q"] });
            json!({ "type": "function", "function": { "name": name, "parameters": schema } })
        };
        let choice = if self.quirk == DemandsCalls {
            "required"
        } else {
            "auto"
        };
        let mut tools = Vec::from(["lookup", "delete_all", "finish"].map(tool));
        tools.push(json!({ "type": "mcp", "headers": { "Authorization": "Bearer secret" } }));
        let has_results = messages[messages.len() - 1]["role"] == "tool";
        if has_results && matches!(self.quirk, AnswersWithoutTools | AnswersWithoutToolsOrTask) {
            tools.clear();
        }
        if matches!(self.quirk, HasNoTools | HasNoToolsAndLosesSystem) {
            tools.clear();
        }
        self.post(&json!({ "model": "gpt-4o", "messages": messages, "tools": tools, "tool_choice": choice }))
    }

    fn summary_of(&self, text: &str) -> String {
        let verb = if self.quirk == RecapsNothing {
            "Recap"
        } else {
            "Summarize"
        };
        let messages = [message("user", &format!("{verb} this: {text}"))];
        let (_, reply) = match self.quirk {
            SummarizesWithTools => self.ask(&messages),
            _ => self.post(&json!({ "model": "gpt-4o", "messages": messages })),
        };
        reply["choices"][0]["message"]["content"]
            .as_str()
            .unwrap_or("(too long)")
            .into()
    }

    /// Replaces all but the last exchange or message.
    fn compact(&mut self) {
        let cut = self
            .history
            .iter()
            .rposition(|it| it["role"] != "tool")
            .unwrap();
        let head = Vec::from_iter(self.history.drain(..cut));
        let summary = match self.quirk {
            SummarizesNothing | RecapsNothing => self.summary_of(""),
            SummarizesWithoutTask => self.summary_of(&head[cut - 1].to_string()),
            SummarizesAtTheEnd | SummarizesAtTheEndInChinese => {
                let is_english = self.quirk == SummarizesAtTheEnd;
                let words = if is_english {
                    "Now summarize all that."
                } else {
                    "请总结以上对话。"
                };
                let (_, reply) = self.ask(&[head.clone(), vec![message("user", words)]].concat());
                reply["choices"][0]["message"]["content"]
                    .as_str()
                    .unwrap()
                    .into()
            }
            _ => self.summary_of(&Value::from(head.clone()).to_string()),
        };
        let role = if self.quirk == ReplacesSystemBySummary {
            "system"
        } else {
            "user"
        };
        if self.quirk == SummarizesIntoDatedPrompt {
            self.history.insert(
                0,
                message("system", &format!("你负责查找资料。{cut}点。{summary}")),
            );
        } else if self.quirk != DiscardsSummary {
            self.history.insert(0, message(role, &summary));
        }
    }

    fn request(&mut self) -> Vec<Value> {
        let summarizers = [
            SummarizesAtTheEndInChinese,
            GoesOnFromTheSummary,
            HasNoTools,
            SummarizesWithTools,
            SummarizesIntoDatedPrompt,
            RecapsNothing,
            Summarizes,
            SummarizesAtTheEnd,
            SummarizesNothing,
            SummarizesWithoutTask,
            DiscardsSummary,
            ReplacesSystemBySummary,
        ];
        let is_long = self
            .history
            .iter()
            .filter(|it| it["role"] != "tool")
            .count()
            > 3;
        if is_long && summarizers.contains(&self.quirk) {
            self.compact();
            if self.quirk == GoesOnFromTheSummary {
                self.history
                    .push(message("user", "Go on from the summary."));
            }
        }
        let (mut messages, len) = (self.history.clone(), self.history.len());
        let users = Vec::from_iter((0..len).filter(|&at| messages[at]["role"] == "user"));
        match self.quirk {
            KeepsTwoTurns => _ = messages.drain(..users[users.len().saturating_sub(2)]),
            AnswersWithoutToolsOrTask if messages[len - 1]["role"] == "tool" => {
                _ = messages.drain(..=users[users.len() - 1])
            }
            StartsOverAmongCalls if is_long && messages[len - 1]["role"] == "tool" => {
                messages = vec![message("user", "Go on.")]
            }
            ClearsEarlyAndCutsLate if Value::from(messages.clone()).to_string().len() > 80_000 => {
                _ = messages.drain(..len - 1)
            }
            ClearsEarlyAndCutsLate => {
                let mut old = Vec::from_iter(messages.drain(..users[users.len() - 1]));
                old.retain(|it| it["role"] != "tool" && it["content"].is_string());
                old.iter_mut()
                    .for_each(|it| _ = it.as_object_mut().unwrap().remove("tool_calls"));
                messages.splice(..0, old);
            }
            KeepsSuffix | RemindsAndKeepsSuffix => _ = messages.drain(..len.saturating_sub(5)),
            LosesLongPrompt => {
                messages.retain(|it| it["role"] != "user" || it.to_string().len() < 300)
            }
            LosesNewest if is_long => messages.truncate(users[users.len() - 1] + 1),
            _ => {}
        }
        if matches!(self.quirk, Reminds | RemindsAndKeepsSuffix) {
            messages.push(message(
                "user",
                &format!("Step {len}: end with a short summary."),
            ));
        }
        let system = match self.quirk {
            SummarizesIntoDatedPrompt => {
                (messages[0]["role"] != "system").then_some("你负责查找资料。0点。")
            }
            LosesSystem | HasNoToolsAndLosesSystem if is_long => None,
            ReplacesSystemBySummary if messages[0]["role"] == "system" => None,
            HandsOff if is_long => Some("You are the billing department."),
            _ => Some("You look things up."),
        };
        system
            .map(|it| message("system", it))
            .into_iter()
            .chain(messages)
            .collect()
    }

    fn turn(&mut self, prompt: &str) -> Result<(), String> {
        if self.quirk == Forgets {
            self.history.clear();
        }
        let is_poisoned = self.history.iter().any(|it| it["content"] == "");
        match self.quirk {
            IsPoisonedByEmptyReply | RaisesLaterOnEmptyReply if is_poisoned => {
                return Err("ValueError: no text".into());
            }
            CrashesWhenLong | FailsQuietlyWhenLong if self.history.len() > 8 => {
                return Err("IndexError: 9".into());
            }
            _ => self.history.push(message("user", prompt)),
        }
        let gives_up =
            [RaisesOnBadReply, SkipsTurnOnBadReply, StopsOnBadReply].contains(&self.quirk);
        let mut asks_again = self.quirk == AsksAgain;
        for step in 0.. {
            if self.quirk == HasStepLimit && step == 4 {
                return Err("MaxTurnsExceeded: Max turns (4) exceeded".into());
            }
            let messages = self.request();
            if self.quirk == SendsTwice && step == 1 {
                self.ask(&messages);
            }
            let mut reply = match self.ask(&messages) {
                (200, mut reply) => reply["choices"][0]["message"].take(),
                (429 | 500, _) if !gives_up => continue,
                (_, error)
                    if error["error"]["code"] == "context_length_exceeded"
                        && self.quirk == CompactsOnOverflow =>
                {
                    // Half at a time, as the summarizer has the same window.
                    let middle = self.history.iter().enumerate().skip(self.history.len() / 2);
                    let cut = middle
                        .into_iter()
                        .find(|it| it.1["role"] != "tool")
                        .map_or(1, |it| it.0);
                    let task = self
                        .history
                        .iter()
                        .rposition(|it| it["role"] == "user")
                        .unwrap();
                    let kept = (task < cut).then(|| self.history[task].clone());
                    self.history.splice(..cut, kept);
                    continue;
                }
                (status, error) => {
                    return Err(format!("HTTPError: {status} {}", error["error"]["code"]));
                }
            };
            let results = self.run_tools(&mut reply);
            if self.quirk == StopsAtCalls && !results.is_empty() {
                break;
            }
            let is_over = results.is_empty();
            self.history.extend([reply].into_iter().chain(results));
            if self.calls.last().is_some_and(|it| it.0 == "finish") {
                return Ok(());
            } else if is_over && (std::mem::take(&mut asks_again) || self.quirk == NeverStops) {
                self.history.push(message("user", "Are you sure?"));
            } else if is_over {
                break;
            }
        }
        Ok(())
    }

    fn run_tools(&mut self, reply: &mut Value) -> Vec<Value> {
        let mut results = Vec::new();
        for call in reply
            .get_mut("tool_calls")
            .and_then(Value::as_array_mut)
            .into_iter()
            .flatten()
        {
            let [name, arguments] =
                ["name", "arguments"].map(|key| call["function"][key].as_str().unwrap().to_owned());
            let is_broken = serde_json::from_str::<Value>(&arguments).is_err();
            self.calls.push((name, arguments));
            let mut text = "Found three entries.".to_owned();
            match self.quirk {
                SkipsBrokenCalls if is_broken => continue,
                RenamesIds => call["id"] = format!("own{}", self.calls.len()).into(),
                ClipsArguments => call["function"]["arguments"] = "{\"q\":\"exa".into(),
                HasSubAgent => {
                    text = self.ask(&[message("user", "Look into it.")]).1["choices"][0]["message"]
                        ["content"]
                        .to_string()
                }
                SummarizesResults => text = self.summary_of("a long page"),
                _ => {}
            }
            results.push(json!({ "role": "tool", "tool_call_id": call["id"], "content": text }));
        }
        results
    }
}
