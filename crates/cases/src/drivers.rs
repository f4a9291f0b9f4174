//! The generator as proptest and fuzzers take it.

use arbitrary::{Arbitrary, Unstructured};

use crate::ask::Ask;
use crate::case::Case;
use crate::generate::Profile;

/// Cases for proptest. It shrinks the generator's decisions towards 0, the simplest.
#[cfg(feature = "proptest")]
pub fn strategy(profile: Profile, ask: Ask) -> impl proptest::strategy::Strategy<Value = Case> {
    use proptest::prelude::{Strategy, any, prop};
    let decisions = prop::collection::vec(any::<u8>(), 0..1024);
    decisions.prop_map(move |bytes| profile.case(&mut Unstructured::new(&bytes), &ask))
}

/// Any history, and a trim with any options.
#[derive(Clone, Debug)]
pub struct TrimCase(pub Case);

/// Any history, and a cutoff with any options.
#[derive(Clone, Debug)]
pub struct CutoffCase(pub Case);

/// An agent's run of up to 40 steps, with either operation.
#[derive(Clone, Debug)]
pub struct TurnsCase(pub Case);

impl Arbitrary<'_> for TrimCase {
    fn arbitrary(bytes: &mut Unstructured) -> arbitrary::Result<Self> {
        Ok(Self(Profile::everything().case(bytes, &Ask::AnyTrim)))
    }
}

impl Arbitrary<'_> for CutoffCase {
    fn arbitrary(bytes: &mut Unstructured) -> arbitrary::Result<Self> {
        Ok(Self(Profile::everything().case(bytes, &Ask::AnyCutoff)))
    }
}

impl Arbitrary<'_> for TurnsCase {
    fn arbitrary(bytes: &mut Unstructured) -> arbitrary::Result<Self> {
        let turns = Some(bytes.int_in_range(1..=40)?);
        Ok(Self(
            Profile {
                turns,
                ..Profile::everything()
            }
            .case(bytes, &Ask::Anything),
        ))
    }
}
