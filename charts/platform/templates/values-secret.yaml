{{- /* For other releases and commands to take the platform's values from. */}}
apiVersion: v1
kind: Secret
metadata:
  name: cozystack-values
  namespace: {{ .Release.Namespace | quote }}
type: Opaque
stringData:
  values.yaml: |
    {{- dict "_cluster" (include "platform.channel" . | fromJson) | toYaml | nindent 4 }}
