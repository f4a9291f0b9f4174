//! Says why histories gave no result, without saying the same thing thousands of times.

use std::collections::HashMap;
use std::fmt::Display;
use std::ops::RangeInclusive;

use trimcheck_harness::terminal_safe;

use super::spot::Spot;

/// So many with one cause get a line each.
const NAMED_IN_FULL: usize = 10;
const MOST_RANGES: usize = 20;

pub struct Refused {
    /// The file, and the place in it.
    pub place: String,
    pub line: u64,
    pub cause: String,
    /// Of a kind of input that is not read at all, one example is enough.
    pub is_unsupported: bool,
}

impl Refused {
    pub fn new(file: impl Display, spot: Spot, cause: impl Display) -> Self {
        Self {
            place: format!("{file}:{spot}"),
            line: spot.line,
            cause: cause.to_string(),
            is_unsupported: false,
        }
    }

    pub fn text(&self) -> String {
        terminal_safe(&format!("{}: error: {}", self.place, self.cause)).into_owned()
    }

    /// The cause without its figures and quotations, which differ from line to line.
    fn gist(&self) -> String {
        let unquoted = self.cause.split('"').step_by(2).flat_map(str::chars);
        unquoted.filter(|it| !it.is_ascii_digit()).collect()
    }
}

/// A refusal that waits for the end of the file, to stand for those like it.
struct Spokesman {
    text: String,
    others: usize,
    /// Their lines, up to one range more than is shown.
    lines: Vec<RangeInclusive<u64>>,
}

impl Spokesman {
    fn add(&mut self, line: u64) {
        self.others += 1;
        let has_room = self.lines.len() <= MOST_RANGES;
        match self.lines.last_mut() {
            Some(last) if (*last.start()..=last.end() + 1).contains(&line) => {
                *last = *last.start()..=line.max(*last.end());
            }
            _ if has_room => self.lines.push(line..=line),
            _ => {}
        }
    }

    fn statement(&self) -> String {
        let written = |(nth, lines): (usize, &RangeInclusive<u64>)| match lines.clone().into_inner()
        {
            _ if nth == MOST_RANGES => "...".into(),
            (first, last) if first == last => first.to_string(),
            (first, last) => format!("{first}-{last}"),
        };
        let lines: Vec<String> = self.lines.iter().enumerate().map(written).collect();
        let plural = match &self.lines[..] {
            [] => return format!("{}\n", self.text),
            [only] if only.start() == only.end() => "",
            _ => "s",
        };
        let (text, others, lines) = (&self.text, self.others, lines.join(", "));
        format!("{text} (and {others} more like it, on line{plural} {lines})\n")
    }
}

/// The refusals of one file.
#[derive(Default)]
pub struct Refusals {
    /// For each gist, how many were named, and the place of its spokesman.
    seen: HashMap<String, (usize, Option<usize>)>,
    spokesmen: Vec<Spokesman>,
}

impl Refusals {
    /// Gives its line, or else nothing and keeps it for [`Self::rest`].
    pub fn add(&mut self, refused: &Refused) -> String {
        let (named, spokesman) = self.seen.entry(refused.gist()).or_default();
        if let Some(nth) = *spokesman {
            self.spokesmen[nth].add(refused.line);
        } else if *named < NAMED_IN_FULL && !refused.is_unsupported {
            *named += 1;
            return refused.text() + "\n";
        } else {
            *spokesman = Some(self.spokesmen.len());
            self.spokesmen.push(Spokesman {
                text: refused.text(),
                others: 0,
                lines: Vec::new(),
            });
        }
        String::new()
    }

    pub fn rest(&self) -> String {
        self.spokesmen.iter().map(Spokesman::statement).collect()
    }
}
