//! The command line as it was typed: the files of options in it, and the same line with further options.

use std::collections::BTreeSet;
use std::ffi::OsString;

use anyhow::{Context, Result};

use crate::pipeline::Source;
use crate::report::Unread;
use crate::text::shell_word;

/// `arguments`, with each `@FILE` replaced by the options in that file. A file cannot name a further one.
pub fn with_files_read(arguments: Vec<OsString>) -> Result<Vec<OsString>> {
    let (mut all, mut are_options_over) = (Vec::new(), false);
    for argument in arguments {
        are_options_over |= argument == "--";
        match argument.to_str().and_then(|text| text.strip_prefix('@')).filter(|_| !are_options_over) {
            Some(name) => {
                let content =
                    std::fs::read(name).with_context(|| format!("cannot read the options in {name}"))?;
                all.extend(options_in(Source::new(name, content)?.as_file(0).text).map(with_home));
            }
            None => all.push(argument),
        }
    }
    Ok(all)
}

fn with_home(word: &str) -> OsString {
    let below_home = word.strip_prefix("~/").zip(std::env::home_dir());
    below_home.map_or(word.into(), |(rest, home)| home.join(rest).into())
}

/// The rest of an option's line is its value. Quotes around that value are dropped, as a shell would.
fn options_in(text: &str) -> impl Iterator<Item = &str> {
    fn unquoted(value: &str) -> &str {
        ['"', '\''].iter().find_map(|&mark| value.strip_prefix(mark)?.strip_suffix(mark)).unwrap_or(value)
    }
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.flat_map(|line| {
        let parts = line
            .split_once(char::is_whitespace)
            .filter(|(option, _)| option.starts_with('-') && !option.contains('='));
        parts.map_or(vec![line], |(option, value)| vec![option, unquoted(value.trim_start())])
    })
}

/// This run's command, with the options that would read what it did not. None if no option would.
pub fn that_reads(unread: &[Unread]) -> Option<String> {
    let given = with_files_read(std::env::args_os().collect()).unwrap_or_default();
    let is_given = |option: &str| {
        let name = option.strip_prefix("--var ").and_then(|rest| rest.strip_suffix("VALUE"));
        name.is_some_and(|name| {
            given.iter().any(|word| word.to_string_lossy().trim_start_matches("--var=").starts_with(name))
        })
    };
    let options = unread.iter().flat_map(|cause| &cause.options).map(String::as_str);
    let options = BTreeSet::from_iter(options.filter(|option| !is_given(option)));
    let (hosts, others): (Vec<&str>, Vec<&str>) =
        options.iter().partition(|option| option.starts_with("--pull "));
    let hosts = Vec::from_iter(hosts.iter().map(|option| option.trim_start_matches("--pull ")));
    let pull = hosts.iter().find(|host| **host == "'*'").map_or(hosts.join(","), |any| any.to_string());
    let is_plain = |word: &str| {
        !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:=,@^".contains(c))
    };
    let typed = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    let typed = typed.map(|word| if is_plain(&word) { word } else { shell_word(&word) });
    let added =
        others.into_iter().map(str::to_owned).chain((!pull.is_empty()).then(|| format!("--pull {pull}")));
    (!options.is_empty()).then(|| format!("tenantgate {}", Vec::from_iter(typed.chain(added)).join(" ")))
}
