{{- if include "headroom.reports" . }}
# Bind it to those who may run `kubectl headroom report NODE`.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ include "headroom.name" . }}-reader
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "headroom.labels" . | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [pods/portforward]
    verbs: [get, create]
{{- end }}
