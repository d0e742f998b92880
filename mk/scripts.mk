# The goals that run a script of scripts/.

PACKAGES_demo += collectd-core

# The compiler's lines would bury the values.
ifneq ($(filter demo,$(MAKECMDGOALS)),)
.SILENT:
endif

.PHONY: demo docs dashboards
demo: all $(BUILD)/tools/unpack
	@scripts/demo $(BUILD)

docs: $(BUILD)/tools/catalogue
	$(PYTHON) scripts/reference.py $< >$(BUILD)/metrics.md
	mv $(BUILD)/metrics.md docs/metrics.md

dashboards:
	$(PYTHON) scripts/dashboards.py conf/dashboards
