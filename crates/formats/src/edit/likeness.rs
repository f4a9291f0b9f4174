//! Whether an id is another one, mangled. What is in doubt is not: a result under the id of another
//! call, which was cut off, must never be taken for this one's.

/// So many letters and digits in a row are not in two ids by chance.
const DISTINCT: usize = 8;

/// The id without its case and without what sanitizers replace. Numbers stay apart.
pub(super) fn bare(id: &str) -> String {
    let mut bare = String::new();
    for word in words(id) {
        let is_digit = |it: char| it.is_ascii_digit();
        bare.extend((bare.ends_with(is_digit) && word.starts_with(is_digit)).then_some('_'));
        bare.push_str(&word.to_lowercase());
    }
    bare
}

fn words(id: &str) -> impl Iterator<Item = &str> {
    id.split(|it: char| !it.is_alphanumeric())
        .filter(|word| !word.is_empty())
}

/// Whether one id is the other cut short, or with a prefix or a suffix.
pub(super) fn holds_other(one: &str, other: &str) -> bool {
    let (short, long) = if one.len() < other.len() {
        (one, other)
    } else {
        (other, one)
    };
    let letters = |id: &str| bare(id).replace(|it: char| !it.is_alphabetic(), "");
    // A counter is a number of its own, or follows the one letter or word that an id starts with.
    let is_counted = |id| {
        words(id).last().is_some_and(|it: &str| {
            it.trim_start_matches(char::is_alphabetic)
                .bytes()
                .all(|it| it.is_ascii_digit())
                && it.ends_with(|it: char| it.is_ascii_digit())
                && it.len() < 2 * DISTINCT
        })
    };
    let are_counted = letters(short) == letters(long) && is_counted(long);
    let is_set_off = || {
        let (short, long): (Vec<_>, Vec<_>) = (words(short).collect(), words(long).collect());
        let has_digit = short
            .iter()
            .any(|word| word.contains(|it: char| it.is_ascii_digit()));
        has_digit && long.windows(short.len()).any(|it| it == short)
    };
    let is_stretch = || {
        let last = words(short).last().unwrap_or_default();
        (last.len() >= DISTINCT || bare(short).len() >= 2 * DISTINCT)
            && bare(long).contains(&bare(short))
    };
    long.len() <= LONGEST && !are_counted && (is_set_off() || is_stretch())
}

/// Gateways put signatures in ids, and comparing two takes the product of their lengths.
const LONGEST: usize = 8192;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mangled_id_is_known_again_and_the_next_one_is_not() {
        for (one, other, is_same) in [
            ("functions.pay:1", "functions_pay_1", true),
            ("call_Zk3pQ8rT5vWx", "CALL-zk3pq8rt5vwx", true),
            ("call_Zk3pQ8rT5vWx", "call_Zk3pQ8rT5", true),
            ("call_Zk3pQ8rT5vWx", "pQ8rT5vWx", true),
            ("c1", "c1|fc_7", true),
            ("call_1", "toolu_call_1", true),
            ("call_1_12", "call_11_2", false),
            ("call_1", "call_10", false),
            ("call_1", "call_1_0", false),
            ("call", "call_a", false),
            ("functions.pay:1", "functions.pay:12", false),
            (
                "functions.get_the_weather:1",
                "functions.get_the_weather:12",
                false,
            ),
            ("functions.pay:1", "functions.search:7", false),
            ("call_Zk3pQ8rT5vWx", "call_Ab3pQ8rT5vWy", false),
        ] {
            assert_eq!(
                bare(one) == bare(other) || holds_other(one, other),
                is_same,
                "{one} {other}"
            );
        }
    }
}
