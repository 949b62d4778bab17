//! The catalogue of codes, for the terminal and as `docs/reference/findings.md`.

use serde_json::{Value as Json, json};

use super::page::{BOLD, GREEN, PLAIN, Page, RED};
use crate::findings::{Code, Severity};

pub fn list(page: &mut Page) {
    for (severity, title) in [
        (Severity::Error, "Errors refuse the render"),
        (Severity::Warning, "Warnings can be denied or allowed"),
    ] {
        page.heading(title);
        for code in Code::ALL.iter().filter(|code| code.severity() == severity) {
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
    let rule = |code: &Code| json!({ "code": code, "severity": code.severity(), "summary": code.summary(), "reason": code.reason(), "help": code.help(), "example": code.example() });
    json!({ "version": 1, "rules": codes.iter().map(rule).collect::<Vec<_>>() })
}
