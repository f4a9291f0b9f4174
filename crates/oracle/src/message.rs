use smallvec::SmallVec;

/// Who a message is from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Role {
    /// A system or developer message.
    System,
    /// The user's message, without results.
    Human,
    /// The model's message, with or without calls.
    Ai,
    /// A message that holds results.
    Tool,
    /// A summary of earlier messages. It is sent as a human message, but is never the task.
    Summary,
}

/// The call ids or result ids of one message.
pub type Ids<Id> = SmallVec<[Id; 2]>;

/// All that the rules know about a message.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Message<Id> {
    /// Who it is from.
    pub role: Role,
    /// The calls it makes.
    pub calls: Ids<Id>,
    /// The calls it answers.
    pub results: Ids<Id>,
    /// Whether it holds the user's own words beside results.
    pub user_content: bool,
    /// Whether it stays or goes with the message before it. Joined messages without results count
    /// as one AI message.
    pub joins: bool,
}

impl<Id> Message<Id> {
    /// A message with no calls and no results.
    pub fn new(role: Role) -> Self {
        Self {
            role,
            calls: Ids::new(),
            results: Ids::new(),
            user_content: false,
            joins: false,
        }
    }

    /// An AI message that makes these calls.
    pub fn calling(ids: impl IntoIterator<Item = Id>) -> Self {
        Self {
            calls: ids.into_iter().collect(),
            ..Self::new(Role::Ai)
        }
    }

    /// A tool message that answers these calls.
    pub fn answering(ids: impl IntoIterator<Item = Id>) -> Self {
        Self {
            results: ids.into_iter().collect(),
            ..Self::new(Role::Tool)
        }
    }

    /// The same message with other ids.
    pub fn map_ids<'a, To>(&'a self, mut rename: impl FnMut(&'a Id) -> To) -> Message<To> {
        Message {
            role: self.role,
            calls: self.calls.iter().map(&mut rename).collect(),
            results: self.results.iter().map(&mut rename).collect(),
            user_content: self.user_content,
            joins: self.joins,
        }
    }

    /// Whether it holds the user's own words, and so can be the task.
    pub fn is_human(&self) -> bool {
        self.role == Role::Human || self.user_content
    }

    pub(crate) fn is_only_results(&self) -> bool {
        !self.results.is_empty() && self.calls.is_empty() && !self.is_human()
    }

    /// An empty list asks for nothing.
    pub(crate) fn is_one_of(&self, roles: &[Role]) -> bool {
        let matches = |&role: &Role| {
            role == self.role
                || (role == Role::Human && (self.user_content || self.role == Role::Summary))
        };
        roles.is_empty() || roles.iter().any(matches)
    }

    /// Open calls are no end that anyone asks for.
    pub(crate) fn ends_as(&self, roles: &[Role]) -> bool {
        roles.is_empty() || (self.is_one_of(roles) && self.calls.is_empty())
    }
}
