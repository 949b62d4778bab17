//! The labels that Namespaces in the input need, so that their routes attach.

use std::collections::BTreeMap;

use super::{Context, Design, Gateway};
use crate::findings::{Code, Draft};
use crate::fleet::{Inventory, Object, Tenant};
use crate::marks;
use crate::names::{Hostname, LONGEST_LABEL};

/// What to set on one Namespace.
pub struct Relabel<'a> {
    pub gateway: &'a str,
    pub host: Option<&'a Hostname>,
}

#[derive(Default)]
pub struct Labels<'a> {
    pub by_namespace: BTreeMap<&'a str, Relabel<'a>>,
}

impl<'a> Labels<'a> {
    pub fn decide(cx: Context<'a>, gateways: &[Gateway<'a>], drafts: &mut Vec<Draft>) -> Self {
        let mut labels = Self::default();
        let designs = gateways
            .iter()
            .filter(|gateway| gateway.request.is_rendered)
            .filter_map(|gateway| gateway.design.as_ref());
        for design in designs {
            let namespaces = design.members.keys().filter_map(|name| cx.fleet.inventory.namespace(name));
            for namespace in namespaces.filter(|namespace| namespace.is_input()) {
                let Some(relabel) = relabel(cx, design, namespace) else { continue };
                if let Some(host) = relabel.host.filter(|host| host.as_str().len() > LONGEST_LABEL) {
                    let message = format!(
                        "the apex {host} is too long for the host label of {namespace}: a label holds 63 characters"
                    );
                    let draft = Draft::new(Code::InvalidName, namespace.at, message)
                        .help("give the tenant a shorter host");
                    drafts.push(namespace.own(draft, &namespace.name));
                }
                labels.by_namespace.entry(&namespace.name).or_insert(relabel);
            }
        }
        labels
    }

    /// Whether the label selector of `design`'s listeners admits `namespace`.
    /// One that is not known counts as labelled if it should be.
    pub fn admits(&self, inventory: &Inventory, design: &Design, namespace: &str) -> bool {
        let Some(known) = inventory.namespace(namespace) else {
            return design.members.contains_key(namespace);
        };
        let label = self
            .by_namespace
            .get(namespace)
            .map(|relabel| relabel.gateway)
            .or(known.label(marks::NAMESPACE_GATEWAY));
        label == Some(&design.request.namespace)
    }
}

/// None if the Namespace is right as it is, or belongs to another Gateway.
fn relabel<'a>(cx: Context<'a>, design: &Design<'a>, namespace: &Object) -> Option<Relabel<'a>> {
    let gateway = design.request.namespace.as_str();
    let labelled = namespace.label(marks::NAMESPACE_GATEWAY);
    let Some(tenant) = cx.fleet.tree.get(&namespace.name).filter(|tenant| tenant.owner.is_some()) else {
        return labelled.is_none().then_some(Relabel { gateway, host: None });
    };
    let written_host = namespace.label(marks::NAMESPACE_HOST);
    let is_stale = tenant.object.is_some()
        && written_host.is_some_and(|host| Hostname::parse(host).as_ref() != tenant.hostname());
    let host = host_label(cx, tenant).filter(|_| is_stale || written_host.is_none());
    (tenant.owner.as_deref() == Some(gateway) && (labelled != Some(gateway) || is_stale))
        .then_some(Relabel { gateway, host })
}

/// The label bounds every request in the namespace, so it is written only if they all lie within it.
fn host_label<'a>(cx: Context, tenant: &'a Tenant) -> Option<&'a Hostname> {
    let mut apexes =
        cx.fleet.requests_in(&tenant.namespace).iter().filter_map(|request| request.apex.as_ref());
    tenant.hostname().filter(|host| apexes.all(|apex| apex.is_within(host)))
}
