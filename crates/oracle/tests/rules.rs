//! Each rule on written-out cases, broken and unbroken. Every row names the rules that it must
//! break, and the snapshots hold what the oracle says of it.

use std::collections::BTreeSet;
use std::fmt::Write;

use trimcheck_oracle::{
    Adjacency, CutoffTerms, Keep, Level, Levels, Message, Origin, Outcome, Output, Portion, Quote,
    Role, Strategy, Terms, TextFate, Trial, TrimTerms, Violation, check, is_sound, notation,
    parse_notation, rules, unit_starts,
};

fn history(text: &str) -> Vec<Message<&str>> {
    parse_notation(text).unwrap()
}

#[track_caller]
fn record(said: &mut String, case: &str, violations: &[Violation], expected: &str) {
    let names: BTreeSet<&str> = violations
        .iter()
        .map(|violation| violation.rule.name)
        .collect();
    assert_eq!(names, expected.split_whitespace().collect(), "{case}");
    writeln!(said, "{case}").unwrap();
    violations
        .iter()
        .for_each(|violation| match violation.input_index {
            Some(at) => writeln!(said, "    {violation} (input {at})").unwrap(),
            None => writeln!(said, "    {violation}").unwrap(),
        });
}

#[test]
fn one_history() {
    let mut said = String::new();
    for (text, expected) in [
        ("", ""),
        ("S H A(c1,c2) T(c2) T(c1) A", ""),
        ("H A(c1) T(c1) A(c1) T(c1)", ""),
        ("H A +A(c1) +A(c2) T(c1,c2)+H", ""),
        ("+H A(c1) +T(c1) +A(c1) T(c1)", ""),
        ("T(c1) H", "orphan-result"),
        ("H T(c1) A(c1) T(c1)", "orphan-result"),
        ("H A(c1,c2) T(c1) H", "unanswered-call"),
        ("H A(c1) A(c1) T(c1)", "unanswered-call"),
        ("H A(c1,c2) T(c1)+H", "unanswered-call"),
        ("H A(c1) T(c2)", "unanswered-call orphan-result"),
        ("H A(c1,c2) T(c1)", "pending-call"),
        ("H A(c1) +A(c2) +A T(c2)", "pending-call"),
        ("H A(c1) T(c1) T(c1)", "duplicate-result"),
        ("H A(c1,c1) T(c1)", "duplicate-call-id"),
        ("H A(c1) +A(c1) T(c1)", "duplicate-call-id"),
        ("H A(c1) H T(c1)", "result-not-adjacent"),
        ("H A(c1,c2) T(c1)+H T(c2)", "result-not-adjacent"),
        ("H A(c1) A(c2) T(c2) T(c1)", "result-not-adjacent"),
    ] {
        record(
            &mut said,
            text,
            &check(&history(text), Adjacency::Required),
            expected,
        );
        assert_eq!(notation(&history(text)), text);
        assert_eq!(
            is_sound(&history(text)),
            ["", "pending-call", "result-not-adjacent"].contains(&expected),
            "{text}"
        );
    }
    assert_eq!(check(&history("H A(c1) H T(c1)"), Adjacency::Free), []);
    insta::assert_snapshot!(said);
}

/// An output is input indices, `3~` for an edited message, `3=T(x)` for one that was edited to this,
/// and the notation for a new one. `3?` is a guess. Each message costs 1.
fn outcome<'a>(input: &[Message<&'a str>], output: &'a str) -> Outcome<&'a str> {
    let message = |word: &'a str| match word.split(['~', '?', '=']).next().unwrap().parse::<usize>()
    {
        Ok(at) if word.ends_with('~') => (input[at].clone(), Origin::Edited(at)),
        Ok(at) => match word.split_once('=') {
            Some((_, edited)) => (history(edited).remove(0), Origin::Edited(at)),
            None => (input[at].clone(), Origin::Same(at)),
        },
        Err(_) => (history(word).remove(0), Origin::New),
    };
    match output {
        "refuses" => Outcome::Refused,
        "raises" => Outcome::Raised("ValueError".into()),
        _ => {
            let (messages, origins): (Vec<_>, Vec<_>) =
                output.split_whitespace().map(message).unzip();
            let cost = origins.len() as u128;
            Outcome::Returned(Output {
                guessed: output
                    .split_whitespace()
                    .map(|it| it.ends_with('?'))
                    .collect(),
                summary_cost: output.contains("Sum").into(),
                ..Output::new(messages, origins, cost)
            })
        }
    }
}

