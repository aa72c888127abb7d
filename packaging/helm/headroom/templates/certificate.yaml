{{- if .Values.grpc.certificate.enabled }}
{{- if not .Values.grpc.enabled }}{{ fail "grpc.certificate.enabled needs grpc.enabled" }}{{ end }}
{{- $service := include "headroom.name" . }}
{{- $_ := required "grpc.certificate.enabled needs grpc.certificate.issuerRef.name" .Values.grpc.certificate.issuerRef.name }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "headroom.metadata" . | nindent 2 }}
spec:
  secretName: {{ include "headroom.tlsSecret" . }}
  # A client dials a pod's address, and verifies the Service's name.
  dnsNames:
    - {{ $service | quote }}
    - {{ $service }}.{{ .Release.Namespace }}
    - {{ $service }}.{{ .Release.Namespace }}.svc
  # No client auth: every node holds this key, and none may use it to call another's agent.
  usages: [digital signature, server auth]
  privateKey: {algorithm: ECDSA, size: 256, rotationPolicy: Always}
  issuerRef:
    {{- toYaml .Values.grpc.certificate.issuerRef | nindent 4 }}
{{- end }}
