# The alerts of thresholds.conf, for Prometheus: see dashboards.md. Name this file
# under rule_files in prometheus.yml. The limits are only a starting point; adjust
# them to your hardware.
groups:
  - name: collectd-gpu
    rules:
      # Many chips have no sensor in the GPU itself, so the chip's sensor counts too.
      - alert: GpuHot
        expr: >
          collectd_gpu_temperature{type=~"core|zone_(cpu|soc|main0)_thermal|zone_x86_pkg_temp|zone_imx_thermal_zone"} > 85
          or collectd_gpu_temperature{type="junction"} > 100
          or collectd_gpu_temperature{type="memory"} > 95
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} {{ $labels.gpu }}: {{ $labels.type }} is at {{ $value }} °C"

      - alert: GpuOverheating
        expr: >
          collectd_gpu_temperature{type=~"core|zone_(cpu|soc|main0)_thermal|zone_x86_pkg_temp|zone_imx_thermal_zone"} > 95
          or collectd_gpu_temperature{type="junction"} > 110
          or collectd_gpu_temperature{type="memory"} > 105
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} {{ $labels.gpu }}: {{ $labels.type }} is at {{ $value }} °C"

      - alert: GpuThrottled
        expr: collectd_gpu_percent{type="throttled"} > 50
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} {{ $labels.gpu }} is throttled for more than half of the time"

      # The flag may be set for only one report, between two evaluations.
      - alert: GpuPowerSupplyWeak
        expr: max_over_time(collectd_gpu_gauge{type=~"throttled_(overcurrent|undervoltage)"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} {{ $labels.gpu }}: {{ $labels.type }} in the last 15 minutes"

      - alert: GpuMemoryHigh
        expr: collectd_gpu_percent{type="memory_full"} > 90
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} {{ $labels.gpu }}: memory is {{ printf "%.0f" $value }} % full'

      - alert: GpuMemoryFull
        expr: collectd_gpu_percent{type="memory_full"} > 97
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.instance }} {{ $labels.gpu }}: memory is {{ printf "%.0f" $value }} % full'

      # The total, and so the alert, is reset only when the driver is loaded again.
      - alert: GpuUncorrectableErrors
        expr: collectd_gpu_count{type="ecc_uncorrectable_total"} > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} {{ $labels.gpu }} has had {{ $value }} uncorrectable errors"

      # increase() sees nothing across a gap that is longer than its range. The
      # second half finds what happened while a device was out of reach, for up to
      # a day. A total that has changed and is not 0 has grown, even if collectd
      # restarted meanwhile.
      - alert: GpuOutage
        expr: >
          increase(collectd_gpu_count{type="outages_total"}[15m]) > 0
          or (collectd_gpu_count{type="outages_total"} > 0)
          != last_over_time(collectd_gpu_count{type="outages_total"}[1d] offset 15m)
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} {{ $labels.gpu }} went down or left the bus"

      - alert: GpuReset
        expr: >
          increase(collectd_gpu_count{type="resets_total"}[15m]) > 0
          or (collectd_gpu_count{type="resets_total"} > 0)
          != last_over_time(collectd_gpu_count{type="resets_total"}[1d] offset 15m)
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} {{ $labels.gpu }} hung, and its driver reset it"

      # A driver may load a little after collectd starts. main_devices counts the NPU
      # of a device that has no GPU at all; older releases send only gpus.
      - alert: GpuMissing
        expr: max without (type) (collectd_gpu_count{type=~"gpus|main_devices"}) < 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has no GPU with a driver"

      - alert: GpuDown
        expr: collectd_gpu_gauge{type="up"} < 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} {{ $labels.gpu }} is down"

      # This needs no scrape target, so it also works for devices that push their
      # values. After a day the device counts as retired, and the alert ends.
      - alert: GpuDeviceSilent
        expr: >
          present_over_time(collectd_gpu_count{type="gpus"}[1d])
          unless present_over_time(collectd_gpu_count{type="gpus"}[5m])
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has sent nothing for five minutes"