#[derive(Default)]
struct Table {
    said: String,
    budget_is_wish: bool,
    summarizes: bool,
    /// Without a budget, for how many messages there is no room.
    too_many: Option<usize>,
    /// What became of some texts.
    fates: Vec<(usize, Portion, TextFate)>,
}

impl Table {
    #[track_caller]
    fn judge(&mut self, text: &str, terms: Terms, output: &str, expected: &str) {
        let input = history(text);
        let fate = |at, portion| {
            self.fates
                .iter()
                .find(|it| (it.0, it.1) == (at, portion))
                .map(|it| it.2)
        };
        let trial = Trial {
            budget_is_wish: self.budget_is_wish,
            summarizes: self.summarizes,
            has_room: &|selection| self.too_many.is_none_or(|it| selection.len() < it),
            fate: &|at, portion| fate(at, portion).unwrap_or(TextFate::Untold),
            ..Trial::new(&input, &terms, &|selection| selection.len() as u128)
        };
        let case = format!("{text}  within {:?}  =>  {output}", terms.budget());
        record(
            &mut self.said,
            &case,
            &trial.judge(&outcome(&input, output)),
            expected,
        );
    }

    #[track_caller]
    fn trims(&mut self, option: impl Fn(&mut TrimTerms), rows: &[(&str, u64, &str, &str)]) {
        for &(text, budget, output, expected) in rows {
            let mut terms = TrimTerms::new(budget);
            option(&mut terms);
            self.judge(text, Terms::Trim(terms), output, expected);
        }
    }

    #[track_caller]
    fn cutoffs(&mut self, option: impl Fn(&mut CutoffTerms), rows: &[(&str, u64, &str, &str)]) {
        for &(text, keep, output, expected) in rows {
            let mut terms = CutoffTerms::new(Keep::Messages(keep));
            option(&mut terms);
            self.judge(text, Terms::Cutoff(terms), output, expected);
        }
    }
}

const LOOP: &str = "S H A(c1) T(c1) A(c2) T(c2)";

#[test]
fn pairing_is_blamed_only_where_the_input_was_right() {
    let mut table = Table::default();
    table.trims(
        |terms| terms.budget = None,
        &[
            ("H A(c1) T(c1) H", 0, "2 3", "orphan-result"),
            ("H A(c1) T(c1) H", 0, "0 1 3", "unanswered-call"),
            ("H A(c1) T(c1)", 0, "0 1", "pending-call"),
            ("H A(c1) H T(c1) A", 0, "2 3 4", "orphan-result"),
            ("H A(c1) H T(c1)", 0, "0 1 2 3", ""),
            ("H A(c1) H T(c1)", 0, "0 1 3 2", ""),
            (
                "H A(c1) H T(c1)",
                0,
                "0 1 T(c1) 2 3",
                "invented duplicate-result",
            ),
            (
                "H A(c1) T(c1)",
                0,
                "0 1 H 2",
                "invented result-not-adjacent",
            ),
            (
                "H A(c1) T(c1) H",
                0,
                "0 1 3 2",
                "result-not-adjacent reordered",
            ),
            ("H A(c1) T(c1) A(c1) T(c1) H", 0, "0 1 4 5", "mispaired"),
            ("H A(c1) T(c1) A(c1) T(c1) H", 0, "0 3 4 5", ""),
            ("H A(c1) T(c1) A(c1,c2) T(c1) H", 0, "0 1 4 5", ""),
            ("H A(c1) T(c1) A(c1) T(c1) T(c1) H", 0, "0 1 5 6", ""),
            ("H A(c1) T(c1) H", 0, "0 A(c1) 2 3", "invented"),
            ("H T(c0) H", 0, "1 2", ""),
            ("H A(c1) A(c1) H T(c1) H", 0, "4 5", ""),
            ("H A(c1) A(c1) T(c1) H", 0, "3 4", "orphan-result"),
            ("H A(c1) H", 0, "0 1 2", ""),
            ("H A(c1,c2) T(c1) H", 0, "2 3", ""),
            ("H A(c1,c2) T(c1) H", 0, "0 1 3", ""),
            ("H A(c1,c2) T(c1)", 0, "0 2", "orphan-result"),
            ("H A(c1) T(c1) T(c1)", 0, "0 1 3 2", ""),
            (
                "H A(c1) T(c1) H T(c1)",
                0,
                "0 1 3 2",
                "result-not-adjacent reordered",
            ),
            ("H A(c1) H", 0, "0 1 2 T(c1)", "invented"),
            (
                "H A(c1) T(c1) A(c1) H",
                0,
                "0 3 4 2",
                "result-not-adjacent mispaired reordered",
            ),
            ("H A H", 0, "0 T(c1) 2", "invented orphan-result"),
        ],
    );
    insta::assert_snapshot!(table.said);
}

