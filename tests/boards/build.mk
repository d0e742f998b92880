# `make test-boards` checks every board's expected values with the command, in a
# few seconds. `make test-boards ONLY=orin` picks boards by part of their name.

.PHONY: test-boards
test-boards: $(BUILD)/collectd-gpu $(BUILD)/tools/catalogue
	$(TEST_PYTHON) -m pytest tests/system/test_boards.py::test_in_the_command -k '$(ONLY)'
	$(TEST_PYTHON) -m pytest tests/system/test_listed_names.py
