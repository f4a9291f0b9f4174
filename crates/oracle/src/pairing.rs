//! Which result belongs to which call.

use std::hash::Hash;

use foldhash::{HashMap, HashMapExt};

use crate::message::Message;

pub(crate) struct Call<'a, Id> {
    pub id: &'a Id,
    pub index: usize,
    /// The message with its first result.
    pub answered_at: Option<usize>,
    /// Its AI message has used this id before.
    pub repeats_id: bool,
}

pub(crate) struct Paired<'a, Id> {
    pub id: &'a Id,
    pub index: usize,
    /// The message with the nearest earlier call of this id.
    pub call_index: Option<usize>,
    /// That call had a result already.
    pub is_second: bool,
    /// Nothing but results stands between that AI message and this one.
    pub adjacent: bool,
}

pub(crate) struct Pairing<'a, Id> {
    pub calls: Vec<Call<'a, Id>>,
    pub answers: Vec<Paired<'a, Id>>,
    /// For each message, where it begins, counting joined messages without results as one.
    pub head: Vec<usize>,
    /// The head of the AI message that has nothing after it but its own results.
    pub trailing: Option<usize>,
}

impl<'a, Id: Eq + Hash> Pairing<'a, Id> {
    pub fn of(history: &'a [Message<Id>]) -> Self {
        let mut pairer = Pairer::new(history.len());
        for message in history {
            pairer.add(message, |id| id);
        }
        pairer.pairing
    }

    pub fn is_trailing(&self, call: &Call<Id>) -> bool {
        self.trailing == Some(self.head[call.index])
    }
}

/// Pairs a history one message at a time.
pub(crate) struct Pairer<'a, Id> {
    /// Of the messages so far.
    pub pairing: Pairing<'a, Id>,
    nearest: HashMap<&'a Id, usize>,
    last_non_result: Option<usize>,
}

impl<'a, Id: Eq + Hash> Pairer<'a, Id> {
    pub fn new(len: usize) -> Self {
        Self {
            pairing: Pairing {
                calls: Vec::with_capacity(len),
                answers: Vec::with_capacity(len),
                head: Vec::with_capacity(len),
                trailing: None,
            },
            nearest: HashMap::with_capacity(len.min(1 << 16) / 2),
            last_non_result: None,
        }
    }

    pub fn add<'m, Held>(
        &mut self,
        message: &'m Message<Held>,
        id_of: impl Fn(&'m Held) -> &'a Id,
    ) {
        let Pairing {
            calls,
            answers,
            head,
            trailing,
        } = &mut self.pairing;
        let (index, nearest) = (head.len(), &mut self.nearest);
        let continues = index > 0 && message.joins && message.results.is_empty();
        head.push(if continues { head[index - 1] } else { index });

        let mut answers_trailing = false;
        for id in message.results.iter().map(&id_of) {
            let mut answer = Paired {
                id,
                index,
                call_index: None,
                is_second: false,
                adjacent: false,
            };
            if let Some(&position) = nearest.get(id) {
                let call = &mut calls[position];
                answer.call_index = Some(call.index);
                answer.is_second = call.answered_at.is_some();
                answer.adjacent = self.last_non_result == Some(head[call.index]);
                answers_trailing |= *trailing == Some(head[call.index]);
                call.answered_at.get_or_insert(index);
            }
            answers.push(answer);
        }
        for id in message.calls.iter().map(&id_of) {
            let repeats_id = nearest
                .get(id)
                .is_some_and(|&it| head[calls[it].index] == head[index]);
            if !repeats_id {
                nearest.insert(id, calls.len());
            }
            calls.push(Call {
                id,
                index,
                answered_at: None,
                repeats_id,
            });
        }

        if !message.calls.is_empty() {
            *trailing = Some(head[index]);
        } else if *trailing != Some(head[index]) && !(answers_trailing && message.is_only_results())
        {
            *trailing = None;
        }
        if !message.is_only_results() {
            self.last_non_result = Some(head[index]);
        }
    }
}
