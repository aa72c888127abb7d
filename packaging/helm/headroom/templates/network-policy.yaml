{{- with (.Values.metrics).scrapers }}
# The metrics name every tenant's pods. The kubelet's probes come from the node, which no policy keeps out.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "headroom.metadata" $ | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "headroom.selector" $ | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: {{ $.Values.http.port }}}]
      from:
        {{- toYaml . | nindent 8 }}
    {{- if $.Values.grpc.enabled }}
    # Mutual TLS guards this one.
    - ports: [{port: {{ $.Values.grpc.port }}}]
    {{- end }}
{{- end }}
