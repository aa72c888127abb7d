apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "headroom.metadata" . | nindent 2 }}
data:
  headroomd.yaml: |
    {{- include "headroom.config" . | nindent 4 }}
