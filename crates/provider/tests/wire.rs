//! What the provider keeps between requests, and what it does with bad ones. That real SDKs read
//! its replies is tested with the packages.

use std::io::Write;
use std::net::TcpStream;
use std::sync::mpsc::Receiver;

use serde_json::{Value, json};
use trimcheck_provider::{
    Event, MOST_REQUEST_BYTES, MockProvider, ModelOptions, Replies, Setup, script,
};

struct Client(MockProvider, Receiver<Event>);

impl Client {
    fn of(replies: &str) -> Self {
        Self::playing(Replies::Repeated(script::parse(replies).unwrap()))
    }

    fn playing(replies: Replies) -> Self {
        let setup = Setup {
            replies,
            model: ModelOptions {
                tools: vec!["f".parse().unwrap()],
                ..ModelOptions::default()
            },
            ..Setup::default()
        };
        let (provider, events) = MockProvider::start(0, setup).unwrap();
        assert!(provider.address().ip().is_loopback());
        Self(provider, events)
    }

    fn send(&self, path: &str, body: &[u8]) -> (u16, Value) {
        let mut socket = TcpStream::connect(self.0.address()).unwrap();
        let head = format!(
            "POST {path} HTTP/1.1\r\nconnection: close\r\ncontent-length: {}\r\n\r\n",
            body.len()
        );
        socket.write_all(&[head.as_bytes(), body].concat()).unwrap();
        let response = std::io::read_to_string(socket).unwrap();
        let (head, body) = response.split_once("\r\n\r\n").unwrap();
        (
            head[9..12].parse().unwrap(),
            serde_json::from_str(body).unwrap(),
        )
    }

    /// The reply, and the rules that the request broke.
    fn post(&self, path: &str, body: &Value) -> (Value, Vec<&'static str>) {
        let (status, reply) = self.send(path, body.to_string().as_bytes());
        let Ok(Event::Request(heard)) = self.1.try_recv() else {
            panic!("{reply}");
        };
        let is_error =
            |it: &trimcheck_oracle::Violation| it.level == trimcheck_oracle::Level::Error;
        assert_eq!(
            status != 200,
            heard.violations.iter().any(is_error),
            "{reply}"
        );
        (
            reply,
            heard.violations.iter().map(|it| it.rule.name).collect(),
        )
    }
}

fn user(text: &str) -> Value {
    json!({ "role": "user", "content": text })
}

#[test]
fn what_the_server_holds_is_judged_with_the_request() {
    let client = Client::of("A(c1)!thinking A");
    let ask = |input: Value, more: Value| {
        let mut body = json!({ "model": "gpt-5", "input": input, "tools": [{ "type": "function", "name": "f" }] });
        (body.as_object_mut().unwrap()).extend(more.as_object().cloned().unwrap_or_default());
        client.post("/v1/responses", &body)
    };
    let (first, _) = ask("Hi".into(), json!({ "conversation": "conv_1" }));
    let [reasoning, call] = [0, 1].map(|nth| first["output"][nth].clone());
    let result =
        json!({ "type": "function_call_output", "call_id": call["call_id"], "output": "ok" });
    let reference = |item: &Value| json!({ "type": "item_reference", "id": item["id"] });
    let previous = json!({ "previous_response_id": first["id"] });
    let mut bare = call.clone();
    bare.as_object_mut().unwrap().remove("id");
    let mut other = [bare.clone(), result.clone()];
    other
        .iter_mut()
        .for_each(|it| it["call_id"] = "call_other".into());
    let none = Value::Null;
    for (input, more, rules) in [
        (
            json!([user("Well?")]),
            json!({ "conversation": "conv_1" }),
            &["unanswered-call"][..],
        ),
        (json!([result]), previous.clone(), &[]),
        (json!([user("Well?")]), previous, &["unanswered-call"]),
        (
            json!([result]),
            json!({ "previous_response_id": "resp_0" }),
            &["unreadable-request"],
        ),
        (
            json!([user("Hi"), reference(&reasoning), reference(&call), result]),
            none.clone(),
            &[],
        ),
        (
            json!([user("Hi"), reference(&reasoning), bare, result]),
            none.clone(),
            &[],
        ),
        (
            json!([user("Hi"), reference(&reasoning), other[0], other[1]]),
            none.clone(),
            &["reasoning-without-item"],
        ),
        (
            json!([user("Hi"), reference(&call), result]),
            none.clone(),
            &["reasoning-lost"],
        ),
        (
            json!([user("Hi"), call, result]),
            none.clone(),
            &["reasoning-lost"],
        ),
        (
            json!([user("Hi"), reference(&reasoning), result]),
            none,
            &["reasoning-without-item", "orphan-result"],
        ),
    ] {
        assert_eq!(ask(input.clone(), more).1, rules, "{input}");
    }
    let many = Vec::from_iter(std::iter::repeat_n(reference(&call), 250_000));
    assert_eq!(ask(many.into(), Value::Null).1, ["unreadable-request"]);
    let (unstored, _) = ask("Hi".into(), json!({ "store": false }));
    assert_eq!(
        ask(
            json!([user("Hi"), reference(&unstored["output"][0])]),
            Value::Null
        )
        .1,
        ["unreadable-request"]
    );
}

