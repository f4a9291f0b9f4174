//! What the user says about a request.

use trimcheck_cases::{Feature, Features, IdStyle, Layout};

use crate::dialects;
use crate::format::Format;
use crate::recipient::{Demand, Provider, Stance};

/// What the user says about a request, over what it says itself.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The format, if it is not to be recognized from the content.
    pub format: Option<Format>,
    /// Whose rules apply.
    pub provider: Option<Provider>,
    /// The model, for the rules that depend on it.
    pub model: Option<String>,
}

impl Settings {
    /// The format's layout for this provider. Of those that speak OpenAI chat, only some want
    /// their reasoning back, some take one system message alone, and Mistral has ids of its own.
    pub fn layout(&self) -> Layout {
        let (format, model) = (self.format.unwrap_or_default(), self.model.as_deref());
        let mut layout = format.layout();
        let recipient = dialects::recipient(format, self.provider, model.unwrap_or_default());
        if recipient.is_deepseek()
            || recipient.stance(Demand::ReasoningWithCalls) == Stance::Rejected
        {
            layout.holds = layout.holds.with(Feature::Thinking);
        }
        if recipient.stance(Demand::SystemFirst) == Stance::Rejected {
            let later = Features::from_slice(&[Feature::ManySystem, Feature::MidSystem]);
            layout.holds = layout.holds.without(later);
        }
        if recipient.is_mistral() {
            layout.id_style = IdStyle("", 9);
        }
        layout
    }
}

impl From<Format> for Settings {
    fn from(format: Format) -> Self {
        Self {
            format: Some(format),
            ..Self::default()
        }
    }
}
