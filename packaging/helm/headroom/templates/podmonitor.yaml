{{- if .Values.podMonitor.enabled }}
{{- if not (.Values.metrics).scrapers }}{{ fail "podMonitor.enabled needs metrics.scrapers, which names the pods that may read /metrics" }}{{ end }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "headroom.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "headroom.labels" . | nindent 4 }}
    {{- with .Values.podMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "headroom.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - port: http
      interval: {{ .Values.podMonitor.interval }}
      # The metrics' namespace and pod name the subject of a finding, and must not give way to the agent's own.
      honorLabels: true
      relabelings:
        - {action: replace, sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: instance}
        - {action: labeldrop, regex: namespace|pod|container}
{{- if .Values.scheduler.enabled }}
---
# Under a job of its own, so that the agents' alerts do not take it for an agent.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "headroom.name" . }}-extender
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "headroom.labels" . | nindent 4 }}
    {{- with .Values.podMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "headroom.schedulerSelector" . | nindent 6 }}
  podMetricsEndpoints:
    - port: http
      interval: {{ .Values.podMonitor.interval }}
{{- end }}
{{- end }}
