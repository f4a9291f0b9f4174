//! The native module of the npm package. It only converts: what the functions do is in
//! `trimcheck-bindings`. `lib/native.cjs` has the types of what it exports.

use std::ops::Range;

use napi::bindgen_prelude::{FnArgs, Function};
use napi_derive::napi;
use trimcheck_bindings::{self as bindings, CallError, Clues, Language, Messages};

type WriteFn<'a> = Function<'a, FnArgs<(u32, u32)>, Vec<String>>;
/// It is given the clues' keys and words, and the limits of their length and depth.
type FindFn<'a> =
    Function<'a, FnArgs<(u32, u32, Vec<&'static str>, Vec<&'static str>, u32, u32)>, Option<u32>>;

struct JavaScriptList<'a> {
    size: u32,
    write: WriteFn<'a>,
    find: FindFn<'a>,
    thrown: Option<napi::Error>,
}

impl JavaScriptList<'_> {
    fn keep(&mut self, thrown: napi::Error) -> CallError {
        self.thrown = Some(thrown);
        CallError::Unconverted
    }
}

impl Messages for JavaScriptList<'_> {
    fn size(&self) -> usize {
        self.size as usize
    }

    fn write(&mut self, range: Range<usize>) -> Result<Vec<String>, CallError> {
        let texts = self
            .write
            .call((range.start as u32, range.end as u32).into());
        texts.map_err(|thrown| self.keep(thrown))
    }

    fn find(&mut self, range: Range<usize>, clues: &Clues) -> Result<Option<usize>, CallError> {
        let (start, end, Clues { keys, words }) =
            (range.start as u32, range.end as u32, clues.clone());
        let (longest, deepest) = (Clues::LONGEST as u32, Clues::DEEPEST as u32);
        let found = self
            .find
            .call((start, end, keys, words, longest, deepest).into());
        (found.map(|it| it.map(|index| index as usize))).map_err(|thrown| self.keep(thrown))
    }
}

#[napi(catch_unwind)]
pub fn answer(
    command: String,
    options: String,
    weighed: String,
    size: u32,
    write: WriteFn,
    find: FindFn,
) -> napi::Result<String> {
    let mut list = JavaScriptList {
        size,
        write,
        find,
        thrown: None,
    };
    let answer = bindings::answer(Language::Node, &command, &mut list, &options, &weighed);
    list.thrown.map_or(Ok(answer), Err)
}

#[napi]
pub const MAX_DEPTH: u32 = bindings::MAX_DEPTH as u32;

#[napi]
pub const MAX_BYTES: u32 = bindings::MAX_DOCUMENT_BYTES as u32;

#[napi]
pub fn provider_hosts() -> Vec<&'static str> {
    bindings::PROVIDER_HOSTS.into()
}

#[napi(catch_unwind)]
pub fn run_command(arguments: Vec<String>) -> u8 {
    bindings::run_command(arguments.into_iter().map(Into::into))
}

#[napi(js_name = "Run")]
pub struct JavaScriptRun(bindings::ResidentRun);

#[napi]
impl JavaScriptRun {
    #[napi(constructor)]
    pub fn new(call: String) -> napi::Result<Self> {
        Ok(Self(bindings::ResidentRun::start(Language::Node, call)?))
    }

    #[napi]
    pub fn fetch(&self) -> Option<(String, f64)> {
        self.0.fetch()
    }

    #[napi]
    pub fn reply(&self, line: Option<String>) {
        self.0.reply(line);
    }

    #[napi]
    pub fn finish(&self) -> (u8, String, Option<String>) {
        self.0.finish()
    }
}

#[napi(js_name = "Provider")]
pub struct JavaScriptProvider(bindings::ResidentProvider, String);

#[napi]
impl JavaScriptProvider {
    #[napi(constructor)]
    pub fn new(options: String) -> napi::Result<Self> {
        let started = bindings::ResidentProvider::start(Language::Node, &options);
        let (provider, about) = started.map_err(napi::Error::from_reason)?;
        Ok(Self(provider, about))
    }

    #[napi]
    pub fn about(&self) -> String {
        self.1.clone()
    }

    #[napi]
    pub fn requests(&self) -> String {
        self.0.requests()
    }

    #[napi]
    pub fn finish(&self) -> (u8, String) {
        self.0.finish()
    }
}
