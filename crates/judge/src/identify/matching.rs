//! Finds a source for the messages of an output that identity leaves unknown, the surest first.

use foldhash::HashMap;
use trimcheck_formats::History;
use trimcheck_oracle::Role;

use super::{Marker, Side, counts};
use crate::fate::retains;

pub(super) struct Matching<'a, 't, 'u> {
    input: Side<'a, 't>,
    output: Side<'a, 'u>,
    /// The messages of the input, grouped by their gist. The first group is empty.
    groups: Vec<Vec<usize>>,
    /// For each message of the output, the group that equals it.
    group_of: Vec<usize>,
    /// Where in the input each marker is.
    marked: HashMap<u32, usize>,
    input_markers: Vec<Option<Marker>>,
    output_markers: Vec<Option<Marker>>,
    sources: &'a mut [Option<usize>],
    guessed: &'a mut [bool],
    /// For each message of the input, the one of the output that it became.
    heirs: Vec<Option<usize>>,
}

impl<'a, 't, 'u> Matching<'a, 't, 'u> {
    pub fn new(
        input: Side<'a, 't>,
        output: Side<'a, 'u>,
        sources: &'a mut [Option<usize>],
        guessed: &'a mut [bool],
    ) -> Self {
        let (mut groups, mut by_gist) = (vec![Vec::new()], HashMap::default());
        for at in 0..input.shapes.len() {
            let group = *by_gist.entry(input.gist(at)).or_insert(groups.len());
            groups.resize(groups.len().max(group + 1), Vec::new());
            groups[group].push(at);
        }
        let group_of = |at: usize| match sources[at] {
            Some(_) => 0,
            None => by_gist.get(&output.gist(at)).copied().unwrap_or(0),
        };
        let (input_markers, mut heirs) = (input.markers(), vec![None; input.shapes.len()]);
        for (at, source) in sources.iter().enumerate() {
            source.iter().for_each(|&source| heirs[source] = Some(at));
        }
        Self {
            input,
            output,
            group_of: (0..sources.len()).map(group_of).collect(),
            groups,
            marked: (input_markers.iter().enumerate())
                .filter_map(|(at, marker)| Some((marker.filter(|it| it.leads)?.number, at)))
                .collect(),
            input_markers,
            output_markers: output.markers(),
            sources,
            guessed,
            heirs,
        }
    }

    pub fn run(&mut self, summarizes: bool) {
        self.pass(|it, at| match it.equals(at) {
            &[source] if it.is_marked(at) => Some((source, false)),
            _ => None,
        });
        let mut summary = summarizes.then(|| self.likeliest_summary()).flatten();
        self.pass(|it, at| it.by_marker(at).filter(|_| Some(at) != summary));

        // Results go last, since they are known by their calls.
        let is_result = |it: &Self, at: usize| !it.output.shapes[at].results.is_empty();
        self.pass(|it, at| it.equal_in_place(at).filter(|_| !is_result(it, at)));
        let is_text = |&at: &usize| self.sources[at].is_none() && self.is_text(at);
        summary = summary.or_else(|| (0..self.sources.len()).find(is_text).filter(|_| summarizes));
        self.pass(|it, at| {
            let is_open = Some(at) != summary && !is_result(it, at);
            is_open.then(|| it.sole_equal(at).or_else(|| it.by_place(at)))?
        });
        // A result that was cleared may equal another that was, and is still its own call's.
        self.pass(|it, at| {
            let likeness = |source: &usize| {
                let has_as_many =
                    counts(&it.input.shapes[*source]) == counts(&it.output.shapes[at]);
                (it.equals(at).contains(source), has_as_many)
            };
            Some((it.own_results(at).max_by_key(likeness)?, true))
        });
        self.pass(|it, at| it.equal_in_place(at).filter(|_| is_result(it, at)));
        // Debris that was both cleared and renamed can only be debris of the input.
        let strays = std::cell::LazyCell::new({
            let (input, output) = (self.input, self.output);
            move || (input.stray_results(), output.stray_results())
        });
        self.pass(|it, at| {
            let is_stray = is_result(it, at) && strays.1.contains(&at);
            let free =
                is_stray.then(|| strays.0.iter().rfind(|&&source| it.heirs[source].is_none()));
            Some((*free??, true))
        });
        self.pass(|it, at| {
            is_result(it, at).then(|| {
                it.by_place(at)
                    .or_else(|| it.sole_equal(at))
                    .or_else(|| it.by_result_id(at))
            })?
        });
        // An empty message has nothing to be known by, and nothing that could have been invented.
        self.pass(|it, at| {
            let shape = &it.output.shapes[at];
            let is_like =
                |&source: &usize| it.heirs[source].is_none() && it.input.shapes[source] == *shape;
            Some((
                it.output
                    .is_empty(at)
                    .then(|| (0..it.heirs.len()).rfind(is_like))??,
                true,
            ))
        });
    }

