{{- /*
The `_cluster` keys that the values state, as JSON. It adds no defaults.
tenantgate refuses a stream in which this and the carrier disagree.
*/}}
{{- define "platform.channel" }}
{{- $gateway := .Values.gateway | default dict }}
{{- $publishing := .Values.publishing | default dict }}
{{- $certificates := $publishing.certificates | default dict }}
{{- $dns := $certificates.dns01 | default dict }}
{{- range $list := list "tenantSelectableClasses" "edgeTerminatedClasses" }}
{{- $classes := index $gateway $list }}
{{- range ternary $classes (list $classes) (or (kindIs "slice" $classes) (kindIs "invalid" $classes)) }}
{{- if not (kindIs "string" .) }}
{{- fail (printf "error[non-string-class]: gateway.%s has the entry %s, which is not a string; write the class name in quotes" $list (toJson .)) }}
{{- else if contains "," . }}
{{- fail (printf "error[comma-in-class-name]: gateway.%s has the entry %q, which holds a comma; write each class as its own list entry" $list .) }}
{{- end }}
{{- end }}
{{- end }}
{{- $stated := dict
  "gateway-enabled" $gateway.enabled
  "gateway-class-name" $gateway.className
  "gateway-tenant-classes" $gateway.tenantSelectableClasses
  "gateway-edge-classes" $gateway.edgeTerminatedClasses
  "gateway-attached-namespaces" $gateway.attachedNamespaces
  "root-host" $publishing.host
  "expose-ingress" $publishing.ingressName
  "expose-services" $publishing.exposedServices
  "solver" $certificates.solver
  "issuer-name" $certificates.issuerName
  "wildcard-secret-name" $certificates.wildcardSecretName
  "dns01-provider" $dns.provider }}
{{- $spellings := dict "secretName" "secret-name" "secretKey" "secret-key" "region" "region" "accessKeyID" "access-key-id"
  "nameserver" "nameserver" "tsigKeyName" "tsig-key-name" "tsigAlgorithm" "tsig-algorithm" }}
{{- range $provider, $settings := pick $dns "cloudflare" "route53" "digitalocean" "rfc2136" }}
{{- range $key, $spelling := $spellings }}
{{- $_ := set $stated (printf "dns01-%s-%s" $provider $spelling) (index ($settings | default dict) $key) }}
{{- end }}
{{- end }}
{{- /* `wildcard` has no key of its own in the channel. */}}
{{- $isOn := dict "wildcard" (eq (toString $certificates.wildcard | lower) "true") "gateway" (eq (toString $gateway.enabled | lower) "true") }}
{{- if and $isOn.wildcard (not $isOn.gateway) (eq (toString $certificates.solver) "dns01") (not $certificates.wildcardSecretName) }}
{{- $_ := set $stated "wildcard-secret-name" "cozystack-wildcard-tls" }}
{{- end }}
{{- $channel := dict }}
{{- range $key, $value := $stated }}
{{- if not (kindIs "invalid" $value) }}
{{- $_ := set $channel $key (join "," $value) }}
{{- end }}
{{- end }}
{{- toJson $channel }}
{{- end }}
