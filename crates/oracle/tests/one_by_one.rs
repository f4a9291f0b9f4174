//! Violations that are handed on as they are found.

use trimcheck_oracle::{Adjacency, Message, Role, check, check_each};

#[test]
fn they_are_those_of_check() {
    let history = [
        Message::answering(["lost"]),
        Message::calling(["a", "b", "b"]),
        Message::new(Role::Human),
        Message::answering(["a", "a"]),
        Message::calling(["c"]),
    ];
    for (adjacency, count) in [(Adjacency::Required, 6), (Adjacency::Free, 5)] {
        let (each, mut found) = (history.iter().map(|it| it.map_ids(|id| id)), Vec::new());
        check_each(each, adjacency, |violation| found.push(violation));
        found.sort_by_key(|violation| violation.index);
        assert_eq!(found.len(), count);
        assert_eq!(found, check(&history, adjacency));
    }
}
