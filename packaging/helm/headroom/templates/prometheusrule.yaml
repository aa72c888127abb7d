{{- if .Values.prometheusRule.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "headroom.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "headroom.labels" . | nindent 4 }}
    {{- with .Values.prometheusRule.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  {{- $manual := .Values.prometheusRule.manualUrl | default "docs" | trimSuffix "/" }}
  {{- $rules := .Files.Get "files/alerts.yaml" | trim }}
  {{- regexReplaceAll "(runbook_url: \"?)docs/" $rules (printf "${1}%s/" $manual) | nindent 2 }}
{{- end }}
