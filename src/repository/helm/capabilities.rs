//! What a chart is told about the cluster.

use std::collections::BTreeSet;

use crate::kubernetes::{BUILT_IN, Kind};

/// Further versions and kinds of Gateway API, which charts ask for.
const FURTHER: [(&str, &str); 4] = [
    ("gateway.networking.k8s.io/v1", "BackendTLSPolicy ReferenceGrant TCPRoute UDPRoute"),
    ("gateway.networking.k8s.io/v1beta1", "Gateway GatewayClass HTTPRoute"),
    ("gateway.networking.k8s.io/v1alpha2", "TCPRoute TLSRoute UDPRoute"),
    ("gateway.networking.k8s.io/v1alpha3", "TLSRoute"),
];

#[derive(Hash)]
pub struct Capabilities {
    pub kube_version: Option<String>,
    pub api_versions: Vec<String>,
}

impl Capabilities {
    /// `more` adds to the built-in kinds and those that we read.
    pub fn new<'a>(kube_version: Option<&str>, more: impl Iterator<Item = &'a String>) -> Self {
        let built_in = BUILT_IN
            .iter()
            .flat_map(|&(version, namespaced, others)| [(version, namespaced), (version, others)]);
        let read = Kind::ALL.iter().filter(|kind| kind.group() != Kind::ClusterValues.group());
        let read = read.map(|kind| (kind.head().api_version, kind.name()));
        let mut served: BTreeSet<String> = more.cloned().collect();
        for (version, kinds) in built_in.chain(FURTHER).chain(read) {
            served.extend(
                kinds.split_whitespace().map(|kind| format!("{version}/{kind}")).chain([version.into()]),
            );
        }
        // Helm reads each argument as a line of CSV.
        served.retain(|name| name.chars().all(|c| c.is_ascii_alphanumeric() || "-./".contains(c)));
        Self { kube_version: kube_version.map(str::to_owned), api_versions: Vec::from_iter(served) }
    }

    /// For `helm template`.
    pub fn options(&self) -> impl Iterator<Item = String> {
        let versions = self.api_versions.chunks(100).map(|some| format!("--api-versions={}", some.join(",")));
        versions.chain(self.kube_version.iter().map(|version| format!("--kube-version={version}")))
    }
}
