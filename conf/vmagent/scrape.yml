# What vmagent reads: the collectd on the same device, set up with ../prometheus.conf.
scrape_configs:
  - job_name: collectd
    # collectd offers a report only until the next one. Reading it three times in
    # each Interval means that a restart of vmagent does not miss it.
    scrape_interval: 3s
    # The copies then have the same time, and the server keeps one of them.
    honor_timestamps: true
    # Keeps collectd's host name as the label "instance".
    honor_labels: true
    static_configs:
      - targets: ["127.0.0.1:9103"]
