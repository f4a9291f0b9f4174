//! Raw bytes into the JSON reader, and back out.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Err(why) = trimcheck_harness::fuzz::parse_holds(bytes) {
        panic!("{why}");
    }
});
