//! The laws, on real requests. `.ci/formats` runs this with `RECORDINGS` set to their folder.

use trimcheck_formats::{Document, Settings, Tokenizer, count};
use trimcheck_zoo::laws;

#[test]
#[ignore = "needs recorded requests, which are not in the repository"]
fn the_laws_hold_on_recorded_requests() {
    let folder = std::env::var("RECORDINGS").expect("RECORDINGS names the folder");
    let mut rows = 0u64;
    for name in [
        "anthropic",
        "bedrock_converse",
        "gemini",
        "openai_chat",
        "openai_responses",
        "transcripts_openai_chat",
    ] {
        let file = std::fs::read_to_string(format!("{folder}/{name}.jsonl")).unwrap();
        for (line, row) in (1..).zip(file.lines()) {
            let document = Document::parse(row).unwrap();
            let history = document.history(&Settings::default()).unwrap();
            let count = count(&history, &Tokenizer::Approx.into());
            for eighths in 1..=8 {
                let budget = count.overhead + (count.tokens - count.overhead) * eighths / 8;
                let option_bits = (rows * 8 + eighths).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 16;
                laws::edits_hold(history.format(), row, budget, option_bits)
                    .unwrap_or_else(|law| panic!("{name}:{line}: {law}"));
            }
            rows += 1;
        }
    }
    assert!(rows > 1000);
}
