//! The labels that Namespaces in the input need, so that their routes attach.

use std::collections::BTreeMap;

use super::context::Context;
use super::design::Design;
use super::desired::{Desired, Relabel};
use crate::cluster::{Object, Tenant};
use crate::findings::{Code, Draft};
use crate::kubernetes::{Hostname, labels, syntax};

pub fn decide<'a>(
    cx: Context<'a>,
    desired: &Desired<'a>,
    drafts: &mut Vec<Draft>,
) -> BTreeMap<&'a str, Relabel<'a>> {
    let revoked = wrongly_labelled(cx, desired)
        .filter(|(namespace, design)| namespace.is_input() && design.request.is_rendered);
    let mut relabelled: BTreeMap<&str, Relabel> = revoked
        .map(|(namespace, _)| (namespace.name.as_str(), Relabel { gateway: None, host: None }))
        .collect();
    for (_, design) in desired.accepted().filter(|(gateway, _)| gateway.request.is_rendered) {
        // The label names a namespace and not one of its Gateways, so the main one speaks for the own.
        let is_main = cx.cluster.requests.is_main(design.request);
        let members = design.members.iter().filter(|(name, _)| is_main || *name != design.request.namespace);
        let members =
            members.filter(|(name, _)| !design.selects_by_name || cx.platform.registry.get(name).is_none());
        let namespaces = members.filter_map(|(name, _)| cx.cluster.inventory.namespace(name));
        for namespace in namespaces.filter(|namespace| namespace.is_input()) {
            let labelled = match relabelled.get(namespace.name.as_str()) {
                Some(Relabel { gateway: Some(_), .. }) => continue,
                Some(_revoked) => None,
                None => namespace.labels().namespace.gateway.text(),
            };
            let Some(relabel) = relabel(cx, design, namespace, labelled) else { continue };
            if let Some(host) = relabel.host.filter(|host| host.as_str().len() > syntax::LONGEST_LABEL) {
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

/// The Namespaces that are labelled for a Gateway which neither attaches them nor is theirs to inherit.
pub fn wrongly_labelled<'a, 'd>(
    cx: Context<'a>,
    desired: &'d Desired<'a>,
) -> impl Iterator<Item = (&'a Object, &'d Design<'a>)> {
    cx.cluster.tree.tenants().filter(|tenant| tenant.is_only_labelled).filter_map(|tenant| {
        let owner = tenant.owner.as_deref()?;
        let mut designs = desired.gateways_in(owner).iter().filter_map(|gateway| gateway.design.as_ref());
        let is_attached = designs.any(|design| design.is_member(&tenant.namespace));
        Some((
            tenant.source?.object().filter(|_| !is_attached)?,
            desired.main_gateway(owner)?.design.as_ref()?,
        ))
    })
}

/// The label `key` of `namespace` once the output is applied. A namespace that is
/// not known counts as labelled for `design` if it should be.
pub fn after_render<'a>(
    cx: Context<'a>,
    desired: &'a Desired,
    design: &'a Design,
    namespace: &'a str,
    key: &str,
) -> Option<&'a str> {
    if key == labels::NAMESPACE_GATEWAY && cx.cluster.inventory.namespace(namespace).is_none() {
        return design.is_member(namespace).then_some(&design.request.namespace);
    }
    known_label(cx, desired, namespace, key)
}

/// The same, where a namespace that is not known has only its name.
pub fn known_label<'a>(
    cx: Context<'a>,
    desired: &'a Desired,
    namespace: &'a str,
    key: &str,
) -> Option<&'a str> {
    match desired.relabelled.get(namespace) {
        _ if key == labels::NAMESPACE_NAME => Some(namespace),
        Some(relabel) if key == labels::NAMESPACE_GATEWAY => relabel.gateway,
        _ => cx.cluster.inventory.namespace(namespace)?.body.namespace()?.label(key),
    }
}

/// None if the Namespace is right as it is, or belongs to another Gateway.
fn relabel<'a>(
    cx: Context<'a>,
    design: &Design<'a>,
    namespace: &Object,
    labelled: Option<&str>,
) -> Option<Relabel<'a>> {
    let gateway = Some(design.request.namespace.as_str());
    let tenant = cx.cluster.tree.get(&namespace.name);
    let Some(tenant) = tenant.filter(|tenant| tenant.owner.is_some() && !tenant.is_only_labelled) else {
        return labelled.is_none().then_some(Relabel { gateway, host: None });
    };
    let written = namespace.labels().namespace.host.text();
    let is_stale = tenant.is_described()
        && written.is_some_and(|host| Hostname::parse(host).as_ref() != tenant.hostname());
    let host = host_label(cx, tenant).filter(|_| is_stale || written.is_none());
    let lacks_host = host.is_some_and(|host| host.as_str().len() <= syntax::LONGEST_LABEL);
    (tenant.owner.as_deref() == gateway && (labelled != gateway || is_stale || lacks_host))
        .then_some(Relabel { gateway, host })
}

/// The label bounds every request in the namespace, so it is written only if they all lie within it.
fn host_label<'a>(cx: Context, tenant: &'a Tenant) -> Option<&'a Hostname> {
    let requests = cx.cluster.requests.in_namespace(&tenant.namespace).iter();
    let mut apexes = requests.filter_map(|request| request.apex.as_ref());
    tenant.hostname().filter(|host| apexes.all(|apex| apex.is_within(host)))
}
