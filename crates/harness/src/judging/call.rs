//! One call of a target: its answer made into a history, and that judged.

use std::borrow::Cow;
use std::time::{Duration, Instant};

use trimcheck_cases::{CallId, Entry, shapes};
use trimcheck_formats::{Document, Format, History};
use trimcheck_oracle::{
    self as oracle, Adjacency, Level, Message, Origin, Outcome, Output, Role, Terms, Trial,
    Violation, rules,
};

use super::scale::{Reading, Scale};
use super::wire::{self, Names};
use super::{Session, Witness, identify};
use crate::Error;
use crate::targets::{Answer, Request, Unit};

pub(super) struct Verdict<'h> {
    pub witness: Witness,
    /// The history that the target left, if it left one.
    pub kept: Option<Vec<Cow<'h, Entry>>>,
    pub violations: Vec<Violation>,
    pub cut: bool,
    pub elapsed: Duration,
}

/// An output whose messages are not yet read. Where they came from may still be unknown.
struct Returned<'h> {
    entries: Vec<Cow<'h, Entry>>,
    origins: Option<Vec<Origin>>,
}

/// The input as its format reads it.
struct Wire<'t> {
    format: Format,
    history: History<'t>,
}

fn document<'e>(entries: impl Iterator<Item = &'e Entry>) -> Result<Document<'static>, String> {
    let json: Vec<&str> = entries
        .map(|entry| entry.verbatim.as_deref().unwrap_or("null"))
        .collect();
    Document::from_messages(&json).map_err(|error| error.cause)
}

fn malformed(why: String) -> Violation {
    rules::MALFORMED_OUTPUT.broken(why)
}

