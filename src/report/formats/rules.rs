//! The catalogue of codes, for the terminal and as `docs/reference/findings.md`.

use serde_json::{Value as Json, json};

use super::page::{BOLD, GREEN, PLAIN, Page, RED};
use crate::findings::{Code, Level};

/// What the codes of a level do.
fn title(level: Level) -> &'static str {
    match level {
        Level::Error => "Errors that stop every command",
        Level::Harm => {
            "Errors that stop check, explain and plan, and also render and flux where the output would do harm"
        }
        Level::Fault => "Errors that stop check, explain and plan",
        Level::Warning => "Warnings, which stop nothing",
    }
}

const LEVELS: [Level; 4] = [Level::Error, Level::Harm, Level::Fault, Level::Warning];

pub fn list(page: &mut Page) {
    for level in LEVELS {
        page.heading(title(level));
        for code in Code::ALL.iter().filter(|code| code.level() == level) {
            page.paragraph(PLAIN, &format!("  {code:<30}"), code.summary());
        }
    }
    page.gap();
    page.line(PLAIN, "`tenantgate rules CODE` explains one.");
}

pub fn explain(page: &mut Page, code: Code) {
    page.line(BOLD, &format!("{}[{code}]", code.severity()));
    page.gap();
    page.paragraph(PLAIN, "", &format!("{}. {}", code.summary(), code.reason()));
    page.gap();
    page.paragraph(PLAIN, "group: ", title(code.level()));
    page.paragraph(PLAIN, "help: ", code.help());
    if let Some(example) = code.example() {
        page.heading("An input that raises it. To repair it, remove the lines with - and add those with +.");
        for line in example.lines() {
            let style = if line.starts_with('-') {
                RED
            } else if line.starts_with('+') {
                GREEN
            } else {
                PLAIN
            };
            page.line(style, line);
        }
    }
}

pub fn as_json(codes: &[Code]) -> Json {
    let rule = |code: &Code| {
        json!({
            "code": code, "severity": code.severity(), "group": title(code.level()), "stops": code.level().stopped_commands(),
            "summary": code.summary(), "reason": code.reason(), "help": code.help(), "example": code.example(),
        })
    };
    json!({ "version": 1, "groups": LEVELS.map(title), "rules": codes.iter().map(rule).collect::<Vec<_>>() })
}
