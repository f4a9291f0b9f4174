//! What images, documents, sound and video cost.

mod support;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use proptest::prelude::*;
use support::settings;
use trimcheck_formats::Format::{
    self, AiSdk, Anthropic, Bedrock, Gemini, LangChain, OpenAiChat, OpenAiResponses,
};
use trimcheck_formats::{Count, Counting, Document, count};

fn counted(format: Format, model: &str, block: &str) -> Count {
    let request = match format {
        Gemini => format!(r#"[{{"parts":[{block}]}}]"#),
        LangChain => format!(r#"[{{"type":"human","content":[{block}]}}]"#),
        _ => format!(r#"[{{"role":"user","content":[{block}]}}]"#),
    };
    let document = Document::parse(&request).unwrap();
    count(
        &document.history(&settings(format, model)).unwrap(),
        &Counting::default(),
    )
}

fn inline(model: &str, media_type: &str, bytes: &[u8]) -> Count {
    let data = URL_SAFE_NO_PAD.encode(bytes);
    counted(
        Gemini,
        model,
        &format!(r#"{{"inlineData":{{"mimeType":"{media_type}","data":"{data}"}}}}"#),
    )
}

#[test]
fn a_text_file_costs_its_text_in_every_format() {
    let text = "Many words? ".repeat(2000);
    let numbers = format!("{:?}", text.as_bytes());
    let plain = counted(OpenAiChat, "gpt-4o", &format!("\"{text}\"")).messages[0];
    #[rustfmt::skip]
    let blocks = [
        (OpenAiChat, r#"{"type":"file","file":{"file_data":"data:text/plain;base64,ENCODED"}}"#),
        (OpenAiResponses, r#"{"type":"input_file","filename":"a.md","file_data":"ENCODED"}"#),
        (Anthropic, r#"{"type":"document","source":{"type":"base64","media_type":"text/plain","data":"ENCODED"}}"#),
        (Anthropic, r#"{"type":"document","source":{"type":"text","media_type":"text/plain","data":"CLEAR"}}"#),
        (Bedrock, r#"{"document":{"format":"txt","name":"a","source":{"bytes":"ENCODED"}}}"#),
        (Bedrock, r#"{"document":{"format":"txt","name":"a","source":{"text":"CLEAR"}}}"#),
        (Gemini, r#"{"inline_data":{"mime_type":"application/json","data":"ENCODED"}}"#),
        (LangChain, r#"{"type":"file","mime_type":"text/csv","base64":"ENCODED"}"#),
        (LangChain, r#"{"type":"file","source_type":"text","text":"CLEAR"}"#),
        (LangChain, r#"{"type":"text-plain","mime_type":"text/plain","base64":"ENCODED"}"#),
        (AiSdk, r#"{"type":"file","mediaType":"text/plain","data":"ENCODED"}"#),
        (AiSdk, r#"{"type":"file","mediaType":"text/plain","data":"CLEAR"}"#),
        (AiSdk, r#"{"type":"file","mediaType":"text/plain","data":"data:text/plain,CLEAR"}"#),
        (AiSdk, r#"{"type":"file","mediaType":"text/plain","data":{"type":"text","text":"CLEAR"}}"#),
        (AiSdk, r#"{"type":"file","mediaType":"text/plain","data":{"type":"Buffer","data":NUMBERS}}"#),
    ];
    for (format, block) in blocks {
        let filled = block.replace("ENCODED", &STANDARD.encode(&text));
        let filled = filled.replace("CLEAR", &text).replace("NUMBERS", &numbers);
        let count = counted(format, "gpt-4o", &filled);
        assert!(
            (plain..plain + 150).contains(&count.messages[0]),
            "{count:?} {block}"
        );
        assert!(count.is_estimate && !count.is_lower_bound, "{block}");
    }
}

#[test]
fn an_image_costs_by_its_size_and_not_by_its_bytes() {
    for (model, (width, height), detail, cost) in [
        ("gpt-4o", (1024u32, 1024u32), "auto", 85 + 4 * 170),
        ("gpt-4o", (1024, 1024), "low", 85),
        ("gpt-4o-mini", (1024, 1024), "low", 2833),
        ("gpt-5", (1024, 1024), "auto", 70 + 4 * 140),
        ("gpt-4.1-mini", (2048, 2048), "auto", 6636),
        ("gpt-5.4", (2048, 2048), "low", 4916),
        ("gpt-5.4", (2048, 2048), "auto", 3000),
        ("gpt-5.5", (2048, 2048), "auto", 4916),
        ("gpt-5.6-sol", (4000, 3000), "auto", 14_100),
        ("gpt-6-astra", (4096, 512), "high", 2458),
        ("claude-sonnet-4-5", (1024, 1024), "auto", 37 * 37 + 4),
        ("claude-sonnet-4-5", (4000, 3000), "auto", 1568 + 4),
        ("claude-opus-4-7", (4000, 3000), "auto", 4784 + 4),
        ("gemini-2.5-pro", (1024, 1024), "auto", 4 * 258),
        ("gemini-3-pro", (1024, 1024), "auto", 1120),
        ("gemini-3-pro", (1024, 1024), "ultra_high", 2240),
        ("pixtral-large", (2048, 2048), "auto", 65 * 64 + 4),
    ] {
        let header = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR".as_slice();
        let png = STANDARD.encode(
            [
                header,
                &width.to_be_bytes(),
                &height.to_be_bytes(),
                &vec![0; 1 << 19],
            ]
            .concat(),
        );
        let block = format!(
            r#"{{"type":"image_url","image_url":{{"url":"data:image/png;base64,{png}","detail":"{detail}"}}}}"#
        );
        let bare = counted(OpenAiChat, model, "").tokens;
        assert_eq!(
            counted(OpenAiChat, model, &block).tokens - bare,
            cost,
            "{model} {detail}"
        );
    }
}

#[test]
fn sound_and_video_cost_by_their_length_or_else_their_size() {
    let wav = [
        b"RIFF\0\0\0\0WAVEfmt \x10\0\0\0\x01\0\x01\0".as_slice(),
        &8000u32.to_le_bytes(),
        &8000u32.to_le_bytes(),
        &vec![0; 79_000],
    ]
    .concat();
    let mp4 = [
        b"\0\0\0\x08ftyp\0\0\0\x6cmvhd".as_slice(),
        &[0; 12],
        &1000u32.to_be_bytes(),
        &60_000u32.to_be_bytes(),
    ]
    .concat();
    for (media_type, bytes, cost) in [
        ("audio/wav", wav, 10 * 32),
        ("audio/mp4", mp4.clone(), 60 * 32),
        ("video/mp4", mp4, 60 * 320),
        ("audio/mpeg", vec![0xff; 200_000], 100 * 32),
        ("video/webm", vec![0xff; 125_000], 10 * 320),
    ] {
        assert_eq!(
            inline("gemini-2.5-pro", media_type, &bytes).messages,
            [4 + 100 + cost],
            "{media_type}"
        );
    }
}

#[test]
fn a_file_that_cannot_be_read_is_a_lower_bound_by_its_size() {
    for start in [b"%PDF-1.7\n".as_slice(), b"PK\x03\x04"] {
        let count = inline(
            "",
            "application/octet-stream",
            &[start, &[0xfe; 400_000]].concat(),
        );
        assert!(count.tokens > 100_000 && count.is_lower_bound);
    }
}

proptest! {
    #[test]
    fn any_header_gets_a_price(
        start in prop::sample::select(vec![b"RIFF\0\0\0\0WAVEfmt ".as_slice(), b"\0\0\0\x08ftyp\0\0\0\x6cmvhd\0\0\0\0", b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff", b"GIF89a", b"%PDF-"]),
        rest in prop::collection::vec(any::<u8>(), 0..64),
    ) {
        prop_assert!(inline("prod", "video/mp4", &[start, &rest].concat()).messages[0] > 100);
    }
}

#[cfg(feature = "pdf")]
mod pdf {
    use lopdf::{Object, Stream, dictionary};

    use super::*;

    /// Its pages share one compressed content stream.
    fn pdf(pages: usize, claimed: i64, content: &str) -> Vec<u8> {
        let mut file = lopdf::Document::with_version("1.5");
        let mut stream = Stream::new(dictionary! {}, content.into());
        stream.compress().unwrap();
        let content = file.add_object(stream);
        let font =
            dictionary! {"Type" => "Font", "Subtype" => "Type1", "Encoding" => "WinAnsiEncoding"};
        let page = dictionary! {"Type" => "Page", "Contents" => content, "Resources" => dictionary! {"Font" => dictionary! {"F" => font}}};
        let mut kids: Vec<Object> = (0..pages)
            .map(|_| file.add_object(page.clone()).into())
            .collect();
        kids.push(
            file.add_object(dictionary! {"Type" => "Pages", "Count" => claimed})
                .into(),
        );
        let tree = file.add_object(dictionary! {"Type" => "Pages", "Kids" => kids});
        let root = file.add_object(dictionary! {"Type" => "Catalog", "Pages" => tree});
        file.trailer.set("Root", root);
        let mut bytes = Vec::new();
        file.save_to(&mut bytes).unwrap();
        bytes
    }

    fn cost(model: &str, bytes: &[u8]) -> u64 {
        inline(model, "application/pdf", bytes).messages[0]
    }

    #[test]
    fn it_costs_its_pages_and_their_text() {
        assert_eq!(cost("gemini-3-pro", &pdf(40, 0, "")), 4 + 100 + 40 * 560);
        let text = "many words ".repeat(200);
        let file = pdf(40, 0, &format!("BT /F 9 Tf ({text}) Tj ET"));
        for model in ["gpt-4o", "claude-opus-5"] {
            let words = counted(OpenAiChat, model, &format!("\"{}\"", text.repeat(40))).messages[0];
            let added = cost(model, &file) - cost(model, &pdf(40, 0, ""));
            assert!(
                added.abs_diff(words) < words / 50,
                "{model}: {added} {words}"
            );
        }
    }

    #[test]
    fn a_false_number_of_pages_is_not_believed() {
        assert_eq!(cost("", &pdf(2, 1 << 40, "")), cost("", &pdf(2, 0, "")));
    }

    #[test]
    fn what_inflates_too_far_is_priced_unread() {
        let blank = cost("", &pdf(2000, 0, ""));
        assert_eq!(
            cost("", &pdf(2000, 0, &" ".repeat(3 << 20))),
            blank + 2000 * 3000
        );
        assert!(cost("", &pdf(2000, 0, &" ".repeat(1 << 20))) > blank + 1900 * 3000);
    }

    proptest! {
        #[test]
        fn a_damaged_one_gets_a_price(at: prop::sample::Index, byte: u8) {
            let mut file = pdf(2, 0, "BT /F 9 Tf (words) Tj ET");
            *at.get_mut(&mut file) = byte;
            prop_assert!(cost("", &file) > 100);
        }
    }
}
