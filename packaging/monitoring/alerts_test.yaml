# promtool test rules packaging/monitoring/alerts_test.yaml
rule_files: [alerts.yaml]
evaluation_interval: 1m

tests:
  - name: a healthy node is silent, with an INFO finding and one failed write
    interval: 1m
    input_series:
      - {series: 'up{job="headroom",instance="a"}', values: 1x60}
      - {series: 'headroom_last_sample_timestamp_seconds{job="headroom",instance="a"}', values: 0+60x60}
      - {series: 'headroom_source_up{job="headroom",instance="a",source="cri"}', values: 1x30 0x5 1x25}
      - {series: 'headroom_signal_alert{job="headroom",instance="a",signal="memory.available"}', values: 0x60}
      - {series: 'headroom_finding{job="headroom",instance="a",id="StrandedSiblings",severity="info"}', values: 1x60}
      - {series: 'headroom_api_writes_total{job="headroom",instance="a",result="ok"}', values: 0+1x60}
      - {series: 'headroom_api_writes_total{job="headroom",instance="a",result="error"}', values: 0x40 1x20}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[1h])', eval_time: 60m, exp_samples: []}

  - name: pressure pages at once, through the agent's eviction, until an agent says that it is over
    interval: 1m
    input_series:
      - series: 'headroom_findings{instance="a",id="DiskPressureForecast",severity="critical"}'
        values: 0 1 stale _x117 0x10
    alert_rule_test:
      - {alertname: HeadroomCriticalFinding, eval_time: 0m, exp_alerts: []}
      - alertname: HeadroomCriticalFinding
        eval_time: 1m
        exp_alerts: &pressure
          - exp_labels: {instance: a, id: DiskPressureForecast, severity: critical}
            exp_annotations:
              summary: DiskPressureForecast on a
              description: Run `kubectl headroom report NODE` for the evidence and the fix.
              runbook_url: docs/findings.md#diskpressureforecast
      - {alertname: HeadroomCriticalFinding, eval_time: 119m, exp_alerts: *pressure}
      - {alertname: HeadroomCriticalFinding, eval_time: 121m, exp_alerts: []}

  - name: a steady fill is one page, and neither a ragged nor a silenced one is any
    interval: 1m
    input_series:
      - {series: 'headroom_signal_steady{instance="a",signal="nodefs.available"}', values: 0 1x5 0x10}
      - {series: 'headroom_signal_steady{instance="a",signal="imagefs.available"}', values: 0 1x5 0x10}
      - {series: 'headroom_findings{instance="a",id="DiskPressureForecast",severity="warning"}', values: 1x16}
      - {series: 'headroom_signal_steady{instance="a",signal="memory.available"}', values: 0x16}
      - {series: 'headroom_findings{instance="a",id="MemoryPressureForecast",severity="warning"}', values: 1x16}
      - {series: 'headroom_signal_steady{instance="b",signal="nodefs.available"}', values: 1x16}
      - {series: 'headroom_findings{instance="b",id="DiskPressureForecast",severity="warning"}', values: 0x16}
    alert_rule_test:
      - {alertname: HeadroomNodeFilling, eval_time: 0m, exp_alerts: []}
      - alertname: HeadroomNodeFilling
        eval_time: 1m
        exp_alerts:
          - exp_labels: {instance: a, id: DiskPressureForecast, severity: critical}
            exp_annotations:
              summary: "a is filling steadily: DiskPressureForecast"
              description: Run `kubectl headroom report NODE` for the time left, the culprit and the victims.
              runbook_url: docs/findings.md#diskpressureforecast
      - {alertname: HeadroomNodeFilling, eval_time: 10m, exp_alerts: []}

  - name: a kubelet that could not restart has done no harm yet, and wakes nobody
    interval: 1m
    input_series:
      - {series: 'headroom_finding{instance="a",id="KubeletRestartUnsafe",severity="critical"}', values: 1x20}
      - {series: 'headroom_findings{instance="a",id="KubeletRestartUnsafe",severity="critical"}', values: 1x20}
    alert_rule_test:
      - {alertname: HeadroomCriticalFinding, eval_time: 15m, exp_alerts: []}
      - alertname: HeadroomFinding
        eval_time: 15m
        exp_alerts:
          - exp_labels: {instance: a, id: KubeletRestartUnsafe, severity: warning}
            exp_annotations:
              summary: KubeletRestartUnsafe on a
              description: Run `headroom report` on the node for the evidence and the fix.
              runbook_url: docs/findings.md#kubeletrestartunsafe

  - name: a forecast fires at once, and only once
    interval: 1m
    input_series:
      - {series: 'headroom_finding{instance="a",id="DiskPressureForecast",severity="warning"}', values: 1x30}
    alert_rule_test:
      - alertname: HeadroomEvictionForecast
        eval_time: 0m
        exp_alerts:
          - exp_labels: {instance: a, id: DiskPressureForecast, severity: warning}
            exp_annotations:
              summary: DiskPressureForecast on a
              description: Run `headroom report` on the node for the time left, the culprit and the victims.
              runbook_url: docs/findings.md#diskpressureforecast
      - {alertname: HeadroomFinding, eval_time: 30m, exp_alerts: []}

  - name: a node that ran out fires at once and for 15 minutes, and a pod's own limit does not
    interval: 1m
    input_series:
      - {series: 'headroom_last_oom_kill_timestamp_seconds{instance="a",cause="NodeMemory"}', values: 0x30}
      - {series: 'headroom_last_oom_kill_timestamp_seconds{instance="a",cause="PodLimit"}', values: 0+60x30}
    alert_rule_test:
      - alertname: HeadroomNodeOutOfMemory
        eval_time: 0m
        exp_alerts:
          - exp_labels: {instance: a, cause: NodeMemory, severity: warning}
            exp_annotations:
              summary: "The kernel killed a pod's process on a: NodeMemory"
              description: Run `headroom report` on the node for who took the memory, and what to reserve.
              runbook_url: docs/findings.md#oomkilled
      - {alertname: HeadroomNodeOutOfMemory, eval_time: 15m, exp_alerts: []}

  - name: a lasting warning names its pod, and ends with its series
    interval: 1m
    input_series:
      - series: 'headroom_finding{instance="a",id="PhantomCpuRequest",severity="warning",namespace="infra",pod="dns"}'
        values: 1x20 stale
    alert_rule_test:
      - {alertname: HeadroomFinding, eval_time: 14m, exp_alerts: []}
      - alertname: HeadroomFinding
        eval_time: 15m
        exp_alerts:
          - exp_labels: {instance: a, id: PhantomCpuRequest, severity: warning, namespace: infra, pod: dns}
            exp_annotations:
              summary: PhantomCpuRequest on a, pod infra/dns
              description: Run `headroom report` on the node for the evidence and the fix.
              runbook_url: docs/findings.md#phantomcpurequest
      - {alertname: HeadroomFinding, eval_time: 22m, exp_alerts: []}

  - name: memory at its threshold warns, and does not page
    interval: 1m
    input_series:
      - {series: 'headroom_finding{instance="a",id="MemoryPressureForecast",severity="critical"}', values: 1x5}
      - {series: 'headroom_findings{instance="a",id="MemoryPressureForecast",severity="critical"}', values: 1x5}
      - {series: 'headroom_finding{instance="b",id="PidPressureForecast",severity="warning"}', values: 1x5}
    alert_rule_test:
      - {alertname: HeadroomCriticalFinding, eval_time: 5m, exp_alerts: []}
      - alertname: HeadroomEvictionForecast
        eval_time: 0m
        exp_alerts:
          - exp_labels: {instance: a, id: MemoryPressureForecast, severity: warning}
            exp_annotations:
              summary: MemoryPressureForecast on a
              description: Run `headroom report` on the node for the time left, the culprit and the victims.
              runbook_url: docs/findings.md#memorypressureforecast
          - exp_labels: {instance: b, id: PidPressureForecast, severity: warning}
            exp_annotations:
              summary: PidPressureForecast on b
              description: Run `headroom report` on the node for the time left, the culprit and the victims.
              runbook_url: docs/findings.md#pidpressureforecast

  - name: an agent is down, and another job is not ours
    interval: 1m
    input_series:
      - {series: 'up{job="headroom",instance="a"}', values: 0x20}
      - {series: 'up{job="other",instance="a"}', values: 0x20}
    alert_rule_test:
      - alertname: HeadroomAgentDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: {job: headroom, instance: a, severity: warning}
            exp_annotations:
              summary: The agent on a does not answer
              description: Nothing expires its Node conditions, so they may be out of date.
              runbook_url: docs/metrics.md#headroomagentdown

  - name: an agent answers but has stopped sampling
    interval: 1m
    input_series:
      - {series: 'headroom_last_sample_timestamp_seconds{instance="a"}', values: 0x20}
    alert_rule_test:
      - {alertname: HeadroomSamplingStalled, eval_time: 10m, exp_alerts: []}
      - alertname: HeadroomSamplingStalled
        eval_time: 11m
        exp_alerts:
          - exp_labels: {instance: a, severity: warning}
            exp_annotations:
              summary: The agent on a has stopped sampling
              description: Its other metrics are as old as its last sample.
              runbook_url: docs/metrics.md#headroomsamplingstalled

  - name: a source that fails on two nodes is one alert
    interval: 1m
    input_series:
      - {series: 'headroom_source_up{job="headroom",instance="a",source="pods"}', values: 0x20}
      - {series: 'headroom_source_up{job="headroom",instance="b",source="pods"}', values: 0x20}
      - {series: 'headroom_source_up{job="headroom",instance="c",source="pods"}', values: 1x20}
    alert_rule_test:
      - alertname: HeadroomSourceFailed
        eval_time: 15m
        exp_alerts:
          - exp_labels: {job: headroom, source: pods, severity: warning}
            exp_annotations:
              summary: 2 agent(s) cannot read the source pods
              description: Query `headroom_source_up == 0` for the nodes; `headroom report` there gives the error.
              runbook_url: docs/metrics.md#headroomsourcefailed

  - name: every write is refused
    interval: 1m
    input_series:
      - {series: 'headroom_api_writes_total{job="headroom",instance="a",result="ok"}', values: 7x20}
      - {series: 'headroom_api_writes_total{job="headroom",instance="a",result="error"}', values: 0+1x20}
    alert_rule_test:
      - alertname: HeadroomPublishingFailed
        eval_time: 10m
        exp_alerts:
          - exp_labels: {job: headroom, severity: warning}
            exp_annotations:
              summary: 1 agent(s) cannot write to the API server
              description: The agents' logs give the refusal. Check their RBAC and admission policies.
              runbook_url: docs/metrics.md#headroompublishingfailed