    /// Gives a source, and whether it is a guess, to each message that has none yet. From the end,
    /// each taking the latest that it can, equal messages keep their order.
    fn pass(&mut self, find: impl Fn(&Self, usize) -> Option<(usize, bool)>) {
        for at in (0..self.sources.len()).rev() {
            if self.sources[at].is_none()
                && let Some((source, is_guess)) = find(self, at)
            {
                (self.sources[at], self.guessed[at]) = (Some(source), is_guess);
                self.heirs[source] = Some(at);
            }
        }
    }

    fn equals(&self, at: usize) -> &[usize] {
        &self.groups[self.group_of[at]]
    }

    fn is_marked(&self, at: usize) -> bool {
        self.output_markers[at].is_some_and(|it| it.leads)
    }

    fn is_text(&self, at: usize) -> bool {
        let has_words = |history: &History| history.own_texts(at).any(|it| !it.is_empty());
        counts(&self.output.shapes[at]) == (0, 0) && self.output.history.is_some_and(has_words)
    }

    /// Among generated messages, one without a marker is the target's own work, and may equal
    /// another by chance. So may empty ones anywhere.
    fn sole_equal(&self, at: usize) -> Option<(usize, bool)> {
        let is_telling = self.marked.is_empty() && !self.output.is_empty(at);
        match self.equals(at) {
            &[source] if is_telling => Some((source, false)),
            equals => (equals
                .iter()
                .rfind(|&&it| self.heirs[it].is_none() && is_telling))
            .map(|&source| (source, true)),
        }
    }

    fn equal_in_place(&self, at: usize) -> Option<(usize, bool)> {
        let (equals, gap) = (self.equals(at), self.gap(at));
        let earlier = equals[..equals.partition_point(|&it| it < gap.end)]
            .iter()
            .rev();
        // An empty message may be any other, emptied. It must leave room for those before it.
        let before = match self.output.is_empty(at) {
            true => self.unknown_run(at, gap.len()) - 1,
            false => 0,
        };
        let mut within = earlier.take_while(|&&it| it >= gap.start + before);
        let &source = within.find(|&&it| self.heirs[it].is_none())?;
        Some((source, self.sole_equal(at) != Some((source, false))))
    }

    fn by_marker(&self, at: usize) -> Option<(usize, bool)> {
        let marker = self.output_markers[at]?;
        let source = *self.marked.get(&marker.number)?;
        let (old, new) = (&self.input.shapes[source], &self.output.shapes[at]);
        let is_like = match marker.leads {
            true => old.results.is_empty() == new.results.is_empty(),
            false => old.role == new.role,
        };
        // Two pieces of one message share its marker. Two copies share everything.
        let is_copy = |heir| marker.leads && self.output.gist(heir) == self.output.gist(at);
        (is_like && self.heirs[source].is_none_or(is_copy)).then_some((source, !marker.leads))
    }