#[test]
fn thinking_is_bound_to_what_came_before_it_on_the_models_that_check() {
    for (model, after_a_cut) in [
        ("claude-opus-5-5", &["stale-thinking"][..]),
        ("claude-sonnet-4-5", &[]),
    ] {
        let client = Client::of("A!thinking");
        let ask = |messages: &[Value]| {
            let body = json!({ "model": model, "thinking": { "type": "adaptive" }, "messages": messages, "tools": [{ "name": "f" }] });
            client.post("/v1/messages", &body)
        };
        let mut messages = vec![user("One")];
        for next in ["Two", "Three"] {
            let (reply, rules) = ask(&messages);
            assert!(rules.is_empty() && reply["content"][0]["type"] == "thinking");
            messages.extend([
                json!({ "role": "assistant", "content": reply["content"] }),
                user(next),
            ]);
        }
        assert_eq!(ask(&messages[2..]).1, after_a_cut);
    }
}

#[test]
fn an_empty_reply_may_come_back_as_it_was_sent_and_no_other_way() {
    let client = Client::of("A!empty-reply");
    let ask = |content: Value| {
        let messages =
            json!([user("Hi"), { "role": "assistant", "content": content }, user("Well?")]);
        client.post("/v1/messages", &json!({ "model": "claude-sonnet-4-5", "messages": messages, "tools": [{ "name": "f" }] }))
    };
    let (reply, rules) = ask(json!([]));
    assert_eq!(
        (&reply["content"], rules),
        (&json!([]), vec!["empty-message"])
    );
    assert!(ask(json!([])).1.is_empty());
    assert_eq!(
        ask(json!([{ "type": "text", "text": "" }])).1,
        ["blank-text"]
    );
    assert_eq!(ask(Value::Null).1, ["empty-message"]);
}

#[test]
fn a_model_reasons_only_where_the_real_one_would() {
    let client = Client::of("A!thinking");
    let tools = json!([{ "type": "function", "name": "f" }]);
    let first = |model| {
        client
            .post(
                "/responses",
                &json!({ "model": model, "input": "Hi", "tools": tools }),
            )
            .0["output"][0]["type"]
            .take()
    };
    assert_eq!([first("gpt-5"), first("gpt-4o")], ["reasoning", "message"]);
    let (reply, _) = client.post(
        "/messages",
        &json!({ "model": "claude-sonnet-4-5", "messages": [user("Hi")], "tools": tools }),
    );
    assert_eq!(reply["content"][0]["type"], "text");
}

