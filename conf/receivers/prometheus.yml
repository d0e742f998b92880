# A scrape job for prometheus.yml, for devices that use ../prometheus.conf.
scrape_configs:
  - job_name: collectd
    # The same as collectd's Interval.
    scrape_interval: 10s
    # Keeps collectd's host name as the label "instance".
    honor_labels: true
    # Without this, Prometheus repeats the last value of a series for five
    # minutes after it has ended, so a dead device still looks up.
    honor_timestamps: false
    static_configs:
      # One for each device.
      - targets: ["127.0.0.1:9103"]
