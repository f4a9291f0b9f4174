//! Tells an error that no program raises on purpose from one by which a trimmer may decline.

/// How such errors begin, in Python, JavaScript and Rust.
const MISTAKES: &[&str] = &[
    "AttributeError",
    "ImportError",
    "IndexError",
    "KeyError",
    "ModuleNotFoundError",
    "NameError",
    "RecursionError",
    "ReferenceError",
    "StopIteration",
    "SyntaxError",
    "TypeError",
    "UnboundLocalError",
    "UnicodeDecodeError",
    "UnicodeEncodeError",
    "ZeroDivisionError",
    "RangeError: Invalid array length",
    "RangeError: Maximum call stack",
    "RuntimeError: coroutine raised StopIteration",
    "RuntimeError: dictionary changed size",
    "RuntimeError: generator raised StopIteration",
    "ValueError: list.remove",
    "ValueError: max()",
    "ValueError: min()",
    "ValueError: not enough values",
    "ValueError: too many values",
    "a panic: attempt to",
    "a panic: called `Option::unwrap()`",
    "a panic: index out of bounds",
    "a panic: range end index",
    "a panic: range start index",
    "a panic: slice index starts",
];

/// Whether an error's headline, such as `KeyError: 'role'`, is that of a programming mistake.
///
/// ```
/// assert!(trimcheck_judge::is_mistake("KeyError: 'role'"));
/// assert!(!trimcheck_judge::is_mistake("KeyErrorLike: the budget is too small"));
/// ```
pub fn is_mistake(headline: &str) -> bool {
    let is_whole_word = |rest: &str| !rest.starts_with(char::is_alphanumeric);
    let is_failed_lookup = headline.starts_with("ValueError") && headline.ends_with("not in list");
    is_failed_lookup
        || (MISTAKES.iter()).any(|start| headline.strip_prefix(start).is_some_and(is_whole_word))
}
