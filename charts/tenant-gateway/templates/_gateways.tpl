{{- /*
As list items: the namespace's live Gateways, and what a move of theirs needs to know.
It takes the chart's context, and the dict of `tenantgate.missing`, to which it adds what it does not find.
*/}}
{{- define "tenant.state" }}
{{- $root := first . }}
{{- $namespace := $root.Release.Namespace }}
{{- $gateways := (lookup "gateway.networking.k8s.io/v1" "Gateway" $namespace "").items | default list }}
{{- range $gateways }}
{{- include "tenantgate.gateway" . }}
{{- end }}
{{- if include "tenantgate.protects" $root }}
{{- $certificates := get ($root.Values.publishing | default dict) "certificates" | default dict }}
{{- $name := get ($root.Values._cluster | default dict) "wildcard-secret-name" | default $certificates.wildcardSecretName | default "" | toString }}
{{- $publisher := get ($root.Values._cluster | default dict) "expose-ingress" | default (get ($root.Values.publishing | default dict) "ingressName") | default "tenant-root" }}
{{- include "tenantgate.moves" (dict "root" $root "gateways" $gateways "from" $namespace "namespaces" (dict $namespace true) "wildcard" $name "publisher" $publisher "missing" (last .)) }}
{{- $holder := include "tenantgate.isGranted" (list $root $namespace) | empty | ternary $namespace $publisher }}
{{- if regexMatch "^[a-z0-9][-.a-z0-9]*$" $name }}
{{- with lookup "v1" "Secret" $holder $name }}
{{- include "tenantgate.publicPart" . }}
{{- else }}
{{- $_ := set (last $).missingSecrets (print $holder "/" $name) true }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
