# The goals that run a script of scripts/.

PACKAGES_demo += collectd-core

.PHONY: demo docs dashboards
demo: $(BUILD)/gpu.so $(BUILD)/tools/unpack
	@scripts/demo $(BUILD)

docs: $(BUILD)/tools/catalogue
	$(PYTHON) scripts/reference.py $< >docs/metrics.md

dashboards:
	$(PYTHON) scripts/dashboards.py conf/dashboards
