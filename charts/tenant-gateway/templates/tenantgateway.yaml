{{- $spec := dict }}
{{- with .Values.apex | default (get (.Values._namespace | default dict) "host") }}
{{- $_ := set $spec "apex" . }}
{{- end }}
{{- /* Not `with`: `false`, `0` and `[]` must reach tenantgate. */}}
{{- range $key, $value := pick .Values "gatewayClassName" "tlsPassthroughServices" "tlsPassthroughListeners" "attachedNamespaces" }}
{{- if not (has (toJson $value) (list "null" "\"\"")) }}
{{- $_ := set $spec $key $value }}
{{- end }}
{{- end }}
apiVersion: gateway.cozystack.io/v1alpha1
kind: TenantGateway
metadata:
  name: cozystack
  namespace: {{ .Release.Namespace | quote }}
  annotations:
    tenantgate/attach-by: {{ .Values.attachBy | default "name" | quote }}
    {{- with .Values.hostnames }}
    tenantgate/hostnames: {{ join "," . | quote }}
    {{- end }}
spec:
  {{- toYaml $spec | nindent 2 }}
