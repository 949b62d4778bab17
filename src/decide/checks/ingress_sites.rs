//! What keeps the sites of an Ingress from working. The Certificates of ingress-shim have the checks of any other.

use super::{certificate_health, flaws};
use crate::cluster::references::Need;
use crate::cluster::{Author, Object};
use crate::decide::context::{Context, Purpose};
use crate::decide::decision::Decision;
use crate::decide::serving::{IngressSite, Serving};
use crate::findings::{Code, Draft, Scope};
use crate::kubernetes::Kind;

pub fn check(cx: Context, decision: &Decision, drafts: &mut Vec<Draft>) {
    let all = cx.cluster.inventory.of_kind(Kind::Ingress).iter();
    for &ingress in all.filter(|one| cx.purpose == Purpose::Report && one.is_ingress_of_a_site()) {
        let stays = !decision.after.world.removes_ingress(&ingress.namespace, &ingress.name);
        for draft in of_ingress(&decision.after, ingress, stays) {
            drafts.push(
                cx.blame(Author::Object(ingress), draft)
                    .stops(Scope::tenant(&ingress.namespace).if_in_output(false)),
            );
        }
    }
}

/// Unless it `stays`, only its backends matter, which its routes have too.
fn of_ingress<'a>(serving: &'a Serving<'a>, ingress: &'a Object, stays: bool) -> Vec<Draft> {
    let mut drafts = Vec::new();
    for host in &ingress.ingress_hosts() {
        let (site, name) = (IngressSite { serving, ingress, host }, host.name.value.as_str());
        for reference in site.references().filter(|one| stays || one.need == Need::Backend) {
            let effect = if reference.need == Need::Backend {
                "those requests fail"
            } else {
                "its controller shows a default certificate"
            };
            if let Some(flaw) = serving.flaw_of(ingress.into(), &reference) {
                drafts.push(flaws::finding(ingress.id(), &reference, &flaw, effect).breaks([name]));
            }
        }
        let Some(secret) = site.secret().filter(|_| stays) else { continue };
        if site.is_covered() == Some(false) {
            let message = format!(
                "{ingress} serves {name} with the Secret {secret}, whose certificate lacks that name"
            );
            drafts.push(Draft::new(Code::HostnameNotCovered, host.name.at, message).breaks([name]));
        }
        for concern in &site.concerns() {
            let draft = certificate_health::worded(concern).breaks(concern.is_certain().then_some(name));
            drafts.push(draft.only_warns_if(!concern.is_certain()));
        }
    }
    drafts
}
