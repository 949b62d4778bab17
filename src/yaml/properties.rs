//! What must hold of the fast path for any text, or a request could slip past
//! the allowlist. The fuzz targets and the seeded tests below share these.

use serde::Deserialize;

use super::peek::{Peek, find_odd_break, peek};
use super::{File, Head, ListEdit, Node, Reader, edited, long_list, parse, split};

/// The documents tile the text, and we see every wanted object that libyaml
/// sees, whose Go port is what Helm and Kubernetes parse with.
pub fn splitter_agrees_with_libyaml(text: &str) {
    assert_eq!(split(text).map(|range| &text[range]).collect::<String>(), text);
    let theirs: Result<Vec<_>, _> =
        serde_yaml::Deserializer::from_str(text).map(serde_yaml::Value::deserialize).collect();
    let file = File { id: 0, name: "", text };
    let reader = Reader { file, wanted: |head: Head| head.kind == "Gateway", nodes: &0.into() };
    let ours = reader.read(|item, seen| {
        seen.extend((item.node.at == item.root.at).then_some(()));
        Ok(())
    });
    let (Ok(mut theirs), Ok(ours)) = (theirs, ours) else { return };
    let (seen, documents) = (ours.items.len(), ours.documents);
    theirs.retain(|document| !document.is_null());
    let is_wanted = |document: &serde_yaml::Value| {
        let mut merged = document.clone();
        merged.apply_merge().is_ok() && merged["kind"] == "Gateway" && merged.get("items").is_none()
    };
    assert!(
        seen >= theirs.iter().filter(|document| is_wanted(document)).count(),
        "missed an object in {text:?}"
    );
    // We split at `---#` as kubectl does, and do not count the documents behind an odd line break.
    if !text.contains("---#")
        && find_odd_break(text).is_none()
        && theirs.iter().all(serde_yaml::Value::is_mapping)
    {
        assert_eq!(documents, theirs.len(), "documents in {text:?}");
    }
}

/// Whatever a peek says of a document, the parser says too.
pub fn peek_agrees_with_parser(text: &str) {
    for range in split(text) {
        let Ok(document) = parse(File { id: 0, name: "", text }, range.clone()) else { continue };
        let (root, parsed) = (&document.root, Head::of(&document.root));
        match peek(&text[range]) {
            Peek::Empty => assert!(root.is_null(), "not empty: {text:?}"),
            Peek::Certain(head) => {
                assert!(parsed == head && root.entry("items").is_none(), "{parsed:?} in {text:?}")
            }
            Peek::Likely(head) => {
                assert!(parsed.kind == head.kind || root.entry("kind").is_none(), "{parsed:?} in {text:?}")
            }
            Peek::Doubtful => {}
        }
    }
}

/// A List that is cut has the items that it has when it is parsed whole. Returns whether it could be cut.
pub fn a_cut_list_keeps_its_items(text: &str) -> bool {
    let file = File { id: 0, name: "", text };
    let Some(range) = split(text).next().filter(|_| find_odd_break(text).is_none()) else { return false };
    let Some(list) = long_list::cut(file, range.clone()) else { return false };
    let read = |piece| match parse(file, piece).ok()?.root.items() {
        [item] => Some(item.to_json()),
        _ => None,
    };
    let Some(items) = list.items.into_iter().map(read).collect::<Option<Vec<_>>>() else { return false };
    if let Ok(whole) = parse(file, range) {
        let expected: Vec<_> = whole.root.get("items").items().iter().map(Node::to_json).collect();
        assert!(items == expected && Head::of(&whole.root).kind == "List", "{text:?}");
    }
    true
}

