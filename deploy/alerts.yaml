# Prometheus alert rules. For the Prometheus Operator, put `groups` under the `spec` of a PrometheusRule.
groups:
  - name: fleetwright
    rules:
      - alert: FleetwrightNoLeader
        expr: absent(fleetwright_leader == 1)
        for: 5m
        labels: { severity: critical }
        annotations: { summary: "No replica is reconciling" }
      # For shards that are scraped as jobs of their own. It also fires for a day after one is removed on purpose.
      - alert: FleetwrightShardDown
        expr: >-
          max by (job) (max_over_time(fleetwright_leader[1d]))
          unless on (job) (fleetwright_leader == 1)
          and on () count(fleetwright_leader == 1)
        for: 5m
        labels: { severity: critical }
        annotations: { summary: "Shard {{ $labels.job }} has no replica that is reconciling" }
      # Each shard lists the targets of all, so this works however they are scraped.
      - alert: FleetwrightTargetNotServed
        expr: max by (target) (fleetwright_target_declared) unless on (target) fleetwright_last_pass_timestamp_seconds
        for: 15m
        labels: { severity: critical }
        annotations: { summary: "No shard is reconciling target {{ $labels.target }}" }
      - alert: FleetwrightClusterNotReady
        expr: max by (target, cluster) (fleetwright_cluster_health{health=~"degraded|failed"})
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "Cluster {{ $labels.cluster }} on {{ $labels.target }} is failed or degraded"
          description: "For the cause, run: fleetwright describe {{ $labels.cluster }} --target {{ $labels.target }}"
      - alert: FleetwrightClusterSlow
        expr: max by (target, cluster) (fleetwright_cluster_health{health=~"progressing|blocked"})
        for: 3h
        labels: { severity: warning }
        annotations: { summary: "Cluster {{ $labels.cluster }} on {{ $labels.target }} has not been ready for three hours" }
      - alert: FleetwrightRolloutStuck
        expr: >-
          max by (target) (fleetwright_rollout_halted == 1)
          or max by (target) (time() - fleetwright_rollout_progress_timestamp_seconds > 3 * 3600)
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "A rollout on {{ $labels.target }} has halted, or has not moved for three hours"
          description: "For the cause, run: fleetwright get rollouts --target {{ $labels.target }}"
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
      - alert: FleetwrightDeliveriesFailing
        expr: increase(fleetwright_delivery_errors_total[5m]) > 0
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "Each {{ $labels.operation }} fails to be delivered" }
      - alert: FleetwrightFrequentDrift
        expr: increase(fleetwright_drift_corrections_total[1h]) > 20
        for: 5m
        labels: { severity: info }
        annotations: { summary: "Something keeps changing objects on {{ $labels.target }}" }
