# COMPAT_FLAGS are for check.py: see README.md.

.PHONY: test-compat
test: test-compat
test-compat: $(BUILD)/collectd-gpu $(BUILD)/tools/catalogue
	$(PYTHON) -B tests/compat/check.py $(BUILD) $(COMPAT_FLAGS)
