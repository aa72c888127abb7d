{{- if include "headroom.reports" . }}
# This account has no rights. An agent shows its report to whoever brings a token of it.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "headroom.name" . }}-reader
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "headroom.labels" . | nindent 4 }}
automountServiceAccountToken: false
---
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
    resources: [serviceaccounts/token]
    resourceNames: [{{ include "headroom.name" . }}-reader]
    verbs: [create]
  - apiGroups: [""]
    resources: [pods/proxy]
    verbs: [get]
{{- end }}
