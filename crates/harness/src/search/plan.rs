//! Which case stands at each place of a run. It depends on the seed and the place alone.

use trimcheck_cases::{
    Ask, Case, Choices, Entry, Features, Profile, Seeded, Size, script, sound_histories, step_ends,
};
use trimcheck_judge::{Contract, Conversation};

use super::{Settings, scripts};
use crate::Error;
use crate::session::{Session, Source};

/// Histories of up to this many messages come before any random case.
const FIRST_UP_TO: usize = 3;
/// Larger ones, up to this size, then take every third place, so that neither kind starves the other.
const ENUMERATED_UP_TO: usize = 6;
const STRIDE: u64 = 3;
/// For each large size at which a target cuts, all random histories in so many places are that large.
const GROWN_PLACES: u64 = 450;
/// After that they are spaced out, by one place for each so much of their cost.
const COST_PER_PLACE: u64 = 300;
/// Over many turns, a history that costs more than this takes only its last few steps.
const DEAR: (u64, usize) = (1_000, 4);

pub(super) struct Plan<'a> {
    seed: u64,
    pub profile: Profile,
    /// The sizes at which the target begins to cut, or to cut more, if ordinary histories are smaller.
    pub cuts_from: Vec<Size>,
    ask: &'a Ask,
    /// Histories that are tried at every cut point: the small ones, or the user's own.
    listed: Vec<(Vec<Entry>, Source)>,
    /// How many cases those histories make, up to and including each.
    ends: Vec<u64>,
    /// How many of these cases come first.
    first: u64,
    from_transcripts: bool,
    is_for_agent: bool,
}

impl<'a> Plan<'a> {
    pub fn new(contract: &'a Contract, settings: &Settings) -> Self {
        let profile = Profile {
            features: contract.profile.features.without(settings.without),
            messages: settings.messages.clone(),
            turns: settings.turns,
            ..contract.profile.clone()
        };
        let listed: Vec<_> = match &settings.from {
            Some(transcripts) => (transcripts.histories.iter())
                .map(|it| (it.entries().to_vec(), Source::Recorded(it.clone())))
                .collect(),
            None if settings.messages.is_some() => Vec::new(),
            None if contract.is_agent => (script::openers(profile.features).into_iter())
                .map(|script| (script, Source::Generated))
                .collect(),
            None => (1..=ENUMERATED_UP_TO)
                .flat_map(|len| plainest_first(&profile, len))
                .map(|history| (history, Source::Generated))
                .collect(),
        };
        let mut total = 0;
        let count = |(history, source): &(Vec<Entry>, Source)| {
            let len = match (source, contract.format) {
                (Source::Generated, Some(format)) => format.layout().fit(history).len(),
                _ => history.len(),
            };
            total += contract.ask.cuts(len) as u64;
            total
        };
        let ends = listed.iter().map(count).collect();
        let from_transcripts = settings.from.is_some();
        let mut plan = Self {
            seed: settings.seed,
            profile,
            cuts_from: Vec::new(),
            ask: &contract.ask,
            listed,
            ends,
            first: 0,
            from_transcripts,
            is_for_agent: contract.is_agent,
        };
        plan.first = if from_transcripts || contract.is_agent {
            total
        } else {
            plan.cases_up_to(FIRST_UP_TO)
        };
        plan
    }

