//! Puts a contender's answer before the oracle.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use trimcheck_oracle::{
    self as oracle, Adjacency, CutoffTerms, Keep, Origin, Outcome, Output, Terms, Trial, TrimTerms,
    Violation,
};

use crate::history::Message;

/// One timed call, in the shape that the Python and JavaScript contenders print too.
#[derive(Deserialize, Serialize)]
pub struct Answer {
    pub name: String,
    pub seconds: f64,
    /// If so, `budget` is the wish for the tail, and the rest is left to a summary.
    pub is_cutoff: bool,
    /// Each message's cost by the contender's own counter.
    pub costs: Vec<u64>,
    pub budget: u64,
    pub kept: Vec<usize>,
}

impl Answer {
    pub fn broken_rules(&self, history: &[Message]) -> BTreeSet<&'static str> {
        let input: Vec<_> = history.iter().map(Message::for_oracle).collect();
        let weigh = |indices: &[usize]| indices.iter().map(|&i| u128::from(self.costs[i])).sum();
        let terms = if self.is_cutoff {
            Terms::Cutoff(CutoffTerms::new(Keep::Tokens(self.budget)))
        } else {
            Terms::Trim(TrimTerms::new(self.budget))
        };
        let messages = self.kept.iter().map(|&i| input[i].clone()).collect();
        let origins = self.kept.iter().map(|&i| Origin::Same(i)).collect();
        let output = Output::new(messages, origins, weigh(&self.kept));
        names(&Trial::new(&input, &terms, &weigh).judge(&Outcome::Returned(output)))
    }
}

/// The rules that a history breaks by itself.
pub fn check(history: &[Message]) -> BTreeSet<&'static str> {
    let messages: Vec<_> = history.iter().map(Message::for_oracle).collect();
    names(&oracle::check(&messages, Adjacency::Required))
}

fn names(violations: &[Violation]) -> BTreeSet<&'static str> {
    violations.iter().map(|found| found.rule.name).collect()
}
