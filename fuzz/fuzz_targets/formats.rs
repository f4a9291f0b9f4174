//! The file commands on a generated request in any format.
#![no_main]

libfuzzer_sys::fuzz_target!(|case: trimcheck_zoo::fuzz::FormatCase| {
    if let Err(why) = case.holds() {
        panic!("{why}");
    }
});