impl Session<'_> {
    pub(super) fn call<'h>(
        &self,
        history: &'h [Entry],
        terms: &Terms,
    ) -> Result<Verdict<'h>, Error> {
        let unreadable =
            |cause: String| Error::Usage(format!("a case is not in the target's format: {cause}"));
        let source = self
            .contract
            .format
            .map(|_| document(history.iter()))
            .transpose()
            .map_err(unreadable)?;
        let wire = (self.contract.format.zip(source.as_ref()))
            .map(|(format, source)| {
                source
                    .history(&self.contract.reading())
                    .map(|history| Wire { format, history })
            })
            .transpose()
            .map_err(|error| unreadable(error.cause))?;
        let mut names = Names::default();
        let mut input = wire
            .as_ref()
            .map_or_else(|| shapes(history), |wire| names.shapes(&wire.history));
        keep_summaries(&mut input, history.iter());

        let scale = Scale::of(self, history);
        let request = Request {
            history,
            shapes: &input,
            costs: &scale.costs,
            terms,
            timeout: self.timeout,
        };
        let began = self.contract.is_external.then(Instant::now);
        let reply = self.backend.borrow_mut().call(&request)?;
        let elapsed = reply
            .elapsed
            .or_else(|| Some(began?.elapsed()))
            .unwrap_or_default();

        let (mut violations, mut detail) = (reply.violations, reply.detail);
        let mut kept = None;
        let outcome = match reply.answer {
            Answer::Refused => Ok(Outcome::Refused),
            Answer::Raised(error) => Ok(Outcome::Raised(error)),
            answer => self
                .collect(answer, history, terms)
                .and_then(|mut returned| {
                    let (messages, origins) = match &wire {
                        Some(wire) => self.read(
                            (wire, names),
                            (history, &input),
                            &mut returned,
                            terms,
                            (&mut violations, &mut detail),
                        )?,
                        None => {
                            let messages = returned
                                .entries
                                .iter()
                                .map(|entry| entry.shape.clone())
                                .collect();
                            (messages, returned.origins.unwrap_or_default())
                        }
                    };
                    let cost = scale.weigh_list(returned.entries.iter().map(AsRef::as_ref));
                    kept = Some(returned.entries);
                    Ok(Outcome::Returned(Output {
                        messages,
                        origins,
                        cost,
                    }))
                }),
        };

        let adjacency = wire
            .as_ref()
            .map_or(Adjacency::Required, |wire| wire.history.adjacency());
        let judge = |scale: &Scale, outcome: &Outcome<CallId>| {
            let (budget_is_wish, summarizes) = (self.contract.wish, self.contract.summarizes);
            let weigh = |selection: &[usize]| scale.weigh(selection);
            Trial {
                input: &input,
                terms,
                weigh: &weigh,
                adjacency,
                budget_is_wish,
                summarizes,
            }
            .judge(outcome)
        };
        let output = match outcome {
            Ok(outcome) => {
                let mut judged = judge(&scale, &outcome);
                if self.has_two_readings() && !judged.is_empty() {
                    let (high, mut outcome) =
                        (Scale::new(self, history, Reading::High), outcome.clone());
                    if let (Outcome::Returned(output), Some(kept)) = (&mut outcome, &kept) {
                        output.cost = high.weigh_list(kept.iter().map(AsRef::as_ref));
                    }
                    let confirmed = judge(&high, &outcome);
                    judged.retain(|violation| {
                        confirmed.iter().any(|other| other.rule == violation.rule)
                    });
                }
                violations.splice(0..0, judged);
                if let Outcome::Returned(output) = outcome {
                    Some(output)
                } else {
                    None
                }
            }
            Err(violation) => {
                violations.push(violation);
                None
            }
        };
        self.check_counter()?;

        let cut = output
            .as_ref()
            .zip(kept.as_ref())
            .is_some_and(|(output, kept)| has_cut(history, &input, output, kept));
        let costs = if matches!(self.contract.unit, Unit::Counter | Unit::None) {
            Vec::new()
        } else {
            scale.costs
        };
        let witness = Witness {
            input,
            costs,
            output,
            detail,
            step: None,
        };
        Ok(Verdict {
            witness,
            kept,
            violations,
            cut,
            elapsed,
        })
    }

    fn collect<'h>(
        &self,
        answer: Answer,
        history: &'h [Entry],
        terms: &Terms,
    ) -> Result<Returned<'h>, Violation> {
        let len = history.len();
        let (keep, summary_position) = match answer {
            Answer::Keep(keep) => (keep, None),
            Answer::Summarized { keep, position } => (keep, Some(position)),
            Answer::Cutoff(_) if matches!(terms, Terms::Trim(_)) => {
                return Err(malformed(
                    "the target answered a trim with an index; a cutoff needs `--op cutoff`".into(),
                ));
            }
            Answer::Cutoff(index) if index > len => {
                return Err(malformed(format!(
                    "the cutoff is {index}, in a history of {len} messages"
                )));
            }
            Answer::Cutoff(index) => {
                let prompt = history
                    .iter()
                    .take_while(|entry| entry.role() == Role::System)
                    .count();
                (
                    (0..prompt).chain(index.max(prompt)..len).collect(),
                    (index > prompt).then_some(prompt),
                )
            }
            Answer::Messages(mut entries) => {
                let origins = identify::by_marker(history, &entries);
                entries.iter_mut().for_each(|entry| self.complete(entry));
                return Ok(Returned {
                    entries: entries.into_iter().map(Cow::Owned).collect(),
                    origins: Some(origins),
                });
            }
            Answer::Json(messages) if self.contract.format.is_some() => {
                let unread = |json: String| {
                    let (cost, shape) = (wire::cost(&json), Message::new(Role::Human));
                    Cow::Owned(Entry {
                        cost,
                        verbatim: Some(json.into()),
                        ..Entry::new(shape)
                    })
                };
                return Ok(Returned {
                    entries: messages.into_iter().map(unread).collect(),
                    origins: None,
                });
            }
            Answer::Failed(violation) => return Err(violation),
            _ => {
                return Err(malformed(
                    "the target answered in JSON, but its contract names no format".into(),
                ));
            }
        };
        if let Some(index) = keep.iter().find(|&&index| index >= len) {
            return Err(malformed(format!(
                "the target keeps index {index}, in a history of {len} messages"
            )));
        }
        let mut entries: Vec<_> = keep.iter().map(|&at| Cow::Borrowed(&history[at])).collect();
        let mut origins: Vec<_> = keep.into_iter().map(Origin::Same).collect();
        if let Some(position) = summary_position.map(|position| position.min(entries.len())) {
            let mut summary = Entry::new(Message::new(Role::Summary));
            if let (Terms::Cutoff(terms), true) = (terms, self.contract.is_core) {
                summary.cost = terms.reserve;
            }
            self.complete(&mut summary);
            entries.insert(position, Cow::Owned(summary));
            origins.insert(position, Origin::New);
        }
        Ok(Returned {
            entries,
            origins: Some(origins),
        })
    }

    /// Writes the JSON of a message that has none, if there is a format.
    fn complete(&self, entry: &mut Entry) {
        if let Some(format) = self.contract.format.filter(|_| entry.verbatim.is_none()) {
            wire::compose(format, entry, false, &mut String::new());
        }
    }

    /// Reads an output in the target's format, and adds the provider's rules that it newly breaks.
    fn read(
        &self,
        (before, given): (&Wire, Names),
        input: (&[Entry], &[Message<CallId>]),
        returned: &mut Returned,
        terms: &Terms,
        (violations, detail): (&mut Vec<Violation>, &mut String),
    ) -> Result<(Vec<Message<CallId>>, Vec<Origin>), Violation> {
        let not_messages = |cause| {
            malformed(format!(
                "the output is not in the format {}: {cause}",
                before.format
            ))
        };
        let source = document(returned.entries.iter().map(AsRef::as_ref)).map_err(not_messages)?;
        let after = source
            .history(&self.contract.reading())
            .map_err(|error| not_messages(error.cause))?;
        let mut names = given.clone();
        let mut messages = names.shapes(&after);
        *detail += &names.legend(&given).join("\n");
        let origins = returned.origins.take().unwrap_or_else(|| {
            let summarizes = self.contract.summarizes || matches!(terms, Terms::Cutoff(_));
            adopt(input, &mut returned.entries, &messages, summarizes)
        });
        keep_summaries(&mut messages, returned.entries.iter().map(AsRef::as_ref));

        // Whether an empty list was the right answer is for the oracle to say.
        if !after.is_empty() {
            let mut found = after.provider_violations();
            if !found.is_empty() {
                let already = before.history.provider_violations();
                found.retain(|violation| already.iter().all(|old| old.rule != violation.rule));
            }
            let sources: Vec<_> = origins.iter().map(|origin| origin.source()).collect();
            found.extend(after.violations_since(&before.history, &sources));
            // Core edits no message, so what only an edit would spare a provider is not its fault.
            found.retain(|violation| !self.contract.is_core || violation.level == Level::Error);
            violations.extend(found);
        }
        Ok((messages, origins))
    }
}

