{{- /* The namespace of one entry of `tenants`. */}}
{{- define "platform.namespace" }}
{{- $parent := .parent | default "tenant-root" }}
{{- printf "%s-%s" (eq $parent "tenant-root" | ternary "tenant" $parent) .name }}
{{- end }}

{{- /* The `tenants` list, as JSON under that key. A registry takes the place of the default list. */}}
{{- define "platform.tenants" }}
{{- $isDefault := deepEqual .Values.tenants (list (dict "name" "root" "gateway" true)) }}
{{- $hasRegistry := hasKey (.Values.tenantgate | default dict) "tenants" }}
{{- dict "tenants" (and $isDefault $hasRegistry | ternary list .Values.tenants) | toJson }}
{{- end }}

{{- /* The registered namespaces, as the keys of a JSON object. A null entry is one that was removed. */}}
{{- define "platform.registered" }}
{{- $registered := dict }}
{{- $registry := get (.Values.tenantgate | default dict) "tenants" }}
{{- range $namespace, $entry := kindIs "map" $registry | ternary $registry dict }}
{{- if not (kindIs "invalid" $entry) }}
{{- $_ := set $registered $namespace true }}
{{- end }}
{{- end }}
{{- toJson $registered }}
{{- end }}

{{- /*
As list items: the tenants' live Gateways, the wildcard Secret, and what has its name in their namespaces.
It takes the chart's context, and the dict of `tenantgate.missing`, to which it adds what it does not find.
*/}}
{{- define "platform.state" }}
{{- $root := first . }}
{{- $missing := last . }}
{{- $listed := include "platform.registered" $root | fromJson }}
{{- range (include "platform.tenants" $root | fromJson).tenants }}
{{- $_ := set $listed (include "platform.namespace" .) true }}
{{- end }}
{{- $gateways := list }}
{{- range (lookup "gateway.networking.k8s.io/v1" "Gateway" "" "").items }}
{{- if or (hasKey $listed .metadata.namespace) (include "tenantgate.isOurs" (list $root .)) }}
{{- $gateways = append $gateways . }}
{{- include "tenantgate.gateway" . }}
{{- end }}
{{- end }}
{{- $channel := include "platform.channel" $root | fromJson }}
{{- $publisher := get $channel "expose-ingress" | default "tenant-root" }}
{{- $name := get $channel "wildcard-secret-name" }}
{{- if include "tenantgate.protects" $root }}
{{- include "tenantgate.moves" (dict "root" $root "gateways" $gateways "from" "" "namespaces" (merge (dict $publisher true) $listed) "wildcard" $name "publisher" $publisher "missing" $missing) }}
{{- end }}
{{- if $name }}
{{- $source := lookup "v1" "Secret" $publisher $name }}
{{- with $source }}
{{- include "tenantgate.item" (list "v1" "Secret" . (pick . "type" "data")) }}
{{- else }}
{{- $_ := set $missing.missingSecrets (print $publisher "/" $name) true }}
{{- end }}
{{- range $namespace, $_ := omit $listed $publisher }}
{{- with lookup "v1" "Secret" $namespace $name }}
{{- if and (not $source.data) (include "tenantgate.isOurs" (list $root .)) }}
{{- fail (printf "error[wildcard-secret-missing]: the wildcard Secret %s/%s is gone, and this upgrade would delete its copy in %s; restore it first" $publisher $name $namespace) }}
{{- end }}
{{- include "tenantgate.item" (list "v1" "Secret" . (pick . "type")) }}
{{- else }}
{{- $_ := set $missing.missingSecrets (print $namespace "/" $name) true }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{- /* The name of the Secret that holds the platform's values. */}}
{{- define "platform.valuesSecret" }}
{{- get (.Values.tenantgate | default dict) "gatewayName" | default "cozystack" | printf "%s-values" }}
{{- end }}
