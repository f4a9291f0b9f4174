//! Core's cutoff against the oracle and the model.
#![no_main]

libfuzzer_sys::fuzz_target!(|case: trimcheck_cases::CutoffCase| {
    if let Err(why) = trimcheck_zoo::fuzz::core_holds(&case.0) {
        panic!("{why}");
    }
});