#[test]
fn trims() {
    let mut table = Table::default();
    table.trims(
        |_| {},
        &[
            ("", 0, "", ""),
            (LOOP, 6, "0 1 2 3 4 5", ""),
            (LOOP, 5, "0 1 4 5", ""),
            (LOOP, 5, "0 1 2 3 4 5", "over-budget"),
            (LOOP, 3, "0 1 2 3 4 5", "over-budget"),
            (LOOP, 3, "0 1 4 5", "overran"),
            (LOOP, 3, "", "emptied"),
            (LOOP, 3, "refuses", ""),
            (LOOP, 3, "raises", ""),
            (LOOP, 4, "refuses", "refused"),
            (LOOP, 4, "raises", "crash"),
            (LOOP, 4, "0", "emptied wasteful"),
            (LOOP, 4, "S", "emptied invented wasteful"),
            (LOOP, 4, "", "emptied wasteful"),
            (LOOP, 4, "1 4 5", "system-lost wasteful"),
            (LOOP, 4, "1", "system-lost newest-lost wasteful"),
            (LOOP, 4, "0 4 5", "task-lost wasteful"),
            (LOOP, 4, "0 1 2 3", "newest-lost"),
            (LOOP, 4, "1 0 4 5", "reordered"),
            (LOOP, 5, "0 1 0 4 5", "duplicated"),
            (LOOP, 4, "0 1 4 5~", "altered"),
            (LOOP, 5, "0 Sum 1 4 5", "invented"),
            (LOOP, 6, "0 1 4 5", "needless-change"),
            (LOOP, 6, "0 1~ 2 3 4 5", "altered needless-change"),
            ("S", 1, "0", ""),
            ("H S", 2, "0 1", ""),
            ("H A H A H", 4, "4", "wasteful"),
            ("H A H A H", 2, "4", ""),
            ("H A(c1) T(c1)+H A(c2) T(c2) A", 3, "refuses", ""),
            (
                "H A(c1) T(c1)+H A(c2) T(c2) A",
                4,
                "0 5",
                "task-lost wasteful",
            ),
            ("H A +A", 2, "refuses", ""),
            ("A(c1) H H", 2, "refuses", ""),
            ("H T(c0) A", 9, "0 2", ""),
            ("H A(c1,c2) H H T(c2)", 4, "", "wasteful"),
            ("H A(c1,c2) H H T(c2)", 5, "refuses", "refused"),
            ("H H A(c1) T(c1) H T(c1)", 4, "refuses", ""),
            ("H H A(c1) T(c1) H T(c1)", 5, "refuses", "refused"),
            ("H T(c0)", 1, "1", ""),
            ("T(c0) S H H", 3, "2 3", "wasteful"),
            ("H A T(c0)", 2, "", "emptied wasteful"),
            ("H A T(c0)", 3, "raises", "crash"),
            ("H A H T(c0)", 1, "2 3", "overran"),
            ("H A(c1) T(c1,c0) H", 9, "3", "wasteful"),
            ("H T(c0)+H", 9, "0", "task-lost wasteful"),
            ("H T(c0) +S", 9, "0", "newest-lost wasteful"),
        ],
    );
    insta::assert_snapshot!(table.said);
}

