//! A call's options. They are known here by the names of the commands' flags.

use std::borrow::Cow;
use std::fmt::Display;
use std::str::FromStr;
use std::sync::LazyLock;

use trimcheck_formats::core::{self, Keep, Role, Strategy};
use trimcheck_formats::oracle::Levels;
use trimcheck_formats::{
    Budget, CountCache, Counting, CutoffOptions, Settings, TrimOptions, role_named,
};
use trimcheck_json::Json;
use trimcheck_targets::Language;

use crate::error::CallError;

const READING: &str = "format provider model system tools request";
const COUNTING: &str = "tokenizer media-tokens";
const LEVELS: &str = "allow deny";
const TRIM: &str = "max-tokens max-messages strategy keep-system keep-task start-on end-on pin \
                    shorten step counter count";
const CUTOFF: &str =
    "keep-tokens keep-messages max-tokens reserve keep-task pin summary counter count";

/// For the whole process. Two tables of this many take 13 MB, and 17 while one grows.
static COUNTS: LazyLock<CountCache> = LazyLock::new(|| CountCache::new(220_000));

/// An option, and what its number stands for.
type Choice<T> = (&'static str, fn(u64) -> T);

pub(crate) struct Options<'t> {
    pub language: Language,
    pub json: Json<'t>,
}

impl<'t> Options<'t> {
    /// As the caller writes it.
    pub fn spell(&self, flag: &str) -> String {
        trimcheck::keyword(self.language, flag, None)
    }

    /// Refuses an option that `command` does not have.
    pub fn admit(&self, command: &str) -> Result<(), CallError> {
        let groups: &[&str] = match command {
            "trim" | "trim_options" => &[TRIM, READING, COUNTING, LEVELS],
            "cutoff" => &[CUTOFF, READING, COUNTING, LEVELS],
            "check" => &["max-tokens before", READING, COUNTING, LEVELS],
            "repair" => &["end-on", READING, LEVELS],
            "count" => &[READING, COUNTING],
            _ => return Ok(()),
        };
        let flags = || groups.iter().flat_map(|it| it.split(' '));
        let is_known = |key: &Json| {
            let key = key.text();
            let may_be = |flag: &&str| flag.as_bytes().first() == key.as_bytes().first();
            flags().filter(may_be).any(|flag| key == self.spell(flag))
        };
        let Some(unknown) = self.json.members().map(|it| it.0).find(|it| !is_known(it)) else {
            return Ok(());
        };
        let known = Vec::from_iter(flags().map(|flag| self.spell(flag))).join(", ");
        let why = format!("there is no option {}: choose from {known}", unknown.raw());
        Err(CallError::InvalidOption(why))
    }

