//! Messages of each format by short names, so that a test can spell a history in one line.

use trimcheck_formats::Format;

pub type Words = &'static [(&'static str, &'static str)];

pub fn words(format: Format) -> Words {
    match format {
        Format::OpenAiChat => OPENAI_CHAT,
        Format::OpenAiResponses => OPENAI_RESPONSES,
        Format::Anthropic => ANTHROPIC,
        Format::Gemini => GEMINI,
        Format::Bedrock => BEDROCK,
        Format::LangChain => LANGCHAIN,
        Format::AiSdk => AI_SDK,
        Format::PydanticAi => &[],
    }
}

const OPENAI_CHAT: Words = &[
    ("developer", r#"{"role":"developer","content":"Be brief"}"#),
    (
        "rows",
        r#"{"role":"tool","tool_call_id":"c1","content":[{"row":1}]}"#,
    ),
    (
        "placeholder",
        r#"{"role":"tool","tool_call_id":"c1","content":"No result was recorded for this tool call, so its outcome is unknown."}"#,
    ),
    (
        "camel",
        r#"{"role":"assistant","toolCalls":[{"id":"c1","function":{"name":"f","arguments":"{}"}}]}"#,
    ),
    (
        "camel-result",
        r#"{"role":"tool","toolCallId":"c1","content":"found"}"#,
    ),
    (
        "ollama",
        r#"{"role":"assistant","tool_calls":[{"function":{"name":"f","arguments":{}}},{"function":{"name":"g","arguments":{}}}]}"#,
    ),
    ("=g", r#"{"role":"tool","tool_name":"g","content":"found"}"#),
    (
        "reasoned",
        r#"{"role":"assistant","content":"Yes","reasoning_content":"Hm"}"#,
    ),
    (
        "signed",
        r#"{"role":"assistant","tool_calls":[{"id":"c1","function":{"name":"f","arguments":"{}"},"extra_content":{"google":{"thought_signature":"c2ln"}}}]}"#,
    ),
    (
        "dotted",
        r#"{"role":"assistant","tool_calls":[{"id":"c1","function":{"name":"web.run","arguments":"{}"}}]}"#,
    ),
    (
        "named",
        r#"{"role":"user","name":"Ann Lee","content":"Hi"}"#,
    ),
    (
        "image-result",
        r#"{"role":"tool","tool_call_id":"c1","content":[{"type":"image_url","image_url":{"url":"a.png"}}]}"#,
    ),
    (
        "empty-part",
        r#"{"role":"user","content":[{"type":"text","text":""}]}"#,
    ),
    ("half", r#"{"role":"user","content":"Hi \ud83d"}"#),
    (
        "errand",
        r#"{"role":"assistant","content":[{"type":"errand","id":"c1"}]}"#,
    ),
    ("null", r#"{"role":"assistant","content":null}"#),
    (
        "no-calls",
        r#"{"role":"assistant","content":"Hi","tool_calls":[]}"#,
    ),
    (
        "prefix",
        r#"{"role":"assistant","content":"{","prefix":true}"#,
    ),
    (
        "legacy",
        r#"{"role":"assistant","content":null,"function_call":{"name":"f","arguments":"{}"}}"#,
    ),
    (
        "function",
        r#"{"role":"function","name":"f","content":"ok"}"#,
    ),
    (
        "both",
        r#"{"role":"assistant","function_call":{"name":"f","arguments":"{}"},"tool_calls":[{"id":"c1","function":{"name":"f","arguments":"{}"}}]}"#,
    ),
    (
        "custom",
        r#"{"role":"assistant","tool_calls":[{"id":"c1","type":"custom","custom":{"name":"sh","input":"ls -l"}}]}"#,
    ),
    (
        "nameless",
        r#"{"role":"assistant","tool_calls":[{"id":"c1","function":{"name":"","arguments":"{}"}}]}"#,
    ),
    (
        "cut-arguments",
        r#"{"role":"assistant","tool_calls":[{"id":"c1","function":{"name":"f","arguments":"{\"a\":\"b"}}]}"#,
    ),
    (
        "object-arguments",
        r#"{"role":"assistant","tool_calls":[{"id":"c1","function":{"name":"f","arguments":{"a":1}}}]}"#,
    ),
    (
        "idless",
        r#"{"role":"assistant","tool_calls":[{"function":{"name":"f","arguments":"{}"}},{"id":"","function":{"name":"g","arguments":"{}"}}]}"#,
    ),
    ("idless-result", r#"{"role":"tool","content":"found"}"#),
    (
        "object-result",
        r#"{"role":"tool","tool_call_id":"c1","content":{"rows":2}}"#,
    ),
];

const OPENAI_RESPONSES: Words = &[
    (
        "idless-result",
        r#"{"type":"function_call_output","output":"found"}"#,
    ),
    (
        "foreign-id",
        r#"{"type":"function_call","id":"call_7","call_id":"c1","name":"f","arguments":"{}"}"#,
    ),
    (
        "foreign-R",
        r#"{"type":"reasoning","id":"a/b","summary":[]}"#,
    ),
    (
        "no-id",
        r#"{"type":"message","id":"__fake_id__","role":"assistant","content":"Yes"}"#,
    ),
    (
        "input-text",
        r#"{"role":"assistant","content":[{"type":"input_text","text":"Yes"}]}"#,
    ),
    (
        "output-text",
        r#"{"role":"user","content":[{"type":"output_text","text":"Hi"}]}"#,
    ),
    ("errand", r#"{"type":"errand_call","call_id":"u1"}"#),
    ("receipt", r#"{"type":"errand_call_output","call_id":"u1"}"#),
    (
        "R",
        r#"{"type":"reasoning","id":"rs_a","summary":[],"encrypted_content":"ZW5j"}"#,
    ),
    ("R-bare", r#"{"type":"reasoning","id":"rs_b","summary":[]}"#),
    (
        "R-idless",
        r#"{"type":"reasoning","summary":[],"encrypted_content":"ZW5j"}"#,
    ),
    (
        "fc",
        r#"{"type":"function_call","id":"fc_a","call_id":"c1","name":"f","arguments":"{}"}"#,
    ),
    (
        "msg",
        r#"{"type":"message","id":"msg_a","role":"assistant","status":"completed","content":[{"type":"output_text","text":"Done","annotations":[]}]}"#,
    ),
    (
        "async",
        r#"{"type":"function_call","call_id":"c1","name":"f","arguments":"{}","async":true}"#,
    ),
    (
        "search",
        r#"{"type":"web_search_call","id":"ws_a","status":"completed"}"#,
    ),
    (
        "computer",
        r#"{"type":"computer_call","call_id":"c2","action":{"type":"screenshot"}}"#,
    ),
    (
        "shell",
        r#"{"type":"shell_call","call_id":"c3","action":{"commands":["ls"]}}"#,
    ),
    (
        "ask",
        r#"{"type":"mcp_approval_request","id":"a1","name":"f","arguments":"{}","server_label":"s"}"#,
    ),
    (
        "OK",
        r#"{"type":"mcp_approval_response","approval_request_id":"a1","approve":true}"#,
    ),
    (
        "mcp",
        r#"{"type":"mcp_call","id":"mcp_a","approval_request_id":"a1","name":"f","arguments":"{}","server_label":"s","output":"ok"}"#,
    ),
    ("reference", r#"{"id":"fc_stored"}"#),
    (
        "compaction",
        r#"{"type":"compaction","encrypted_content":"ZW5j"}"#,
    ),
    ("trigger", r#"{"type":"compaction_trigger"}"#),
    (
        "object-result",
        r#"{"type":"function_call_output","call_id":"c1","output":{"rows":2}}"#,
    ),
];

const ANTHROPIC: Words = &[
    (
        "self-answered",
        r#"{"role":"assistant","content":[{"type":"tool_use","id":"c1","name":"f","input":{}},{"type":"tool_result","tool_use_id":"c1","content":"found"}]}"#,
    ),
    (
        "prefill",
        r#"{"role":"assistant","content":"The answer is"}"#,
    ),
    (
        "effort",
        r#"{"role":"system","content":[],"output_config":{"effort":"low"}}"#,
    ),
    (
        "toolset",
        r#"{"role":"assistant","content":[{"type":"tool_use","id":"c1","name":"f","input":{},"toolset_name":"browser"}]}"#,
    ),
    (
        "mute-error",
        r#"{"role":"user","content":[{"type":"tool_result","tool_use_id":"c1","is_error":true,"content":""}]}"#,
    ),
    (
        "image-error",
        r#"{"role":"user","content":[{"type":"tool_result","tool_use_id":"c1","is_error":true,"content":[{"type":"image","source":{"type":"url","url":"a.png"}}]}]}"#,
    ),
    (
        "foreign-server",
        r#"{"role":"assistant","content":[{"type":"server_tool_use","id":"call_1","name":"web_search","input":{}},{"type":"web_search_tool_result","tool_use_id":"call_1","content":[]}]}"#,
    ),
    (
        "novel-served",
        r#"{"role":"assistant","content":[{"type":"novel_tool_result","tool_use_id":"srvtoolu_1"}]}"#,
    ),
    (
        "cached-long",
        r#"{"role":"user","content":[{"type":"text","text":"Again","cache_control":{"type":"ephemeral","ttl":"1h"}}]}"#,
    ),
    (
        "cached-thought",
        r#"{"role":"assistant","content":[{"type":"thinking","thinking":"Hm","signature":"c2lnYg==","cache_control":{"type":"ephemeral"}},{"type":"text","text":"Yes"}]}"#,
    ),
    ("half", r#"{"role":"user","content":"Hi \ud83d"}"#),
    ("empty", r#"{"role":"user","content":""}"#),
    (
        "blank",
        r#"{"role":"user","content":[{"type":"text","text":" \n"}]}"#,
    ),
    (
        "padded",
        r#"{"role":"user","content":[{"type":"text","text":" "},{"type":"text","text":"Go on"}]}"#,
    ),
    ("silent", r#"{"role":"assistant","content":[]}"#),
    (
        "empty-block",
        r#"{"role":"assistant","content":[{"type":"text","text":""},{"type":"tool_use","id":"c1","name":"f","input":{}}]}"#,
    ),
    (
        "string-input",
        r#"{"role":"assistant","content":[{"type":"tool_use","id":"c1","name":"f","input":"{\"a\": 1}"}]}"#,
    ),
    (
        "text-first",
        r#"{"role":"user","content":[{"type":"text","text":"Note"},{"type":"tool_result","tool_use_id":"c1"}]}"#,
    ),
    (
        "running",
        r#"{"role":"user","content":[{"type":"tool_result","tool_use_id":"c1","status":"running"}]}"#,
    ),
    (
        "thought",
        r#"{"role":"assistant","content":[{"type":"thinking","thinking":"Hm","signature":"c2lnYQ=="}]}"#,
    ),
    (
        "rethought",
        r#"{"role":"assistant","content":[{"type":"thinking","thinking":"Hmm","signature":"c2lnYQ=="}]}"#,
    ),
    (
        "unsigned",
        r#"{"role":"assistant","content":[{"type":"thinking","thinking":"Hm"},{"type":"text","text":"Yes"}]}"#,
    ),
    (
        "user-thought",
        r#"{"role":"user","content":[{"type":"redacted_thinking","data":"ZW5j"},{"type":"text","text":"So"}]}"#,
    ),
    (
        "server",
        r#"{"role":"assistant","content":[{"type":"server_tool_use","id":"srvtoolu_1","name":"web_search","input":{}}]}"#,
    ),
    (
        "server+c1",
        r#"{"role":"assistant","content":[{"type":"server_tool_use","id":"srvtoolu_1","name":"code_execution","input":{}},{"type":"tool_use","id":"c1","name":"f","input":{},"caller":{"type":"code_execution_20250825","tool_id":"srvtoolu_1"}}]}"#,
    ),
    (
        "served",
        r#"{"role":"assistant","content":[{"type":"web_search_tool_result","tool_use_id":"srvtoolu_1","content":[]},{"type":"text","text":"Found"}]}"#,
    ),
    (
        "cached",
        r#"{"role":"user","content":[{"type":"text","text":"Again","cache_control":{"type":"ephemeral"}}]}"#,
    ),
    (
        "compaction",
        r#"{"role":"assistant","content":[{"type":"compaction","content":"So far"}]}"#,
    ),
    (
        "signed-compaction",
        r#"{"role":"assistant","content":[{"type":"compaction","content":"So far","signature":"c2ln"}]}"#,
    ),
];

const GEMINI: Words = &[
    (
        "=list",
        r#"{"role":"user","parts":[{"functionResponse":{"name":"f","response":[1]}}]}"#,
    ),
    (
        "=nameless",
        r#"{"role":"user","parts":[{"functionResponse":{"response":{}}}]}"#,
    ),
    (
        "=image",
        r#"{"role":"user","parts":[{"functionResponse":{"name":"f","response":{},"parts":[{"inlineData":{"mimeType":"image/png","data":""}}]}}]}"#,
    ),
    ("empty", r#"{"role":"model","parts":[]}"#),
    ("roleless", r#"{"parts":[{"text":"Hello"}]}"#),
    (
        "f",
        r#"{"role":"model","parts":[{"functionCall":{"name":"f","args":{}}}]}"#,
    ),
    (
        "f,g,f",
        r#"{"role":"model","parts":[{"function_call":{"name":"f"},"thought_signature":"c2lnYQ==","text":null},{"function_call":{"name":"g"}},{"function_call":{"name":"f"}}]}"#,
    ),
    (
        "resigned",
        r#"{"role":"model","parts":[{"function_call":{"name":"f"},"thought_signature":"c2lnYg=="},{"function_call":{"name":"g"}},{"function_call":{"name":"f"}}]}"#,
    ),
    (
        "=f",
        r#"{"role":"user","parts":[{"functionResponse":{"name":"f","response":{"n":1}}}]}"#,
    ),
    (
        "=g",
        r#"{"role":"user","parts":[{"functionResponse":{"name":"g","response":{"n":2}}}]}"#,
    ),
    (
        "=g,f,f",
        r#"{"role":"user","parts":[{"function_response":{"name":"g","response":{}}},{"function_response":{"name":"f","response":{}}},{"function_response":{"name":"f","id":"x","response":{}}}]}"#,
    ),
];

const BEDROCK: Words = &[
    (
        "document",
        r#"{"role":"user","content":[{"text":"Read"},{"document":{"format":"txt","name":"plan","source":{"bytes":"YQ=="}}}]}"#,
    ),
    (
        "bare-document",
        r#"{"role":"user","content":[{"document":{"format":"txt","name":"plan.txt","source":{"bytes":"YQ=="}}}]}"#,
    ),
    (
        "list-result",
        r#"{"role":"user","content":[{"toolResult":{"toolUseId":"c1","content":[{"json":[1]}]}}]}"#,
    ),
    (
        "inputless",
        r#"{"role":"assistant","content":[{"text":"So","toolUse":{"toolUseId":"c1","name":"f"}}]}"#,
    ),
    (
        "cached-thought",
        r#"{"role":"assistant","content":[{"reasoningContent":{"reasoningText":{"text":"Hm","signature":"c2ln"}}},{"cachePoint":{"type":"default"}},{"text":"Yes"}]}"#,
    ),
    ("empty", r#"{"role":"assistant","content":[]}"#),
    (
        "blank",
        r#"{"role":"user","content":[{"text":""},{"cachePoint":{"type":"default"}}]}"#,
    ),
    ("string", r#"{"role":"user","content":"Hello"}"#),
    (
        "mute-error",
        r#"{"role":"user","content":[{"toolResult":{"toolUseId":"c1","content":[],"status":"error"}}]}"#,
    ),
    (
        "cached-result",
        r#"{"role":"user","content":[{"toolResult":{"toolUseId":"c1","content":[{"json":{"n":1}}]}},{"cachePoint":{"type":"default"}}]}"#,
    ),
    (
        "spaced-name",
        r#"{"role":"assistant","content":[{"toolUse":{"toolUseId":"c1","name":"look up","input":{}}}]}"#,
    ),
];

const LANGCHAIN: Words = &[
    (
        "chunks",
        r#"{"type":"AIMessageChunk","content":"","tool_call_chunks":[{"id":"c1","name":"f","args":"{}"}]}"#,
    ),
    (
        "patch",
        r#"{"type":"ai","content":[{"type":"non_standard","value":{"type":"apply_patch_call","call_id":"p1","operation":{}}}]}"#,
    ),
    (
        "patched",
        r#"{"type":"human","content":[{"type":"apply_patch_call_output","call_id":"p1","status":"completed"}]}"#,
    ),
    (
        "old-computer",
        r#"{"type":"ai","content":"","additional_kwargs":{"tool_outputs":[{"type":"computer_call","call_id":"c1","action":{}}]}}"#,
    ),
    (
        "server",
        r#"{"type":"ai","content":[{"type":"server_tool_call","id":"srvtoolu_1","name":"web_search","args":{}}]}"#,
    ),
    (
        "served",
        r#"{"type":"ai","content":[{"type":"server_tool_result","tool_call_id":"srvtoolu_1","status":"success"}]}"#,
    ),
    (
        "compaction",
        r#"{"type":"ai","content":[{"type":"non_standard","value":{"type":"compaction","content":"So far"}}]}"#,
    ),
    (
        "traced",
        r#"{"role":"assistant","content":"","tool_calls":[{"id":"c1","name":"f","args":{}}]}"#,
    ),
    (
        "invalid",
        r#"{"type":"ai","content":"","tool_calls":[],"invalid_tool_calls":[{"id":"c1","name":"f","args":"{\"a","error":"bad"}]}"#,
    ),
    (
        "raw",
        r#"{"lc":1,"type":"constructor","id":["langchain_core","messages","AIMessageChunk"],"kwargs":{"content":"","additional_kwargs":{"tool_calls":[{"id":"c1","function":{"name":"f","arguments":"{}"}}]}}}"#,
    ),
    (
        "mirrored",
        r#"{"type":"ai","content":[{"type":"tool_use","id":"c1","name":"f","input":{}}],"tool_calls":[{"id":"c1","name":"f","args":{}}]}"#,
    ),
    (
        "mirrored-twice",
        r#"{"type":"ai","content":[{"type":"tool_use","id":"c1","name":"f","input":{}},{"type":"tool_use","id":"c1","name":"g","input":{}}],"tool_calls":[{"id":"c1","name":"f","args":{}},{"id":"c1","name":"g","args":{}}]}"#,
    ),
    (
        "signed",
        r#"{"type":"ai","content":[{"type":"thinking","thinking":"Hm","signature":"c2ln"},{"type":"text","text":"Yes"}]}"#,
    ),
    ("dict", r#"{"role":"user","content":"Plain"}"#),
];

const AI_SDK: Words = &[
    (
        "compaction",
        r#"{"role":"assistant","content":[{"type":"custom","kind":"openai.compaction"}]}"#,
    ),
    (
        "effort",
        r#"{"role":"system","content":"","providerOptions":{"anthropic":{"effort":"low"}}}"#,
    ),
    (
        "toolset",
        r#"{"role":"assistant","content":[{"type":"tool-call","toolCallId":"c1","toolName":"f","input":{},"providerOptions":{"anthropic":{"toolsetName":"browser"}}}]}"#,
    ),
    (
        "served",
        r#"{"role":"assistant","content":[{"type":"tool-result","toolCallId":"srvtoolu_1","toolName":"search","output":{"type":"json","value":[]}}]}"#,
    ),
    (
        "ask",
        r#"{"role":"assistant","content":[{"type":"tool-call","toolCallId":"c1","toolName":"f","input":{}},{"type":"tool-approval-request","approvalId":"a1","toolCallId":"c1"}]}"#,
    ),
    (
        "bare-ask",
        r#"{"role":"assistant","content":[{"type":"text","text":"May I?"},{"type":"tool-approval-request","approvalId":"a1","toolCallId":"c9"}]}"#,
    ),
    (
        "OK",
        r#"{"role":"tool","content":[{"type":"tool-approval-response","approvalId":"a1","approved":true}]}"#,
    ),
    (
        "server",
        r#"{"role":"assistant","content":[{"type":"tool-call","toolCallId":"s1","toolName":"search","input":{},"providerExecuted":true}]}"#,
    ),
    (
        "signed",
        r#"{"role":"assistant","content":[{"type":"reasoning","text":"Hm","providerOptions":{"anthropic":{"signature":"c2ln"}}},{"type":"text","text":"Yes"}]}"#,
    ),
];