#[test]
fn trim_options_move_the_goalposts() {
    let mut table = Table::default();
    table.trims(
        |terms| terms.keep_task = false,
        &[
            (LOOP, 3, "0 4 5", ""),
            ("H H", 1, "0", "newest-lost"),
            (LOOP, 3, "refuses", "refused"),
        ],
    );
    table.trims(
        |terms| terms.keep_system = false,
        &[(LOOP, 3, "1 4 5", ""), (LOOP, 3, "refuses", "refused")],
    );
    table.trims(
        |terms| terms.pins = vec![2],
        &[
            (LOOP, 5, "refuses", ""),
            ("H H A(c1) H", 2, "2 3", ""),
            ("H H A(c1) H", 2, "refuses", "refused"),
            ("A(c1) H H H", 3, "refuses", ""),
            ("H H A(c1) H", 1, "2 3", "overran"),
            ("H H T(c0) H", 3, "refuses", "refused"),
        ],
    );
    table.trims(
        |terms| (terms.keep_task, terms.start_on) = (false, vec![Role::Human]),
        &[
            ("S H A H A", 4, "0 3 4", ""),
            ("S H A H A", 2, "refuses", ""),
            ("A H", 2, "1", ""),
            ("Sum A", 2, "refuses", "refused"),
            ("A", 0, "0", "over-budget"),
        ],
    );
    table.trims(
        |terms| terms.end_on = vec![Role::Human],
        &[
            ("H A H A", 9, "0 1 2", ""),
            ("H A H A", 9, "2", "wasteful"),
            ("H A(c1) T(c1)+H A", 9, "0", "task-lost wasteful"),
            ("S A", 9, "refuses", ""),
        ],
    );
    table.trims(
        |terms| terms.end_on = vec![Role::System],
        &[("S H", 1, "0", "")],
    );
    table.trims(
        |terms| (terms.end_on, terms.pins) = (vec![Role::Human], vec![1]),
        &[("H A", 9, "refuses", "")],
    );
    table.trims(
        |terms| (terms.strategy, terms.keep_system) = (Strategy::First, false),
        &[
            ("S H A H A", 3, "0 1 2", ""),
            ("S H A H A", 3, "0 1", "wasteful"),
            ("S H A H A", 2, "1", "system-lost wasteful"),
            ("S H A H A", 1, "refuses", ""),
        ],
    );
    table.trims(
        |terms| (terms.strategy, terms.start_on) = (Strategy::First, vec![Role::Ai]),
        &[
            ("S H A H", 2, "refuses", "refused"),
            ("S H H", 9, "refuses", ""),
        ],
    );
    table.trims(
        |terms| (terms.strategy, terms.end_on) = (Strategy::First, vec![Role::Human]),
        &[("S A", 9, "refuses", "")],
    );
    table.trims(
        |terms| terms.step = 3,
        &[
            ("H H H H H H", 5, "3 4 5", ""),
            ("H H H H H H", 5, "4 5", "wasteful"),
            ("H H H H H H H H H", 5, "6 7 8", ""),
            ("H H H H H H H H H", 5, "7 8", "wasteful"),
        ],
    );
    table.trims(
        |terms| (terms.step, terms.strategy) = (3, Strategy::First),
        &[("H H H H H H", 5, "0 1 2", "wasteful")],
    );
    table.summarizes = true;
    table.trims(
        |_| {},
        &[
            ("H A H A H", 4, "Sum 4", ""),
            ("H A H A H", 4, "Sum Sum 4", "invented"),
            ("H A H", 2, "H 2", "invented"),
        ],
    );
    table.budget_is_wish = true;
    table.trims(|_| {}, &[(LOOP, 3, "0 1 2 3 4 5", "")]);
    insta::assert_snapshot!(table.said);
}

