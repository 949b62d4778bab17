{{- $own := .Values.tenantgate | default dict }}
{{- if kindIs "bool" .Values.clusterIssuers | ternary .Values.clusterIssuers (not $own.issuerRef) }}
{{- range $name, $host := dict "letsencrypt-prod" "acme-v02" "letsencrypt-stage" "acme-staging-v02" }}
---
apiVersion: cert-manager.io/v1
kind: ClusterIssuer
metadata:
  name: {{ $name }}
  labels:
    cozystack.io/managed-by: tenantgate
spec:
  acme:
    server: https://{{ $host }}.api.letsencrypt.org/directory
    {{- with $.Values.acmeEmail | default $own.acmeEmail }}
    email: {{ quote . }}
    {{- end }}
    privateKeySecretRef:
      name: {{ $name }}
    solvers:
    {{- /* tenantgate fills it in. */}}
    - http01: {}
{{- end }}
{{- end }}
