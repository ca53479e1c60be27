# Prometheus alert rules. For the Prometheus Operator, put `groups` under the `spec` of a PrometheusRule.
groups:
  - name: fleetwright
    rules:
      - alert: FleetwrightNoLeader
        expr: absent(fleetwright_leader == 1)
        for: 5m
        labels: { severity: critical }
        annotations: { summary: "No replica is reconciling" }
      - alert: FleetwrightTargetBroken
        expr: fleetwright_target_state{state=~"unreachable|invalid|failed"} == 1
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "Target {{ $labels.target }} is {{ $labels.state }}" }
      - alert: FleetwrightUnitFailed
        expr: fleetwright_units{health="failed"} > 0
        for: 10m
        labels: { severity: critical }
        annotations: { summary: "{{ $value }} units on {{ $labels.target }} have failed" }
      - alert: FleetwrightDecisionNeeded
        expr: fleetwright_held_objects > 0
        for: 4h
        labels: { severity: info }
        annotations: { summary: "{{ $value }} objects on {{ $labels.target }} are held or blocked" }
      - alert: FleetwrightNoPass
        expr: time() - fleetwright_last_pass_timestamp_seconds > 1800
        for: 5m
        labels: { severity: warning }
        annotations: { summary: "No pass over {{ $labels.target }} for half an hour" }
      - alert: FleetwrightGitFailing
        expr: increase(fleetwright_git_errors_total[5m]) > 0
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.operation }} keeps failing" }
      - alert: FleetwrightFrequentDrift
        expr: increase(fleetwright_drift_corrections_total[1h]) > 20
        for: 5m
        labels: { severity: info }
        annotations: { summary: "Something keeps changing objects on {{ $labels.target }}" }
