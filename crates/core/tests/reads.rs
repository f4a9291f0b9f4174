//! How much of a history core reads. Counts, unlike times, are the same on any machine.

use std::cell::Cell;

use trimcheck_core::{
    CutoffOptions, Fault, Keep, Message, Reason, Role, Strategy, TrimOptions, cutoff, cutoff_index,
    trim,
};

#[derive(Clone)]
struct Spied {
    role: Role,
    calls: Vec<u32>,
    results: Vec<u32>,
    joins: bool,
    /// How often anything was asked of it.
    reads: Cell<u32>,
    has_shown_ids: Cell<bool>,
}

impl Spied {
    fn read(&self) -> &Self {
        self.reads.set(self.reads.get() + 1);
        self
    }
}

impl Message for Spied {
    type Id = u32;

    fn role(&self) -> Role {
        self.read().role
    }

    fn calls(&self) -> impl Iterator<Item = &u32> {
        self.has_shown_ids.set(true);
        self.read().calls.iter()
    }

    fn results(&self) -> impl Iterator<Item = &u32> {
        self.has_shown_ids.set(true);
        self.read().results.iter()
    }

    fn joins_previous(&self) -> bool {
        self.read().joins
    }
}

/// `A12` makes the calls 1 and 2, `T1` answers the first, and `+` joins the message before.
fn messages(words: &str) -> Vec<Spied> {
    let message = |word: &str| {
        let ids = || word.chars().filter_map(|it| it.to_digit(10)).collect();
        let (role, calls, results) = match word.trim_start_matches('+').as_bytes()[0] {
            b'S' => (Role::System, vec![], vec![]),
            b'H' => (Role::Human, vec![], vec![]),
            b'A' => (Role::Ai, ids(), vec![]),
            _ => (Role::Tool, vec![], ids()),
        };
        Spied {
            role,
            calls,
            results,
            joins: word.starts_with('+'),
            reads: Cell::default(),
            has_shown_ids: Cell::default(),
        }
    };
    words.split_whitespace().map(message).collect()
}

/// Since the last time that this was asked.
fn reads(history: &[Spied]) -> u32 {
    history.iter().map(|it| it.reads.take()).sum()
}

fn history(turn: &str, turns: usize, end: &str) -> Vec<Spied> {
    messages(&format!("S {} {end}", format!("{turn} ").repeat(turns)))
}

const TURN: &str = "H A1 T1 A12 T1 T2 A3 T3 A4 T4";

#[test]
fn keeping_a_thousand_reads_as_much_of_a_long_history_as_of_a_short_one() {
    let with = |change: fn(&mut TrimOptions)| {
        let mut options = TrimOptions::default();
        change(&mut options);
        options
    };
    let all_options = [
        with(|_| ()),
        with(|it| it.pins = vec![2, 15]),
        with(|it| (it.start_on, it.end_on) = (vec![Role::Human], vec![Role::Human])),
        with(|it| it.strategy = Strategy::First),
    ];
    for (turn, end) in [
        (TURN, ""),
        ("H A12 T2 T1 A +A1 +A2 T12 A A", ""),
        (TURN, "H A12 T1"),
        (TURN, "H A5 H A"),
        (TURN, "H A5 H T5 T5 A"),
    ] {
        let both = [300, 3_000].map(|turns| history(turn, turns, end));
        for options in &all_options {
            let [short, long] = both.each_ref().map(|history| {
                let kept = trim(history, 1_000, options, |_| 1).unwrap().kept().len();
                assert!(kept > 980, "{kept}");
                reads(history)
            });
            assert_eq!(short, long, "{turn} {end} {options:?}");
        }
        for budget in [None, Some(500)] {
            let options = CutoffOptions {
                budget,
                ..CutoffOptions::new(Keep::Tokens(1_000))
            };
            let [short, long] = both.each_ref().map(|history| {
                let index = cutoff_index(history, &options, |_| 1);
                let reads = reads(history);
                assert_eq!(index, cutoff(history, &options, |_| 1).map(|it| it.index));
                self::reads(history);
                reads
            });
            assert_eq!(short, long, "{turn} {end} {options:?}");
        }
    }
}

