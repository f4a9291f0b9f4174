//! What core needs to know about a message.

use std::hash::Hash;

/// Who a message is from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// A system or developer message.
    System,
    /// A message from the user that holds no tool results.
    Human,
    /// A message from the model, with or without calls.
    Ai,
    /// A message that holds tool results, whatever role the provider sends it under.
    Tool,
    /// A summary of earlier messages. It is sent as a human message, but is never the task.
    Summary,
}

/// A view of the caller's own message type.
pub trait Message {
    /// What links a result to its call, usually `str`.
    type Id: Hash + Eq + ?Sized;

    /// Who the message is from.
    fn role(&self) -> Role;

    /// The ids of the calls it makes. Leave out those that the provider's server answers itself.
    fn calls(&self) -> impl Iterator<Item = &Self::Id>;

    /// The ids of the calls it answers.
    fn results(&self) -> impl Iterator<Item = &Self::Id>;

    /// Whether a message with results also holds the user's own words. It can then be the task,
    /// and is never dropped as debris.
    fn has_user_content(&self) -> bool {
        false
    }

    /// Whether it stays or goes with the message before it, as a call does with the reasoning item
    /// that led to it. Joined messages without results count as one AI message.
    fn joins_previous(&self) -> bool {
        false
    }
}

pub(crate) fn is_human(message: &impl Message) -> bool {
    message.role() == Role::Human || message.has_user_content()
}

/// An empty list admits every message.
pub(crate) fn has_any_role(message: &impl Message, roles: &[Role]) -> bool {
    let is_sent_as_human = || is_human(message) || message.role() == Role::Summary;
    roles.is_empty()
        || roles.contains(&message.role())
        || (roles.contains(&Role::Human) && is_sent_as_human())
}

/// A message with calls is no end, as they would be left open. An empty list admits every message.
pub(crate) fn may_end(message: &impl Message, roles: &[Role]) -> bool {
    has_any_role(message, roles) && (roles.is_empty() || message.calls().next().is_none())
}
