//! What a chart is told about the cluster, and which of Kubernetes' own kinds have a namespace.

use std::collections::BTreeSet;

use crate::kubernetes::Kind;
use crate::yaml::Head;

/// What Kubernetes 1.34 serves by default: each version, its kinds with a namespace, and those without.
const BUILT_IN: [(&str, &str, &str); 22] = [
    (
        "v1",
        "ConfigMap Endpoints Event LimitRange PersistentVolumeClaim Pod PodTemplate ReplicationController \
         ResourceQuota Secret Service ServiceAccount",
        "Namespace Node PersistentVolume",
    ),
    (
        "admissionregistration.k8s.io/v1",
        "",
        "MutatingWebhookConfiguration ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding \
         ValidatingWebhookConfiguration",
    ),
    ("apiextensions.k8s.io/v1", "", "CustomResourceDefinition"),
    ("apiregistration.k8s.io/v1", "", "APIService"),
    ("apps/v1", "ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet", ""),
    ("authentication.k8s.io/v1", "", "SelfSubjectReview TokenReview"),
    ("authorization.k8s.io/v1", "LocalSubjectAccessReview", "SelfSubjectAccessReview SubjectAccessReview"),
    ("autoscaling/v1", "HorizontalPodAutoscaler", ""),
    ("autoscaling/v2", "HorizontalPodAutoscaler", ""),
    ("batch/v1", "CronJob Job", ""),
    ("certificates.k8s.io/v1", "", "CertificateSigningRequest"),
    ("coordination.k8s.io/v1", "Lease", ""),
    ("discovery.k8s.io/v1", "EndpointSlice", ""),
    ("events.k8s.io/v1", "Event", ""),
    ("flowcontrol.apiserver.k8s.io/v1", "", "FlowSchema PriorityLevelConfiguration"),
    ("networking.k8s.io/v1", "Ingress NetworkPolicy", "IPAddress IngressClass ServiceCIDR"),
    ("node.k8s.io/v1", "", "RuntimeClass"),
    ("policy/v1", "PodDisruptionBudget", ""),
    ("rbac.authorization.k8s.io/v1", "Role RoleBinding", "ClusterRole ClusterRoleBinding"),
    ("resource.k8s.io/v1", "ResourceClaim ResourceClaimTemplate", "DeviceClass ResourceSlice"),
    ("scheduling.k8s.io/v1", "", "PriorityClass"),
    (
        "storage.k8s.io/v1",
        "CSIStorageCapacity",
        "CSIDriver CSINode StorageClass VolumeAttachment VolumeAttributesClass",
    ),
];

/// Older versions of the kinds that we read, which charts still ask for.
const OLDER: [(&str, &str); 3] = [
    ("gateway.networking.k8s.io/v1beta1", "Gateway GatewayClass HTTPRoute"),
    ("gateway.networking.k8s.io/v1alpha2", "TLSRoute"),
    ("gateway.networking.k8s.io/v1alpha3", "TLSRoute"),
];

/// The options of `helm template` that describe the cluster.
#[derive(Hash)]
pub struct Capabilities(pub Vec<String>);

impl Capabilities {
    /// `more` adds to the built-in kinds and those that we read.
    pub fn new<'a>(kube_version: Option<&str>, more: impl Iterator<Item = &'a String>) -> Self {
        let built_in = BUILT_IN
            .iter()
            .flat_map(|&(version, namespaced, others)| [(version, namespaced), (version, others)]);
        let read = Kind::ALL.iter().filter(|kind| kind.group() != Kind::ClusterValues.group());
        let read = read.map(|kind| (kind.head().api_version, kind.name()));
        let mut served: BTreeSet<String> = more.cloned().collect();
        for (version, kinds) in built_in.chain(OLDER).chain(read) {
            served.extend(
                kinds.split_whitespace().map(|kind| format!("{version}/{kind}")).chain([version.into()]),
            );
        }
        // Helm reads each argument as a line of CSV.
        served.retain(|name| name.chars().all(|c| c.is_ascii_alphanumeric() || "-./".contains(c)));
        let served = Vec::from_iter(served);
        let versions = served.chunks(100).map(|some| format!("--api-versions={}", some.join(",")));
        Self(versions.chain(kube_version.map(|version| format!("--kube-version={version}"))).collect())
    }
}

/// For a kind that neither Kubernetes nor we know, this is a guess by its name.
pub fn is_namespaced(head: Head) -> bool {
    let is_built_in_without =
        BUILT_IN.iter().any(|(_, _, kinds)| kinds.split_whitespace().any(|kind| kind == head.kind));
    let sounds_cluster_wide =
        head.kind.starts_with("Cluster") && head.kind != "Cluster" || head.kind == "VolumeSnapshotClass";
    Kind::of(head).map_or(!is_built_in_without && !sounds_cluster_wide, Kind::is_namespaced)
}
