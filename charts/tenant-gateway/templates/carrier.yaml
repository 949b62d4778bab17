{{- /*
Hands the namespace, the values and the cluster's facts to tenantgate, which
removes this document. No cluster serves the kind, so an upgrade without the
post-renderer fails instead of deleting the Gateway.
*/}}
apiVersion: tenantgate/v1alpha1
kind: ClusterValues
metadata:
  name: tenantgate
spec:
  namespace: {{ .Release.Namespace | quote }}
  release: {{ .Release.Name | quote }}
  {{- if eq (toString .Values.protectLiveRoutes) "false" }}
  warn: [route-detached, policy-detached]
  waitForCertificates: false
  {{- end }}
  {{- with pick .Values "_cluster" "_namespace" "gateway" "publishing" "tenantgate" }}
  values:
    {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- if .Values.lookup }}
  {{- with include "tenantgate.state" . | trim }}
  {{- $missing := dict "missingSecrets" dict "missingGrants" dict "listed" dict }}
  {{- $own := include "tenant.state" (list $ $missing) }}
  {{- with include "tenantgate.missing" $missing | trim }}
  {{- . | nindent 2 }}
  {{- end }}
  state:
    {{- print . $own | nindent 2 }}
  {{- end }}
  {{- end }}
