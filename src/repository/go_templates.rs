//! Evaluating the Go templates of Argo CD and Flux Operator with the user's `helm`, which has the same functions.

use serde_json::{Value as Json, json};

use super::builds::Builds;
use super::helm::{Chart, Layer, Release};
use super::obstacle::{Halt, Obstacle};
use super::secrets::Secrets;
use crate::pipeline::Cause;

const TEMPLATE: &str = r#"
{{- define "normalize" }}{{ regexReplaceAll "[^-a-z0-9.]" (lower .) "-" | trunc 253 | trimAll "-." }}{{ end }}
{{- define "slugify" }}
{{- if not (regexMatch "^[-./ A-Za-z0-9]{0,50}$" .) }}{{ fail "slugify is evaluated only for short and plain texts" }}{{ end }}
{{- regexReplaceAll "[^a-z0-9]+" (lower .) "-" | trimAll "-" }}
{{- end }}
apiVersion: v1
kind: Results
results:
{{- range .Values.all }}
- {{ tpl .text .data | toJson }}
{{- end }}
"#;

#[derive(Clone, Copy)]
pub struct Syntax {
    pub opening: &'static str,
    pub closing: &'static str,
    /// The function that returns the data, if there is one.
    pub data: Option<&'static str>,
}

/// Each text with its data filled in. The `secrets` may be in any of them.
pub fn evaluate(
    builds: &mut Builds,
    syntax: Syntax,
    all: &[(&str, &Json)],
    secrets: &Secrets,
) -> Result<Vec<String>, Halt> {
    let is_template = |text: &str| text.contains(syntax.opening);
    let task = |(text, data): &(&str, &Json)| json!({ "text": for_helm(text, syntax), "data": data });
    let tasks = Vec::from_iter(all.iter().filter(|(text, _)| is_template(text)).map(task));
    let printed = if tasks.is_empty() { Default::default() } else { render(builds, tasks, secrets)? };
    let mut results = printed.iter().flat_map(|one| one.node.get("results").items());
    let mut result = |text: &str| {
        if is_template(text) { results.next()?.as_str().map(str::to_owned) } else { Some(text.into()) }
    };
    let all = all.iter().map(|(text, _)| result(text)).collect::<Option<_>>();
    Ok(all.ok_or_else(|| Obstacle::fails("helm has not evaluated all of its templates"))?)
}

fn render(
    builds: &mut Builds,
    tasks: Vec<Json>,
    secrets: &Secrets,
) -> Result<super::manifest::Manifests, Halt> {
    let files = [
        ("Chart.yaml", "{apiVersion: v2, name: templates, version: 1.0.0}"),
        ("templates/all.yaml", TEMPLATE),
    ];
    let chart = Chart { files: files.map(|(name, text)| (name.into(), text.as_bytes().into())).into() };
    let mut release = Release::new("templates", "default")?;
    (release.values.layers, release.values.secrets) =
        (vec![Layer::Map(json!({ "all": tasks }))], secrets.clone());
    builds.evaluated(chart, release).map_err(|halt| match halt {
        Halt::Blocked(Obstacle { why, .. }) => {
            let cause = why.rsplit("error calling tpl: ").next().unwrap_or_default();
            // Otherwise the tool itself may well manage, since it differs from helm in a few functions.
            let is_malformed = cause.contains("cannot parse template") && !cause.contains("mustToYaml");
            let why = format!("one of its templates cannot be evaluated: {cause}");
            Obstacle::new(if is_malformed { Cause::Fails } else { Cause::OtherTool }, why).into()
        }
        waits => waits,
    })
}

/// With helm's delimiters, and with the functions that helm lacks turned into its own words.
fn for_helm(mut text: &str, syntax: Syntax) -> String {
    let plain = |text: &str| text.replace("{{", r#"{{"{{"}}"#);
    let mut out = String::new();
    while let Some((before, rest)) = text.split_once(syntax.opening) {
        // A brace in front of an action would be taken for a part of its delimiter.
        out += &before.strip_suffix('{').map_or_else(|| plain(before), |before| plain(before) + r#"{{"{"}}"#);
        out += "{{";
        text = copy_action(rest, syntax, &mut out);
    }
    out + &plain(text)
}

/// Copies one action with its closing delimiter, and returns the rest.
fn copy_action<'t>(mut text: &'t str, syntax: Syntax, out: &mut String) -> &'t str {
    let is_of_a_word = |c: char| c.is_alphanumeric() || c == '_';
    while let Some(first) = text.chars().next() {
        if let Some(rest) = text.strip_prefix(syntax.closing) {
            *out += "}}";
            return rest;
        }
        let length = match first {
            '"' | '`' => length_of_string(text, first),
            _ if is_of_a_word(first) => text.find(|c| !is_of_a_word(c)).unwrap_or(text.len()),
            _ => first.len_utf8(),
        };
        let (token, rest) = text.split_at(length);
        match token {
            _ if out.ends_with(['.', '$']) => *out += token,
            "normalize" | "slugify" => *out += &format!("include \"{token}\""),
            _ if Some(token) == syntax.data => *out += "$",
            _ => *out += token,
        }
        text = rest;
    }
    text
}

fn length_of_string(text: &str, quote: char) -> usize {
    let mut is_escaped = false;
    let ends = |&(_, c): &(usize, char)| {
        let is_the_end = c == quote && !is_escaped;
        is_escaped = c == '\\' && quote == '"' && !is_escaped;
        is_the_end
    };
    text.char_indices().skip(1).find(ends).map_or(text.len(), |(at, _)| at + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_words_of_an_action_are_turned_into_helms() {
        let syntax = Syntax { opening: "<<", closing: ">>", data: Some("inputs") };
        let written =
            r#"inputs {{ a }} {<< inputs.a.inputs | slugify | default "\" >> inputs" >> <<- $inputs >>"#;
        let expected = r#"inputs {{"{{"}} a }} {{"{"}}{{ $.a.inputs | include "slugify" | default "\" >> inputs" }} {{- $inputs }}"#;
        assert_eq!(for_helm(written, syntax), expected);
    }
}
