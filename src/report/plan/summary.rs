//! A plan in one line.

use super::model::{Action, Plan};
use crate::findings::Code;
use crate::text::count;

/// `may_hide_more` says that a part which was not read could behave otherwise, though its text is the same.
pub fn summary(plan: &Plan, may_hide_more: bool) -> String {
    let skipped = format!("{} of the input skipped", count(plan.skipped.len(), "part"));
    let mut end = String::new();
    if !plan.unread_changes.is_empty() {
        end += &format!("; {} changed, and not judged", plan.unread_changes.len());
    }
    if !plan.skipped.is_empty() {
        end += &format!("; {skipped}");
    }
    end.push('.');
    let differs = !(plan.changes.is_empty() && plan.tenants.is_empty() && plan.routes.is_empty());
    let errors = plan.findings.iter().filter(|finding| finding.is_error()).count();
    let faults = plan.findings.iter().filter(|finding| finding.code.is_of_a_request()).count();
    let outages = plan.findings.iter().filter(|finding| finding.code == Code::AddressChanges).count();
    if differs || !plan.hostnames.is_empty() || outages > 0 {
        let failed = if errors > 0 { format!("; {}", count(errors, "error")) } else { String::new() };
        let moved = if outages > 0 {
            format!("; an outage and a new address for {}", count(outages, "Gateway"))
        } else {
            String::new()
        };
        counts(plan) + &moved + &failed + &end
    } else if errors > 0 {
        format!("The plan fails with {}{end}", count(errors, "error"))
    } else if faults > 0 {
        format!("{}, with {}{end}", counts(plan), count(faults, "new warning"))
    } else if !plan.unread_changes.is_empty() {
        format!("Nothing differs in what was judged{end}")
    } else if plan.skipped.is_empty() {
        "No changes.".into()
    } else if !may_hide_more {
        format!("No changes. {skipped}, the same on both sides.")
    } else {
        format!("Nothing differs in what was read{end}")
    }
}

fn counts(plan: &Plan) -> String {
    let [create, update, delete, keep] = [Action::Create, Action::Update, Action::Delete, Action::Keep]
        .map(|action| plan.changes.iter().filter(|change| change.action == action).count());
    let mut line = format!("Plan: {create} to create, {update} to update, {delete} to delete, {keep} kept");
    let failing = plan.tenants.iter().filter(|tenant| tenant.starts_failing()).count();
    let sites = |is_a_port: bool, works: bool| {
        plan.hostnames.iter().filter(|site| site.is_a_port() == is_a_port && site.works == works).count()
    };
    let verdicts = if plan.routes.len() == 1 { " its verdict" } else { " their verdict" };
    for (number, noun, verb, rest) in [
        (failing, "tenant", "fail", ""),
        (plan.routes.len(), "route", "change", verdicts),
        (sites(false, false), "hostname", "stop", " working"),
        (sites(false, true), "hostname", "start", " working"),
        (sites(true, false), "port", "stop", " working"),
        (sites(true, true), "port", "start", " working"),
    ] {
        if number > 0 {
            line += &format!("; {} {verb}{}{rest}", count(number, noun), if number == 1 { "s" } else { "" });
        }
    }
    line
}
