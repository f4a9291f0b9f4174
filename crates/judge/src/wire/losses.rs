//! What a request lacks, with no summary in it that could hold that.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use trimcheck_cases::Entry;
use trimcheck_oracle::rules::{NEWEST_LOST, SYSTEM_LOST, TASK_LOST};
use trimcheck_oracle::{Role, Violation};

use super::{Charge, Heard, MadeCall, Marks, Purpose, Served};
use crate::rules::EMPTY_SUMMARY_REQUEST;

pub(super) fn of(script: &[Entry], turns: &[Range<usize>], requests: &[Arc<Heard>]) -> Vec<Charge> {
    let mut charges = Vec::new();
    let own = |it: &&Arc<Heard>| !it.is_aside() && it.served != Served::Refusal;
    let (mut first, mut before) = (None, None::<&Arc<Heard>>);
    let told: BTreeSet<u32> = (requests.iter().filter(own).flat_map(|it| &it.told))
        .copied()
        .collect();
    for heard in requests.iter().filter(own) {
        let mut add = |violation| charges.push(Charge::against(heard, violation));
        system(first.get_or_insert(heard), heard, requests).map(&mut add);
        before
            .filter(|_| !heard.is_repeat)
            .and_then(|before| newest(script, before, heard, requests))
            .map(&mut add);

        // After an answer, a request without a new prompt is the agent's own, if that prompt comes later.
        let is_encore = heard.served == Served::Encore;
        let turn = turns.get(heard.turn + usize::from(is_encore));
        let holder = if is_encore { &told } else { &heard.told };
        if let Some(turn) = turn.filter(|it| !holder.contains(&script[it.start].marker)) {
            let sentence = "the request lacks the prompt that it is to answer, and no summary in it was made from that";
            charges.push(Charge {
                played: Some(heard.played.max(turn.start + 1)),
                ..Charge::against(heard, TASK_LOST.about_input(turn.start, sentence))
            });
        }
        before = Some(heard);
    }
    // A sub-agent's caller goes on afterwards. If none does, that request was the caller's own.
    let goes_on = |heard: &Heard| {
        requests[heard.number..]
            .iter()
            .any(|it| !it.is_aside() && it.turn == heard.turn)
    };
    if let Some(heard) = requests
        .iter()
        .find(|it| it.purpose == Purpose::SubAgent && !goes_on(it))
    {
        let sentence = "the request holds nothing of the conversation";
        charges.push(Charge::against(
            heard,
            TASK_LOST.about_input(turns[heard.turn].start, sentence),
        ));
    }
    let empty = requests
        .iter()
        .filter(|it| is_empty_summary_request(it, requests));
    charges.extend(empty.map(|heard| {
        let sentence = "the request for a summary holds no prompt, no reply and no result";
        Charge {
            // It is made for the request that follows, whose prompt may be yet to be seen.
            played: None,
            ..Charge::against(heard, EMPTY_SUMMARY_REQUEST.broken(sentence))
        }
    }));
    charges
}

/// The requests that the summaries in `heard` came from.
fn sources<'a>(heard: &'a Heard, requests: &'a [Arc<Heard>]) -> impl Iterator<Item = &'a Heard> {
    let is_source = |it: &&Heard| matches!(it.served, Served::Aside(number) if heard.marks.summaries.contains(&number));
    requests.iter().map(|it| &**it).filter(is_source)
}