#[test]
fn what_does_not_all_fit_may_be_chosen_among_but_not_wasted() {
    let mut table = Table::default();
    table.trims(
        |_| {},
        &[
            (LOOP, 3, "0 4 5", ""),
            (LOOP, 3, "1 4 5", ""),
            (LOOP, 3, "0 1", "newest-too-large"),
            (LOOP, 2, "1", "system-lost newest-too-large"),
            (LOOP, 3, "0 2 3", "task-lost newest-too-large"),
            (LOOP, 2, "0", "emptied"),
            (LOOP, 1, "0", ""),
            ("S H A", 2, "0 1", ""),
            ("S H A", 3, "0 1", "newest-lost needless-change"),
            ("S H", 1, "", ""),
            ("A(c1) T(c1)", 1, "", ""),
            ("H A H A(c1) T(c1)", 2, "2", "newest-too-large"),
            ("H A(c1)", 2, "0", "newest-lost needless-change"),
            ("H A(c1) T(c1) T(c1)", 9, "0 1 3", ""),
            ("H A(c1) T(c1) T(c2)", 9, "0 3", "wasteful"),
            ("H A(c1) T(c1) T(c2)", 9, "0", "newest-lost wasteful"),
            ("H A(c1,c2) T(c1) T(c1) T(c2)", 9, "0 1 3 4", ""),
            (LOOP, 6, "refuses", "refused"),
            ("H A(c1,c2) T(c2) T(c2)", 9, "0", "wasteful"),
            ("H A(c1,c2) T(c2)", 9, "0", "newest-lost needless-change"),
            ("H A(c1)", 2, "refuses", "refused"),
            ("", 0, "refuses", "refused"),
            ("H", 1, "0=A", "altered task-lost needless-change"),
        ],
    );
    table.trims(
        |terms| terms.pins = vec![2],
        &[("H A(c1) T(c1)", 2, "", "")],
    );
    table.trims(
        |terms| terms.keep_task = false,
        &[("S H A(c1) T(c1)", 2, "0", "emptied")],
    );
    table.trims(
        |terms| terms.strategy = Strategy::First,
        &[
            ("A(c1) T(c1) H", 1, "", ""),
            ("H A", 1, "", "emptied wasteful"),
        ],
    );
    table.too_many = Some(3);
    table.trims(
        |terms| terms.budget = None,
        &[
            (LOOP, 0, "0 1", "newest-too-large"),
            ("S H", 0, "1", "system-lost"),
            ("S H", 0, "refuses", "refused"),
            (LOOP, 0, "refuses", "refused"),
        ],
    );
    table.summarizes = true;
    table.trims(
        |_| {},
        &[
            (LOOP, 4, "0 Sum 4 5", ""),
            (LOOP, 5, "0 Sum 4 5", "task-lost"),
            (LOOP, 5, "0 4 5", "task-lost"),
            (LOOP, 5, "0~ 4 5", "altered task-lost"),
            (LOOP, 5, "0 4 5~", "altered task-lost"),
            ("Sum H A(c1) T(c1) A(c2) T(c2)", 5, "0 4 5", "task-lost"),
            ("H A H", 2, "Sum", "task-lost newest-lost"),
            ("H T(c0)", 9, "Sum", "task-lost"),
        ],
    );
    insta::assert_snapshot!(table.said);
}

#[test]
fn a_message_is_lost_with_its_text() {
    use {Portion::*, TextFate::*};
    let mut table = Table::default();
    for (fate, input, output, expected) in [
        (
            (2, Results, Gone),
            "H A(c1) T(c1)",
            "0 1 2~",
            "altered newest-lost",
        ),
        ((2, Results, Survives), "H A(c1) T(c1)", "0 1 2~", "altered"),
        // The model has read this result, unlike the next, since debris of its own follows.
        (
            (2, Results, Gone),
            "H A(c1) T(c1) A(c2,c2) T(c2)",
            "0 1 2~",
            "altered",
        ),
        (
            (2, Results, Gone),
            "H A(c1) T(c1) A(c2,c2) T(c2)",
            "0",
            "newest-lost",
        ),
        (
            (2, Results, Gone),
            "H A(c1) T(c1) T(c2)",
            "0 1 2~",
            "altered newest-lost",
        ),
        (
            (2, Results, Gone),
            "H A(c1,c2) T(c1) T(c2)",
            "0 1 2~ 3",
            "altered newest-lost",
        ),
        (
            (2, Results, Gone),
            "H A(c1,c2) T(c1) A T(c2)",
            "0 1 2~ 3 4",
            "altered",
        ),
        (
            (4, Results, Gone),
            "H A(c1,c2) T(c1) A T(c2)",
            "0 1 2 3 4~",
            "altered newest-lost",
        ),
        ((2, Results, Survives), "H A(c1) T(c1)", "0 H", "invented"),
        ((2, Results, Empty), "H A(c1) T(c1)", "0", "newest-lost"),
        ((1, Words, Gone), "H A(c1) T(c1)", "0 1~ 2", "altered"),
        ((0, Words, Gone), "S H", "0~ 1", "altered system-lost"),
        ((0, Words, Survives), "S H", "1~", "altered"),
        ((1, Words, Survives), "S H", "0~", "altered"),
        ((2, Words, Empty), "H A H", "0 1", ""),
        ((1, Words, Empty), "S H", "0", ""),
        // A later message will do for a lost one only if it answers all the same calls.
        ((2, Results, Gone), "H A(c1,c2) T(c1) T(c1,c2)", "0 1 3", ""),
        (
            (2, Results, Gone),
            "H A(c1,c2,c3) T(c1,c2) T(c1,c3)",
            "0 1 2~ 3",
            "altered newest-lost",
        ),
        ((0, Words, Empty), "A(c1)", "", "emptied"),
        (
            (2, Results, Gone),
            "H A(c1) T(c1)+H A",
            "0 1 2~ 3",
            "altered",
        ),
        (
            (2, Words, Gone),
            "H A(c1) T(c1)+H A",
            "0 1 2~ 3",
            "altered task-lost",
        ),
    ] {
        table.fates = vec![fate];
        table.trims(|terms| terms.budget = None, &[(input, 0, output, expected)]);
    }
    insta::assert_snapshot!(table.said);
}

