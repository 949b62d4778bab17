{{- /*
Both charts have this file, and a test holds the two copies equal. Flux would leave a symbolic link out,
and a library chart would make every user run `helm dependency build` first.
*/}}

{{- /* "true" while the release protects its live routes. A move then waits for its certificates. */}}
{{- define "tenantgate.protects" }}
{{- if and .Values.lookup (ne (toString .Values.protectLiveRoutes) "false") }}true{{ end }}
{{- end }}

{{- /*
As list items: which certificates are issued, and the objects that a waiting move may have to keep.
It takes a dict of:
  root        the chart's context
  gateways    the live Gateways
  from        the namespace in which to list Certificates; "" is all of them
  namespaces  the namespaces whose Certificates count, as keys
  wildcard    the name of the wildcard Secret under the new values, which is looked up elsewhere
  publisher   the namespace that holds that Secret
  missing     the dict of `tenantgate.missing`, to which it adds what it does not find
*/}}
{{- define "tenantgate.moves" }}
{{- $root := .root }}
{{- $written := dict }}
{{- $issuers := dict }}
{{- if $root.Capabilities.APIVersions.Has "cert-manager.io/v1/Certificate" }}
{{- range (lookup "cert-manager.io/v1" "Certificate" .from "").items }}
{{- if or (hasKey $.namespaces .metadata.namespace) (hasKey (.metadata.labels | default dict) "tenantgate/for-route") }}
{{- $_ := set $written (print .metadata.namespace "/" .spec.secretName) true }}
{{- include "tenantgate.certificate" (list $root .) }}
{{- if and (include "tenantgate.isOurs" (list $root .)) (eq (toString .spec.issuerRef.kind) "Issuer") }}
{{- $_ := set $issuers (print .metadata.namespace "/" .spec.issuerRef.name) true }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- range $gateway := .gateways }}
{{- if include "tenantgate.isOurs" (list $root $gateway) }}
{{- include "tenantgate.sharedSecrets" (list $root $gateway $written $.wildcard) }}
{{- if and $.wildcard (ne $.publisher .metadata.namespace) (eq (toString (get ($root.Values.tenantgate | default dict) "shareWildcard")) "grant") }}
{{- $grant := print .metadata.name "-" .metadata.namespace }}
{{- with lookup "gateway.networking.k8s.io/v1beta1" "ReferenceGrant" $.publisher $grant }}
{{- include "tenantgate.item" (list "gateway.networking.k8s.io/v1beta1" "ReferenceGrant" . (pick . "spec")) }}
{{- else }}
{{- $_ := set $.missing.missingGrants (print $.publisher "/" $grant) true }}
{{- end }}
{{- end }}
{{- $issuer := print .metadata.name "-gateway" }}
{{- if hasKey $issuers (print .metadata.namespace "/" $issuer) }}
{{- include "tenantgate.keepable" (list $root "cert-manager.io/v1" "Issuer" .metadata.namespace $issuer) }}
{{- end }}
{{- end }}
{{- end }}
{{- include "tenantgate.portRoutes" . }}
{{- include "tenantgate.statedSecrets" . }}
{{- end }}

