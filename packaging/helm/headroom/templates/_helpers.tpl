{{- define "headroom.name" -}}
{{- if contains "headroom" .Release.Name }}{{ .Release.Name }}{{ else }}{{ .Release.Name }}-headroom{{ end }}
{{- end }}

{{- define "headroom.selector" -}}
app.kubernetes.io/name: headroom
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "headroom.schedulerSelector" -}}
app.kubernetes.io/name: headroom-scheduler
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "headroom.labels" -}}
{{ include "headroom.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end }}

{{- define "headroom.clusterMetadata" -}}
name: {{ include "headroom.name" . }}
labels:
  {{- include "headroom.labels" . | nindent 2 }}
{{- end }}

{{- define "headroom.metadata" -}}
{{ include "headroom.clusterMetadata" . }}
namespace: {{ .Release.Namespace | quote }}
{{- end }}

{{- define "headroom.openshift" -}}
{{- if or .Values.openshift.enabled (.Capabilities.APIVersions.Has "security.openshift.io/v1") }}true{{ end }}
{{- end }}

{{- define "headroom.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{- define "headroom.tlsSecret" -}}
{{- $issued := ternary (printf "%s-tls" (include "headroom.name" .)) "" .Values.grpc.certificate.enabled }}
{{- .Values.grpc.secretName | default $issued | required "grpc.enabled needs grpc.secretName or grpc.certificate.enabled" | quote }}
{{- end }}

{{- define "headroom.from130" -}}
{{- if semverCompare ">=1.30.0-0" .Capabilities.KubeVersion.Version }}true{{ end }}
{{- end }}

{{- define "headroom.reports" -}}
{{- if and .Values.report.enabled (not .Values.config.dryRun) }}true{{ end }}
{{- end }}

{{- define "headroom.config" -}}
{{- $own := dict "formatVersion" 1 "hostRoot" "/host" }}
{{- $_ := set $own "httpAddress" (printf "%s:%d" .Values.listenHost (int .Values.http.port)) }}
{{- if include "headroom.reports" . }}
{{- $_ := set $own "reportAddress" (printf "127.0.0.1:%d" (int .Values.report.port)) }}
{{- $_ := set $own "podNamespace" .Release.Namespace }}
{{- end }}
{{- if not (.Values.metrics).scrapers }}
{{- $_ := set $own "probesOnly" true }}
{{- end }}
{{- if .Values.grpc.enabled }}
{{- $_ := set $own "grpcAddress" (printf "%s:%d" .Values.listenHost (int .Values.grpc.port)) }}
{{- $_ := set $own "tlsCert" "/etc/headroom-tls/tls.crt" }}
{{- $_ := set $own "tlsKey" "/etc/headroom-tls/tls.key" }}
{{- $_ := set $own "tlsClientCa" "/etc/headroom-tls/ca.crt" }}
{{- end }}
{{- $config := mergeOverwrite (deepCopy .Values.config) $own }}
{{- if hasKey $config "socketGroup" }}
{{- $_ := set $config "socketGroup" (toString $config.socketGroup) }}
{{- end }}
{{- toYaml $config }}
{{- end }}
