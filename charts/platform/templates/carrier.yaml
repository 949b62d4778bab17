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
  registry: true
  {{- if not .Values.admissionPolicy }}
  {{- if include "platform.servesPolicies" . }}
  defaultAdmissionPolicy: true
  {{- end }}
  {{- else if ne .Values.admissionPolicy "None" }}
  admissionPolicy: {{ quote .Values.admissionPolicy }}
  {{- end }}
  {{- with pick .Values "gateway" "publishing" "tenantgate" }}
  values:
    {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- if .Values.lookup }}
  {{- $missing := dict "missingSecrets" dict "missingGrants" dict "listed" dict }}
  {{- with print (include "tenantgate.state" .) (include "platform.state" (list . $missing)) (include "platform.policies" .) (include "platform.proxies" .) | trim }}
  {{- with include "tenantgate.missing" $missing | trim }}
  {{- . | nindent 2 }}
  {{- end }}
  {{- with get (lookup "v1" "Secret" $.Release.Namespace (include "platform.valuesSecret" $)) "data" }}
  liveValues:
    {{- get . "values.yaml" | b64dec | fromYaml | toYaml | nindent 4 }}
  {{- end }}
  state:
    {{- . | nindent 2 }}
  {{- end }}
  {{- end }}
