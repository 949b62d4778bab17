//! The commands that only print: `check`, `explain`, `plan`, `values`, `policy` and `rules`.

use anyhow::{Context, Result, anyhow, bail};
use serde::Serialize;

use super::args::{ChangeOptions, CheckFormat, ExplainFormat, Format, ReportOptions, ValuesOptions};
use super::command_line;
use super::console::{Console, Status};
use super::earlier_side;
use super::load::Loader;
use super::report_file::{reported, write_report};
use crate::cluster::PolicyAction;
use crate::findings::{Code, Error, Finding};
use crate::manifests;
use crate::pipeline::{Evaluation, Job, Source, Task, evaluate};
use crate::policy::cel;
use crate::report::formats::template::{self, Escape};
use crate::report::formats::{self, Detail, Page, rules};
use crate::report::masked::Masked;
use crate::report::{self, Unread};
use crate::repository::{Use, git};
use crate::yaml::to_documents;

pub fn check(options: &ReportOptions, output: CheckFormat, console: &mut Console) -> Result<Status> {
    let job = job(options, &mut loader(options, Use::Report, console)?, console)?;
    // A pipe hides the failure of its first command, which has then printed nothing.
    if options.inputs.paths.iter().all(|path| path == "-") && is_blank(&job) {
        bail!(
            "there is nothing to check, because stdin is empty; name a file or a folder, or mend the command before the pipe"
        );
    }
    let mut report = masked(report::check(&job), options, console)?;
    let is_for_people = matches!(output, CheckFormat::Text | CheckFormat::Markdown | CheckFormat::Github);
    record(&mut report.findings, is_for_people, options, console)?;
    let form = match output {
        CheckFormat::Text => Form::Text(&|page| {
            formats::coverage(page, &report.coverage);
            formats::findings(page, &report.findings);
            formats::tally(page, &report.findings);
        }),
        CheckFormat::Json => Form::Json,
        CheckFormat::Markdown => Form::Markdown(template::CHECK),
        CheckFormat::Sarif => Form::Done(formats::json(&formats::sarif(&report.findings))?),
        CheckFormat::Github => Form::Done(formats::annotations(&report.findings)),
    };
    print(options, &report, (&report.findings, &report.unread), form, console)
}

pub fn explain(
    options: &ReportOptions,
    host: Option<&str>,
    output: ExplainFormat,
    console: &mut Console,
) -> Result<Status> {
    let job = job(options, &mut loader(options, Use::Report, console)?, console)?;
    let mut report = masked(report::explain::explain(&job, host), options, console)?;
    record(&mut report.findings, !matches!(output, ExplainFormat::Json), options, console)?;
    let detail = if options.tenant.is_some() { Detail::Full } else { Detail::Table };
    let form = match output {
        ExplainFormat::Text => Form::Text(&|page| formats::explanation(page, &report, detail)),
        ExplainFormat::Json => Form::Json,
        ExplainFormat::Markdown => Form::Markdown(template::EXPLAIN),
        ExplainFormat::Mermaid => {
            console.findings(report.findings.iter());
            Form::Done(formats::mermaid(&report))
        }
    };
    print(options, &report, (&report.findings, &report.unread), form, console)
}

pub fn plan(
    options: &ReportOptions,
    change: &ChangeOptions,
    output: Format,
    console: &mut Console,
) -> Result<Status> {
    let mut loader =
        loader(options, if change.base.is_some() { Use::Comparison } else { Use::Report }, console)?;
    let report = match &change.base {
        Some(name) => {
            let base = git::base(name, &options.inputs.paths, options.repository.timeout)?;
            loader.start_at(base.tree.clone());
            let before =
                job(options, &mut loader, console).with_context(|| format!("at {}", name.display()))?;
            loader.change_sides();
            let after = job(options, &mut loader, console)?;
            earlier_side::require(&base, options, [&before, &after], console)?;
            report::plan::plan_between(&before, &after)
        }
        None => {
            let overlay = loader.change(change)?;
            loader.set_aside(&change.to_input);
            report::plan::plan(&job(options, &mut loader, console)?, &overlay)
        }
    };
    let mut report = masked(report, options, console)?;
    record(&mut report.findings, false, options, console)?;
    if output == Format::Text && options.template.is_none() {
        // The list of unread parts follows.
        report.notes.retain(|note| note.topic != "skipped");
    }
    let form = match output {
        Format::Text => Form::Text(&|page| formats::plan(page, &report)),
        Format::Json => Form::Json,
        Format::Markdown => Form::Markdown(template::PLAN),
    };
    print(options, &report, (&report.findings, &report.unread), form, console)
}

pub fn rules(code: Option<Code>, output: Format, console: &mut Console) -> Result<Status> {
    let form = match (output, code) {
        (Format::Text, None) => Form::Text(&rules::list),
        (Format::Text, Some(code)) => Form::Text(&move |page| rules::explain(page, code)),
        (Format::Json, _) => Form::Json,
        (Format::Markdown, _) => Form::Markdown(template::RULES),
    };
    let text =
        form.render(&rules::as_json(if code.is_some() { code.as_slice() } else { Code::ALL }), console)?;
    console.show(text).map(|()| Status::Fine)
}