    pub fn get(&self, flag: &str) -> Option<Json<'t>> {
        self.json.get(&flag.replace('-', "_"))
    }

    pub fn has(&self, flag: &str) -> bool {
        self.get(flag).is_some()
    }

    pub fn is_set(&self, flag: &str) -> bool {
        self.get(flag).is_some_and(|it| it.raw() == "true")
    }

    pub fn invalid(&self, flag: &str, why: impl Display) -> CallError {
        CallError::InvalidOption(format!("{}: {why}", self.spell(flag)))
    }

    fn switch(&self, flag: &str, default: bool) -> Result<bool, CallError> {
        let parse = |it: Json| {
            it.raw()
                .parse()
                .map_err(|_| self.invalid(flag, "expected a boolean"))
        };
        self.get(flag).map_or(Ok(default), parse)
    }

    /// A share of a window is seldom whole, and is rounded down.
    fn to_number(&self, flag: &str, value: Json) -> Result<u64, CallError> {
        let number = value.raw().parse::<f64>().ok().filter(|&it| it >= 0.0);
        let why = || format!("expected a number from 0 up, not {:.40}", value.raw());
        number
            .map(|it| it as u64)
            .ok_or_else(|| self.invalid(flag, why()))
    }

    pub fn number(&self, flag: &str) -> Result<Option<u64>, CallError> {
        self.get(flag)
            .map(|it| self.to_number(flag, it))
            .transpose()
    }

    fn to_text(&self, flag: &str, value: Json<'t>) -> Result<Cow<'t, str>, CallError> {
        let why = || format!("expected a string, not {}", value.kind());
        (value.is_string().then(|| value.text())).ok_or_else(|| self.invalid(flag, why()))
    }

    pub fn text(&self, flag: &str) -> Result<Option<Cow<'t, str>>, CallError> {
        self.get(flag).map(|it| self.to_text(flag, it)).transpose()
    }

    fn named<T: FromStr<Err: Display>>(&self, flag: &str) -> Result<Option<T>, CallError> {
        let parse = |name: Cow<str>| name.parse().map_err(|error| self.invalid(flag, error));
        self.text(flag)?.map(parse).transpose()
    }

    /// A list, or one value for a list of one.
    fn list(&self, flag: &str) -> impl Iterator<Item = Json<'t>> + use<'t> {
        let items = |it: Json<'t>| it.items().chain((!it.is_array()).then_some(it));
        self.get(flag).into_iter().flat_map(items)
    }

    fn names(&self, flag: &str) -> Result<Vec<String>, CallError> {
        let mut names = Vec::new();
        for value in self.list(flag) {
            names.extend(self.to_text(flag, value)?.split(',').map(String::from));
        }
        Ok(names)
    }

    pub fn roles(&self, flag: &str) -> Result<Vec<Role>, CallError> {
        let role = |name: &String| role_named(name).map_err(|error| self.invalid(flag, error));
        self.names(flag)?.iter().map(role).collect()
    }

    fn pins(&self) -> Result<Vec<usize>, CallError> {
        let index = |it| self.to_number("pin", it).map(to_usize);
        self.list("pin").map(index).collect()
    }

    /// The one of two options that is given.
    fn either<T>(&self, choices: [Choice<T>; 2]) -> Result<T, CallError> {
        let [(one, from_one), (other, from_other)] = choices;
        match (self.number(one)?, self.number(other)?) {
            (Some(number), None) => Ok(from_one(number)),
            (None, Some(number)) => Ok(from_other(number)),
            _ => Err(CallError::InvalidOption(format!(
                "give exactly one of {} and {}",
                self.spell(one),
                self.spell(other)
            ))),
        }
    }

    fn exclude(&self, one: &str, other: &str) -> Result<(), CallError> {
        let is_given = |flag| self.get(flag).is_some_and(|it| it.raw() != "false");
        match is_given(one) && is_given(other) {
            true => Err(self.invalid(one, format!("it cannot be used with {}", self.spell(other)))),
            false => Ok(()),
        }
    }

    pub fn has_counter(&self) -> bool {
        self.has("counter") || self.has("count")
    }

    pub fn settings(&self) -> Result<Settings, CallError> {
        Ok(Settings {
            format: self.named("format")?,
            provider: self.named("provider")?,
            model: self.text("model")?.map(String::from),
        })
    }

    pub fn counting(&self) -> Result<Counting, CallError> {
        self.exclude("count", "counter")?;
        Ok(Counting {
            tokenizer: self.named("tokenizer")?,
            media_tokens: self.number("media-tokens")?,
            cache: Some(&COUNTS),
        })
    }

    pub fn levels(&self) -> Result<Levels, CallError> {
        match (self.names("allow")?, self.names("deny")?) {
            (allow, deny) if allow.is_empty() && deny.is_empty() => Ok(Levels::default()),
            (allow, deny) => trimcheck::known_levels(allow, deny).map_err(CallError::InvalidOption),
        }
    }

    pub fn trim(&self) -> Result<(Budget, TrimOptions), CallError> {
        let budget = self.either([
            ("max-tokens", Budget::Tokens),
            ("max-messages", Budget::Messages),
        ])?;
        for flag in ["shorten", "counter", "count"] {
            self.exclude(flag, "max-messages")?;
        }
        let cut = core::TrimOptions {
            strategy: self.strategy()?,
            keep_system: self.switch("keep-system", true)?,
            keep_task: self.switch("keep-task", true)?,
            start_on: self.roles("start-on")?,
            end_on: self.roles("end-on")?,
            pins: self.pins()?,
            step: self.number("step")?.unwrap_or(0),
        };
        let options = TrimOptions {
            cut,
            shorten: self.switch("shorten", false)?,
            counting: self.counting()?,
            levels: self.levels()?,
        };
        Ok((budget, options))
    }

    /// LangChain's arguments, as ours. A history that is to start on a human message keeps its task.
    pub fn trim_messages(&self) -> Result<(u64, TrimOptions), CallError> {
        let roles = |flag| -> Result<Vec<Role>, CallError> {
            let role = |name: &String| match &*name.to_lowercase().replace("messagechunk", "") {
                "function" => Some(Role::Tool),
                "chat" | "generic" => Some(Role::Human),
                name => role_named(name).ok(),
            };
            Ok(self.names(flag)?.iter().filter_map(role).collect())
        };
        let start_on = roles("start-on")?;
        let cut = core::TrimOptions {
            strategy: self.strategy()?,
            keep_system: self.is_set("include-system"),
            keep_task: start_on.contains(&Role::Human),
            start_on,
            end_on: roles("end-on")?,
            ..Default::default()
        };
        let shorten = self.is_set("allow-partial");
        let limit = self.number("max-tokens")?.unwrap_or(0);
        Ok((
            limit,
            TrimOptions {
                cut,
                shorten,
                ..Default::default()
            },
        ))
    }

    fn strategy(&self) -> Result<Strategy, CallError> {
        match self.text("strategy")?.as_deref() {
            None | Some("last") => Ok(Strategy::Last),
            Some("first") => Ok(Strategy::First),
            Some(_) => Err(self.invalid("strategy", "choose from first, last")),
        }
    }

    pub fn cutoff(&self) -> Result<CutoffOptions, CallError> {
        let in_messages = |count| Keep::Messages(to_usize(count));
        let reserve = self.number("reserve")?;
        let cut = core::CutoffOptions {
            keep: self.either([
                ("keep-tokens", Keep::Tokens),
                ("keep-messages", in_messages),
            ])?,
            budget: self.number("max-tokens")?,
            reserve: reserve.unwrap_or(0),
            keep_task: self.switch("keep-task", true)?,
            pins: self.pins()?,
        };
        Ok(CutoffOptions {
            cut,
            reserves_by_default: reserve.is_none(),
            counting: self.counting()?,
            levels: self.levels()?,
        })
    }
}

pub(crate) fn to_usize(number: u64) -> usize {
    number.try_into().unwrap_or(usize::MAX)
}
