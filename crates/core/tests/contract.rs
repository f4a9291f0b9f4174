//! The contract by example. Properties and the exhaustive check are in the harness, which has the
//! generator, the oracle and the model.

use trimcheck_core::{
    CutoffOptions, Error, Fault, Keep, Message, Reason, Role, Strategy, TrimOptions, cutoff, trim,
};

/// A word of the notation, with an optional `*cost`. `A(c1)(c2)` makes a call and holds a result.
struct Word(&'static str);

impl Word {
    fn ids(&self, role: Role) -> impl Iterator<Item = &str> {
        let mut lists = self.0.split(['(', ')']).skip(1).step_by(2);
        let list = lists.nth(usize::from(self.role() != role));
        list.into_iter().flat_map(|list| list.split(','))
    }

    fn cost(&self) -> u64 {
        self.0
            .split_once('*')
            .map_or(1, |(_, cost)| cost.parse().unwrap_or(u64::MAX))
    }
}

impl Message for Word {
    type Id = str;

    fn role(&self) -> Role {
        match self.0.trim_start_matches('+').as_bytes() {
            [b'S', b'u', ..] => Role::Summary,
            [b'S', ..] => Role::System,
            [b'H', ..] => Role::Human,
            [b'A', ..] => Role::Ai,
            _ => Role::Tool,
        }
    }

    fn calls(&self) -> impl Iterator<Item = &str> {
        self.ids(Role::Ai)
    }

    fn results(&self) -> impl Iterator<Item = &str> {
        self.ids(Role::Tool)
    }

    fn has_user_content(&self) -> bool {
        self.0.contains(")+H")
    }

    fn joins_previous(&self) -> bool {
        self.0.starts_with('+')
    }
}

fn words(history: &'static str) -> Vec<Word> {
    history.split_whitespace().map(Word).collect()
}

fn spell(history: &[Word], indices: impl IntoIterator<Item = usize>) -> String {
    indices
        .into_iter()
        .map(|at| history[at].0)
        .collect::<Vec<_>>()
        .join(" ")
}

fn describe(error: Error) -> String {
    match error {
        Error::CannotFit { needed, .. } => format!("needs {needed}"),
        other => other.to_string(),
    }
}

#[track_caller]
fn trims(options: TrimOptions, table: &[(&'static str, u64, &str)]) {
    for &(input, budget, expected) in table {
        let history = words(input);
        let output = trim(&history, budget, &options, Word::cost)
            .map_or_else(describe, |it| spell(&history, it.kept()));
        assert_eq!(output, expected, "{input} in {budget}");
    }
}

fn with(change: impl FnOnce(&mut TrimOptions)) -> TrimOptions {
    let mut options = TrimOptions::default();
    change(&mut options);
    options
}

const NO_EDGE: &str = "no cut starts and ends on the roles asked for";

#[test]
fn trim_keeps_whole_units_the_task_and_the_prompt() {
    trims(
        TrimOptions::default(),
        &[
            ("", 0, ""),
            (
                "S H A(c1) T(c1) A(c2) T(c2)",
                6,
                "S H A(c1) T(c1) A(c2) T(c2)",
            ),
            ("S H A(c1) T(c1) A(c2) T(c2)", 5, "S H A(c2) T(c2)"),
            ("S H A(c1) T(c1) A(c2) T(c2)", 3, "needs 4"),
            ("H A(c1,c2) T(c1) T(c2) A H", 4, "H A H"),
            ("H A(c1) H*2 T(c1) A", 3, "H*2 A"),
            ("H A(c1) T(c1) A(c1) T(c1)*2", 5, "H A(c1) T(c1)*2"),
            ("H A +A(c1) +A(c2) T(c1) T(c2) A", 6, "H A"),
            ("H A(c1) T(c1) A(c2,c3) T(c2)", 3, "H A(c2,c3) T(c2)"),
            ("H A(c1) T(c1)+H A(c2) T(c2) A", 4, "H A(c1) T(c1)+H A"),
            ("S Sum A A", 2, "S A"),
            ("H*3 A A H", 4, "H"),
            ("H*3 A A H", 5, "H*3 A H"),
            ("+T(c1) H", 2, "H"),
            ("H A(c1) A T(c1) +H A H", 5, "A(c1) T(c1) +H A H"),
            ("+H H", 1, "H"),
            (
                "H A(c1) A(c2) T(c2) T(c1) A",
                6,
                "H A(c1) A(c2) T(c2) T(c1) A",
            ),
            ("H A(c1) A*5 A(c2) T(c2,c1)", 4, "needs 9"),
            ("H A(c1) A T(c1)", 3, "needs 4"),
            ("H*max H*max", u64::MAX, "H*max"),
            ("S*max H*max", u64::MAX, "needs 18446744073709551615"),
        ],
    );
}

#[test]
fn trim_sets_debris_aside() {
    trims(
        TrimOptions::default(),
        &[
            ("H A(c1) T(c1) T(c0) H", 9, "H A(c1) T(c1) H"),
            ("H A(c1) T(c1) T(c1)*2", 9, "H A(c1) T(c1)"),
            ("H A(c1,c2) T(c1) H", 9, "H H"),
            ("H A(c1,c1) T(c1) T(c1)", 9, "H"),
            ("H A(c1)*2 A(c1) T(c1) T(c1)*2", 9, "H A(c1) T(c1)"),
            ("T(c0) S H A H", 2, "S H"),
            ("T(c0)", 0, ""),
            (
                "H A(c1)*2 A(c1) T(c1) A(c2) T(c2) T(c1)",
                9,
                "H A(c1) T(c1) A(c2) T(c2)",
            ),
            ("H A(c1) +A(c2) T(c2) H", 9, "H H"),
            (
                "H A(c1,c9) +T(c1) +A(c2) T(c2)",
                9,
                "H A(c1,c9) +T(c1) +A(c2) T(c2)",
            ),
        ],
    );
}

#[test]
fn trim_options() {
    trims(
        with(|it| it.keep_task = false),
        &[
            ("H A(c1,c2) T(c1) T(c2) A H", 4, "A H"),
            ("H A(c1) H T(c1) A", 2, "H A"),
        ],
    );
    trims(
        with(|it| it.keep_system = false),
        &[("S H A H", 3, "H A H")],
    );
    trims(
        with(|it| it.pins = vec![1]),
        &[
            ("H A(c1) H A H", 2, "A(c1) H"),
            ("H", 1, "cannot pin index 1: the history has 1 messages"),
        ],
    );
    trims(
        with(|it| (it.keep_task, it.start_on) = (false, vec![Role::Human])),
        &[
            ("S H A H A", 4, "S H A"),
            ("H A(c1) T(c1) A", 3, "needs 4"),
            ("Sum A", 2, "Sum A"),
            ("S A", 2, NO_EDGE),
        ],
    );
    trims(
        with(|it| it.end_on = vec![Role::Human]),
        &[("H A H A(c1) T(c1) A", 9, "H A H"), ("S A", 9, NO_EDGE)],
    );
    trims(
        with(|it| it.strategy = Strategy::First),
        &[
            ("S H A(c1) T(c1) A", 3, "S H"),
            ("S H A(c1) T(c1) A", 4, "S H A(c1) T(c1)"),
            ("S H A", 1, "needs 2"),
        ],
    );
    trims(
        with(|it| it.step = 3),
        &[
            ("H H H H H", 5, "H H H H H"),
            ("H H H H H H", 5, "H H H"),
            ("H H H H H H H H", 5, "H H H H H"),
            ("H H H*3", 3, "H*3"),
        ],
    );
}

#[test]
fn trim_says_why_each_message_goes() {
    let history = words("T(c0) H A(c1,c1) A(c2) H A(c3) T(c3) T(c3) H T(c3) A(c4) T(c4,c0) A");
    let trimmed = trim(
        &history,
        3,
        &with(|it| it.end_on = vec![Role::Tool]),
        Word::cost,
    )
    .unwrap();
    let reasons: Vec<_> = trimmed.dropped().collect();
    assert_eq!(
        reasons,
        [
            (0, Reason::Debris(Fault::OrphanResult)),
            (1, Reason::Budget),
            (2, Reason::Debris(Fault::DuplicateCallId)),
            (3, Reason::Debris(Fault::UnansweredCall)),
            (4, Reason::Budget),
            (5, Reason::Budget),
            (6, Reason::Budget),
            (7, Reason::Debris(Fault::DuplicateResult)),
            (9, Reason::Debris(Fault::DuplicateResult)),
            (12, Reason::Edge),
        ]
    );
    assert_eq!(trimmed.flawed(), [(11, Fault::OrphanResult)]);
    assert_eq!(trimmed.cost(), 3);
}

#[test]
fn answers_are_equal_if_they_keep_the_same_and_drop_for_the_same_reasons() {
    let [plain, same, with_debris] = ["H A A H", "H A A H", "H A T(c1) H"].map(words);
    let options = TrimOptions::default();
    let trimmed = |history, budget| trim::<Word>(history, budget, &options, |_| 1).unwrap();
    assert_eq!(trimmed(&plain, 1), trimmed(&same, 1).clone());
    assert_ne!(trimmed(&plain, 1), trimmed(&plain, 4));
    assert_ne!(trimmed(&plain, 1), trimmed(&with_debris, 1));
    assert!(format!("{:?}", trimmed(&plain, 1)).contains("3..4"));
}

#[test]
fn a_late_second_result_is_no_orphan_and_an_early_one_is() {
    let history = words("T(c2) A(c1) T(c1) A(c2) T(c2) T(c1)");
    let reasons: Vec<_> = trim(&history, 9, &TrimOptions::default(), Word::cost)
        .unwrap()
        .dropped()
        .collect();
    assert_eq!(
        reasons,
        [
            (0, Reason::Debris(Fault::OrphanResult)),
            (5, Reason::Debris(Fault::DuplicateResult))
        ]
    );
}

#[test]
fn a_message_cannot_answer_its_own_call() {
    let history = words("H A(c1)(c1) T(c1)");
    let trimmed = trim(&history, 9, &TrimOptions::default(), Word::cost).unwrap();
    assert_eq!(trimmed.flawed(), [(1, Fault::OrphanResult)]);
}

#[test]
fn only_kept_messages_are_reported_as_flawed() {
    let history = words("H A(c1) T(c1,c0) H A(c2,c3) T(c2)+H");
    let flawed = [(4, Fault::UnansweredCall)];
    assert_eq!(
        trim(&history, 3, &TrimOptions::default(), Word::cost)
            .unwrap()
            .flawed(),
        flawed
    );
    assert_eq!(
        cutoff(&history, &CutoffOptions::new(Keep::Messages(1)), Word::cost)
            .unwrap()
            .flawed,
        flawed
    );
}

#[test]
fn wide_exchanges_pair_like_narrow_ones() {
    let ids: Vec<String> = (0..40).map(|id| format!("c{id}")).collect();
    let exchange = |answered: &[String]| {
        let results: Vec<String> = answered.iter().rev().map(|id| format!("T({id})")).collect();
        format!("A({}) {}", ids.join(","), results.join(" "))
    };
    let history = words(
        format!(
            "H {} T(c39) {} H A(c1) T(c1)",
            exchange(&ids),
            exchange(&ids[1..])
        )
        .leak(),
    );
    let trimmed = trim(&history, 999, &TrimOptions::default(), Word::cost).unwrap();
    assert_eq!(
        trimmed.kept().collect::<Vec<_>>(),
        (0..42).chain(83..86).collect::<Vec<_>>()
    );
}

#[test]
fn costs_are_asked_only_near_what_is_kept() {
    let history = words(format!("S {}", "H A(c1) T(c1) A ".repeat(10_000)).leak());
    let mut asked = 0;
    let mut count = |_: &Word| {
        asked += 1;
        1
    };
    trim(&history, 10, &TrimOptions::default(), &mut count).unwrap();
    cutoff(&history, &CutoffOptions::new(Keep::Tokens(10)), &mut count).unwrap();
    cutoff(
        &history,
        &CutoffOptions {
            budget: Some(10),
            ..CutoffOptions::new(Keep::Messages(30_000))
        },
        &mut count,
    )
    .unwrap();
    assert!(asked <= 3 * 13, "{asked}");
}

#[test]
fn cutoff_follows_the_five_steps() {
    let keep = |count| CutoffOptions::new(Keep::Messages(count));
    let within = |budget, count| CutoffOptions {
        budget: Some(budget),
        reserve: 1,
        ..keep(count)
    };
    for (input, options, expected) in [
        ("", keep(1), "0:  / "),
        ("H A(c1) H T(c1)", keep(2), "1: H / A(c1) H T(c1)"),
        (
            "S H A(c1) T(c1) A(c2) T(c2)",
            keep(0),
            "4: H A(c1) T(c1) / S H A(c2) T(c2)",
        ),
        ("H A(c1) T(c1)", keep(1), "0:  / H A(c1) T(c1)"),
        (
            "H A(c1) T(c1)",
            CutoffOptions {
                keep_task: false,
                ..keep(1)
            },
            "1: H / A(c1) T(c1)",
        ),
        ("H A(c1) T(c1) T(c0) H", keep(2), "1: H / A(c1) T(c1) H"),
        (
            "H A*3 H A*2",
            CutoffOptions::new(Keep::Tokens(5)),
            "2: H A*3 / H A*2",
        ),
        (
            "H A(c1) H A H",
            CutoffOptions {
                pins: vec![1],
                ..keep(1)
            },
            "4: H A(c1) H A / A(c1) H",
        ),
        ("H A H A H", within(3, 4), "3: H A H / A H"),
        ("H A H A(c1) T(c1)", within(3, 4), "needs 4"),
        (
            "H A H A H",
            CutoffOptions {
                reserve: 0,
                ..within(3, 4)
            },
            "2: H A / H A H",
        ),
        ("H A(c1) T(c1)", within(2, 1), "needs 3"),
        ("Sum A H", within(3, 2), "0:  / Sum A H"),
        (
            "Sum A H",
            CutoffOptions {
                reserve: 0,
                ..within(2, 2)
            },
            "1: Sum / A H",
        ),
        ("S Sum H A", keep(2), "0:  / S Sum H A"),
        ("S Sum*9 H A", within(4, 2), "2: Sum*9 / S H A"),
    ] {
        let history = words(input);
        let output = cutoff(&history, &options, Word::cost).map_or_else(describe, |it| {
            format!(
                "{}: {} / {}",
                it.index,
                spell(&history, it.summarize),
                spell(&history, it.keep)
            )
        });
        assert_eq!(output, expected, "{input} with {options:?}");
    }
}

#[test]
fn debris_is_found_behind_a_cutoff_of_0() {
    let history = words("S H A T(c1) A");
    let split = cutoff(&history, &CutoffOptions::new(Keep::Messages(2)), |_| 1).unwrap();
    assert_eq!(
        (split.index, split.debris),
        (0, vec![(3, Fault::OrphanResult)])
    );
}

#[test]
fn the_summary_goes_after_the_system_prompt() {
    let split = cutoff(
        &words("T(c0) S S H A A"),
        &CutoffOptions::new(Keep::Messages(1)),
        Word::cost,
    )
    .unwrap();
    assert_eq!(
        (split.keep, split.summary_position, split.debris),
        (vec![1, 2, 3, 5], 2, vec![(0, Fault::OrphanResult)])
    );
}

#[test]
fn errors_and_faults_read_as_sentences() {
    let error = Error::CannotFit {
        needed: 4,
        budget: 3,
    };
    assert_eq!(
        error.to_string(),
        "cannot fit: the least that may be kept needs 4, and the budget is 3"
    );
    assert_eq!(Fault::OrphanResult.to_string(), "a result with no call");
}

#[test]
fn a_message_type_need_not_know_of_joins_or_mixed_content() {
    struct Plain(Role, Option<u8>);
    impl Message for Plain {
        type Id = u8;
        fn role(&self) -> Role {
            self.0
        }
        fn calls(&self) -> impl Iterator<Item = &u8> {
            std::iter::empty()
        }
        fn results(&self) -> impl Iterator<Item = &u8> {
            self.1.iter()
        }
    }
    let history = [
        Plain(Role::Human, None),
        Plain(Role::Human, None),
        Plain(Role::Tool, Some(1)),
    ];
    assert_eq!(
        trim(&history, 1, &TrimOptions::default(), |_| 1)
            .unwrap()
            .kept()
            .collect::<Vec<_>>(),
        [1]
    );
}
