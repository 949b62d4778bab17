//! The objects that stand for routes which the reports cannot see, such as a HelmRelease.

use std::sync::atomic::AtomicUsize;

use super::gaps::{Cause, Skipped};
use super::implied::is_tenant_release;
use crate::kubernetes::{Kind, Type, labels};
use crate::text::qualified;
use crate::yaml::{File, Head, Node, Reader};

pub const FLUX_KUSTOMIZATION: (&str, &str) = (Type::FLUX_KUSTOMIZATION.group, Type::FLUX_KUSTOMIZATION.kind);
pub const HELM_RELEASE: (&str, &str) = ("helm.toolkit.fluxcd.io", "HelmRelease");
pub const FLUX_INSTANCE: (&str, &str) = ("fluxcd.controlplane.io", "FluxInstance");
pub const RESOURCE_SET: (&str, &str) = ("fluxcd.controlplane.io", "ResourceSet");
pub const APPLICATION: (&str, &str) = ("argoproj.io", "Application");
pub const APPLICATION_SET: (&str, &str) = ("argoproj.io", "ApplicationSet");

/// By group and kind.
const UNBUILT: [((&str, &str), Cause); 7] = [
    (FLUX_KUSTOMIZATION, Cause::NeedsExpand),
    (HELM_RELEASE, Cause::NeedsExpand),
    (FLUX_INSTANCE, Cause::NeedsExpand),
    (RESOURCE_SET, Cause::NeedsExpand),
    (APPLICATION, Cause::NeedsExpand),
    (APPLICATION_SET, Cause::NeedsExpand),
    (("helm.cattle.io", "HelmChart"), Cause::OtherTool),
];

/// Whether the reports know what this HelmRelease makes without rendering its chart.
pub fn is_read_as_it_is(release: &Node) -> bool {
    let application = release.path("metadata.labels").get(labels::APPLICATION_KIND);
    is_tenant_release(release) || application.as_str() == Some(Kind::Gateway.name())
}

/// Those among the objects of `file`. With `is_expanded`, those that `--expand` builds are accounted for already.
pub fn unbuilt_in(file: File, is_expanded: bool, default_namespace: &str) -> Vec<Skipped> {
    let counted = || UNBUILT.iter().filter(|(_, cause)| !(is_expanded && *cause == Cause::NeedsExpand));
    if !counted().any(|((_, kind), _)| file.text.contains(kind)) {
        return Vec::new();
    }
    let cause_of = |head: Head| {
        counted().find(|(of_type, _)| *of_type == (head.group(), head.kind)).map(|(_, cause)| *cause)
    };
    let wanted = |head: Head| cause_of(head).is_some();
    let read = Reader { file, wanted, nodes: &AtomicUsize::new(0) }.read(|item, all| {
        let (object, head) = (item.node, Head::of(item.node));
        if let Some(cause) = cause_of(head).filter(|_| !is_read_as_it_is(object)) {
            let namespace = object.path("metadata.namespace").as_str().unwrap_or(default_namespace);
            let name = object.path("metadata.name").as_str().unwrap_or_default();
            let shown = format!("{} {}", head.kind, qualified(namespace, name));
            all.push(Skipped::new(shown, cause, object.to_json().to_string()));
        }
        Ok(())
    });
    // An object of a kind that is not read may be broken without stopping the report.
    read.map_or_else(|_| vec![Skipped::new(file.name, Cause::Fails, file.text)], |read| read.items)
}
