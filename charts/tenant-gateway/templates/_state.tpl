{{- /*
Both charts have this file, and a test holds the two copies equal. Flux would leave a symbolic link out,
and a library chart would make every user run `helm dependency build` first.
*/}}

{{- /*
The cluster's Namespaces, GatewayClasses, routes and ListenerSets as list items, with only the
fields that tenantgate reads. A kind that cannot be listed fails the release,
since it must not be taken for empty. `helm template` finds nothing.
*/}}
{{- define "tenantgate.state" }}
{{- $gatewayApi := "gateway.networking.k8s.io/v1" }}
{{- $convertsIngresses := contains "\"ingress" (toJson .Values.tenantgate) }}
{{- $tenants := get (.Values.tenantgate | default dict) "tenants" | default dict }}
{{- range (lookup "v1" "Namespace" "" "").items }}
{{- include "tenantgate.item" (list "v1" "Namespace" . (dict "metadata" (pick .metadata "labels"))) }}
{{- end }}
{{- range (lookup $gatewayApi "GatewayClass" "" "").items }}
{{- include "tenantgate.item" (list $gatewayApi "GatewayClass" . (dict "spec" (pick .spec "controllerName" "parametersRef") "status" (pick (.status | default dict) "supportedFeatures"))) }}
{{- end }}
{{- if .Capabilities.APIVersions.Has (print $gatewayApi "/ListenerSet") }}
{{- range (lookup $gatewayApi "ListenerSet" "" "").items }}
{{- include "tenantgate.item" (list $gatewayApi "ListenerSet" . (dict "spec" (pick .spec "parentRef" "listeners") "metadata" (pick .metadata "creationTimestamp"))) }}
{{- end }}
{{- end }}
{{- range $kind := list "HTTPRoute" "GRPCRoute" }}
{{- if or (eq $kind "HTTPRoute") ($.Capabilities.APIVersions.Has (print $gatewayApi "/" $kind)) }}
{{- range (lookup $gatewayApi $kind "" "").items }}
{{- $hasPaths := contains "\"paths\"" (toJson (get $tenants .metadata.namespace)) }}
{{- include "tenantgate.route" (list $gatewayApi $kind . $hasPaths) }}
{{- /* A route that is converted from an Ingress comes with a grant of the same name, for that Ingress's Secret. */}}
{{- if and $convertsIngresses (hasKey (.metadata.annotations | default dict) "tenantgate/ingress-secret") }}
{{- with lookup "gateway.networking.k8s.io/v1beta1" "ReferenceGrant" .metadata.namespace .metadata.name }}
{{- include "tenantgate.item" (list "gateway.networking.k8s.io/v1beta1" "ReferenceGrant" . (pick . "spec")) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{- /*
A route, from its apiVersion, its kind and the live object. Its paths count only if they answer an ACME challenge,
or if a fourth item is true, as it is for a tenant that has `paths`.
*/}}
{{- define "tenantgate.route" }}
{{- $written := (index . 2).spec }}
{{- $spec := pick $written "hostnames" "parentRefs" }}
{{- if or (and (eq (len .) 4) (last .)) (contains "/.well-known/acme-challenge" (toJson $written.rules)) }}
{{- $rules := list }}
{{- range $written.rules }}
{{- $paths := list }}
{{- range .matches }}
{{- $paths = append $paths (pick . "path") }}
{{- end }}
{{- $rules = append $rules (dict "matches" $paths) }}
{{- end }}
{{- $_ := set $spec "rules" $rules }}
{{- end }}
{{- include "tenantgate.item" (append (slice . 0 3) (dict "spec" $spec)) }}
{{- end }}

{{- /* Whether the second item, a live object, belongs to this release. */}}
{{- define "tenantgate.isOurs" }}
{{- $release := (first .).Release }}
{{- $annotations := (last .).metadata.annotations | default dict }}
{{- if and (eq (get $annotations "meta.helm.sh/release-name") $release.Name) (eq (get $annotations "meta.helm.sh/release-namespace") $release.Namespace) }}true{{ end }}
{{- end }}

{{- /* A live Gateway, so that tenantgate knows what it serves now, and who owns it. */}}
{{- define "tenantgate.gateway" }}
{{- include "tenantgate.item" (list "gateway.networking.k8s.io/v1" "Gateway" . (dict "spec" (pick .spec "gatewayClassName" "listeners" "allowedListeners" "addresses" "infrastructure" "tls") "metadata" (pick .metadata "labels"))) }}
{{- end }}

{{- /* One list item, from its apiVersion, its kind, the live object, and its fields besides metadata. */}}
{{- define "tenantgate.item" }}
{{- $live := (index . 2).metadata }}
{{- $metadata := pick $live "name" "namespace" "ownerReferences" }}
{{- with pick ($live.labels | default dict) "cozystack.io/managed-by" "cozystack.io/tenantgateway" "tenantgate/for-route" "cozystack.io/wildcard-secret-copy" "namespace.cozystack.io/gateway" "namespace.cozystack.io/host" "namespace.cozystack.io/ingress" "acme.cert-manager.io/http01-solver" }}
{{- $_ := set $metadata "labels" . }}
{{- end }}
{{- $annotations := dict }}
{{- range $key, $value := pick ($live.annotations | default dict) "tenantgate/allow" "tenantgate/apex" "tenantgate/cert-mode" "tenantgate/defaulted-class" "tenantgate/from-class" "tenantgate/hostnames" "tenantgate/ingress-mode" "tenantgate/ingress-secret" "tenantgate/passthrough-listeners" "tenantgate/stated" "tenantgate/stated-listeners" "tenantgate/waiting-for" "acme.cert-manager.io/http01-parentrefname" "acme.cert-manager.io/http01-parentrefkind" "meta.helm.sh/release-name" "meta.helm.sh/release-namespace" }}
{{- $_ := set $annotations $key (regexFind "^[ -~]{0,1000}[ -~]{0,1000}" $value) }}
{{- end }}
{{- with $annotations }}
{{- $_ := set $metadata "annotations" . }}
{{- end }}
{{- $json := merge (dict "apiVersion" (index . 0) "kind" (index . 1) "metadata" $metadata) (index . 3) | toJson }}
{{- /* JSON leaves characters as they are that YAML refuses, such as U+007F. Go's escapes are YAML's too. */}}
{{- range regexFindAll "[\\x{7f}-\\x{9f}\\x{feff}\\x{fffe}\\x{ffff}]" $json -1 | uniq }}
{{- $json = replace . (printf "%+q" . | trimAll "\"") $json }}
{{- end }}
- {{ $json }}
{{- end }}
