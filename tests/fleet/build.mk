# graphite-web answers the dashboards' queries and draws docs/fleet.png.
PACKAGES_test += python3-cairocffi python3-django python3-django-tagging \
	python3-pyparsing python3-six python3-tz
UNPACKED_test += graphite-web

PACKAGES_fleet = $(PACKAGES_test)
UNPACKED_fleet = influxdb
PACKAGES_picture = $(PACKAGES_test) fonts-dejavu-core
UNPACKED_picture = graphite-carbon graphite-web

.PHONY: fleet picture
fleet: $(BUILD)/gpu.so $(BUILD)/tools/unpack
	$(TEST_PYTHON) -m pytest -rP --show-capture=stdout tests/fleet

picture: $(BUILD)/gpu.so $(BUILD)/tools/unpack
	$(TEST_PYTHON) tests/fleet/picture.py docs/fleet.png

# The tests that take a minute, because they wait for real servers. They mostly
# sleep, so they run side by side.
PACKAGES_test-fleet += $(PACKAGES_test) openssl
UNPACKED_test-fleet += $(UNPACKED_test) prometheus victoria-metrics

.PHONY: test-fleet
test-fleet: all $(TOOLS)
	$(TEST_PYTHON) -m pytest $(PYTEST_FLAGS) $(wildcard tests/routes tests/questions)
