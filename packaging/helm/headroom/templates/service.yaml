{{- if .Values.grpc.enabled }}
# Headless, since each agent answers for its own node. Its EndpointSlices pair every address with a nodeName.
apiVersion: v1
kind: Service
metadata:
  {{- include "headroom.metadata" . | nindent 2 }}
spec:
  clusterIP: None
  selector:
    {{- include "headroom.selector" . | nindent 4 }}
  ports:
    - {name: grpc, port: {{ .Values.grpc.port }}, targetPort: grpc}
{{- end }}
