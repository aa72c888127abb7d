apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "headroom.metadata" . | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "headroom.selector" . | nindent 6 }}
  updateStrategy:
    rollingUpdate:
      maxUnavailable: {{ .Values.maxUnavailable }}
  template:
    metadata:
      labels:
        {{- include "headroom.labels" . | nindent 8 }}
        {{- with .Values.podLabels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      annotations:
        checksum/config: {{ include "headroom.config" . | sha256sum }}
        {{- if include "headroom.openshift" . }}
        target.workload.openshift.io/management: '{"effect": "PreferredDuringScheduling"}'
        {{- end }}
        {{- if not (include "headroom.from130" .) }}
        container.apparmor.security.beta.kubernetes.io/headroomd: unconfined
        {{- end }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ include "headroom.name" . }}
      priorityClassName: {{ .Values.priorityClassName | default (include "headroom.name" .) | quote }}
      # To find the kubelet's command line, and pods' threads and open files.
      hostPID: true
      enableServiceLinks: false
      nodeSelector:
        {{- toYaml .Values.nodeSelector | nindent 8 }}
      tolerations:
        {{- toYaml .Values.tolerations | nindent 8 }}
      {{- with .Values.affinity }}
      affinity:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      containers:
        - name: headroomd
          image: {{ include "headroom.image" . }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [--config, /etc/headroom/headroomd.yaml{{ if include "headroom.reports" . }}, --pod-name, $(POD_NAME){{ end }}]
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
          ports:
            - name: http
              containerPort: {{ .Values.http.port }}
            {{- if .Values.grpc.enabled }}
            - name: grpc
              containerPort: {{ .Values.grpc.port }}
              {{- with .Values.grpc.hostPort }}
              hostPort: {{ . }}
              {{- end }}
            {{- end }}
          # Neither endpoint depends on the API server, so an outage restarts nothing.
          startupProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 90
          livenessProbe:
            httpGet: {path: /livez, port: http}
            periodSeconds: 30
            timeoutSeconds: 10
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 30
            timeoutSeconds: 10
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            # The runtime's and the kubelet's sockets admit only root.
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
              add: [DAC_READ_SEARCH, SYS_PTRACE{{ if .Values.config.socketGroup }}, CHOWN{{ end }}]
            seccompProfile:
              type: RuntimeDefault
            {{- if include "headroom.from130" . }}
            # The runtimes' default profiles hide the host's files and other pods' descriptors.
            appArmorProfile:
              type: Unconfined
            {{- end }}
            seLinuxOptions:
              type: spc_t
          volumeMounts:
            - {name: host, mountPath: /host, readOnly: true, mountPropagation: HostToContainer}
            # readOnly does not reach the mounts below a mount, so the ones that matter are named.
            - {name: proc, mountPath: /host/proc, readOnly: true}
            - {name: sys, mountPath: /host/sys, readOnly: true}
            - {name: cgroup, mountPath: /host/sys/fs/cgroup, readOnly: true}
            - {name: run, mountPath: /host/run, readOnly: true, mountPropagation: HostToContainer}
            - {name: config, mountPath: /etc/headroom, readOnly: true}
            {{- if .Values.grpc.enabled }}
            - {name: tls, mountPath: /etc/headroom-tls, readOnly: true}
            {{- end }}
            - {name: socket, mountPath: /run/headroom}
            - {name: state, mountPath: /var/lib/headroom}
      volumes:
        - {name: host, hostPath: {path: /}}
        - {name: proc, hostPath: {path: /proc}}
        - {name: sys, hostPath: {path: /sys}}
        - {name: cgroup, hostPath: {path: /sys/fs/cgroup}}
        - {name: run, hostPath: {path: /run}}
        - {name: config, configMap: {name: {{ include "headroom.name" . }}}}
        {{- if .Values.grpc.enabled }}
        - {name: tls, secret: {secretName: {{ include "headroom.tlsSecret" . }}}}
        {{- end }}
        - {name: socket, hostPath: {path: /run/headroom, type: DirectoryOrCreate}}
        - {name: state, hostPath: {path: /var/lib/headroom, type: DirectoryOrCreate}}
