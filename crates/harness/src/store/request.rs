//! Regression cases about one request, as kept in `corpus/requests/`.

use serde::Deserialize;
use serde_json::value::RawValue;
use trimcheck_formats::core::{self, Error, Keep};
use trimcheck_formats::{
    Budget, CheckOptions, Counting, CutoffOptions, Document, EditError, Edited, History,
    RepairOptions, Settings, Tokenizer, TrimOptions, check, count, repair, role_named, summarize,
    trim,
};
use trimcheck_oracle::notation;

/// A request, a command to run on it, and the right answer. Tokens are counted with
/// [`Tokenizer::Approx`], so that a case gives the same answer in every build.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RequestCase {
    /// Always 1.
    pub version: u32,
    /// Where the fault was reported.
    pub origin: String,
    /// What went wrong there.
    pub note: String,
    command: RequestCommand,
    #[serde(default)]
    options: RequestOptions,
    before: Option<Box<RawValue>>,
    request: Box<RawValue>,
    expect: RightAnswer,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum RequestCommand {
    Check,
    Trim,
    Cutoff,
    Repair,
    Count,
}

/// The commands' own, by the same names.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct RequestOptions {
    format: Option<String>,
    provider: Option<String>,
    model: Option<String>,
    max_tokens: Option<u64>,
    max_messages: Option<u64>,
    keep_messages: usize,
    no_keep_task: bool,
    end_on: Vec<String>,
    pin: Vec<usize>,
    shorten: bool,
    step: u64,
    summary: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
enum RightAnswer {
    /// Each as `level[rule] at index`.
    Violations(Vec<String>),
    /// The output, which must also pass `check` against the input, `faults` aside.
    Output {
        /// In the notation.
        history: String,
        #[serde(default)]
        contains: Vec<String>,
        #[serde(default)]
        lacks: Vec<String>,
        /// The rules that the command cannot cure.
        #[serde(default)]
        faults: Vec<String>,
    },
    /// The least that the command could keep.
    CannotFit {
        needed: u64,
    },
    /// Part of the message with which the command refuses.
    Refusal(String),
    Tokens {
        least: u64,
        most: u64,
    },
}

fn text(error: impl ToString) -> String {
    error.to_string()
}

