//! The variables that send an agent to the mock provider, and keep it from the real ones.

/// The hosts that an agent must not reach while it is tested.
pub const PROVIDER_HOSTS: &[&str] = &[
    "api.openai.com",
    "api.anthropic.com",
    "generativelanguage.googleapis.com",
    "openrouter.ai",
    "api.deepseek.com",
    "api.groq.com",
    "api.mistral.ai",
    "api.x.ai",
];

/// Each with what its SDK expects after the host.
const BASE_URLS: &[(&str, &str)] = &[
    ("OPENAI_BASE_URL", "/v1"),
    ("OPENAI_API_BASE", "/v1"),
    ("ANTHROPIC_BASE_URL", ""),
    ("ANTHROPIC_API_URL", ""),
    ("ANTHROPIC_API_BASE", ""),
    ("GOOGLE_GEMINI_BASE_URL", ""),
    ("GEMINI_API_BASE", "/v1beta"),
    ("AZURE_OPENAI_ENDPOINT", ""),
    ("DEEPSEEK_API_BASE", "/v1"),
    ("GROQ_BASE_URL", ""),
    ("OPENROUTER_API_BASE", "/v1"),
    ("TRIMCHECK_URL", ""),
];

/// An SDK does not start without its key.
const NEEDED_KEYS: &[&str] = &[
    "OPENAI_API_KEY",
    "ANTHROPIC_API_KEY",
    "GEMINI_API_KEY",
    "GOOGLE_GENERATIVE_AI_API_KEY",
];

/// These are replaced only where they are set, since agents choose a provider by which keys there are.
const OTHER_KEYS: &[&str] = &[
    "AI_GATEWAY_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_FOUNDRY_API_KEY",
    "ANTHROPIC_OAUTH_TOKEN",
    "AWS_BEARER_TOKEN_BEDROCK",
    "AZURE_API_KEY",
    "AZURE_OPENAI_AD_TOKEN",
    "AZURE_OPENAI_API_KEY",
    "CEREBRAS_API_KEY",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CODEX_API_KEY",
    "COHERE_API_KEY",
    "CO_API_KEY",
    "DASHSCOPE_API_KEY",
    "DEEPSEEK_API_KEY",
    "FIREWORKS_API_KEY",
    "GOOGLE_API_KEY",
    "GOOGLE_VERTEX_API_KEY",
    "GROQ_API_KEY",
    "MINIMAX_API_KEY",
    "MISTRAL_API_KEY",
    "MOONSHOT_API_KEY",
    "NVIDIA_API_KEY",
    "OPENAI_ADMIN_KEY",
    "OPENROUTER_API_KEY",
    "PERPLEXITY_API_KEY",
    "PYDANTIC_AI_GATEWAY_API_KEY",
    "TOGETHERAI_API_KEY",
    "TOGETHER_AI_API_KEY",
    "TOGETHER_API_KEY",
    "XAI_API_KEY",
    "ZAI_API_KEY",
];

const DUMMY_KEY: &str = "trimcheck-dummy-key";

/// Made-up conversations would be uploaded as traces.
const NO_TRACING: &[(&str, &str)] = &[
    ("OPENAI_AGENTS_DISABLE_TRACING", "true"),
    ("LANGSMITH_TRACING", "false"),
    ("LANGSMITH_TRACING_V2", "false"),
    ("LANGCHAIN_TRACING_V2", "false"),
];

/// What to set for an agent that is to use the provider at `url`, on top of this process's own
/// environment. The base URLs come first.
pub fn environment(url: &str) -> Vec<(&'static str, String)> {
    let urls = (BASE_URLS.iter()).map(|(name, path)| (*name, format!("{url}{path}")));
    let others = OTHER_KEYS
        .iter()
        .filter(|it| std::env::var_os(it).is_some());
    let keys = (NEEDED_KEYS.iter().chain(others)).map(|name| (*name, DUMMY_KEY.into()));
    let tracing = NO_TRACING
        .iter()
        .map(|(name, value)| (*name, (*value).into()));
    // A proxy cannot reach our loopback, and would reach the real providers for a function.
    let exempt = std::env::var("no_proxy").or_else(|_| std::env::var("NO_PROXY"));
    let exempt = match exempt.unwrap_or_default() {
        all if all == "*" => all,
        some => format!("127.0.0.1,{},{some}", PROVIDER_HOSTS.join(","))
            .trim_end_matches(',')
            .into(),
    };
    let proxies = ["NO_PROXY", "no_proxy"].map(|name| (name, exempt.clone()));
    urls.chain(keys).chain(tracing).chain(proxies).collect()
}
