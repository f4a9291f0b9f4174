//! Core over an agent's many turns, against the oracle and the model.
#![no_main]

libfuzzer_sys::fuzz_target!(|case: trimcheck_cases::TurnsCase| {
    if let Err(why) = trimcheck_zoo::fuzz::core_holds(&case.0) {
        panic!("{why}");
    }
});
