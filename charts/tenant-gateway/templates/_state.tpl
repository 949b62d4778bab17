{{- /*
The cluster's HTTPRoutes, Namespaces and GatewayClasses as list items, with only
the fields that tenantgate reads. A kind that cannot be listed fails the
release, since it must not be taken for empty. `helm template` finds nothing.
*/}}
{{- define "tenantgate.state" }}
{{- $gatewayApi := "gateway.networking.k8s.io/v1" }}
{{- range (lookup "v1" "Namespace" "" "").items }}
- {{ dict "apiVersion" "v1" "kind" "Namespace" "metadata" (include "tenantgate.metadata" .metadata | fromJson) | toJson }}
{{- end }}
{{- range (lookup $gatewayApi "GatewayClass" "" "").items }}
- {{ dict "apiVersion" $gatewayApi "kind" "GatewayClass" "metadata" (include "tenantgate.metadata" .metadata | fromJson) "spec" (pick .spec "controllerName") "status" (pick (.status | default dict) "supportedFeatures") | toJson }}
{{- end }}
{{- range (lookup $gatewayApi "HTTPRoute" "" "").items }}
- {{ dict "apiVersion" $gatewayApi "kind" "HTTPRoute" "metadata" (include "tenantgate.metadata" .metadata | fromJson) "spec" (pick .spec "hostnames" "parentRefs") | toJson }}
{{- end }}
{{- end }}

{{- define "tenantgate.metadata" }}
{{- $metadata := pick . "name" "namespace" "ownerReferences" }}
{{- with pick (.labels | default dict) "cozystack.io/managed-by" "cozystack.io/tenantgateway" "namespace.cozystack.io/gateway" "namespace.cozystack.io/host" "namespace.cozystack.io/ingress" }}
{{- $_ := set $metadata "labels" . }}
{{- end }}
{{- with pick (.annotations | default dict) "tenantgate/allow" }}
{{- $_ := set $metadata "annotations" . }}
{{- end }}
{{- toJson $metadata }}
{{- end }}