#[test]
fn no_accusation_rests_on_a_guess_or_a_name() {
    const TWICE: &str = "H A(c1) T(c1) A(c1) T(c1) H";
    Table::default().trims(
        |terms| terms.budget = None,
        &[
            ("H A A H", 0, "0 2 1? 3", ""),
            ("H A A H", 0, "0 2 1 3", "reordered"),
            ("H A H", 0, "0 1 1? 2", ""),
            ("H A H", 0, "0 1 1 2", "duplicated"),
            (TWICE, 0, "0 1 4? 5", ""),
            (TWICE, 0, "0 1? 4 5", ""),
            (TWICE, 0, "0 1=A(x) 4=T(x) 5", "altered mispaired"),
            (
                "H A(c1,c2) T(c1) T(c2)",
                0,
                "0 1 2=T(c2) 3=T(c1)",
                "altered mispaired",
            ),
            (
                "H A(c1,c2) T(c1) T(c2)",
                0,
                "0 1=A(c2,c1) 2=T(c2) 3=T(c1)",
                "altered",
            ),
            ("H A(c1,c2) T(c1) T(c2)", 0, "0 1=A(c2,c1) 2 3", "altered"),
            (
                "H A(c1,c2) T(c1) T(c2)",
                0,
                "0 1=A(x,y) 2=T(y) 3=T(x)",
                "altered mispaired",
            ),
            (
                "H A(c1,c2) T(c1,c2)",
                0,
                "0 1=A(x,y) 2=T(y,x)",
                "altered mispaired",
            ),
            ("H", 0, "0=A", "altered task-lost"),
            ("S H", 0, "0=A 1", "altered system-lost"),
            ("S H", 0, "0=H 1", "altered"),
            (
                "H A(c1,c2) T(c3,c1) H T(c2) H",
                0,
                "0 1 2=T(c1,c2) 3 5",
                "altered",
            ),
            (
                "H A(c1,c2) T(c1) H T(c2)",
                0,
                "0 1 2=T(c2) 4=T(c1) 3",
                "altered mispaired",
            ),
            (
                "H A(c1,c2) T(c1) H T(c2) H",
                0,
                "0 1=A(x,y) 2=T(x,y) 3 5",
                "altered",
            ),
            (
                "H A(c1,c2,c3) T(c1) H T(c2,c3) H",
                0,
                "0 1=A(x,y,z) 2=T(y,z) 4=T(x) 3 5",
                "altered mispaired",
            ),
            (
                "H A(c1,c2) T(c3,c1) T(c2) H",
                0,
                "0 1=A(x,y) 2=T(z,y) 3=T(x) 4",
                "altered mispaired",
            ),
            ("H T(c0) H", 0, "0 1=T(x) 2", "altered"),
            ("H A(c1,c2) T(c2) H", 0, "0 1=A(x,y) 2=T(y) 3", "altered"),
            ("H A(c1) T(c1,c0) H", 0, "0 1=A(x) 2=T(x,y) 3", "altered"),
            (
                "H A(c1) T(c1,c0) H",
                0,
                "0 2=T(x,y) 3",
                "altered orphan-result",
            ),
            (
                "H A(c1) T(c1,c0) H",
                0,
                "0 2=T(c0,c1) 3",
                "altered orphan-result",
            ),
            ("H A(c1) T(c1,c0) H", 0, "0 2=T(y) 3", "altered"),
            (
                "H A(c1) T(c1,c0) H",
                0,
                "0 2=T(c1) 3",
                "altered orphan-result",
            ),
            (
                "H A(c1,c2) T(c1,c2,c0) H",
                0,
                "0 2=T(c1,y) 3",
                "altered orphan-result",
            ),
            (
                "H A(c1) T(c1) H",
                0,
                "0 1=A(x) 2 3",
                "altered orphan-result unanswered-call",
            ),
        ],
    );
}

