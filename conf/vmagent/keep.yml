# Sends only collectd's values. vmagent's own series, such as "up", have the same
# labels on every device, so the server would mix them.
- action: keep
  source_labels: [__name__]
  regex: collectd_.+