    /// The latest like message of the input between its neighbours.
    fn by_place(&self, at: usize) -> Option<(usize, bool)> {
        let (new, gap) = (&self.output.shapes[at], self.gap(at));
        let is_free = |&source: &usize| {
            self.heirs[source].is_none() && self.input.shapes[source].role == new.role
        };
        let shares_id = |&source: &usize| {
            let old = &self.input.shapes[source];
            old.calls.iter().any(|id| new.calls.contains(id))
                || old.results.iter().any(|id| new.results.contains(id))
        };
        // A text that has nothing of a marked one's is more likely new.
        let is_like = |&source: &usize| {
            counts(&self.input.shapes[source]) == counts(new)
                && (!self.is_text(at)
                    || self.input_markers[source].is_none()
                    || retains(&self.input.text(source), &self.output.text(at)))
        };
        let free = || gap.clone().rev().filter(is_free);
        let is_prompt = self.output.is_prompt(at);
        let found = (free().find(shares_id))
            .or_else(|| free().find(|it| is_prompt && self.input.is_prompt(*it) && is_like(it)))
            .or_else(|| free().find(is_like));
        Some((found?, true))
    }

    fn by_result_id(&self, at: usize) -> Option<(usize, bool)> {
        let id = self.output.shapes[at].results.first()?;
        let has_it =
            |&it: &usize| self.heirs[it].is_none() && self.input.shapes[it].results.contains(id);
        Some(((0..self.heirs.len()).rfind(has_it)?, true))
    }

    /// The free results that the nearest call that this message answers had in the input.
    fn own_results(&self, at: usize) -> impl Iterator<Item = usize> {
        let (input, output) = (self.input.shapes, self.output.shapes);
        let earlier = if output[at].results.is_empty() { 0 } else { at };
        let nearest = output[..earlier]
            .iter()
            .enumerate()
            .rev()
            .find_map(|(caller, it)| {
                Some((
                    caller,
                    output[at].results.iter().find(|id| it.calls.contains(id))?,
                ))
            });
        let call = nearest.and_then(|(caller, id)| {
            let (source, calls) = (self.sources[caller]?, &output[caller].calls);
            let old = &input[source].calls;
            // A new id may be one that another call of the message had.
            let is_renamed = old.len() == calls.len() && !calls.iter().all(|it| old.contains(it));
            let named = old.iter().find(|it| *it == id && !is_renamed);
            let placed = || old.get(calls.iter().position(|it| it == id)?);
            Some((source, named.or_else(placed)?))
        });
        call.into_iter().flat_map(move |(source, id)| {
            (source + 1..input.len())
                .take_while(move |&later| !input[later].calls.contains(id))
                .filter(move |&later| {
                    self.heirs[later].is_none() && input[later].results.contains(id)
                })
        })
    }

    /// A summary may quote what it replaces, markers and all, so it is set aside first.
    fn likeliest_summary(&self) -> Option<usize> {
        let is_edited_prompt = |at| {
            let source = self.by_marker(at).filter(|_| self.is_marked(at));
            source.is_some_and(|(it, _)| self.input.shapes[it].role == Role::System)
        };
        let is_open =
            |&at: &usize| self.sources[at].is_none() && self.is_text(at) && !is_edited_prompt(at);
        let mut texts = (0..self.sources.len()).filter(is_open);
        let is_shorter = self.sources.len() < self.input.shapes.len();
        match texts.clone().all(|at| self.is_marked(at)) {
            true => texts.next().filter(|_| is_shorter),
            false => texts.find(|&at| !self.is_marked(at) && self.equals(at).is_empty()),
        }
    }

    /// How many messages in a row have no source, up to this one. Counting ends past `most`.
    fn unknown_run(&self, at: usize, most: usize) -> usize {
        let run = self.sources[..=at]
            .iter()
            .rev()
            .take_while(|it| it.is_none());
        run.take(most + 1).count()
    }

    /// The part of the input between the nearest known neighbours of an output message.
    fn gap(&self, at: usize) -> std::ops::Range<usize> {
        let after = self.sources[..at].iter().rev().flatten().next();
        let before = self.sources[at..].iter().flatten().next();
        after.map_or(0, |after| after + 1)..before.copied().unwrap_or(self.input.shapes.len())
    }
}
