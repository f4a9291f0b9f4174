//! Raw bytes into the JSON reader, and back out.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Err(why) = trimcheck_zoo::laws::round_trip(bytes) {
        panic!("{why}");
    }
});