/// Any other system prompt will do, since a handoff or the time of day changes it. One that holds
/// a summary has to have some of the first beside that.
fn system(first: &Heard, heard: &Heard, requests: &[Arc<Heard>]) -> Option<Violation> {
    const LEAST_BYTES: usize = 8;
    let phrases = first
        .system
        .first()?
        .split(|it: char| !it.is_alphabetic() && it != ' ');
    let phrase = phrases
        .take(32)
        .max_by_key(|it| it.len())
        .filter(|it| it.len() >= LEAST_BYTES);
    let holds_it = |text: &String| text.contains(phrase.unwrap_or(&first.system[0]));
    let is_prompt = |text: &String| holds_it(text) || Marks::in_text(text).summaries.is_empty();
    if heard.system.iter().any(is_prompt) || holds_it(&heard.body) {
        return None;
    }
    let is_summarized = sources(heard, requests).next().is_some()
        && (requests[..heard.number].iter()).any(|it| it.is_aside() && holds_it(&it.body));
    Some(match is_summarized {
        true => SYSTEM_LOST
            .broken("the system prompt was summarized")
            .as_warning(),
        false if heard.system.is_empty() => {
            SYSTEM_LOST.broken("the system prompt of the first request is gone")
        }
        false => SYSTEM_LOST.broken("a summary has taken the place of the system prompt"),
    })
}

fn newest(
    script: &[Entry],
    before: &Heard,
    heard: &Heard,
    requests: &[Arc<Heard>],
) -> Option<Violation> {
    // A request that was not answered leaves the same results the newest.
    let is_answered = |it: &&Arc<Heard>| match it.served {
        Served::Bad(mishap, _) => !mishap.passes(),
        _ => !it.is_aside() && it.served != Served::Overflow,
    };
    let caller = requests[..before.number].iter().rfind(is_answered)?;
    let Served::Calls(calls) = &caller.served else {
        return None;
    };
    let is_summarized = sources(heard, requests).any(|it| it.number > caller.number);
    let holds = |call: &MadeCall| {
        (!call.id.is_empty() && heard.body.contains(&call.id))
            || (call.is_marked
                && heard.has_foreign_result
                && heard.arguments.contains(&call.name.0))
    };
    let missing = calls.iter().find(|it| !holds(it))?;
    // Where ids are rewritten or absent and the arguments are given, only the place tells.
    let last_round = (heard.shapes.iter().rev()).take_while(|it| it.role != Role::Ai);
    let results: usize = last_round.map(|it| it.results.len()).sum();
    let ends_on_results = !missing.is_marked && heard.has_foreign_result && results >= calls.len();
    let lost = &missing.name;
    let place = script
        .iter()
        .position(|it| it.shape.results.contains(lost))?;
    let sentence =
        format!("the request lacks the result for {lost}, which the model has just asked for");
    (heard.turn == caller.turn && !is_summarized && !ends_on_results)
        .then(|| NEWEST_LOST.about_input(place, sentence))
}

fn is_empty_summary_request(heard: &Heard, requests: &[Arc<Heard>]) -> bool {
    let (Served::Aside(number), true) = (
        &heard.served,
        heard.marks.is_empty() && heard.result_words.is_empty(),
    ) else {
        return false;
    };
    let (earlier, later) = requests.split_at(heard.number);
    // What comes before the conversation is about something else.
    let Some(before) = earlier.iter().rfind(|it| !it.is_aside()) else {
        return false;
    };
    let is_quoted = |it: &Arc<Heard>| {
        let calls = match &it.served {
            Served::Calls(calls) => &calls[..],
            _ => &[],
        };
        let mut traces = calls.iter().map(|it| &it.id).chain(&it.result_words);
        traces.any(|it| !it.is_empty() && heard.body.contains(it))
    };
    let is_history = |it: &&Arc<Heard>| {
        it.marks.summaries.contains(number) && !it.summaries_in_results.contains(number)
    };
    let used_in = later.iter().find(|it| !it.is_aside()).filter(is_history);
    // While calls run, a tool may ask for a summary of its own, or its result be summarized unseen.
    let is_among_calls = matches!(before.served, Served::Calls(_) | Served::Bad(..));
    let is_for_history = match heard.purpose {
        Purpose::Summary => used_in.is_some() || !is_among_calls,
        _ => used_in.is_some_and(|after| after.has_less_than(before)),
    };
    is_for_history && !requests.iter().any(is_quoted)
}
