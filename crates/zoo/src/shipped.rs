//! The `trim` and `cutoff --summary` of the file commands as a target, with all that they edit.

use std::time::Instant;

use trimcheck_cases::{Ask, number};
use trimcheck_core::Keep;
use trimcheck_formats::rules::ENDS_ON_ASSISTANT;
use trimcheck_formats::{
    self as formats, Budget, Counting, CutoffOptions, Document, EditError, Settings, Tokenizer,
    TrimOptions,
};
use trimcheck_harness::rules::CACHE_CHURN;
use trimcheck_harness::{
    Answer, Breakdown, BudgetUnit, Connection, Contract, Conversation, Error, Expectation, Op,
    Patience, Question, Reply, Target, catch_panic,
};
use trimcheck_oracle::Terms;
use trimcheck_oracle::rules::{ALTERED, INVENTED, WASTEFUL};

/// What trimcheck ships for requests in one format.
pub struct Shipped {
    contract: Contract,
    settings: Settings,
}

impl Shipped {
    /// A trim's budget is in tokens, by the approximate count. On an odd one it also shortens.
    pub fn new(op: Op, settings: Settings) -> Self {
        let (ask, unit) = match op {
            Op::Trim | Op::Agent => (Ask::trim(), BudgetUnit::Counter),
            Op::Cutoff => (Ask::cutoff(), BudgetUnit::Tokens),
        };
        let contract = Contract {
            provider: settings.provider,
            model: settings.model.clone(),
            unit,
            // It edits only what a provider is sure to refuse, and evicts in batches only when told to.
            policy: &[ALTERED, INVENTED, WASTEFUL, CACHE_CHURN, ENDS_ON_ASSISTANT],
            ..Contract::new(format!("trimcheck {}", op.name()), ask)
        };
        Self {
            contract: contract.in_format(settings.format.unwrap_or_default()),
            settings,
        }
    }

    fn answer(&self, given: &Conversation, terms: &Terms) -> Result<Answer, Error> {
        let document = Document::parse(given.text().unwrap_or_default())?;
        let (history, number) = (
            document.history(&self.settings)?,
            number(terms).unwrap_or(0),
        );
        let edited = match terms {
            Terms::Trim(_) => {
                let options = TrimOptions {
                    shorten: number % 2 == 1,
                    counting: counting(),
                    ..TrimOptions::default()
                };
                formats::trim(&history, Budget::Tokens(number), &options)
            }
            Terms::Cutoff(_) => {
                let keep = Keep::Messages(usize::try_from(number).unwrap_or(usize::MAX));
                formats::summarize(&history, "What was said so far.", &CutoffOptions::new(keep))
            }
        };
        Ok(match edited {
            Ok(edited) => {
                let output = Document::from_list(document.render(&edited))?;
                let messages = output.list().items().map(|it| it.raw().to_owned());
                Answer::Traced(edited.origins.into_iter().zip(messages).collect())
            }
            Err(EditError::Cut(_)) => Answer::Refused,
            Err(error) => Answer::Failed(Breakdown::Died(format!("gave up: {error}"))),
        })
    }
}

fn counting() -> Counting {
    Counting {
        tokenizer: Some(Tokenizer::Approx),
        ..Counting::default()
    }
}

impl Target for Shipped {
    fn contract(&self) -> &Contract {
        &self.contract
    }

    fn connect(&self) -> Box<dyn Connection + Send + '_> {
        Box::new(self)
    }

    fn meets(&self, expectation: Expectation) -> Option<Result<(), String>> {
        match expectation {
            Expectation::Request(request) => Some(request.replay()),
            // A format changes the messages and their costs.
            Expectation::Answer(..) => None,
        }
    }
}

impl Connection for &Shipped {
    fn ask(&mut self, question: &Question) -> Result<Reply, Error> {
        let began = Instant::now();
        let died = |panic| Ok(Answer::Failed(Breakdown::Died(format!("raised {panic}"))));
        let answer =
            catch_panic(|| self.answer(question.given, question.terms)).unwrap_or_else(died)?;
        Ok(Reply {
            elapsed: began.elapsed(),
            ..answer.into()
        })
    }

    fn count(&mut self, messages: &Conversation, _: Patience) -> Result<u64, Error> {
        let document = Document::parse(messages.text().unwrap_or_default())?;
        Ok(formats::count(&document.history(&self.settings)?, &counting()).tokens)
    }
}
