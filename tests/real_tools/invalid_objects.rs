//! On seeded slips in the fields that we read, `check` refuses an object exactly if the API server does.

use std::collections::HashSet;

use fastrand::Rng;
use serde_json::{Value as Json, json};
use tenantgate::{Code, Job, Source};

use crate::cluster::Cluster;
use crate::support::{objects, repository};

const SLIPS: usize = 2500;

/// The valid objects need these fields, and we do not read them.
const UNREAD: [&str; 3] = ["privateKeySecretRef", "cors", "externalAuth"];

/// Each part of `value`, as a JSON pointer below `at`.
fn pointers(value: &Json, at: &str) -> Vec<String> {
    let children = match value {
        Json::Object(map) => Vec::from_iter(
            map.iter()
                .filter(|(key, _)| !UNREAD.contains(&key.as_str()))
                .map(|(key, inner)| (key.replace('/', "~1"), inner)),
        ),
        Json::Array(items) => {
            Vec::from_iter(items.iter().enumerate().map(|(index, inner)| (index.to_string(), inner)))
        }
        _ => Vec::new(),
    };
    let below = children.into_iter().flat_map(|(key, inner)| pointers(inner, &format!("{at}/{key}")));
    std::iter::once(at.to_owned()).chain(below).collect()
}

/// Something that a person might write in place of `value`. `texts` are all that the valid objects hold.
fn slip_for(random: &mut Rng, value: &Json, texts: &[Json]) -> Json {
    let choices = match value {
        Json::String(text) => vec![
            json!(text.to_uppercase()),
            json!(text.to_lowercase()),
            json!(text.get(1..).unwrap_or("x")),
            json!(format!("{text}_x")),
            json!(format!("{text}.")),
            json!(format!("{text}/v1")),
            json!(format!("*{text}")),
            json!(""),
            json!(80),
            json!([text]),
            random.choice(texts).unwrap().clone(),
            random.choice(texts).unwrap().clone(),
        ],
        Json::Number(number) => {
            vec![json!(number.to_string()), json!(0), json!(-1), json!(304), json!(70000), json!("http")]
        }
        Json::Array(items) => vec![
            json!([]),
            items[0].clone(),
            json!([&items[..], &items[..1]].concat()),
            json!(vec![&items[0]; 70]),
        ],
        _ => vec![json!({}), json!([value]), json!("text")],
    };
    random.choice(choices).unwrap()
}

/// Returns what it did.
fn add_slip(random: &mut Rng, object: &mut Json, texts: &[Json]) -> String {
    let mut places = pointers(&object["spec"], "/spec");
    places.extend(pointers(&object["metadata"]["labels"], "/metadata/labels").into_iter().skip(1));
    let place = random.choice(places).unwrap();
    let (parent, key) = place.rsplit_once('/').unwrap();
    let has_free_keys = ["abels", "options"].iter().any(|end| parent.ends_with(end));
    match (object.pointer_mut(parent).unwrap(), random.u8(..5)) {
        (Json::Object(map), 0) if !has_free_keys => {
            map.remove(key);
            format!("{place} is left out")
        }
        (Json::Object(map), 1) if !has_free_keys && key.len() > 4 => {
            let wrong = key.strip_suffix('s').map_or(format!("{key}s"), str::to_owned);
            let value = map.remove(key).unwrap();
            map.insert(wrong.clone(), value);
            format!("{place} is spelt {wrong}")
        }
        _ => {
            let value = object.pointer_mut(&place).unwrap();
            *value = slip_for(random, value, texts);
            format!("{place} is {:.80}", value.to_string())
        }
    }
}

fn our_refusal(object: &Json) -> Option<String> {
    let job = Job::new().input(Source::new("object.json", object.to_string()).unwrap());
    let findings = tenantgate::check(&job).unwrap().findings;
    let refusals = [Code::InvalidObject, Code::InvalidValue, Code::InvalidName];
    findings.into_iter().find(|finding| refusals.contains(&finding.code)).map(|finding| finding.message)
}

/// The API server has the experimental channel of Gateway API 1.6. Earlier releases take an HTTPRoute with an empty
/// list of rules, and the standard channel takes two rules of one name.
fn some_release_accepts(object: &Json) -> bool {
    let rules = &object["spec"]["rules"];
    object["kind"] == "HTTPRoute"
        && (*rules == json!([]) || rules[0]["name"].is_string() && rules[0] == rules[2])
}

#[test]
fn neither_refuses_what_the_other_accepts() {
    let valid = objects(&std::fs::read_to_string(repository("fixtures/every-field.yaml")).unwrap());
    let parts = valid.iter().flat_map(|object| {
        pointers(&object["spec"], "/spec").into_iter().map(|at| object.pointer(&at).unwrap())
    });
    let (texts, mut random) =
        (Vec::from_iter(parts.filter(|part| part.is_string()).cloned()), Rng::with_seed(1));
    // A larger object gets more slips.
    let weighted = Vec::from_iter(
        valid.iter().flat_map(|object| std::iter::repeat_n(object, pointers(object, "").len())),
    );
    let mut all = Vec::from_iter(valid.iter().map(|object| (object.clone(), "nothing".to_owned())));
    for index in 0..SLIPS {
        let mut object = Json::clone(random.choice(&weighted).unwrap());
        object["metadata"]["name"] = format!("slip-{index}").into();
        let slip = add_slip(&mut random, &mut object, &texts);
        all.push((object, slip));
    }

    let stream = String::from_iter(all.iter().map(|(object, _)| format!("---\n{object}\n")));
    let outcome = Cluster::with_every_route_kind()
        .kubectl("create --dry-run=server --validate=strict -o name -f -", &stream);
    let accepted =
        HashSet::<&str>::from_iter(outcome.stdout.lines().filter_map(|line| line.rsplit('/').next()));
    let mut differences = Vec::new();
    for (object, slip) in &all {
        let name = object["metadata"]["name"].as_str().unwrap();
        assert!(accepted.contains(name) || slip != "nothing", "{name}: {}", outcome.stderr);
        match (our_refusal(object), accepted.contains(name)) {
            (Some(message), true) => {
                differences.push(format!("only we refuse {} where {slip}: {message}", object["kind"]))
            }
            (None, false) if !some_release_accepts(object) => {
                differences.push(format!("only the server refuses {} where {slip}", object["kind"]))
            }
            _ => {}
        }
    }
    differences.sort();
    differences.dedup();
    println!("the API server accepts {} of {} objects", accepted.len(), all.len());
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    assert!((SLIPS / 5..SLIPS * 4 / 5).contains(&accepted.len()), "both verdicts must be common");
}
