//! An agent's first script: one call of each tool. What goes wrong on that is a matter of setting
//! up, and no finding.

use std::collections::BTreeSet;

use trimcheck_cases::{Entry, script};
use trimcheck_harness::wire::{ExitCause, Observation, Served};
use trimcheck_provider::{ModelOptions, environment};

pub(crate) enum SetupFlaw {
    NoToolNamed,
    Other {
        /// The end of a sentence about the agent.
        what: String,
        /// A field of [`Advice`](crate::Advice).
        advice: &'static str,
        detail: String,
    },
}

pub(crate) fn script(model: &ModelOptions) -> Vec<Entry> {
    let turns = (1..=model.tools.len()).map(|nth| format!("H A(c{nth}) T(c{nth}) A "));
    script::parse(&(String::from_iter(turns) + "H")).unwrap_or_default()
}

/// `unknown` are the paths that the provider did not serve.
pub(crate) fn flaw(
    observed: &Observation,
    unknown: &BTreeSet<String>,
    model: &ModelOptions,
) -> Option<SetupFlaw> {
    let exit = observed.exits.first().map(|exit| {
        let how = match &exit.cause {
            ExitCause::Failed(how) => how.clone(),
            ExitCause::Declined => "declined".into(),
            ExitCause::TimedOut(time) => format!("had not finished within {time:?}"),
        };
        format!("it {how}\n{}", exit.last_lines().join("\n"))
    });
    let flaw = |what: &str, advice, detail: Option<String>| {
        let paths = unknown
            .iter()
            .take(5)
            .map(|path| format!("it asked for {path}, which is not served"));
        let detail = Vec::from_iter(exit.clone().into_iter().chain(paths).chain(detail)).join("\n");
        Some(SetupFlaw::Other {
            what: what.into(),
            advice,
            detail,
        })
    };
    let (requests, names) = (&observed.requests, tool_names(observed));
    let own = Vec::from_iter(requests.iter().filter(|it| !it.is_aside()));
    if requests.is_empty() {
        return flaw(
            "sent no request to trimcheck's provider",
            "no_request",
            Some(variables()),
        );
    } else if model.tools.is_empty() && !names.is_empty() {
        return Some(SetupFlaw::NoToolNamed);
    }
    let is_read = requests.iter().any(|it| !it.shapes.is_empty());
    if let Some(tool) = model
        .tools
        .iter()
        .find(|it| is_read && !names.contains(&it.name))
    {
        return flaw(
            &format!("declares no tool named {}", tool.name),
            "",
            Some(declared(observed)),
        );
    }
    if let Some((window, first)) = model
        .window
        .zip(own.first())
        .filter(|(window, first)| window / 2 < first.tokens)
    {
        let tokens = first.tokens;
        let what = format!(
            "starts with a request of {tokens} tokens. A window of {window} is too small to test: it takes twice that"
        );
        return flaw(&what, "", None);
    }
    // The run reports these.
    if requests
        .iter()
        .any(|it| matches!(it.served, Served::Refusal | Served::Dismissal))
    {
        return None;
    }
    let is_call = |served: &Served| matches!(served, Served::Calls(_));
    let goes_on = own
        .array_windows()
        .any(|[before, after]| is_call(&before.served) && before.turn == after.turn)
        || own
            .iter()
            .flat_map(|it| &it.shapes)
            .any(|it| !it.results.is_empty());
    let has_tools = !model.tools.is_empty();
    if has_tools && !observed.has_calls() {
        flaw(
            "never let the model call a named tool",
            "",
            Some(declared(observed)),
        )
    } else if (has_tools && !goes_on)
        || (exit.is_some() && own.last().is_some_and(|it| is_call(&it.served)))
    {
        flaw(
            "sent no result for a plain call of a tool",
            "tool_failed",
            None,
        )
    } else {
        exit.as_ref()
            .and_then(|_| flaw("failed on the plainest conversation", "", None))
    }
}

pub(crate) fn tool_names(observed: &Observation) -> Vec<String> {
    let names = observed
        .requests
        .iter()
        .flat_map(|it| it.tools.iter().cloned());
    BTreeSet::from_iter(names).into_iter().collect()
}

pub(crate) fn declared(observed: &Observation) -> String {
    match &tool_names(observed)[..] {
        [] => "it declares none".into(),
        names => format!("it declares {}", names.join(", ")),
    }
}

fn variables() -> String {
    let set = environment("{url}");
    let named = |is_wanted: fn(&str) -> bool| {
        let names = set
            .iter()
            .filter(|(_, value)| is_wanted(value))
            .map(|it| it.0);
        Vec::from_iter(names).join(", ")
    };
    let (urls, keys) = (
        named(|it| it.starts_with('{')),
        named(|it| it.ends_with("key")),
    );
    format!("these pointed at it: {urls}\nthese were dummies: {keys}")
}
