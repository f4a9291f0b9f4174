//! Whether a message's text is still in an output: whole, shortened, or inside another message.

use trimcheck_formats::History;
use trimcheck_oracle::{Origin, Portion, Role, TextFate};

use crate::identify::{Side, marker_in};

/// So much of a text's start must be in another message for it to count as moved there.
const MOVED: usize = 200;

/// What became of a portion of the input's message `at`.
pub(crate) fn of(
    input: Side,
    output: Side,
    origins: &[Origin],
    at: usize,
    portion: Portion,
) -> TextFate {
    let own = origins.iter().position(|it| it.source() == Some(at));
    let (Some(before), Some(after)) = (input.history, output.history) else {
        return match own {
            _ if input.is_empty(at) => TextFate::Empty,
            Some(own) if output.is_empty(own) => TextFate::Gone,
            _ => TextFate::Untold,
        };
    };
    let texts = |history: &History, at| match portion {
        Portion::Words => vec![history.own_texts(at).collect::<String>()],
        Portion::Results => history.result_texts(at),
    };
    let old = texts(before, at);
    if old.iter().all(|text| text.trim().is_empty()) {
        return if input.is_empty(at) {
            TextFate::Empty
        } else {
            TextFate::Untold
        };
    } else if origins.contains(&Origin::Same(at)) {
        return TextFate::Survives;
    }

    // A summary may quote a message, and is still no more than a summary.
    let is_host = |&host: &usize| {
        Some(host) != own
            && !matches!(origins[host], Origin::Same(_))
            && output.shapes[host].role != Role::Summary
    };
    let has_moved = |text: &str| {
        let start: String = text.trim().chars().take(MOVED).collect();
        (0..origins.len())
            .filter(is_host)
            .any(|host| after.texts(host).concat().contains(&start))
    };
    let (mut old, mut new) = (old, own.map(|own| texts(after, own)).unwrap_or_default());
    // Results that no provider would take may go from beside the others, or from beside words.
    let are_strays = if portion == Portion::Results {
        before.are_strays(at)
    } else {
        Vec::new()
    };
    if are_strays.contains(&true) {
        if !are_strays.contains(&false) {
            return of(input, output, origins, at, Portion::Words);
        }
        let without_strays = |texts: &mut Vec<String>, are_strays: Vec<bool>| {
            let mut are_strays = are_strays.into_iter();
            texts.retain(|_| are_strays.next() == Some(false));
        };
        without_strays(&mut old, are_strays);
        without_strays(
            &mut new,
            own.map(|own| after.are_strays(own)).unwrap_or_default(),
        );
    }
    let survives = |(nth, text): (usize, &String)| {
        // Results that were turned into plain text are no longer one for one.
        let whole = || {
            own.filter(|_| new.is_empty())
                .map(|own| after.texts(own).concat())
        };
        let is_left = match new.get(nth) {
            Some(same_place) => retains(text, same_place),
            None => whole().is_some_and(|whole| retains(text, &whole)),
        };
        text.trim().is_empty() || is_left || has_moved(text)
    };
    match old.iter().enumerate().all(survives) {
        true => TextFate::Survives,
        false => TextFate::Gone,
    }
}

/// Whether `new` is `old` shortened: it has its start, its end or some stretch of its middle.
pub(crate) fn retains(old: &str, new: &str) -> bool {
    const START: usize = 3;
    const END: usize = 4;
    let (old, new) = (old.trim(), new.trim());
    let start: String = old.chars().take(START).collect();
    let end = old
        .char_indices()
        .nth_back(END - 1)
        .map_or(old, |(at, _)| &old[at..]);
    // Generated texts differ in nothing but their markers.
    let marker = |text: &str| marker_in(text).map(|it| it.number);
    let is_other = marker(old)
        .zip(marker(new))
        .is_some_and(|(own, _)| !new.contains(&format!("[m{own}]")));
    !is_other && (new.contains(&start) || new.contains(end) || shares_stretch(old, new))
}

/// Whether some words near the start of `new` are in `old`.
fn shares_stretch(old: &str, new: &str) -> bool {
    const STRETCH: usize = 12;
    const SEARCHED: usize = 400;
    let searched: Vec<char> = new.chars().take(SEARCHED).collect();
    let is_in_old = |stretch: &[char]| old.contains(&stretch.iter().collect::<String>());
    searched.windows(STRETCH).any(is_in_old)
}
