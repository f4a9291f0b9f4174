//! The flags that say what the mock provider's model may do, for `--agent` and `serve` alike.

use trimcheck_provider::Tool;
use trimcheck_targets::ModelOptions;

use super::target::flag_words;

/// These flags are given once for each value, which may have commas.
pub const REPEATED: [&str; 2] = ["tool", "answer-tool"];

#[derive(clap::Args)]
pub struct ModelArgs {
    /// A tool that the model may call, and that the agent then really runs. Without arguments, harmless ones are made from its schema
    #[arg(long, value_name = "NAME[=JSON]")]
    tool: Vec<Tool>,
    /// A tool through which the model gives its answer, for an agent that takes no text
    #[arg(long, value_name = "NAME[=JSON]")]
    answer_tool: Vec<Tool>,
    /// The model takes so many tokens, and a longer request gets the provider's overflow error
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    window: Option<u64>,
}

impl ModelArgs {
    pub fn model_options(&self) -> ModelOptions {
        ModelOptions {
            tools: self.tool.clone(),
            answer_tools: self.answer_tool.clone(),
            window: self.window,
        }
    }

    pub fn words(&self) -> Vec<String> {
        let each = |flag, tools: &[Tool]| {
            Vec::from_iter(
                tools
                    .iter()
                    .flat_map(|it| flag_words([(flag, Some(it.to_string()))])),
            )
        };
        let window = flag_words([("--window", self.window.map(|it| it.to_string()))]);
        [
            each("--tool", &self.tool),
            each("--answer-tool", &self.answer_tool),
            window,
        ]
        .concat()
    }
}