#[test]
fn cutoffs() {
    let mut table = Table::default();
    table.cutoffs(
        |_| {},
        &[
            ("", 1, "", ""),
            ("H A(c1) H T(c1)", 2, "Sum 1 2 3", ""),
            ("H A(c1) H T(c1)", 2, "Sum 2 3", "orphan-result"),
            (LOOP, 2, "0 Sum 1 4 5", ""),
            (LOOP, 2, "Sum 4 5", "system-lost task-lost"),
            (LOOP, 3, "0 Sum 1 4 5", "kept-too-few"),
            (LOOP, 0, "0 Sum 1", "kept-too-few newest-lost"),
            (LOOP, 2, "0 1 2 3 4 5", "no-progress"),
            (LOOP, 3, "0 1 2 3 4 5", ""),
            (LOOP, 2, "refuses", "refused"),
            ("H A S", 1, "Sum 1 2", "task-lost"),
            ("S Sum H A", 2, "0 1 2 3", ""),
            ("H A H T(c0)", 2, "Sum 2 3", ""),
            ("H A H T(c0)", 3, "Sum 2", "kept-too-few"),
        ],
    );
    table.cutoffs(
        |terms| terms.keep_task = false,
        &[(LOOP, 2, "0 Sum 4 5", ""), ("H A", 1, "0 1", "no-progress")],
    );
    table.cutoffs(
        |terms| terms.pins = vec![3],
        &[(LOOP, 2, "0 1 2 3 4 5", "")],
    );
    table.cutoffs(
        |terms| terms.keep = Keep::Tokens(2),
        &[
            ("H A H A H", 0, "Sum 3 4", ""),
            ("H A H A H", 0, "Sum 4", "kept-too-few"),
        ],
    );
    table.cutoffs(
        |terms| (terms.budget, terms.reserve) = (Some(3), 1),
        &[
            ("H A H A H", 4, "Sum 3 4", ""),
            ("H A H A H", 4, "Sum 4", "kept-too-few"),
            ("H A H A H", 4, "Sum 2 3 4", "over-budget"),
            ("H A H", 3, "refuses", "refused"),
            ("H A(c1) T(c1)", 1, "refuses", "refused"),
            ("H H A(c1) T(c1)", 1, "refuses", ""),
            ("H H A(c1) T(c1)", 1, "Sum 1 2 3", "overran"),
            ("Sum Sum H A", 2, "0 1 2 3", "over-budget no-progress"),
        ],
    );
    insta::assert_snapshot!(table.said);
}

#[test]
fn units_are_linked_by_pairs_and_joins() {
    assert_eq!(
        unit_starts(&history("H A +A(c1) H T(c1) T(c1) A(c2) A(c3) T(c3,c2)")),
        [0, 1, 1, 3, 1, 5, 6, 6, 6]
    );
}

#[test]
fn levels_can_be_changed() {
    let mut violations = vec![
        rules::WASTEFUL.broken(""),
        rules::ALTERED.broken(""),
        rules::EMPTIED.broken(""),
        rules::REFUSED.broken("").as_warning(),
    ];
    Levels {
        allow: vec!["emptied".into(), "altered".into()],
        deny: vec!["wasteful".into(), "altered".into()],
    }
    .apply(&mut violations);
    let levels: Vec<_> = violations
        .iter()
        .map(|violation| (violation.rule.name, violation.level))
        .collect();
    assert_eq!(
        levels,
        [
            ("wasteful", Level::Error),
            ("altered", Level::Error),
            ("refused", Level::Warning)
        ]
    );
}

#[test]
fn the_notation_refuses_what_is_no_message() {
    for word in [
        "X", "T", "T()", "A(c1", "A(c1,)", "A((c1))", "H(c1)", "H+H", "A(c1)+H", "++A",
    ] {
        assert_eq!(
            parse_notation(&format!("H {word}")).unwrap_err().index,
            1,
            "{word}"
        );
    }
}

#[test]
fn a_violation_is_explained_with_its_cure_and_the_providers_words() {
    let mut violation = rules::ORPHAN_RESULT.at(1, "no call");
    assert_eq!(violation.explained(), "no call");
    violation.cure = Some("drop it");
    for (is_certain, expected) in [
        (true, r#"no call; drop it (the API says "no")"#),
        (false, r#"no call; drop it (the API may say "no")"#),
    ] {
        let words = "no";
        violation.quote = Some(Quote { words, is_certain });
        assert_eq!(violation.explained(), expected);
    }
}
