{{- if .Values.scheduler.enabled }}
{{- $name := printf "%s-scheduler" (include "headroom.name" .) }}
{{- $extender := printf "%s-extender" (include "headroom.name" .) }}
{{- $version := regexFind "^v[0-9]+\\.[0-9]+\\.[0-9]+" .Capabilities.KubeVersion.Version }}
{{- $config := printf "%s%s" .Values.scheduler.name $name | sha256sum }}
# A stock kube-scheduler with the extender beside it, for pods that name it in schedulerName.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
{{- range $role := list "system:kube-scheduler" "system:volume-scheduler" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $name }}-{{ trimPrefix "system:" $role }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $role | quote }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ $.Release.Namespace | quote }}}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ $name }}]
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ .Release.Namespace | quote }}}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $extender }}
  namespace: {{ .Release.Namespace | quote }}
---
# A pod is issued tokens of one account only, and that is the scheduler's.
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: {{ $extender }}
  namespace: {{ .Release.Namespace | quote }}
  annotations:
    kubernetes.io/service-account.name: {{ $extender }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $extender }}
rules:
  - apiGroups: [""]
    resources: [nodes, pods]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: {{ $extender }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $extender }}}
subjects:
  - {kind: ServiceAccount, name: {{ $extender }}, namespace: {{ .Release.Namespace | quote }}}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
data:
  config.yaml: |
    apiVersion: kubescheduler.config.k8s.io/v1
    kind: KubeSchedulerConfiguration
    # Otherwise the extender sees only a sample of the nodes, and may refuse them all.
    percentageOfNodesToScore: 100
    profiles:
      - schedulerName: {{ .Values.scheduler.name | quote }}
    leaderElection: {leaderElect: true, resourceName: {{ $name }}, resourceNamespace: {{ .Release.Namespace | quote }}}
    extenders:
      - urlPrefix: http://127.0.0.1:9479
        filterVerb: filter
        prioritizeVerb: prioritize
        preemptVerb: preempt
        weight: 1
        nodeCacheCapable: true
        ignorable: true
        httpTimeout: 1s
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
spec:
  replicas: {{ .Values.scheduler.replicas }}
  selector:
    matchLabels: &labels
      {{- include "headroom.schedulerSelector" . | nindent 6 }}
  template:
    metadata:
      labels: *labels
      annotations:
        checksum/config: {{ $config }}
    spec:
      serviceAccountName: {{ $name }}
      priorityClassName: {{ .Values.priorityClassName | default (include "headroom.name" .) | quote }}
      enableServiceLinks: false
      nodeSelector:
        {{- toYaml .Values.scheduler.nodeSelector | nindent 8 }}
      tolerations:
        {{- toYaml .Values.scheduler.tolerations | nindent 8 }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - name: extender
          image: {{ include "headroom.image" . }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command: [/usr/bin/headroom-extender, --http-address, {{ printf "%s:%d" .Values.listenHost (int .Values.http.port) | quote }}]
          ports:
            - {name: http, containerPort: {{ .Values.http.port }}}
          livenessProbe:
            httpGet: {path: /livez, port: http}
            timeoutSeconds: 10
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 10
          resources:
            {{- toYaml .Values.scheduler.extenderResources | nindent 12 }}
          securityContext: &confined
            {{- if not (include "headroom.openshift" .) }}
            runAsUser: 65534
            {{- end }}
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            # A container that has a mount here is not given the pod's own token.
            - {name: extender-token, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}
        - name: kube-scheduler
          image: {{ required "scheduler.enabled needs scheduler.image.repository" .Values.scheduler.image.repository }}:{{ .Values.scheduler.image.tag | default $version }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          command:
            - kube-scheduler
            - --config
            - /etc/scheduler/config.yaml
            # With no port of its own, it needs no right to check its callers.
            - --secure-port=0
            {{- with .Values.scheduler.retryAfter }}
            - --pod-max-in-unschedulable-pods-duration={{ . }}
            {{- end }}
          resources:
            {{- toYaml .Values.scheduler.resources | nindent 12 }}
          securityContext: *confined
          volumeMounts:
            - {name: config, mountPath: /etc/scheduler, readOnly: true}
      volumes:
        - {name: config, configMap: {name: {{ $name }}}}
        - name: extender-token
          secret:
            secretName: {{ $extender }}
            # Named, so that the pod waits until the token has been issued.
            items:
              - {key: token, path: token}
              - {key: ca.crt, path: ca.crt}
{{- end }}
