//! The rules on breaking a message that is kept.

use trimcheck_formats::History;
use trimcheck_formats::rules::INVALID_ARGUMENTS;
use trimcheck_oracle::{Level, Origin, Violation};

use crate::rules::BROKEN_TEXT;

/// Some providers put up with broken arguments. Frameworks that parse them and the model do not, so
/// breaking good ones is an error everywhere.
pub(crate) fn add(
    input: &History,
    output: &History,
    origins: &[Origin],
    violations: &mut Vec<Violation>,
) {
    for (index, &origin) in origins.iter().enumerate() {
        if let Origin::Same(_) = origin {
            continue;
        }
        let was_halved = origin
            .source()
            .is_some_and(|it| input.has_half_character(it));
        if output.has_half_character(index) && !was_halved {
            let sentence = "a text holds half of a character, such as an emoji";
            violations.push(BROKEN_TEXT.at(index, sentence));
        }
        let is_broken =
            |source| output.invalid_arguments(index).len() > input.invalid_arguments(source).len();
        if origin.source().is_some_and(is_broken) {
            let is_here = |it: &Violation| it.rule == INVALID_ARGUMENTS && it.index == Some(index);
            violations.retain(|it| !is_here(it) || it.level == Level::Error);
            let sentence = "a call's arguments were a JSON object, and no longer are";
            violations.push(INVALID_ARGUMENTS.at(index, sentence));
        }
    }
}
