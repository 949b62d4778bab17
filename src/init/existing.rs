//! `init --from`: values that describe hand-written Gateways, so that rendering them changes nothing, and a tenant for each namespace with Ingresses.

use super::choices::Choices;
use super::gateway_entry::withheld_setting;
use super::ingresses;
use super::layout::Layout;
use super::left_out::{left_out, why_not_taken_over};
use super::values_file::values_file;
use crate::cluster::Object;
use crate::findings::{Draft, Error, Finding};
use crate::kubernetes::Kind;
use crate::kubernetes::syntax;
use crate::pipeline::{Evaluation, Job, Source, Task, evaluate};
use crate::report::{self, Unread};
use crate::text::quote;

/// What a finding calls the values, which are in no file yet.
const VALUES_NAME: &str = "<the printed values>";

pub struct Description {
    /// None if there is no Ingress, and no Gateway that values can describe.
    pub values: Option<String>,
    /// One for each Gateway that is left out, and then those that `check` gives with these values.
    pub errors: Vec<Finding>,
    pub unread: Vec<Unread>,
}

/// A Gateway is described whole or not at all, since rendering a part of it would take the rest away.
pub fn describe(job: &Job, choices: &Choices) -> Result<Description, Error> {
    let (values, mut errors) = evaluate(job, Task::Values, |evaluation| {
        let (cluster, (gateways, drafts)) =
            (evaluation.cx.cluster, describable_gateways(evaluation, choices));
        let mut ingresses = cluster.inventory.of_kind(Kind::Ingress).to_vec();
        ingresses.retain(|one| {
            one.is_ingress_of_a_site() && syntax::is_label(&one.namespace) && one.variables().is_empty()
        });
        // An Ingress must not get a new Gateway in the place of one that is left out.
        if gateways.is_empty() && (ingresses.is_empty() || !drafts.is_empty()) {
            return Ok((None, evaluation.finish(&drafts)));
        }
        let layout = Layout::infer(cluster, &gateways, &ingresses, choices).ok_or_else(|| {
            Error::Usage("there are Ingresses and no Gateway, so name the GatewayClass of the new Gateway with --class".into())
        })?;
        let mut values = values_file(&layout, "");
        if !ingresses.is_empty() {
            let classes = ingresses::classes_line(&ingresses);
            let with = |obstacles| values_file(&layout, &ingresses::section(&classes, &obstacles));
            let draft = Source::new(VALUES_NAME, with(Default::default()))?;
            values = with(ingresses::obstacles(&job.clone().values(draft))?);
        }
        Ok((Some(values), evaluation.finish(&drafts)))
    })?;
    // The values describe the Gateways as they are, with whatever faults those have.
    let mut with_values = job.clone().warn_all();
    if let Some(values) = &values {
        with_values = with_values.values(Source::new(VALUES_NAME, values.as_str())?);
    }
    let check = report::check(&with_values)?;
    if values.is_some() {
        errors.extend(check.findings.into_iter().filter(Finding::is_error));
    }
    Ok(Description { values, errors, unread: check.unread })
}

/// The Gateways that values can describe, and an error for each of the others.
fn describable_gateways<'a>(evaluation: &Evaluation<'a>, choices: &Choices) -> (Vec<&'a Object>, Vec<Draft>) {
    let cluster = evaluation.cx.cluster;
    let hooks = cluster.inventory.hooks.iter().filter(|hook| hook.kind == Kind::Gateway);
    let (mut described, mut errors) = (Vec::new(), Vec::new());
    for &gateway in cluster.inventory.of_kind(Kind::Gateway).iter().chain(hooks) {
        match why_not_taken_over(evaluation, gateway)
            .or_else(|| why_incomplete(gateway))
            .or_else(|| why_refused(gateway, choices))
        {
            Some(error) => errors.push(error),
            None => described.push(gateway),
        }
    }
    (described, errors)
}

fn why_incomplete(gateway: &Object) -> Option<Draft> {
    let field = withheld_setting(gateway)?;
    let error =
        left_out(gateway, format_args!("the snapshot withholds its {}, which may be secret", quote(&field)));
    let command = "kubectl get namespaces,gateways,httproutes -A -o yaml | tenantgate init --from -";
    Some(
        error
            .help("read the objects themselves, and look through the values for secrets")
            .command(command.into()),
    )
}

/// Renders the values for this Gateway alone, so that the rules for stated Gateways need no second copy here.
fn why_refused(gateway: &Object, choices: &Choices) -> Option<Draft> {
    let values = values_file(&Layout::of_one(gateway, choices), "");
    let outcome = Source::new(VALUES_NAME, values).and_then(|values| {
        let job = Job::new().values(values).warn_all();
        evaluate(&job, Task::Report, |evaluation| evaluation.warnings())
    });
    let reason = match outcome.err()? {
        Error::Refused(findings) => findings.into_iter().next()?.message,
        other => other.to_string(),
    };
    Some(left_out(gateway, format_args!("a render would refuse it: {reason}")))
}
