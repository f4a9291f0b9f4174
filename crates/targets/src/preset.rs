//! Frameworks' own trimmers, each behind one small file that ships in the binary.

use crate::program::Language;

/// A file of `adapters/presets`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Preset {
    /// Its file name.
    pub file: &'static str,
    /// Its text with what it shares put in, which works as a user's own function as it is.
    pub source: &'static str,
}

impl Preset {
    /// Every preset, by name.
    pub const ALL: &[Self] = include!(concat!(env!("OUT_DIR"), "/presets.rs"));

    /// What users call it.
    pub fn name(&self) -> &'static str {
        self.file
            .rsplit_once('.')
            .map_or(self.file, |(name, _)| name)
    }

    /// What it calls, in one line.
    pub fn description(&self) -> &'static str {
        self.source
            .lines()
            .next()
            .unwrap_or_default()
            .trim_matches(['"', '/', ' '])
    }

    /// The command that installs what it needs.
    pub fn install(&self) -> Option<&'static str> {
        self.header("Install: ")
    }

    /// The line that replaces the framework's trimmer with a safe one, if it has one of its own.
    pub fn fix(&self) -> Option<&'static str> {
        self.header("Fix: ")
    }

    fn header(&self, label: &str) -> Option<&'static str> {
        let mut lines = self.source.lines();
        lines.find_map(|line| Some(line.split_once(label)?.1))
    }

    /// The language that it is written in.
    pub fn language(&self) -> Language {
        if self.file.ends_with(".py") {
            Language::Python
        } else {
            Language::Node
        }
    }
}
