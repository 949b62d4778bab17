{{- /*
A line for each name that a live route asks for under http01, and that its Gateway has no room for.
Helm renders the notes before tenantgate runs, so this repeats how tenantgate shares out a Gateway's
64 listeners. A test holds it to the findings `hostname-unpublished`.
*/}}
{{- define "platform.namesWithoutRoom" }}
{{- $channel := include "platform.channel" . | fromJson }}
{{- $own := .Values.tenantgate | default dict }}
{{- $isHttp01 := and (eq ($channel.solver | default "http01") "http01") (not (get $channel "wildcard-secret-name")) }}
{{- $references := and .Values.lookup $isHttp01 (include "platform.references" . | fromJson) }}
{{- $tenants := and $references (include "platform.tenantTree" (list . $channel) | fromJson) }}
{{- $main := $own.gatewayName | default "cozystack" }}
{{- range $owner, $members := $tenants | default dict }}
{{- $entry := get $members $owner }}
{{- $isPublisher := eq $owner (get $channel "expose-ingress" | default "tenant-root") }}
{{- $gateways := merge dict ($entry.gateways | default dict) (empty $entry.gateway | ternary dict (dict $main dict)) }}
{{- range $name, $gateway := $gateways }}
{{- $gateway = $gateway | default dict }}
{{- $class := $gateway.gatewayClass | default $entry.gatewayClass | default (get $channel "gateway-class-name") | default "cilium" }}
{{- $hasSets := (get ($own.classes | default dict) $class | default dict).listenerSets }}
{{- if and (ne (toString $gateway.derive) "false") (not $hasSets) (not (has $class (splitList "," (get $channel "gateway-edge-classes")))) }}

{{- /* What the values ask for always has room. */}}
{{- $fixed := dict "http" "" }}
{{- $granted := dict }}
{{- $isMain := or (eq $name $main) (eq (len $gateways) 1) }}
{{- range append ($isMain | ternary (values $members) list) $gateway }}
{{- range toStrings .hostnames }}{{ $_ := set $granted . true }}{{ end }}
{{- range $listener, $stated := .listeners }}{{ if $stated }}{{ $_ := set $fixed $listener ($stated.hostname | default "") }}{{ end }}{{ end }}
{{- end }}
{{- $shipped := list "api" "vm-exportproxy" "cdi-uploadproxy" }}
{{- $exposed := and $isPublisher (eq (get $channel "gateway-enabled") "true") (dig "expose-services" (join "," $shipped) $channel) | toString | splitList "," }}
{{- range $isMain | ternary (dig "tlsPassthroughServices" $shipped $entry) list }}
{{- if or (has . $exposed) (not (has . $shipped)) }}{{ $_ := set $fixed (print "tls-" .) (print . "." (first $entry.domains)) }}{{ end }}
{{- end }}

{{- /* The routes' names, each as "namespace hostname". */}}
{{- $asking := get $references (print $owner "/" $name) | default dict }}
{{- $taken := concat (values $fixed) (keys $granted) ($asking.onSets | default list) }}
{{- $httpsPort := ((get ($own.classes | default dict) $class | default dict).ports).https | default 443 | int }}
{{- $wishes := dict }}
{{- range $asking.routes }}
{{- $isAttached := and $isPublisher (regexMatch (dig "gateway-attached-namespaces" "default,cozy-.*" $channel | replace "," "|" | printf "^(%s)$") .namespace) }}
{{- $domains := (get $members .namespace | default ($isAttached | ternary $entry dict)).domains }}
{{- $isForHttps := or (not .port) (eq (int .port) $httpsPort) }}
{{- $wish := . }}
{{- range $domains }}
{{- if and $isForHttps (hasSuffix (print "." .) (print "." $wish.hostname)) (not (has $wish.hostname $taken)) (not (has (regexReplaceAll "^[^.]+" $wish.hostname "*") $taken)) }}
{{- $_ := set $wishes (print $wish.namespace " " $wish.hostname) $wish }}
{{- end }}
{{- end }}
{{- end }}

