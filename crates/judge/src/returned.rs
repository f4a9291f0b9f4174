//! Each kind of answer, as the history that it stands for.

use trimcheck_cases::Entry;
use trimcheck_formats::{Document, ReadError};
use trimcheck_oracle::{Message, Origin, Role, Terms};

use crate::answer::Breakdown::{self, Malformed};
use crate::conversation::{Builder, Conversation, Writer, after_reasoning};
use crate::identify::{self, Identity};
use crate::list::List;

/// The message of the violation when a trim is answered as if it were a cutoff.
pub const INDEX_FOR_TRIM: &str = "the target answered a trim with an index";

/// An output, and what is known of where its messages came from.
pub(crate) type Returned = Result<(Conversation, Identity), Breakdown>;

/// The input, to which an answer refers.
#[derive(Clone, Copy)]
pub(crate) struct Given<'a> {
    pub input: &'a Conversation,
    pub writer: Option<Writer>,
}

impl Given<'_> {
    /// The messages at `keep`, and a summary with this position and cost.
    pub fn kept(self, keep: Vec<usize>, summary: Option<(usize, u64)>) -> Returned {
        self.holds(keep.iter())?;
        let left = self.input.of_only(&keep);
        let mut origins: Vec<_> = keep.iter().copied().map(Origin::Same).collect();
        let Some((position, cost)) = summary else {
            return Ok((left, Identity::Origins(origins)));
        };
        let mut entries = left.entries;
        if position > entries.len() {
            let why = format!("the summary is at {position}, beyond what the target keeps");
            return Err(Malformed(why));
        }
        entries.insert(position, Entry::new(Message::new(Role::Summary)));
        entries[position].cost = cost;
        origins.insert(position, Origin::New);
        self.with_json(entries, origins)
    }

    pub fn cut_off(self, index: usize, terms: &Terms) -> Returned {
        let (entries, len) = (self.input.entries.iter(), self.input.entries.len());
        if matches!(terms, Terms::Trim(_)) {
            return Err(Malformed(INDEX_FOR_TRIM.into()));
        } else if index > len {
            let why = format!("the cutoff is {index}, and the history ends at {len}");
            return Err(Malformed(why));
        }
        let prompt = entries.take_while(|it| it.role() == Role::System).count();
        let keep = (0..prompt).chain(index.max(prompt)..len).collect();
        self.kept(keep, (index > prompt).then_some((prompt, 1)))
    }

    pub fn outlined(self, entries: Vec<Entry>) -> Returned {
        let origins = identify::by_marker(&self.input.entries, &entries);
        self.with_json(entries, origins)
    }

    /// Messages as JSON. They have no outlines until they are read and traced.
    pub fn written(self, messages: &[String], sources: Vec<Option<usize>>) -> Returned {
        if self.writer.is_none() {
            let why = "the target answered in JSON, but its contract names no format";
            return Err(Malformed(why.into()));
        }
        self.holds(sources.iter().flatten())?;
        let document = Document::from_messages(messages).map_err(|it| self.unreadable(it))?;
        let output = Conversation {
            entries: Vec::new(),
            list: Some(List::new(document)),
            is_real: true,
        };
        Ok((output, Identity::Sources(sources)))
    }

    pub fn unreadable(self, error: ReadError) -> Breakdown {
        let (format, cause) = (self.writer.map(|it| it.0).unwrap_or_default(), error.cause);
        Malformed(format!("the output is not in the format {format}: {cause}"))
    }

    fn holds<'i>(self, mut indices: impl Iterator<Item = &'i usize>) -> Result<(), Breakdown> {
        let len = self.input.entries.len();
        let why = |at| format!("the target keeps index {at}, and the history ends at {len}");
        let outside = indices.find(|&&at| at >= len);
        outside.map_or(Ok(()), |at| Err(Malformed(why(at))))
    }

    /// A message of the input keeps its JSON, and a new or edited outline is given some. A real
    /// message cannot be written from its outline, so it stays as it is.
    fn with_json(self, entries: Vec<Entry>, origins: Vec<Origin>) -> Returned {
        let (mut builder, given) = (Builder::new(self.writer), &self.input.entries);
        let reasoned = std::cell::LazyCell::new(|| after_reasoning(given).collect::<Vec<_>>());
        for (mut entry, &origin) in entries.into_iter().zip(&origins) {
            match origin {
                Origin::Edited(at) if !self.input.is_real => builder.compose(entry, reasoned[at]),
                Origin::Same(at) | Origin::Edited(at) => builder.copy(entry, self.input, at),
                Origin::New => {
                    entry.traits.provider_ids = given.iter().any(|it| it.traits.provider_ids);
                    entry.traits.many_tools = given.iter().any(|it| it.traits.many_tools);
                    builder.compose(entry, false);
                }
            }
        }
        let left = builder.finish().map_err(|error| self.unreadable(error))?;
        Ok((left, Identity::Origins(origins)))
    }
}