{{- /*
Finds out which of the Secrets that stated listeners name are missing, so that a served name does not move
onto one of those. It takes the dict of `tenantgate.moves`, and prints nothing.
*/}}
{{- define "tenantgate.statedSecrets" }}
{{- $registry := get (.root.Values.tenantgate | default dict) "tenants" }}
{{- $registry = kindIs "map" $registry | ternary $registry dict }}
{{- $main := get (.root.Values.tenantgate | default dict) "gatewayName" | default "cozystack" }}
{{- range $namespace, $entry := $registry }}
{{- if kindIs "map" $entry }}
{{- range kindIs "map" $entry.gateways | ternary $entry.gateways dict }}
{{- if kindIs "map" . }}
{{- include "tenantgate.listenerSecrets" (list $ $namespace .listeners) }}
{{- end }}
{{- end }}
{{- if $entry.listeners }}
{{- /* They go on the Gateway of the closest tenant that has a main one. */}}
{{- $owner := $namespace }}
{{- range until 16 }}
{{- $above := get $registry $owner }}
{{- if and (kindIs "map" $above) $above.parent (not $above.gateway) (not (and (kindIs "map" $above.gateways) (hasKey $above.gateways $main))) }}
{{- $owner = toString $above.parent }}
{{- end }}
{{- end }}
{{- include "tenantgate.listenerSecrets" (list $ $owner $entry.listeners) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{- /* The same for one map of listeners. It takes that dict, the Gateway's namespace, and the map. tenantgate reports a wrong type. */}}
{{- define "tenantgate.listenerSecrets" }}
{{- $moves := first . }}
{{- $own := index . 1 }}
{{- range kindIs "map" (last .) | ternary (last .) dict }}
{{- if and (kindIs "map" .) (kindIs "map" .tls) (kindIs "slice" .tls.certificateRefs) }}
{{- range .tls.certificateRefs }}
{{- if and (kindIs "map" .) (not .group) (eq (toString (.kind | default "Secret")) "Secret") }}
{{- $namespace := .namespace | default $own | toString }}
{{- $id := print $namespace "/" .name }}
{{- if and (hasKey $moves.namespaces $namespace) (regexMatch "^[-a-z0-9]+/[a-z0-9][-.a-z0-9]*$" $id) (not (lookup "v1" "Secret" $namespace (toString .name))) }}
{{- $_ := set $moves.missing.missingSecrets $id true }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{- /* A Certificate with its readiness. Only one of this release can be kept, so only its spec is needed whole. */}}
{{- define "tenantgate.certificate" }}
{{- $live := last . }}
{{- $spec := include "tenantgate.isOurs" . | empty | ternary (pick $live.spec "secretName" "dnsNames") $live.spec }}
{{- $conditions := list }}
{{- range ($live.status | default dict).conditions }}
{{- $conditions = append $conditions (pick . "type" "status" "observedGeneration") }}
{{- end }}
{{- $status := set (pick ($live.status | default dict) "revision") "conditions" $conditions }}
{{- include "tenantgate.item" (list "cert-manager.io/v1" "Certificate" $live (dict "metadata" (pick $live.metadata "generation") "spec" $spec "status" $status)) }}
{{- end }}

{{- /*
The copies of a wildcard Secret, and the ReferenceGrants, that one Gateway uses now. It takes the chart's
context, the Gateway, the Secrets that Certificates write to, and the new wildcard Secret's name.
*/}}
{{- define "tenantgate.sharedSecrets" }}
{{- $root := index . 0 }}
{{- $gateway := (index . 1).metadata }}
{{- $needed := dict }}
{{- range (index . 1).spec.listeners }}
{{- range (.tls | default dict).certificateRefs }}
{{- $namespace := .namespace | default $gateway.namespace }}
{{- $id := print $namespace "/" .name }}
{{- if ne $namespace $gateway.namespace }}
{{- $_ := set $needed $namespace (list $root "gateway.networking.k8s.io/v1beta1" "ReferenceGrant" $namespace (print $gateway.name "-" $gateway.namespace)) }}
{{- /* Gateway API allows names that no Secret can have, and looking one of those up would fail the release. */}}
{{- else if and (not (hasKey (index $ 2) $id)) (ne .name (index $ 3)) (regexMatch "^[a-z0-9][-.a-z0-9]*$" .name) }}
{{- $_ := set $needed $id (list $root "v1" "Secret" $namespace .name) }}
{{- end }}
{{- end }}
{{- end }}
{{- range $needed }}
{{- include "tenantgate.keepable" . }}
{{- end }}
{{- end }}

{{- /* One object, if it belongs to this release. It takes the chart's context, and the arguments of `lookup`. */}}
{{- define "tenantgate.keepable" }}
{{- $live := lookup (index . 1) (index . 2) (index . 3) (index . 4) }}
{{- if and $live (include "tenantgate.isOurs" (list (first .) $live)) }}
{{- include "tenantgate.item" (list (index . 1) (index . 2) $live (pick $live "spec" "type" "data")) }}
{{- end }}
{{- end }}

{{- /*
The TLSRoutes, TCPRoutes and UDPRoutes. It takes the dict of `tenantgate.moves`. A kind is listed only if
a listener of the live Gateways, or of their ListenerSets, can carry it, so that nobody else needs the right.
*/}}
{{- define "tenantgate.portRoutes" }}
{{- $parents := .gateways }}
{{- $takesSets := dict }}
{{- range .gateways }}
{{- if ne (dig "allowedListeners" "namespaces" "from" "None" .spec) "None" }}
{{- $_ := set $takesSets (print .metadata.namespace "/" .metadata.name) true }}
{{- end }}
{{- end }}
{{- if and $takesSets (.root.Capabilities.APIVersions.Has "gateway.networking.k8s.io/v1/ListenerSet") }}
{{- range (lookup "gateway.networking.k8s.io/v1" "ListenerSet" "" "").items }}
{{- if hasKey $takesSets (print (.spec.parentRef.namespace | default .metadata.namespace) "/" .spec.parentRef.name) }}
{{- $parents = append $parents . }}
{{- end }}
{{- end }}
{{- end }}
{{- $kinds := dict }}
{{- range $parents }}
{{- range .spec.listeners }}
{{- if has .protocol (list "TLS" "TCP" "UDP") }}
{{- $_ := set $kinds (print .protocol "Route") true }}
{{- end }}
{{- /* A TLS listener that ends TLS can carry a TCPRoute too. */}}
{{- if and (eq .protocol "TLS") (ne (dig "tls" "mode" "Terminate" .) "Passthrough") }}
{{- $_ := set $kinds "TCPRoute" true }}
{{- end }}
{{- end }}
{{- end }}
{{- range keys $kinds | sortAlpha }}
{{- include "tenantgate.routesOfKind" (list $.root .) }}
{{- end }}
{{- end }}

{{- /* The routes of one kind, in the newest version that the cluster serves. It takes the chart's context, and the kind. */}}
{{- define "tenantgate.routesOfKind" }}
{{- $kind := last . }}
{{- $served := list }}
{{- range list "v1" "v1alpha3" "v1alpha2" }}
{{- if (first $).Capabilities.APIVersions.Has (print "gateway.networking.k8s.io/" . "/" $kind) }}
{{- $served = append $served (print "gateway.networking.k8s.io/" .) }}
{{- end }}
{{- end }}
{{- with $version := first $served }}
{{- range (lookup $version $kind "" "").items }}
{{- include "tenantgate.route" (list $version $kind .) }}
{{- end }}
{{- end }}
{{- end }}

{{- /* The carrier's lists of what the lookups did not find, from a dict of those lists' keys. */}}
{{- define "tenantgate.missing" }}
{{- range $key, $ids := . }}
{{- with $ids }}
{{ $key }}: {{ keys . | sortAlpha | toJson }}
{{- end }}
{{- end }}
{{- end }}
