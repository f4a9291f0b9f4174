//! How a flag is written by whoever started the run: in a shell, or as an option of a package.

use clap::{Arg, CommandFactory};
use trimcheck_formats::Format;
use trimcheck_json::KeyCase;
use trimcheck_targets::Language;

use crate::runs::model::REPEATED;

#[derive(Clone)]
pub enum Caller {
    Shell,
    /// `promises` is what it passed as `options`, in its own language.
    Package {
        language: Language,
        promises: Option<String>,
    },
}

/// These flags name code, which a package is given as it is.
const OF_CODE: [&str; 3] = ["counter", "convert", "restore"];

impl Caller {
    pub fn language(&self) -> Option<Language> {
        match self {
            Self::Shell => None,
            Self::Package { language, .. } => Some(*language),
        }
    }

    pub fn respell(&self, text: &str) -> String {
        (self.language()).map_or(text.into(), |language| respell(language, text))
    }

    /// What to paste to run the command that has these words.
    pub fn call(&self, words: &[String]) -> Option<String> {
        let mut words = words.iter().map(String::as_str).peekable();
        let Self::Package { language, promises } = self else {
            return shlex::try_join(["trimcheck"].into_iter().chain(words)).ok();
        };
        let (command, mut arguments, mut options) = (words.next()?, Vec::new(), Vec::new());
        let mut lists = REPEATED.map(|flag| (flag, Vec::new()));
        while let Some(word) = words.next() {
            let Some(flag) = word.strip_prefix("--") else {
                arguments.push(literal("", word));
                continue;
            };
            let (flag, value) = match flag.split_once('=') {
                Some((flag, value)) => (flag, Some(value)),
                None => (flag, words.next_if(|it| !it.starts_with("--"))),
            };
            match (value, lists.iter_mut().find(|it| it.0 == flag)) {
                (Some(function), _) if flag == flag_of(*language) => {
                    arguments.insert(0, function.into())
                }
                (Some(value), Some((_, list))) => list.push(literal("", value)),
                _ => options.push(set(*language, flag, value)),
            }
        }
        for (flag, list) in lists.iter().filter(|it| !it.1.is_empty()) {
            options.push(keyword(
                *language,
                flag,
                Some(&format!("[{}]", list.join(", "))),
            ));
        }
        options.extend((promises.iter()).map(|it| keyword(*language, "options", Some(it))));
        let options = (!options.is_empty()).then(|| options.join(", "));
        arguments.extend(options.map(|options| match language {
            Language::Python => options,
            Language::Node => format!("{{ {options} }}"),
        }));
        let prefix = if *language == Language::Node {
            "await "
        } else {
            ""
        };
        Some(format!(
            "{prefix}trimcheck.{command}({})",
            arguments.join(", ")
        ))
    }
}

/// The flag that names a function in this language.
pub fn flag_of(language: Language) -> &'static str {
    match language {
        Language::Python => "python",
        Language::Node => "node",
    }
}

/// A flag as an option, with the code of its value if it has one.
pub fn keyword(language: Language, flag: &str, value: Option<&str>) -> String {
    let snake = flag.replace('-', "_");
    let (name, sign) = match language {
        Language::Python if flag == "from" => ("from_".into(), "="),
        Language::Python => (snake, "="),
        Language::Node => (KeyCase::Camel.spell(&snake), ": "),
    };
    match value {
        Some(value) => format!("{name}{sign}{value}"),
        None => name,
    }
}

fn set(language: Language, flag: &str, value: Option<&str>) -> String {
    let value = match (value, language) {
        (Some(value), _) => literal(flag, value),
        (None, Language::Python) => "True".into(),
        (None, Language::Node) => "true".into(),
    };
    keyword(language, flag, Some(&value))
}

fn literal(flag: &str, value: &str) -> String {
    let is_number = value.parse::<u32>().is_ok_and(|it| it.to_string() == value);
    match value {
        "WHERE:FUNC" | "WHERE:EXPORT" => "FUNCTION".into(),
        _ if OF_CODE.contains(&flag) && value.parse::<Format>().is_err() => value.into(),
        _ if value == "N" || (is_number && !flag.is_empty()) => value.into(),
        _ => serde_json::Value::from(value).to_string(),
    }
}

/// The flags of a command that takes a target.
pub fn flags(command: &str) -> Vec<Arg> {
    let all = crate::Command::command();
    let command = all.find_subcommand(command).into_iter();
    command.flat_map(|it| it.get_arguments().cloned()).collect()
}

/// A sentence of ours, with each flag and its value as an option.
pub fn respell(language: Language, text: &str) -> String {
    let (flags, mut out) = (flags("verify"), String::new());
    let mut pieces = text.split("--");
    out.extend(pieces.next());
    for piece in pieces {
        let name_end = piece.find(|it: char| !it.is_ascii_lowercase() && it != '-');
        let (name, rest) = piece.split_at(name_end.unwrap_or(piece.len()));
        let Some(flag) = flags.iter().find(|it| it.get_long() == Some(name)) else {
            out.extend(["--", piece]);
            continue;
        };
        let next = rest
            .strip_prefix(' ')
            .and_then(|it| it.split([' ', '\'']).next());
        let next = next
            .unwrap_or_default()
            .trim_end_matches([',', '.', ';', ')']);
        let is_value = |word: &str| {
            word.parse::<Format>().is_ok()
                || word.starts_with(|it: char| it.is_ascii_uppercase() || it.is_ascii_digit())
                || (flag.get_possible_values().iter()).any(|it| it.matches(word, false))
        };
        let (option, skipped) = match next {
            _ if !flag.get_action().takes_values() => (set(language, name, None), 0),
            // clap's own placeholder.
            _ if next.starts_with('<') => (keyword(language, name, None), next.len() + 1),
            _ if next.split(',').all(is_value) => (set(language, name, Some(next)), next.len() + 1),
            _ if text.starts_with("error:") => (keyword(language, name, None), 0),
            _ => (format!("`{}`", keyword(language, name, None)), 0),
        };
        out.extend([&option, &rest[skipped..]]);
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn advice_is_written_in_the_callers_language() {
        let advice = "use --unit none, or --unit and --budget N; pass --summarizes, \
                      --without parts,images or --budget-parameter KEY. --counter WHERE:FUNC --no-such";
        assert_eq!(
            respell(Language::Python, advice),
            "use unit=\"none\", or `unit` and budget=N; pass summarizes=True, \
             without=\"parts,images\" or budget_parameter=\"KEY\". counter=FUNCTION --no-such"
        );
        assert_eq!(
            respell(Language::Node, "--free-system, --turns 20"),
            "freeSystem: true, turns: 20"
        );
    }
}
