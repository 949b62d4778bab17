//! Kubernetes' own kinds, and which kinds have a namespace.

use super::Kind;
use crate::yaml::Head;

/// What Kubernetes 1.34 serves by default: each version, its kinds with a namespace, and those without.
pub const BUILT_IN: [(&str, &str, &str); 22] = [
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

/// For a kind that neither Kubernetes nor we know, this is a guess by its name.
pub fn is_namespaced(head: Head) -> bool {
    let is_built_in_without =
        BUILT_IN.iter().any(|(_, _, kinds)| kinds.split_whitespace().any(|kind| kind == head.kind));
    let sounds_cluster_wide =
        head.kind.starts_with("Cluster") && head.kind != "Cluster" || head.kind == "VolumeSnapshotClass";
    Kind::of(head).map_or(!is_built_in_without && !sounds_cluster_wide, Kind::is_namespaced)
}
