//! What a message has that the notation does not show. The survey of features, the shrinker and
//! case files all work from this one table.

use crate::features::Feature;

/// One field of [`Traits`].
#[derive(Clone, Copy, Debug)]
pub struct Trait {
    /// What case files call it.
    pub name: &'static str,
    /// What a history with such a message has.
    pub feature: Feature,
    /// The field.
    pub flag: fn(&mut Traits) -> &mut bool,
}

macro_rules! traits {
    ($($field:ident = $name:literal, $feature:ident, $meaning:literal;)*) => {
        /// What a message has that the notation does not show.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct Traits {
            $(#[doc = $meaning] pub $field: bool,)*
        }

        impl Trait {
            /// Every trait.
            pub const ALL: &[Self] =
                &[$(Self { name: $name, feature: Feature::$feature, flag: |it| &mut it.$field }),*];
        }
    };
}

traits! {
    empty = "empty", EmptyText, "Its text is empty.";
    non_ascii = "non-ascii", NonAscii, "Its text is not ASCII.";
    large_arguments = "large-arguments", LargeArguments, "Its bulk is in its calls' arguments, not in its text.";
    thinking = "thinking", Thinking, "It holds the model's reasoning.";
    server_tool = "server-tool", ServerTools, "It holds a call that the provider's server answered.";
    approval = "approval", Approvals, "Its first call needs the user's approval. Once laid out, it asks for or grants that.";
    invalid_call = "invalid-call", InvalidCalls, "Its last call has arguments that are not JSON.";
    parts = "parts", Parts, "Its content is a list of parts.";
    image = "image", Images, "It holds an image.";
    call_text = "call-text", CallText, "It has text beside its calls, even at a cost of 1.";
    many_tools = "many-tools", ManyTools, "Each call of its history goes to the tool that its id picks.";
    provider_ids = "provider-ids", ProviderIds, "All ids of its history are in the provider's style.";
    failed = "failed", ErrorResults, "Its first result is an error.";
    denied = "denied", DeniedResults, "Its first result says that the user denied the call.";
    cache_marker = "cache-marker", CacheMarkers, "It carries a marker for the prompt cache.";
    compaction = "compaction", Compaction, "It is a summary that the provider made.";
    pause = "pause", Pending, "Over many turns, the target is called after it, although calls are still open.";
    cut_off_call = "cut-off-call", CutOffCalls, "In a script, it reaches the length limit inside its last call.";
    unknown_tool = "unknown-tool", UnknownTools, "In a script, its last call goes to a tool that does not exist.";
    empty_reply = "empty-reply", EmptyReplies, "In a script, it says nothing.";
    broken_stream = "broken-stream", BrokenStreams, "In a script, its stream breaks the first time.";
    rate_limit = "rate-limit", RateLimits, "In a script, the first request for it gets a 429.";
    server_error = "server-error", ServerErrors, "In a script, the first request for it gets a 500.";
}

impl Trait {
    /// The one that case files call so.
    ///
    /// # Errors
    ///
    /// If there is none.
    pub fn named(name: &str) -> Result<&'static Self, String> {
        let known = Self::ALL.iter().find(|it| it.name == name);
        known.ok_or_else(|| format!("{name:?} is no trait"))
    }
}

impl Traits {
    /// Those that are set.
    pub fn iter(mut self) -> impl Iterator<Item = &'static Trait> {
        Trait::ALL.iter().filter(move |it| *(it.flag)(&mut self))
    }
}
