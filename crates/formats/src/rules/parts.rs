//! The rules that hold for any part, in every format.

use trimcheck_json::{Json, has_half_surrogate};

use super::{Cure, HALF_CHARACTER, Review, UNKNOWN_TYPE};
use crate::error::cited;
use crate::history::Kind;
use crate::recipient::{Demand, Stance};

pub(crate) fn unknown_types(review: &mut Review) {
    let history = review.history;
    if review.level(Stance::Unsure, UNKNOWN_TYPE).is_none() {
        return;
    }
    for (index, _, part) in history
        .all_parts()
        .filter(|(.., part)| part.kind == Kind::Unknown)
    {
        let keys = || part.own().members().find(|(_, value)| !value.is_null());
        // A result may hold any data.
        let name = part
            .own()
            .get("type")
            .or_else(|| keys().filter(|_| !part.nested).map(|(key, _)| key));
        if let Some(name) = name {
            let (name, format) = (cited(name), history.format());
            review.add(
                UNKNOWN_TYPE,
                index,
                format!("{format} has no type {name} that is known here, so it is not checked"),
            );
        }
    }
}

pub(crate) fn half_characters<'t>(review: &mut Review<'_, 't>) {
    let history = review.history;
    let ruling = history.recipient().ruling(Demand::WholeCharacters);
    if review.level(ruling.0, HALF_CHARACTER).is_none() {
        return;
    }
    let messages = history
        .messages
        .iter()
        .enumerate()
        .map(|(index, it)| (Some(index), it.json));
    let preamble = [history.request.system, history.request.tools]
        .into_iter()
        .flatten();
    for (index, json) in preamble.map(|it| (None, it)).chain(messages) {
        if has_half_surrogate(json.raw()) {
            each_string(json, &mut |string| {
                if has_half_surrogate(string.raw()) {
                    let breach = review.add_ruled(
                        ruling,
                        HALF_CHARACTER,
                        index,
                        "a text has half a surrogate pair",
                    );
                    breach.cure(Cure::with_text(
                        string,
                        &string.text(),
                        "put U+FFFD in its place",
                    ));
                }
            });
        }
    }
}

fn each_string<'t>(value: Json<'t>, visit: &mut impl FnMut(Json<'t>)) {
    if value.is_string() {
        visit(value);
    }
    value.values().for_each(|inner| each_string(inner, visit));
}
