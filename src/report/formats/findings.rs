//! Findings as a compiler prints them.

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};

use super::page::{BOLD, PLAIN, Page, Terminal};
use crate::findings::{self, Finding};
use crate::report::coverage::Coverage;
use crate::report::unread::Unread;
use crate::text::{count, printable};

pub fn findings<'f>(page: &mut Page, findings: impl IntoIterator<Item = &'f Finding>) {
    let renderer = if page.terminal.has_colour { Renderer::styled() } else { Renderer::plain() };
    let renderer = renderer.term_width(page.terminal.width);
    for finding in findings {
        page.gap();
        let text = one(page.terminal, &renderer, finding);
        page.text += &text;
        page.text.push('\n');
    }
}

fn one(terminal: Terminal, renderer: &Renderer, finding: &Finding) -> String {
    // The renderer indents a message under its label, so the text is wrapped to what is left.
    let fit = |text: &str, label: usize| {
        Terminal { width: terminal.width.saturating_sub(label).max(20), ..terminal }.wrap(text, "", "")
    };
    let label = format!("{}[{}]: ", finding.severity, finding.code);
    let title = terminal.wrap(&finding.message, &label, "  ");
    let title = title.strip_prefix(&label).unwrap_or(&finding.message).to_owned();
    let continued = title.matches('\n').count();
    let level = if finding.is_error() { Level::ERROR } else { Level::WARNING };
    let mut group =
        annotate_snippets::Group::with_title(level.secondary_title(title).id(finding.code.name()));
    let line = finding.line.unwrap_or(1);
    match (finding.position(), &finding.excerpt.0) {
        (Some(_), Some(excerpt)) => {
            let snippet =
                Snippet::source(&excerpt.text).line_start(line).path(finding.file.as_deref().map(printable));
            group = group.element(snippet.annotation(AnnotationKind::Primary.span(excerpt.value.clone())));
        }
        (Some(position), None) => group = group.element(Origin::path(position)),
        (None, _) => {}
    }
    let margin = line.to_string().len() + " = help: ".len();
    if let Some(template) = &finding.template {
        group = group.element(Level::NOTE.message(fit(&format!("rendered from {template}"), margin)));
    }
    if let Some(why) = why_an_error(finding) {
        group = group.element(Level::NOTE.message(fit(&why, margin)));
    }
    let help = match finding.help.split_once('\n') {
        Some((advice, command)) => format!("{}\n{command}", fit(&format!("{advice}:"), margin)),
        None => fit(&finding.help, margin),
    };
    let mut text = renderer.render(&[group.element(Level::HELP.message(help))]);
    // The renderer counts the column in the excerpt, which may lack the start of the line.
    if let (Some(excerpt), Some(column)) = (&finding.excerpt.0, finding.column) {
        let in_excerpt = excerpt.text[..excerpt.value.start].chars().count() + 1;
        text = text.replacen(&format!(":{line}:{in_excerpt}\n"), &format!(":{line}:{column}\n"), 1);
    }
    // A title's label can take half the width, so its further lines go back to the margin.
    text.replacen(&format!("\n{}", " ".repeat(label.len())), "\n", continued)
}

/// None where the finding's own help says enough.
fn why_an_error(finding: &Finding) -> Option<String> {
    let code = finding.code;
    if finding.can_be_a_warning.0 {
        return (!code.is_a_loss())
            .then(|| format!("to accept this, pass --warn {code}, or list the code under tenantgate.warn"));
    }
    let is_made_one = finding.is_error() && code.level() != findings::Level::Error && !code.is_of_expansion();
    is_made_one.then(|| "this is an error here because of --deny, the values' deny, or isolation".into())
}

pub fn coverage(page: &mut Page, coverage: &Coverage) {
    coverage.summary.iter().for_each(|summary| page.paragraph(BOLD, "", summary));
}

/// One line for each cause, or with `is_verbose` each part and the help.
pub fn unread(page: &mut Page, causes: &[Unread], is_verbose: bool) {
    let parts: usize = causes.iter().map(|cause| cause.parts.len()).sum();
    if parts > 0 {
        let more = if is_verbose { "" } else { "; --verbose lists each, with help" };
        page.line(BOLD, &format!("skipped {} of the input{more}:", count(parts, "part")));
    }
    for cause in causes {
        if !is_verbose {
            page.line(PLAIN, &format!("  * {cause}"));
            continue;
        }
        page.paragraph(
            PLAIN,
            "  * ",
            &format!("{} ({}). Help: {}.", count(cause.parts.len(), "part"), cause.why, cause.help),
        );
        cause.parts.iter().for_each(|part| page.line(PLAIN, &format!("      {part}")));
    }
}

/// The closing count.
pub fn tally(page: &mut Page, findings: &[Finding]) {
    let errors = findings.iter().filter(|finding| finding.is_error()).count();
    counts(page, errors, findings.len() - errors);
}

pub fn counts(page: &mut Page, errors: usize, warnings: usize) {
    page.gap();
    page.line(BOLD, &format!("{}, {}", count(errors, "error"), count(warnings, "warning")));
}
