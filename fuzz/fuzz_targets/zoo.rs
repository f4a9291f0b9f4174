//! A broken trimmer, named by TRIMCHECK_ZOO. This target must crash, which shows that the others can.
#![no_main]

use trimcheck_zoo::{self as zoo, fuzz};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let name = std::env::var("TRIMCHECK_ZOO").unwrap_or_else(|_| "naive-suffix".into());
    let specimen = zoo::named(&name).expect("TRIMCHECK_ZOO names a specimen of the zoo");
    if let Err(why) = fuzz::zoo_holds(specimen, &fuzz::zoo_case(specimen, bytes)) {
        panic!("{why}");
    }
});