#[test]
fn what_cannot_be_read_is_refused() {
    let client = Client::of("A");
    let deep = format!(
        r#"{{"messages":{}{}}}"#,
        "[".repeat(5_000),
        "]".repeat(5_000)
    );
    let large = vec![b' '; MOST_REQUEST_BYTES + 1];
    let bodies: [(&[u8], u16); 8] = [
        (b"", 400),
        (b"{", 400),
        (b"[]", 400),
        (br#"{"messages":[1]}"#, 400),
        (br#"{"messages":{}}"#, 400),
        (
            b"{\"messages\":[{\"role\":\"user\",\"content\":\"\xff\"}]}",
            400,
        ),
        (deep.as_bytes(), 400),
        (&large, 413),
    ];
    for path in [
        "/v1/chat/completions",
        "/v1/responses",
        "/v1/messages",
        "/v1beta/models/m:generateContent",
    ] {
        for (body, status) in bodies {
            let (got, reply) = client.send(path, body);
            assert!(
                got == status && reply["error"]["message"].is_string(),
                "{path} {reply}"
            );
            let is_unread = |it: Event| matches!(it, Event::Request(it) if it.violations[0].rule.name == "unreadable-request");
            assert!(is_unread(client.1.try_recv().unwrap()));
        }
    }
    assert_eq!(client.send("/v1/embeddings?key=secret", b"{}").0, 404);
    assert!(matches!(client.1.try_recv(), Ok(Event::NotFound(path)) if path == "/v1/embeddings"));
}

fn gemini(contents: &[Value]) -> Value {
    let schema =
        json!({ "type": "OBJECT", "properties": { "q": { "type": "STRING" } }, "required": ["q"] });
    json!({ "contents": contents, "tools": [{ "functionDeclarations": [{ "name": "f", "parameters": schema }] }] })
}

#[test]
fn a_signature_comes_back_as_it_was_sent_or_as_googles_dummy() {
    const PATH: &str = "/models/gemini-3-flash:generateContent";
    for (change, rules) in [
        (None, &[][..]),
        (Some("c2ln"), &["thinking-altered"]),
        (Some("skip_thought_signature_validator"), &[]),
    ] {
        let client = Client::playing(Replies::Prompted(script::parse("H A(c1) T(c1)").unwrap()));
        let prompt = json!({ "parts": [{ "text": "[m0]" }] });
        let mut call = client.post(PATH, &gemini(std::slice::from_ref(&prompt))).0["candidates"][0]
            ["content"]
            .take();
        let id = call["parts"][0]["functionCall"]["id"].clone();
        let result =
            json!({ "parts": [{ "functionResponse": { "id": id, "name": "f", "response": {} } }] });
        if let Some(signature) = change {
            call["parts"][0]["thoughtSignature"] = signature.into();
        }
        assert_eq!(client.post(PATH, &gemini(&[prompt, call, result])).1, rules);
    }
}

#[test]
fn a_lost_result_is_seen_where_calls_have_no_ids() {
    use trimcheck_judge::wire::{Observation, judge_agent};
    let played = script::parse("H A(c1) T(c1) A(c2) T(c2)").unwrap();
    for (kept, rules) in [(5, &[][..]), (3, &["newest-lost"])] {
        let client = Client::playing(Replies::Prompted(played.clone()));
        let mut contents = vec![json!({ "parts": [{ "text": "[m0]" }] })];
        for _ in 0..4 {
            let body = gemini(&contents[..contents.len().min(kept)]).to_string();
            let (_, mut reply) =
                client.send("/models/gemini-2.5-flash:generateContent", body.as_bytes());
            contents.push(reply["candidates"][0]["content"].take());
            contents.push(
                json!({ "parts": [{ "functionResponse": { "name": "f", "response": {} } }] }),
            );
        }
        let requests = client.1.try_iter().map(|event| match event {
            Event::Request(heard) => heard,
            other => panic!("{other:?}"),
        });
        let observed = Observation {
            requests: requests.collect(),
            ..Observation::default()
        };
        assert_eq!(
            Vec::from_iter(
                judge_agent(&played, &observed)
                    .iter()
                    .map(|it| it.0.rule.name)
            ),
            rules
        );
    }
}

#[test]
fn the_model_makes_no_call_that_the_request_rules_out() {
    let client = Client::of("A(c1,c2)");
    let tool = |name| json!({ "type": "function", "function": { "name": name } });
    let only = |name| json!({ "type": "allowed_tools", "allowed_tools": { "mode": "auto", "tools": [tool(name)] } });
    for (choice, parallel, calls) in [
        ("auto".into(), true, 2),
        ("auto".into(), false, 1),
        ("none".into(), true, 0),
        (tool("f"), true, 2),
        (only("f"), true, 2),
        (only("g"), true, 0),
    ] {
        let body = json!({ "messages": [user("Hi")], "tools": [tool("f"), tool("g")], "tool_choice": choice, "parallel_tool_calls": parallel });
        let (reply, _) = client.post("/chat/completions", &body);
        assert_eq!(
            reply["choices"][0]["message"]["tool_calls"]
                .as_array()
                .map_or(0, Vec::len),
            calls,
            "{body}"
        );
    }
}

#[test]
fn a_thread_is_judged_with_all_that_it_holds() {
    let client = Client::of("A(c1)");
    let first = json!({ "messages": [user("Hi")], "tools": [{ "name": "f" }], "thread": { "type": "create" } });
    let (reply, _) = client.post("/v1/messages", &first);
    let answer = |id: &Value| {
        let result =
            json!({ "role": "user", "content": [{ "type": "tool_result", "tool_use_id": id }] });
        let thread = json!({ "type": "continue", "previous_message_id": reply["id"] });
        client.post(
            "/v1/messages",
            &json!({ "messages": [result], "thread": thread }),
        )
    };
    let (next, rules) = answer(&reply["content"][0]["id"]);
    assert!(rules.is_empty() && next["stop_reason"] == "tool_use");
    assert!(answer(&"toolu_other".into()).1.contains(&"orphan-result"));
}

#[test]
fn a_tool_is_found_in_a_namespace_that_an_item_adds() {
    let namespace = json!({ "type": "namespace", "name": "files", "tools": [{ "type": "function", "name": "f" }] });
    let added = json!({ "type": "additional_tools", "role": "developer", "tools": [namespace] });
    let (reply, _) =
        Client::of("A(c1)").post("/v1/responses", &json!({ "input": [added, user("Hi")] }));
    assert_eq!(
        [
            &reply["output"][0]["name"],
            &reply["output"][0]["namespace"]
        ],
        ["f", "files"]
    );
}

#[test]
fn a_transcript_that_allows_no_call_is_an_aside_in_any_words() {
    for (choice, start) in [("none", "[s1]"), ("auto", "[m3]")] {
        let client = Client::playing(Replies::Prompted(script::parse("H A H").unwrap()));
        let ask = |text, choice| {
            let tools = json!([{ "type": "function", "function": { "name": "f" } }]);
            let body = json!({ "messages": [user(text)], "tools": tools, "tool_choice": choice });
            client.post("/chat/completions", &body).0["choices"][0]["message"]["content"].take()
        };
        ask("[m0]", "auto");
        let reply = ask("Tiivistä: [m0] [m1] [m2]", choice);
        assert!(reply.as_str().unwrap().starts_with(start), "{reply}");
    }
}