/// An edit that is made in the text gives what libyaml reads as the same document but for that list.
/// Returns whether it could be made there.
pub fn an_edit_changes_its_list_alone(text: &str) -> bool {
    let Ok(document) = parse(File { id: 0, name: "", text }, 0..text.len()) else { return false };
    let count = document.root.path("spec.parentRefs").items().len();
    let removed = (0..count).filter(|index| index % 2 == 0).collect();
    let edit =
        ListEdit { key: "parentRefs", removed, added: vec![serde_json::json!({ "name": "a", "port": 1 })] };
    let Some(result) = edited(text, |root| vec![root.clone()], &[(0, &edit)]) else { return false };
    let read = |text: &str| {
        let mut value: serde_yaml::Value = serde_yaml::from_str(text).ok()?;
        value.apply_merge().ok()?;
        let list = value.get_mut("spec")?.as_mapping_mut()?.remove("parentRefs");
        Some((value, list))
    };
    // libyaml's value keeps a tag on a key, and so does not find that key by its name.
    let is_comparable = |(_, list): &(_, Option<_>)| {
        !document.has_repeated_key
            && list.is_some() == document.root.get("spec").entry("parentRefs").is_some()
    };
    if let Some((before, _)) = read(text).filter(is_comparable) {
        let (after, list) = read(&result).unwrap_or_else(|| panic!("{text:?} became {result:?}"));
        assert!(
            after == before && list.is_some_and(|list| list[0]["port"] == 1),
            "{text:?} became {result:?}"
        );
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    #[rustfmt::skip]
    const LINES: [&str; 40] = [
        "kind: Gateway", "kind: ConfigMap", "kind: ConfigMap", "apiVersion: v1", "apiVersion: v1", "---", "---", "--- # c",
        "...", "# c", "", "\"kind\": Gateway", "kind : Gateway", "? kind", ": Gateway", "<<: {kind: Gateway}", "<<: *a",
        "a: &a {kind: Gateway}", "b: \"", "\"", "c: '", "'", "d: [", "]", "e: {", "}", "f: |", "  kind: Gateway", "  ---",
        "{kind: Gateway}", "--- {kind: Gateway}", "&k kind: Gateway", "!!str kind: Gateway", "items:", "- kind: Gateway",
        "%YAML 1.1", "---#", "# c\u{85}kind: Gateway", "g: 1\r---\rkind: Gateway", "kind:",
    ];

    #[test]
    fn every_style_of_list_is_edited_in_its_text() {
        for text in [
            "spec: {}",
            "spec: {a: 1, parentRefs: null}",
            "{\"spec\": {\"parentRefs\": [{\"name\": \"x\"}, {}, {}]}}",
            "spec:\n  a: 1",
            "spec:\n  parentRefs: [] # c\n  a: 1\n",
            "spec:\n  parentRefs:\n    -\n      name: x\n    - b\n    - c: |\n        - d\n  a: 1\n",
        ] {
            assert!(an_edit_changes_its_list_alone(text), "{text}");
        }
    }

    #[test]
    fn no_edit_leaves_what_only_our_parser_reads() {
        for text in ["spec:\n  parentRefs:\n   a\n   \t\n", "spec:\n ? # c\n :\n"] {
            assert!(!an_edit_changes_its_list_alone(text), "{text:?}");
        }
    }

    #[test]
    fn a_list_that_ends_off_the_margin_is_not_cut() {
        assert!(!a_cut_list_keeps_its_items("kind: List\nitems:\n- # c\n ? # c\n"));
    }

    #[test]
    fn cutting_a_list_agrees_with_a_full_parse() {
        let mut random = fastrand::Rng::with_seed(2);
        let mut line =
            || [["", "  ", "- "][random.usize(..3)], LINES[random.usize(..LINES.len())], "\n"].concat();
        let lists = (0..30_000).map(|_| format!("kind: List\nitems:\n- {}{}{}", line(), line(), line()));
        assert!(lists.filter(|list| a_cut_list_keeps_its_items(list)).count() > 1000);
    }

    #[test]
    fn a_merge_cannot_blank_the_kind() {
        splitter_agrees_with_libyaml("kind: Gateway\n<<: {kind: }");
    }

    #[test]
    fn the_fast_path_agrees_with_a_full_parse() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..60_000 {
            let ending = if random.u8(..8) == 0 { "\r\n" } else { "\n" };
            let text: String = (0..random.usize(1..7))
                .map(|_| [LINES[random.usize(..LINES.len())], ending].concat())
                .collect();
            splitter_agrees_with_libyaml(&text);
            peek_agrees_with_parser(&text);
        }
    }
}