/// Finds the origins of JSON messages, and gives their entries what was read and what is inherited.
fn adopt(
    input: (&[Entry], &[Message<CallId>]),
    entries: &mut [Cow<Entry>],
    messages: &[Message<CallId>],
    summarizes: bool,
) -> Vec<Origin> {
    let unread: Vec<Entry> = entries.iter().map(|entry| entry.as_ref().clone()).collect();
    let origins = identify::by_content(input, (&unread, messages), summarizes);
    let mut summary_expected = summarizes;
    for ((entry, shape), origin) in entries
        .iter_mut()
        .map(Cow::to_mut)
        .zip(messages)
        .zip(&origins)
    {
        entry.shape = shape.clone();
        if let Some(source) = origin.source().map(|source| &input.0[source]) {
            entry.marker = source.marker;
            // Over many turns, a real id must keep the name that it has in the whole transcript.
            let counts = |shape: &Message<CallId>| (shape.calls.len(), shape.results.len());
            if counts(shape) == counts(&source.shape) {
                entry.shape = source.shape.clone();
            }
        } else if shape.calls.is_empty()
            && shape.results.is_empty()
            && std::mem::take(&mut summary_expected)
        {
            entry.shape.role = Role::Summary;
        }
    }
    origins
}

/// A target's own summary has no heading that a format would know it by.
fn keep_summaries<'e>(shapes: &mut [Message<CallId>], entries: impl Iterator<Item = &'e Entry>) {
    for (shape, _) in shapes
        .iter_mut()
        .zip(entries)
        .filter(|(_, entry)| entry.role() == Role::Summary)
    {
        shape.role = Role::Summary;
    }
}

/// Removing debris or open calls is tidying, and says nothing of how a target cuts.
fn has_cut(
    history: &[Entry],
    input: &[Message<CallId>],
    output: &Output<CallId>,
    kept: &[Cow<Entry>],
) -> bool {
    let mut whole = vec![false; input.len()];
    for (origin, entry) in output.origins.iter().zip(kept) {
        origin
            .source()
            .into_iter()
            .for_each(|source| whole[source] |= entry.cost >= history[source].cost);
    }
    let mut lost = input
        .iter()
        .zip(whole)
        .filter(|(_, whole)| !whole)
        .map(|(message, _)| message)
        .peekable();
    lost.peek().is_some()
        && (lost.any(|message| message.calls.is_empty() && message.results.is_empty())
            || oracle::check(input, Adjacency::Free).is_empty())
}