pub fn values(options: &ValuesOptions, console: &mut Console) -> Result<Status> {
    let job = Loader::default().values(options)?;
    let text = of_values(&job, console, |evaluation| Ok(evaluation.cx.platform.to_yaml()))?;
    console.show(text).map(|()| Status::Fine)
}

pub fn policy(options: &ValuesOptions, action: PolicyAction, console: &mut Console) -> Result<Status> {
    let job = Loader::default().values(options)?;
    if job.values.is_empty() && job.sets.is_empty() {
        bail!("policy needs the platform's values; pass them with -f");
    }
    let text = of_values(&job, console, |evaluation| {
        if let Some(error) = cel::too_large(evaluation.cx.platform) {
            return Err(Error::Refused(evaluation.finish([&error])));
        }
        Ok(to_documents(&manifests::admission(evaluation.cx, action, None)))
    })?;
    console.deliver(|out| out.write_all(text.as_bytes())).map(|()| Status::Fine)
}

/// Reports what is wrong with the values themselves. A registered tenant's findings are `check`'s to give.
fn of_values(
    job: &Job,
    console: &mut Console,
    write: impl FnOnce(&Evaluation) -> Result<String, Error>,
) -> Result<String> {
    let (text, warnings) = evaluate(job, Task::Values, |evaluation| {
        let drafts = evaluation.decision.drafts.iter();
        let findings = evaluation.finish(drafts.filter(|draft| draft.code != Code::NothingToRender));
        if findings.iter().any(Finding::is_error) {
            Err(Error::Refused(findings))
        } else {
            Ok((write(evaluation)?, findings))
        }
    })?;
    console.findings(warnings.iter());
    Ok(text)
}

fn loader(options: &ReportOptions, purpose: Use, console: &mut Console) -> Result<Loader> {
    Loader::for_repository(&options.repository, options.expand.then_some(purpose), &options.inputs, console)
}

fn job(options: &ReportOptions, loader: &mut Loader, console: &mut Console) -> Result<Job> {
    let mut job = loader.job(&options.inputs, &options.job, true, console)?;
    if options.expand && options.inputs.paths.is_empty() && is_blank(&job) {
        bail!("--expand needs an input, such as the cluster's folder");
    }
    job.tenant.clone_from(&options.tenant);
    Ok(job)
}

fn is_blank(job: &Job) -> bool {
    let mut sources = job.inputs.iter().chain(&job.values).chain(&job.state);
    job.sets.is_empty() && sources.all(|source| source.as_file(0).text.trim().is_empty())
}

/// The report without the values that came from a Secret. Every format is made from this.
fn masked<R: Masked>(result: Result<R, Error>, options: &ReportOptions, console: &Console) -> Result<R> {
    let result = match result {
        Ok(report) => Ok(report.masked(&console.mask)),
        Err(Error::Refused(findings)) => Err(Error::Refused(findings.masked(&console.mask))),
        Err(other) => Err(other),
    };
    reported(options.job.report.as_deref(), result)
}

/// Writes all findings to the file of `--report`, and then keeps those that are shown.
fn record(
    findings: &mut Vec<Finding>,
    folds: bool,
    options: &ReportOptions,
    console: &Console,
) -> Result<()> {
    write_report(options.job.report.as_deref(), findings.iter().cloned())?;
    if folds && options.template.is_none() {
        console.fold(findings);
    }
    Ok(())
}

enum Form<'a> {
    Text(&'a dyn Fn(&mut Page)),
    Json,
    /// With the built-in template.
    Markdown(&'static str),
    Done(String),
}

impl Form<'_> {
    fn render(self, report: &impl Serialize, console: &Console) -> Result<String> {
        Ok(match self {
            Self::Text(write) => {
                let mut page = Page::new(console.out_terminal);
                write(&mut page);
                page.finish()
            }
            Self::Json => formats::json(report)?,
            Self::Markdown(source) => template::render("report.md", source, Escape::Markdown, report)?,
            Self::Done(text) => text,
        })
    }
}

fn print(
    options: &ReportOptions,
    report: &impl Serialize,
    (findings, unread): (&[Finding], &[Unread]),
    form: Form,
    console: &mut Console,
) -> Result<Status> {
    let text = match (&options.template, form) {
        (None, form @ Form::Markdown(_)) => {
            let command =
                command_line::that_reads(unread).map(|command| formats::command_in_markdown(&command));
            form.render(report, console)? + &command.unwrap_or_default()
        }
        (None, form) => form.render(report, console)?,
        (Some(_), Form::Done(_)) => {
            bail!("--template replaces the text, json or markdown form, and no other")
        }
        (Some(path), form) => {
            let name = path.display().to_string();
            let source =
                Source::new(&name, std::fs::read(path).with_context(|| format!("cannot read {name}"))?)?;
            let is_markdown = matches!(form, Form::Markdown(_))
                || name.rsplit('.').take(2).any(|extension| extension == "md");
            let escape = if is_markdown { Escape::Markdown } else { Escape::Plain };
            template::render(&name, source.as_file(0).text, escape, report)
                .map_err(|error| anyhow!("the template fails: {error}"))?
        }
    };
    console.show(text)?;
    console.unread(unread);
    Ok(Status::of(findings))
}