    /// The case at `index`, and its history as the target is given it.
    pub fn case(
        &self,
        index: u64,
        session: &Session,
    ) -> Result<(Source, Case, Conversation), Error> {
        let turns = self.profile.turns.is_some();
        let (mut choices, listed) = (Seeded::new(self.seed, index), self.listed_case(index));
        let grown = self.size_at(index).filter(|_| listed.is_none());
        let (history, source) = match listed {
            Some((at, _)) => self.listed[at].clone(),
            None if self.from_transcripts => {
                // A request that the agent really made on the way.
                let (whole, source) = &self.listed[choices.below(self.listed.len())];
                let end = choices.pick(&step_ends(whole).collect::<Vec<_>>());
                (whole[..end].to_vec(), source.clone())
            }
            None if self.is_for_agent => {
                let nth = (index - self.first) as usize;
                let script = scripts::nth(
                    session.contract,
                    &self.profile,
                    &self.cuts_from,
                    nth,
                    &mut choices,
                );
                (script, Source::Generated)
            }
            None => match grown {
                Some(size) => (self.profile.grown(&mut choices, size), Source::Generated),
                None => (self.profile.history(&mut choices), Source::Generated),
            },
        };
        let given = session.write(&source, &history)?;
        let terms = session.with_scale(&given, |scale| {
            let weigh = |selection: &[usize]| scale.aim(selection);
            match listed {
                Some((_, cut)) => self.ask.cut(cut, given.entries().len(), &weigh),
                None => self.ask.terms(&mut choices, given.entries(), turns, &weigh),
            }
        });
        let steps = |(size, turns): (Size, usize)| match size.cost > DEAR.0 {
            true => turns.min(DEAR.1),
            false => turns,
        };
        let case = Case {
            turns,
            last_steps: grown.zip(self.profile.turns).map(steps),
            ..Case::new(history, terms)
        };
        Ok((source, case, given))
    }

    fn size_at(&self, index: u64) -> Option<Size> {
        // An odd spacing, so that two or four shards each get their share.
        let spacing = |size: &Size| (4 + size.cost / COST_PER_PLACE) | 1;
        let is_due = |size: &Size| index % spacing(size) < 2;
        let nth = index.saturating_sub(self.first) / GROWN_PLACES;
        let sizes = || self.cuts_from.iter().copied();
        sizes().nth(nth as usize).or_else(|| sizes().rfind(is_due))
    }

    /// Whether the cases that come before any random one are among the places before `end`.
    pub fn has_tried_the_first(&self, end: u64) -> bool {
        self.from_transcripts || end >= self.first
    }

    /// The size up to which every history was tried, once the places before `end` have been.
    pub fn enumerated(&self, end: u64) -> usize {
        let done = end.min(self.first) + end.saturating_sub(self.first) / STRIDE;
        let is_done = |&len: &usize| {
            let is_enumerated = !self.from_transcripts && !self.is_for_agent;
            !self.listed.is_empty() && is_enumerated && self.cases_up_to(len) <= done
        };
        (1..=ENUMERATED_UP_TO).take_while(is_done).count()
    }

    /// How many of the user's histories were tried at every cut point, and how many there are.
    pub fn transcripts(&self, end: u64) -> Option<(usize, usize)> {
        self.from_transcripts.then(|| {
            (
                self.ends.partition_point(|&it| it <= end),
                self.listed.len(),
            )
        })
    }

    fn cases_up_to(&self, len: usize) -> u64 {
        let histories = self
            .listed
            .partition_point(|(history, _)| history.len() <= len);
        self.ends[..histories].last().copied().unwrap_or(0)
    }

    /// Which listed history stands at `index`, and at which of its cuts.
    fn listed_case(&self, index: u64) -> Option<(usize, usize)> {
        let nth = match index.checked_sub(self.first) {
            None => index,
            Some(past) if past % STRIDE == STRIDE - 1 => self.first + past / STRIDE,
            Some(_) => return None,
        };
        let at = self.ends.partition_point(|&end| end <= nth);
        let start = self.ends[..at].last().copied().unwrap_or(0);
        (at < self.listed.len()).then_some((at, (nth - start) as usize))
    }
}

/// The histories of one size, the ordinary ones with the fewest features first.
pub(super) fn plainest_first(profile: &Profile, len: usize) -> Vec<Vec<Entry>> {
    let mut histories: Vec<_> = sound_histories(profile, len).collect();
    histories.sort_by_cached_key(|history| Features::of(history).rarity());
    histories
}

/// `like` on a small generated history, at each place where that can be cut.
pub(super) fn at_every_cut(
    session: &Session,
    ask: &Ask,
    like: &Case,
    history: Vec<Entry>,
) -> Vec<Case> {
    let given = session
        .write(&Source::Generated, &history)
        .unwrap_or_default();
    let len = given.entries().len();
    let case = |cut| Case {
        terms: session.with_scale(&given, |scale| ask.cut(cut, len, &|some| scale.aim(some))),
        ..like.on(history.clone())
    };
    (0..ask.cuts(len)).map(case).collect()
}
