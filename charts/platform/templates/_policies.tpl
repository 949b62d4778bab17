{{- /* Whether the cluster serves ValidatingAdmissionPolicies. */}}
{{- define "platform.servesPolicies" }}
{{- if .Capabilities.APIVersions.Has "admissionregistration.k8s.io/v1/ValidatingAdmissionPolicy" }}true{{ end }}
{{- end }}

{{- /*
As list items: tenantgate's live admission policies, with the release that holds them and the former tenants
that they record. Values with neither a registry nor isolation bring no policy by default, so they need no
right to list any.
*/}}
{{- define "platform.policies" }}
{{- $own := .Values.tenantgate | default dict }}
{{- $mayBringOne := and (or $own.tenants $own.isolation) (ne (toString .Values.admissionPolicy) "None") }}
{{- if and $mayBringOne (include "platform.servesPolicies" .) }}
{{- range (lookup "admissionregistration.k8s.io/v1" "ValidatingAdmissionPolicy" "" "").items }}
{{- if eq (get (.metadata.labels | default dict) "cozystack.io/managed-by") "tenantgate" }}
{{- $recorded := pick (.metadata.annotations | default dict) "tenantgate/former-tenants" }}
{{- include "tenantgate.item" (list "admissionregistration.k8s.io/v1" "ValidatingAdmissionPolicy" . (dict "metadata" (dict "annotations" $recorded))) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
