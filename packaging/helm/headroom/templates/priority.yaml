{{- if not .Values.priorityClassName }}
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  {{- include "headroom.clusterMetadata" . | nindent 2 }}
value: 1000000000
preemptionPolicy: Never
description: Headroom's agents are evicted last, and take no pod's place.
{{- else if hasPrefix "system-" .Values.priorityClassName }}
# GKE admits the system classes only where a quota is scoped to them.
apiVersion: v1
kind: ResourceQuota
metadata:
  {{- include "headroom.metadata" . | nindent 2 }}
spec:
  hard:
    pods: 1G
  scopeSelector:
    matchExpressions:
      - {scopeName: PriorityClass, operator: In, values: [{{ .Values.priorityClassName | quote }}]}
{{- end }}
