//! Short names for call ids, as reports show them.

use foldhash::{HashMap, HashSet};
use trimcheck_cases::{CallId, Entry};
use trimcheck_formats::{History, Id};
use trimcheck_oracle::Message;

/// The names of the ids in one input and its output.
#[derive(Clone, Default)]
pub(crate) struct Names<'t> {
    given: HashMap<Id<'t>, CallId>,
    taken: HashSet<CallId>,
    /// No name below this is free.
    lowest_free: u32,
}

impl<'t> Names<'t> {
    /// Each id of `history` under the name that its outline has for it, so that a report, a saved
    /// case and every step of an agent agree.
    pub fn outlined(history: &History<'t>, entries: &[Entry]) -> Self {
        let mut names = Self::default();
        for (read, Entry { shape, .. }) in history.oracle_messages().iter().zip(entries) {
            // A format may leave some out, such as a call that was approved and has no result yet.
            let lists = [(&read.calls, &shape.calls), (&read.results, &shape.results)];
            let whole = lists
                .into_iter()
                .filter(|(ids, names)| ids.len() == names.len());
            for (&id, &name) in whole.flat_map(|(ids, names)| ids.iter().zip(names)) {
                if !names.given.contains_key(id) && names.taken.insert(name) {
                    names.given.insert(id.clone(), name);
                }
            }
        }
        names
    }

    /// Says what the names stand for that were given out since `earlier`.
    pub fn legend(&self, earlier: &Self) -> String {
        let new = self.given.iter().filter(|(id, name)| {
            !earlier.given.contains_key(*id) && CallId::parse(id.as_str()) != Some(**name)
        });
        let mut lines: Vec<String> = new
            .map(|(id, name)| format!("{name} stands for the id {id}, which is not in the input"))
            .collect();
        lines.sort();
        lines.join("\n")
    }

    /// A generated id is its own name. Any other gets the lowest that is free.
    pub fn shapes(&mut self, history: &History<'t>) -> Vec<Message<CallId>> {
        history.shapes(|id| {
            *self.given.entry(id.clone()).or_insert_with(|| {
                let mut name = CallId::parse(id.as_str());
                while !name.is_some_and(|name| self.taken.insert(name)) {
                    self.lowest_free += 1;
                    name = Some(CallId(self.lowest_free));
                }
                name.unwrap_or(CallId(0))
            })
        })
    }
}
