{{- /*
The EnvoyProxy of each class, as list items. It tells whether one proxy serves all Gateways of the class, so that
their listeners can conflict.
*/}}
{{- define "platform.proxies" }}
{{- $api := "gateway.envoyproxy.io/v1alpha1" }}
{{- if .Capabilities.APIVersions.Has (print $api "/EnvoyProxy") }}
{{- range (lookup $api "EnvoyProxy" "" "").items }}
{{- include "tenantgate.item" (list $api "EnvoyProxy" . (dict "spec" (pick (.spec | default dict) "mergeGateways"))) }}
{{- end }}
{{- end }}
{{- end }}
