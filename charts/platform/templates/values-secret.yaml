{{- /* For other releases and commands to take the platform's values from. */}}
{{- $values := dict "_cluster" (include "platform.channel" . | fromJson) }}
{{- if kindIs "map" .Values.tenantgate }}
{{- $_ := set $values "tenantgate" .Values.tenantgate }}
{{- end }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "platform.valuesSecret" . | quote }}
  namespace: {{ .Release.Namespace | quote }}
type: Opaque
stringData:
  values.yaml: |
    {{- toYaml $values | nindent 4 }}
