//! What a request costs besides its messages.

use trimcheck_json::{Json, KeyCase};

use super::survey::{LONGEST_LABEL, Surveyor, Terrain};
use super::{Certainty, Counter, Tally, compact};
use crate::history::{Kind, ReadPart};
use crate::tariff;
use crate::tariff::tools::{RunBy, built_in};

/// Members that carry prompt text in some format, or for some server.
const PROMPTS: &[&str] = &[
    "system",
    "system_prompt",
    "system_instruction",
    "instructions",
    "preamble",
    "prompt",
    "prompt_variables",
    "context",
    "documents",
    "chat_template",
    "chat_template_kwargs",
    "tools",
    "functions",
    "response_schema",
    "response_json_schema",
    "guided_json",
];
/// Members by which the server adds what it holds or finds.
const STORED: &[&str] = &[
    "previous_response_id",
    "conversation",
    "cached_content",
    "container",
    "mcp_servers",
    "web_search_options",
    "data_sources",
    "prompt_variables",
];
/// Members that can be long, and that are settings or are priced apart.
const SETTINGS: &[&str] = &[
    "model",
    "model_id",
    "metadata",
    "request_metadata",
    "labels",
    "user",
    "stop",
    "stop_sequences",
    "logit_bias",
    "prediction",
    "include",
    "betas",
    "anthropic_beta",
    "tool_choice",
    "tool_config",
    "response_format",
    "output_config",
    "output_format",
    "generation_config",
    "inference_config",
    "safety_settings",
    "guardrail_config",
    "context_management",
    "provider",
    "http_options",
    "headers",
    "extra_headers",
];
/// Members that hold more of the request's own.
const EXTENSIONS: &[&str] = &["config", "extra_body", "additional_model_request_fields"];

impl Counter<'_, '_> {
    pub(super) fn surroundings(&self) -> Tally {
        let (request, framing) = (&self.history.request, &self.tariff.framing);
        let mut tally = Tally {
            fixed: framing.request,
            ..Tally::default()
        };
        if let Some(system) = request.system.filter(|system| !system.is_empty()) {
            tally.add(Tally::estimate(0, framing.message));
            tally.add(self.blocks(system.get("parts").unwrap_or(system)));
        }
        if let Some(tools) = request.tools.filter(|tools| !tools.is_empty()) {
            tally.add(self.tools(tools));
        }
        if let Some(schema) = request.schema {
            tally.add(Tally::estimate(self.value(schema), framing.schema));
        }
        if self.history.parts.iter().any(is_citable) {
            tally.add(Tally::estimate(0, tariff::CITATIONS));
        }
        if let Some(body) = request.body {
            let extensions = EXTENSIONS.iter().filter_map(|key| body.get(key));
            extensions
                .chain([body])
                .for_each(|it| self.add_members(it, &mut tally));
        }
        tally
    }

    fn blocks(&self, list: Json) -> Tally {
        let mut tally = Tally::default();
        for block in list.items().chain((!list.is_array()).then_some(list)) {
            let text = block.get("text").or(block.is_string().then_some(block));
            let claimed = text.map(Json::node);
            tally.text += text.map_or(0, |text| self.value(text));
            tally.add(Surveyor::of(self, block, Terrain::Rest, claimed.as_slice()));
        }
        tally
    }

    fn tools(&self, tools: Json) -> Tally {
        let framing = &self.tariff.framing;
        let mut tally = Tally::estimate(self.value(tools), framing.tools);
        // Gemini takes one tool for a list of them, and the AI SDK keeps them by name.
        let is_one = tools.has("functionDeclarations");
        for tool in tools
            .values()
            .filter(|_| !is_one)
            .chain(is_one.then_some(tools))
        {
            let declared = tool.any(&["functionDeclarations", "tools"]);
            tally.fixed += framing.tool * declared.map_or(1, |it| it.items().count() as u64);
            for kind in built_in_kinds(tool) {
                let (tokens, run_by) = built_in(&KeyCase::Snake.spell(&kind));
                tally.fixed += tokens;
                if run_by == RunBy::Server {
                    tally.doubt(Certainty::LowerBound);
                }
            }
        }
        tally
    }

    fn add_members(&self, holder: Json, tally: &mut Tally) {
        let request = &self.history.request;
        let counted = [
            Some(request.list),
            request.system,
            request.tools,
            request.schema,
        ];
        for (key, value) in holder.members().filter(|(_, it)| !it.is_null()) {
            let is_any = |keys: &[&str]| keys.iter().any(|it| key.is_key(it));
            let is_counted = counted.iter().flatten().any(|it| it.node() == value.node())
                || is_stored_in(request.list, value);
            let holds_schema = request
                .schema
                .is_some_and(|it| value.span().contains(&it.span().start));
            let is_unknown_text = || {
                let is_known =
                    holds_schema || [SETTINGS, STORED, EXTENSIONS].into_iter().any(is_any);
                !is_known && compact(value).len() > LONGEST_LABEL
            };
            if !is_counted && !value.is_empty() && (is_any(PROMPTS) || is_unknown_text()) {
                tally.add(Surveyor::of(self, value, Terrain::Unknown, &[]));
                tally.fixed += self.tariff.framing.message;
            }
            if key.is("thinking") && value.get("type").is_some_and(|it| !it.is("disabled")) {
                tally.add(Tally::estimate(0, tariff::THINKING));
            }
            let is_stored = is_any(STORED)
                || (key.is("prompt") && value.has("id"))
                || (key.is("reasoning") && value.word("mode") == "pro")
                || (key.is("thread") && value.word("type") == "continue");
            if is_stored {
                tally.doubt(Certainty::LowerBound);
            }
        }
    }
}

/// Whether a member of the request is the string that its list was read from.
fn is_stored_in(list: Json, member: Json) -> bool {
    member.is_string()
        && member.text_len() >= list.span().len()
        && member.text().trim() == list.raw()
}

fn is_citable(part: &ReadPart) -> bool {
    let is_enabled = |it: Json| it.get("citations").is_some_and(|it| it.flag("enabled"));
    // Bedrock has it one level down.
    matches!(part.kind, Kind::Attachment | Kind::Other)
        && (is_enabled(part.own()) || part.own().values().any(is_enabled))
}

/// The names of the built-in tools that an entry of `tools` switches on.
fn built_in_kinds(tool: Json) -> Vec<String> {
    const DECLARATIONS: &[&str] = &["functionDeclarations", "function", "toolSpec", "cachePoint"];
    let name = match &*tool.word("type") {
        "function" | "custom" | "namespace" | "dynamic" => return Vec::new(),
        // The AI SDK's id starts with the provider.
        "provider" | "provider-defined" => tool.word("id").rsplit('.').next().map(String::from),
        "" if tool
            .any(&["name", "description", "inputSchema", "parameters"])
            .is_some() =>
        {
            return Vec::new();
        }
        "" => tool
            .path(&["systemTool", "name"])
            .map(|it| it.text().into()),
        kind => Some(kind.into()),
    };
    let is_switch = |(key, value): &(Json, Json)| {
        value.is_object() && !DECLARATIONS.iter().any(|it| key.is_key(it))
    };
    let switches = tool
        .members()
        .filter(is_switch)
        .map(|(key, _)| key.text().into());
    name.map_or_else(|| switches.collect(), |name| vec![name])
}
