//! The labels that Namespaces in the input need, so that their routes attach.
//!
//! The gateway label names the namespace whose Gateway a Namespace uses. The host label holds a tenant's apex.

use std::collections::BTreeMap;

use crate::cluster::{Object, Tenant};
use crate::decide::{Context, Decision, Design, Relabel};
use crate::findings::{Code, Draft};
use crate::kubernetes::{Hostname, syntax};

/// The change for each Namespace whose labels are wrong or missing.
pub fn namespace_labels<'a>(
    cx: Context<'a>,
    decision: &Decision<'a>,
    drafts: &mut Vec<Draft>,
) -> BTreeMap<&'a str, Relabel<'a>> {
    let mut relabelled: BTreeMap<&str, Relabel> = BTreeMap::new();
    for (namespace, design) in wrongly_labelled(cx, decision) {
        if namespace.is_input() && design.request.is_rendered {
            relabelled.insert(&namespace.name, Relabel { gateway: None, host: None });
        }
    }
    for design in decision.designs().filter(|design| design.request.is_rendered) {
        for namespace in labelled_members(cx, design) {
            let gateway_label = match relabelled.get(namespace.name.as_str()) {
                // An earlier Gateway has labelled it.
                Some(Relabel { gateway: Some(_), .. }) => continue,
                Some(Relabel { gateway: None, .. }) => None,
                None => namespace.labels().namespace.gateway.text(),
            };
            let Some(relabel) = relabel(cx, design, namespace, gateway_label) else { continue };
            if let Some(host) = relabel.host.filter(|host| !fits_in_label(host)) {
                let message = format!(
                    "the apex {host} is too long for the host label of {namespace}: a label holds 63 characters"
                );
                let draft = Draft::new(Code::InvalidName, namespace.at, message)
                    .help("give the tenant a shorter host");
                drafts.push(namespace.about(draft, &namespace.name));
            }
            relabelled.insert(&namespace.name, relabel);
        }
    }
    relabelled
}

/// The Namespaces of the input that get their labels from this Gateway.
fn labelled_members<'a>(cx: Context<'a>, design: &Design) -> impl Iterator<Item = &'a Object> {
    let is_main = cx.cluster.requests.is_main(design.request);
    let gets_labels = move |namespace: &&str| {
        // A Namespace's label can name only one Gateway. The Gateway's own namespace gets it from the main Gateway.
        let is_left_to_main = !is_main && *namespace == design.request.namespace;
        let is_registered = design.selects_by_name && cx.platform.registry.get(namespace).is_some();
        !is_left_to_main && !is_registered
    };
    let members = design.members.iter().map(|(namespace, _)| namespace).filter(gets_labels);
    members
        .filter_map(move |name| cx.cluster.inventory.namespace(name))
        .filter(|namespace| namespace.is_input())
}

/// The Namespaces whose gateway label names a Gateway that neither attaches them nor is inherited by them.
pub fn wrongly_labelled<'a, 'd>(
    cx: Context<'a>,
    decision: &'d Decision<'a>,
) -> impl Iterator<Item = (&'a Object, &'d Design<'a>)> {
    cx.cluster.tree.tenants().filter(|tenant| tenant.is_only_labelled).filter_map(|tenant| {
        let owner = tenant.owner.as_deref()?;
        let mut designs = decision.gateways_in(owner).iter().filter_map(|gateway| gateway.design.as_deref());
        if designs.any(|design| design.is_member(&tenant.namespace)) {
            return None;
        }
        Some((tenant.source?.object()?, decision.main_gateway(owner)?.design.as_deref()?))
    })
}

/// None if the Namespace is right as it is, or belongs to another Gateway.
fn relabel<'a>(
    cx: Context<'a>,
    design: &Design<'a>,
    namespace: &Object,
    gateway_label: Option<&str>,
) -> Option<Relabel<'a>> {
    let gateway = Some(design.request.namespace.as_str());
    let tenant = cx.cluster.tree.get(&namespace.name);
    let Some(tenant) = tenant.filter(|tenant| tenant.owner.is_some() && !tenant.is_only_labelled) else {
        // An attached namespace is never taken away from the Gateway that its label names.
        return gateway_label.is_none().then_some(Relabel { gateway, host: None });
    };
    if tenant.owner.as_deref() != gateway {
        return None;
    }
    let written = namespace.labels().namespace.host.text();
    let has_wrong_host = tenant.is_described()
        && written.is_some_and(|host| Hostname::parse(host).as_ref() != tenant.hostname());
    let host = if has_wrong_host || written.is_none() { host_label(cx, tenant) } else { None };
    // A missing host label that would be too long is no reason to touch a Namespace that works.
    let needs_change = gateway_label != gateway || has_wrong_host || host.is_some_and(fits_in_label);
    needs_change.then_some(Relabel { gateway, host })
}

fn fits_in_label(host: &Hostname) -> bool {
    host.as_str().len() <= syntax::LONGEST_LABEL
}

/// The tenant's apex. Every request in a namespace must lie within its host label, so none is written
/// if that would refuse one of them.
fn host_label<'a>(cx: Context, tenant: &'a Tenant) -> Option<&'a Hostname> {
    let requests = cx.cluster.requests.in_namespace(&tenant.namespace).iter();
    let mut apexes = requests.filter_map(|request| request.apex.as_ref());
    tenant.hostname().filter(|host| apexes.all(|apex| apex.is_within(host)))
}