#[test]
fn a_kept_message_is_asked_only_a_few_things() {
    let history = history(TURN, 300, "");
    trim(&history, 1_000, &TrimOptions::default(), |_| 1).unwrap();
    let reads = reads(&history);
    assert!(reads <= 6_000, "{reads}");
}

#[test]
fn on_the_way_to_a_distant_task_only_roles_are_read() {
    let history = history("", 0, &format!("H {}", "A1 T1 ".repeat(5_000)));
    let trimmed = trim(&history, 6, &TrimOptions::default(), |_| 1).unwrap();
    assert_eq!(Vec::from_iter(trimmed.kept())[..3], [0, 1, 9_998]);
    assert!(history[3..9_990].iter().all(|it| !it.has_shown_ids.get()));
}

#[test]
fn distant_debris_is_found_once_the_reasons_are_asked_for() {
    let history = messages(&format!("H A T7 {}", "H A ".repeat(100)));
    let trimmed = trim(&history, 4, &TrimOptions::default(), |_| 1).unwrap();
    assert_eq!(history[2].reads.get(), 0);
    let orphan = (2, Reason::Debris(Fault::OrphanResult));
    assert_eq!(trimmed.dropped().nth(2), Some(orphan));
    reads(&history);
    assert_eq!((trimmed.dropped().count(), reads(&history)), (199, 0));
}

#[test]
fn a_result_near_the_end_finds_its_call_however_far_back() {
    let history = messages(&format!("H A7 {} T7 H", "H A ".repeat(1_000)));
    let trimmed = trim(&history, 4, &TrimOptions::default(), |_| 1).unwrap();
    // It is no orphan, so it goes with its call.
    assert_eq!(trimmed.dropped().last(), Some((2_002, Reason::Budget)));
}

/// All that core says of the messages from `first` on, by their places among those.
fn answers(history: &[Spied], first: usize, budget: u64) -> String {
    let own = |index: usize| index.checked_sub(first);
    let trims = [Strategy::Last, Strategy::First].map(|strategy| {
        let options = TrimOptions {
            strategy,
            ..TrimOptions::default()
        };
        trim(history, budget, &options, |_| 1).map(|it| {
            let dropped = it.dropped().filter_map(|(at, why)| Some((own(at)?, why)));
            let flawed = it.flawed().iter().map(|&(at, fault)| (own(at), fault));
            (Vec::from_iter(dropped), Vec::from_iter(flawed), it.cost())
        })
    });
    let options = CutoffOptions::new(Keep::Tokens(budget));
    let split = cutoff(history, &options, |_| 1).unwrap();
    let kept = Vec::from_iter(split.keep.into_iter().map(own));
    format!("{trims:?} {kept:?}")
}

#[test]
fn a_look_at_each_unit_gives_what_pairing_the_whole_history_does() {
    const WORDS: [&str; 10] = ["H", "A", "+A", "A1", "+A2", "A12", "A11", "T1", "T2", "T12"];
    for number in 0..10_000_usize {
        let words = [1, 10, 100, 1_000].map(|place| WORDS[number / place % 10]);
        let words = words.join(" ");
        // Core must know whether the first message is debris, and for an orphan pairs all.
        let [alone, behind] = ["H", "T9 H"].map(|start| messages(&format!("{start} {words}")));
        let budget = number as u64 % 7;
        assert_eq!(
            answers(&alone, 0, budget),
            answers(&behind, 1, budget),
            "{words}"
        );
    }
}

#[test]
fn faults_everywhere_take_linear_work() {
    for turn in ["H T1", "H A1 A", "A1 H T1", "+A1 +T1", "T1"] {
        let [short, long] = [200, 2_000].map(|turns| {
            let history = history(turn, turns, "H");
            let options = TrimOptions {
                pins: (0..history.len()).step_by(7).collect(),
                ..TrimOptions::default()
            };
            let trimmed = trim(&history, u64::MAX, &options, |_| 1).unwrap();
            assert_eq!(
                trimmed.dropped().count() + trimmed.kept().len(),
                history.len()
            );
            reads(&history)
        });
        assert!(long <= 13 * short, "{turn}: {short}, {long}");
    }
}