impl RequestCase {
    /// Runs the command.
    ///
    /// # Errors
    ///
    /// Says how the answer differs from the one expected.
    pub fn replay(&self) -> Result<(), String> {
        let options = &self.options;
        let settings = Settings {
            format: options
                .format
                .as_deref()
                .map(str::parse)
                .transpose()
                .map_err(text)?,
            provider: options
                .provider
                .as_deref()
                .map(str::parse)
                .transpose()
                .map_err(text)?,
            model: options.model.clone(),
        };
        let document = Document::parse(self.request.get()).map_err(text)?;
        let history = document.history(&settings).map_err(text)?;
        let counting = Counting::from(Tokenizer::Approx);
        let limits = CheckOptions {
            max_tokens: options.max_tokens,
            counting,
            ..CheckOptions::default()
        };
        let violations = |history: &History, before: Option<&History>| -> Vec<String> {
            let at =
                |index: Option<usize>| index.map_or(String::new(), |index| format!(" at {index}"));
            check(history, before, &limits)
                .iter()
                .map(|it| format!("{}[{}]{}", it.level, it.rule.name, at(it.index)))
                .collect()
        };

        match (self.command, &self.expect) {
            (RequestCommand::Check, RightAnswer::Violations(expected)) => {
                let before = self
                    .before
                    .as_ref()
                    .map(|before| Document::parse(before.get()))
                    .transpose()
                    .map_err(text)?;
                let before = before
                    .as_ref()
                    .map(|before| before.history(&settings))
                    .transpose()
                    .map_err(text)?;
                same(&violations(&history, before.as_ref()), expected)
            }
            (RequestCommand::Count, &RightAnswer::Tokens { least, most }) => {
                let tokens = count(&history, &counting).tokens;
                same(&tokens, &tokens.clamp(least, most.max(least)))
            }
            (_, expect) => match (self.edit(&history, counting)?, expect) {
                (
                    Ok(edited),
                    RightAnswer::Output {
                        history: expected,
                        contains,
                        lacks,
                        faults,
                    },
                ) => {
                    let written = document.render(&edited);
                    let output = Document::parse(&written).map_err(text)?;
                    let output = output
                        .history(&Settings {
                            format: Some(history.format()),
                            ..settings
                        })
                        .map_err(text)?;
                    same(&notation(&output.oracle_messages()), expected)?;
                    let mut wrong: Vec<String> = violations(&output, Some(&history))
                        .into_iter()
                        .filter(|it| it.starts_with("error"))
                        .collect();
                    same(
                        &edited
                            .faults
                            .iter()
                            .map(|it| it.rule.name.to_owned())
                            .collect(),
                        faults,
                    )?;
                    wrong.retain(|it| !faults.iter().any(|rule| it.contains(rule)));
                    wrong.extend(
                        contains
                            .iter()
                            .filter(|it| !written.contains(*it))
                            .map(|it| format!("lacks {it}")),
                    );
                    wrong.extend(
                        lacks
                            .iter()
                            .filter(|it| written.contains(*it))
                            .map(|it| format!("contains {it}")),
                    );
                    same(&wrong, &Vec::new())
                }
                (
                    Err(EditError::Cut(Error::CannotFit { needed, .. })),
                    RightAnswer::CannotFit { needed: expected },
                ) => same(&needed, expected),
                (Err(error), RightAnswer::Refusal(words)) if error.to_string().contains(words) => {
                    Ok(())
                }
                (Err(error), _) => Err(format!("expected {expect:?}, got: {error}")),
                (Ok(edited), _) => Err(format!(
                    "expected {expect:?}, got {}",
                    document.render(&edited)
                )),
            },
        }
    }

    fn edit(
        &self,
        history: &History,
        counting: Counting,
    ) -> Result<Result<Edited, EditError>, String> {
        let options = &self.options;
        let end_on = options
            .end_on
            .iter()
            .map(|role| role_named(role))
            .collect::<Result<_, _>>()
            .map_err(text)?;
        Ok(match self.command {
            RequestCommand::Trim => {
                let budget = options
                    .max_tokens
                    .map(Budget::Tokens)
                    .or(options.max_messages.map(Budget::Messages));
                let cut = core::TrimOptions {
                    keep_task: !options.no_keep_task,
                    end_on,
                    pins: options.pin.clone(),
                    step: options.step,
                    ..Default::default()
                };
                trim(
                    history,
                    budget.ok_or("trim needs a budget")?,
                    &TrimOptions {
                        cut,
                        shorten: options.shorten,
                        counting,
                        ..Default::default()
                    },
                )
            }
            RequestCommand::Cutoff => {
                let mut split = CutoffOptions {
                    counting,
                    ..CutoffOptions::new(Keep::Messages(options.keep_messages))
                };
                (split.cut.budget, split.cut.keep_task, split.cut.pins) = (
                    options.max_tokens,
                    !options.no_keep_task,
                    options.pin.clone(),
                );
                summarize(
                    history,
                    options.summary.as_deref().ok_or("cutoff needs a summary")?,
                    &split,
                )
            }
            RequestCommand::Repair => repair(
                history,
                &RepairOptions {
                    end_on,
                    ..Default::default()
                },
            ),
            RequestCommand::Check | RequestCommand::Count => {
                return Err("the command cannot give that kind of answer".into());
            }
        })
    }
}

fn same<T: PartialEq + std::fmt::Debug>(found: &T, expected: &T) -> Result<(), String> {
    if found == expected {
        Ok(())
    } else {
        Err(format!("expected {expected:?}, got {found:?}"))
    }
}
