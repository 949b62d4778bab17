{{- /*
Both charts have this file, and a test holds the two copies equal. Flux would leave a symbolic link out,
and a library chart would make every user run `helm dependency build` first.
*/}}

{{- /* "true" while the release protects its live routes. A move then waits for its certificates. */}}
{{- define "tenantgate.protects" }}
{{- if and .Values.lookup (ne (toString .Values.protectLiveRoutes) "false") }}true{{ end }}
{{- end }}

{{- /*
As list items: the issuers, the policies, which certificates are issued, and the objects that a waiting move may have to keep.
It takes a dict of:
  root        the chart's context
  gateways    the live Gateways
  from        the namespace in which to list Certificates, Issuers and policies; "" is all of them
  namespaces  the namespaces whose Certificates count, as keys
  wildcard    the name of the wildcard Secret under the new values, which is looked up elsewhere
  publisher   the namespace that holds that Secret
  missing     the dict of `tenantgate.missing`, to which it adds what it does not find, and the kinds that it lists in full
*/}}
{{- define "tenantgate.moves" }}
{{- $root := .root }}
{{- $written := dict }}
{{- $issuers := dict }}
{{- include "tenantgate.namedIssuers" . }}
{{- include "tenantgate.statedSecrets" . }}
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
{{- if and $.wildcard (ne $.publisher .metadata.namespace) (include "tenantgate.isGranted" (list $root .metadata.namespace)) }}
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
{{- include "tenantgate.policies" . }}
{{- include "tenantgate.otherGrants" . }}
{{- end }}

{{- /* "true" if the Gateways of a namespace use the wildcard Secret through a ReferenceGrant. It takes the chart's context, and the namespace. */}}
{{- define "tenantgate.isGranted" }}
{{- $own := (first .).Values.tenantgate | default dict }}
{{- $isRegistered := and (kindIs "map" $own.tenants) (hasKey $own.tenants (last .)) }}
{{- if eq (toString ($own.shareWildcard | default (ternary "grant" "copy" $isRegistered))) "grant" }}true{{ end }}
{{- end }}

{{- /* A TLS Secret with its certificate, and never with its key. */}}
{{- define "tenantgate.publicPart" }}
{{- include "tenantgate.item" (list "v1" "Secret" . (dict "type" .type "data" (pick (.data | default dict) "tls.crt"))) }}
{{- end }}

{{- /*
The issuers of each kind that an issuerRef of the values may mean, with only what tells which names they can prove.
It takes the dict of `tenantgate.moves`.
*/}}
{{- define "tenantgate.namedIssuers" }}
{{- $values := toJson .root.Values.tenantgate }}
{{- range $kind, $sign := dict "ClusterIssuer" "\"issuerRef\":" "Issuer" "\"kind\":\"Issuer\"" }}
{{- if and (contains $sign $values) ($.root.Capabilities.APIVersions.Has (print "cert-manager.io/v1/" $kind)) }}
{{- $_ := set $.missing.listed $kind true }}
{{- range (lookup "cert-manager.io/v1" $kind $.from "").items }}
{{- $spec := dict }}
{{- if and .spec.acme .spec.acme.solvers }}
{{- $solvers := list }}
{{- range .spec.acme.solvers }}
{{- $solver := pick . "selector" }}
{{- range $type, $settings := pick . "dns01" "http01" }}
{{- $kept := dict }}
{{- range $key, $value := pick $settings "gatewayHTTPRoute" "ingress" }}
{{- $_ := set $kept $key (pick $value "parentRefs" "class" "ingressClassName") }}
{{- end }}
{{- $_ := set $solver $type $kept }}
{{- end }}
{{- $solvers = append $solvers $solver }}
{{- end }}
{{- $_ := set $spec "acme" (dict "solvers" $solvers) }}
{{- end }}
{{- include "tenantgate.item" (list "cert-manager.io/v1" $kind . (dict "spec" $spec)) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{- /*
The policies, with only their targets. A kind counts if its name ends in Policy, unless it is plainly about something
other than Gateways and routes. Gateway API's own policies are for Services. It takes the dict of `tenantgate.moves`.
*/}}
{{- define "tenantgate.policies" }}
{{- $versions := dict }}
{{- range ternary .root.Capabilities.APIVersions list (not (empty .gateways)) | sortAlpha }}
{{- $parts := splitList "/" . }}
{{- $isUnrelated := or (regexMatch "/(Cluster[^/]*|[^/]*Network)Policy$" .) (hasSuffix "k8s.io" (first $parts)) }}
{{- $kind := print (first $parts) "/" (last $parts) }}
{{- /* The API server warns of a deprecated version, so a stable one is preferred. */}}
{{- $hasStable := regexMatch "/v[0-9]+$" (get $versions $kind) }}
{{- if and (eq (len $parts) 3) (hasSuffix "Policy" .) (not $isUnrelated) (not $hasStable) }}
{{- $_ := set $versions $kind (dir .) }}
{{- end }}
{{- end }}
{{- range $kind, $version := $versions }}
{{- range (lookup $version (base $kind) $.from "").items }}
{{- $targets := pick (kindIs "map" .spec | ternary .spec dict) "targetRef" "targetRefs" "targetSelectors" }}
{{- if $targets }}
{{- include "tenantgate.item" (list $version (base $kind) . (dict "spec" $targets)) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{- /*
Every ReferenceGrant, if a stated listener names a Secret of another namespace, now or under the new values.
It takes the dict of `tenantgate.moves`.
*/}}
{{- define "tenantgate.otherGrants" }}
{{- $isNeeded := .needsGrants }}
{{- range $gateway := .gateways }}
{{- $stated := dig "annotations" "tenantgate/stated-listeners" "" .metadata | splitList "," }}
{{- range $listener := .spec.listeners }}
{{- range (.tls | default dict).certificateRefs }}
{{- $isNeeded = or $isNeeded (and (has $listener.name $stated) .namespace (ne .namespace $gateway.metadata.namespace)) }}
{{- end }}
{{- end }}
{{- end }}
{{- if $isNeeded }}
{{- $_ := set .missing.listed "ReferenceGrant" true }}
{{- range (lookup "gateway.networking.k8s.io/v1beta1" "ReferenceGrant" "" "").items }}
{{- include "tenantgate.item" (list "gateway.networking.k8s.io/v1beta1" "ReferenceGrant" . (pick . "spec")) }}
{{- end }}
{{- end }}
{{- end }}

{{- /*
The Secrets that stated listeners name, so that a served name moves neither onto a missing one nor onto a
certificate for other names. It takes the dict of `tenantgate.moves`.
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
{{- $_ := set $moves "needsGrants" (or $moves.needsGrants (ne $namespace $own)) }}
{{- if and (has $moves.from (list "" $namespace)) (regexMatch "^[-a-z0-9]+/[a-z0-9][-.a-z0-9]*$" $id) }}
{{- with lookup "v1" "Secret" $namespace (toString .name) }}
{{- include "tenantgate.publicPart" . }}
{{- else }}
{{- $_ := set $moves.missing.missingSecrets $id true }}
{{- end }}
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

{{- /* The carrier's fields on the lookups: their time, what they did not find, and the kinds that they listed. It takes a dict of those lists' keys. */}}
{{- define "tenantgate.missing" }}
takenAt: {{ dateInZone "2006-01-02T15:04:05Z" now "UTC" | quote }}
{{- range $key, $ids := . }}
{{- with $ids }}
{{ $key }}: {{ keys . | sortAlpha | toJson }}
{{- end }}
{{- end }}
{{- end }}