{{- /* First the names that are served now, then one from each namespace in turn. */}}
{{- $served := dict }}
{{- if gt (add (len $fixed) (len $granted) (len $wishes)) 64 }}
{{- range dig "spec" "listeners" list (lookup "gateway.networking.k8s.io/v1" "Gateway" $owner $name) }}{{ $_ := set $served (toString .hostname) true }}{{ end }}
{{- end }}
{{- $turns := dict }}
{{- $queue := dict }}
{{- range $key, $wish := $wishes }}
{{- $isNew := not (hasKey $served .hostname) }}
{{- if $isNew }}{{ $_ := set $turns .namespace (add1 (get $turns .namespace)) }}{{ end }}
{{- $_ := set $queue (printf "%06d %s" ($isNew | ternary (get $turns .namespace) 0) $key) $wish }}
{{- end }}
{{- $counts := dict }}
{{- range $queue }}
{{- $_ := set $counts .namespace (add1 (get $counts .namespace)) }}
{{- $quota := (get $members .namespace | default dict).maxHostnames }}
{{- $isOverQuota := and (not (kindIs "invalid" $quota)) (gt (get $counts .namespace) (int64 $quota)) }}
{{- if and (not $isOverQuota) (lt (add (len $fixed) (len $granted)) 64) }}{{ $_ := set $granted .hostname true }}{{ end }}
{{- if not (or $isOverQuota (hasKey $granted .hostname)) }}
  {{ .hostname }}, of the namespace {{ .namespace }}, on the Gateway {{ $owner }}/{{ $name }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}

{{- /* As JSON, for each Gateway as "namespace/name": the names that live `routes` ask it for, and those `onSets`. */}}
{{- define "platform.references" }}
{{- $references := dict }}
{{- range $kind := list "HTTPRoute" "GRPCRoute" "ListenerSet" }}
{{- if or (eq $kind "HTTPRoute") ($.Capabilities.APIVersions.Has (print "gateway.networking.k8s.io/v1/" $kind)) }}
{{- range $live := (lookup "gateway.networking.k8s.io/v1" $kind "" "").items }}
{{- $isChallenge := dig "labels" "acme.cert-manager.io/http01-solver" "" .metadata }}
{{- range $parent := .spec.parentRefs | default (compact (list .spec.parentRef)) }}
{{- if and (eq (.kind | default "Gateway") "Gateway") (not $isChallenge) }}
{{- $id := print (.namespace | default $live.metadata.namespace) "/" .name }}
{{- $asking := get $references $id | default (dict "routes" dict "onSets" list) }}
{{- $_ := set $references $id $asking }}
{{- range $live.spec.listeners }}{{ $_ := set $asking "onSets" (append $asking.onSets .hostname) }}{{ end }}
{{- range $live.spec.hostnames }}
{{- $ownListener := print "https-" (splitList "." . | first) }}
{{- if and (not (hasPrefix "*" .)) (hasPrefix $ownListener ($parent.sectionName | default $ownListener)) }}
{{- $_ := set $asking.routes (toString (len $asking.routes)) (dict "namespace" $live.metadata.namespace "hostname" . "port" $parent.port) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
{{- toJson $references }}
{{- end }}

{{- /*
As JSON, for the namespace of each tenant that has a Gateway: the entries of the tenants that use it, each with its `domains`.
It takes the chart's context and its channel.
*/}}
{{- define "platform.tenantTree" }}
{{- $platformDomain := get (last .) "root-host" }}
{{- $entries := dict }}
{{- range (include "platform.tenants" (first .) | fromJson).tenants }}
{{- $namespace := include "platform.namespace" . }}
{{- $place := eq $namespace "tenant-root" | ternary (dict "host" $platformDomain) (dict "parent" "tenant-root" "label" .name) }}
{{- $_ := set $entries $namespace (merge . $place) }}
{{- end }}
{{- range $namespace, $_ := include "platform.registered" (first .) | fromJson }}
{{- $_ := set $entries $namespace (merge (dict "label" $namespace) (get (first $).Values.tenantgate.tenants $namespace)) }}
{{- end }}
{{- $tree := dict }}
{{- range $namespace, $entry := $entries }}
{{- $above := $namespace }}
{{- $owner := "" }}
{{- $domain := "%s" }}
{{- /* The walk to the top is bounded, since parents can form a circle, which tenantgate refuses afterwards. */}}
{{- range until 16 }}
{{- with get $entries $above }}
{{- if and (not $owner) (or .gateway .gateways) }}{{ $owner = $above }}{{ end }}
{{- $domain = replace "%s" (.host | default (print .label ".%s")) $domain }}
{{- $above = .parent | default "" }}
{{- end }}
{{- end }}
{{- $_ := set $entry "domains" (prepend (toStrings $entry.extraHosts) (replace "%s" $platformDomain $domain)) }}
{{- if $owner }}{{ $_ := set $tree $owner (set (get $tree $owner | default dict) $namespace $entry) }}{{ end }}
{{- end }}
{{- toJson $tree }}
{{- end }}
