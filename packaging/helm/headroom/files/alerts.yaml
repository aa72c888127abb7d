# Prometheus alert rules. They expect the job to be named "headroom", and `instance` to name the node.
# Each runbook_url is a page of the manual: put the URL at which you serve it in place of "docs".
groups:
  - name: headroom-nodes
    rules:
      # Only these two wake a person. Lasting pressure evicts the agent too, so both fire at once, and go by the
      # agent's last word for up to 6 hours. They also outlast the kubelet's brief reliefs by 5 minutes.
      - alert: HeadroomCriticalFinding
        expr: |
          max by (job, instance, id) (
            max_over_time(headroom_findings{severity="critical", id=~"DiskPressureForecast|PidPressureForecast|KubeletDown"}[5m]) > 0
            or last_over_time(headroom_findings{severity="critical", id=~"DiskPressureForecast|PidPressureForecast|KubeletDown"}[6h]) > 0
          )
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.id }} on {{ $labels.instance }}"
          description: Run `kubectl headroom report NODE` for the evidence and the fix.
          runbook_url: "docs/findings.md#{{ $labels.id | toLower }}"

      # A disk's three signals are one page. A silenced finding has no count, and so pages nobody.
      - alert: HeadroomNodeFilling
        expr: |
          max by (job, instance, id) (
            label_replace(label_replace(label_replace(
              max_over_time(headroom_signal_steady[2m]) > 0 or last_over_time(headroom_signal_steady[6h]) > 0,
              "id", "MemoryPressureForecast", "signal", ".*emory.available"),
              "id", "PidPressureForecast", "signal", "pid.available"),
              "id", "DiskPressureForecast", "signal", ".*fs[.].*")
          )
          and max by (job, instance, id) (
            max_over_time(headroom_findings{id=~".*PressureForecast"}[2m]) > 0
            or last_over_time(headroom_findings{id=~".*PressureForecast"}[6h]) > 0
          )
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} is filling steadily: {{ $labels.id }}"
          description: Run `kubectl headroom report NODE` for the time left, the culprit and the victims.
          runbook_url: "docs/findings.md#{{ $labels.id | toLower }}"

      # A forecast looks only minutes ahead, so it cannot wait as other warnings do. Memory that is at its threshold
      # without a steady fill comes and goes, and an eviction relieves it.
      - alert: HeadroomEvictionForecast
        expr: headroom_finding{severity="warning", id=~".*Forecast"} or headroom_finding{id="MemoryPressureForecast"}
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.id }} on {{ $labels.instance }}{{ with $labels.pod }}, pod {{ $labels.namespace }}/{{ . }}{{ end }}"
          description: Run `headroom report` on the node for the time left, the culprit and the victims.
          runbook_url: "docs/findings.md#{{ $labels.id | toLower }}"

      # Such a kill can hit any pod of the node, and that pod's finding goes when the pod does.
      - alert: HeadroomNodeOutOfMemory
        expr: time() - headroom_last_oom_kill_timestamp_seconds{cause=~"NodeMemory|PodsCgroup"} < 900
        labels:
          severity: warning
        annotations:
          summary: "The kernel killed a pod's process on {{ $labels.instance }}: {{ $labels.cause }}"
          description: Run `headroom report` on the node for who took the memory, and what to reserve.
          runbook_url: docs/findings.md#oomkilled

      - alert: HeadroomFinding
        expr: headroom_finding{severity=~"warning|critical", id!~".*Forecast|KubeletDown"}
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.id }} on {{ $labels.instance }}{{ with $labels.pod }}, pod {{ $labels.namespace }}/{{ . }}{{ end }}"
          description: Run `headroom report` on the node for the evidence and the fix.
          runbook_url: "docs/findings.md#{{ $labels.id | toLower }}"

  - name: headroom-agents
    rules:
      - alert: HeadroomAgentDown
        expr: up{job="headroom"} == 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "The agent on {{ $labels.instance }} does not answer"
          description: Nothing expires its Node conditions, so they may be out of date.
          runbook_url: docs/metrics.md#headroomagentdown

      - alert: HeadroomSamplingStalled
        expr: time() - headroom_last_sample_timestamp_seconds > 300
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "The agent on {{ $labels.instance }} has stopped sampling"
          description: Its other metrics are as old as its last sample.
          runbook_url: docs/metrics.md#headroomsamplingstalled

      # One alert for each source, so that an API outage is not one alert for each node.
      - alert: HeadroomSourceFailed
        expr: count by (job, source) (headroom_source_up == 0)
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} agent(s) cannot read the source {{ $labels.source }}"
          description: Query `headroom_source_up == 0` for the nodes; `headroom report` there gives the error.
          runbook_url: docs/metrics.md#headroomsourcefailed

      - alert: HeadroomPublishingFailed
        expr: |
          count by (job) (
            increase(headroom_api_writes_total{result="error"}[15m]) > 0
            unless ignoring (result) increase(headroom_api_writes_total{result="ok"}[15m]) > 0
          )
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} agent(s) cannot write to the API server"
          description: The agents' logs give the refusal. Check their RBAC and admission policies.
          runbook_url: docs/metrics.md#headroompublishingfailed
