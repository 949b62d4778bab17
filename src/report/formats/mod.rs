//! The reports as text, Markdown, SARIF, GitHub annotations and Mermaid.
//! Names come from the input, so each format escapes them in its own way.

mod explain;
mod findings;
mod github;
mod host;
mod mermaid;
mod page;
mod plan;
pub mod rules;
mod sarif;
pub mod template;

pub use explain::{Detail, explanation};
pub use findings::{counts, coverage, findings, tally, unread};
pub use github::annotations;
pub use mermaid::mermaid;
pub use page::{BOLD, PLAIN, Page, Terminal};
pub use plan::plan;
pub use sarif::sarif;

use crate::text::{is_unprintable, printable, without_ci_commands};

/// Indented JSON, ending with a line feed. What a terminal or a CI runner would act on is escaped.
pub fn json(report: &impl serde::Serialize) -> serde_json::Result<String> {
    let mut text = serde_json::to_string_pretty(report)? + "\n";
    let is_unsafe = |c: char| c != '\n' && is_unprintable(c);
    if text.contains(is_unsafe) {
        text = text
            .chars()
            .map(|c| if is_unsafe(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() })
            .collect();
    }
    Ok(if text.contains("##") { text.replace("##", "#\\u0023") } else { text })
}

/// The end of a report in Markdown. An indented block shows any text as it is.
pub fn command_in_markdown(command: &str) -> String {
    without_ci_commands(&format!("\nTo read the rest, run:\n\n    {}\n", printable(command)))
}
