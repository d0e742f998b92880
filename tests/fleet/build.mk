# graphite-web answers the dashboards' queries and draws docs/fleet.png.
PACKAGES_test += python3-cairocffi python3-django python3-django-tagging \
	python3-pyparsing python3-six python3-tz
UNPACKED_test += graphite-web

PACKAGES_fleet = $(PACKAGES_test-fleet) libmnl0
UNPACKED_fleet = $(UNPACKED_test-fleet) collectd
PACKAGES_picture = $(PACKAGES_test) fonts-dejavu-core
UNPACKED_picture = graphite-carbon graphite-web

.PHONY: fleet picture
fleet: $(BUILD)/gpu.so $(BUILD)/tools/unpack
	$(TEST_PYTHON) -m pytest -rP --show-capture=stdout tests/fleet

picture: $(BUILD)/gpu.so $(BUILD)/tools/unpack
	$(TEST_PYTHON) tests/fleet/picture.py docs/fleet.png

# The tests that take a minute, because they wait for real servers. They mostly
# sleep, so each file gets a worker, and all run side by side.
PACKAGES_test-fleet += $(PACKAGES_test) iproute2 openssl
UNPACKED_test-fleet += $(UNPACKED_test) prometheus victoria-metrics
FLEET_TESTS := $(wildcard tests/questions/test_*.py tests/routes/test_*.py)

.PHONY: test-fleet
test-fleet: $(BUILD)/gpu.so $(BUILD)/tools/unpack $(BUILD)/tools/catalogue
	$(TEST_PYTHON) -m pytest $(PYTEST_FLAGS) -n $(words $(FLEET_TESTS)) --dist loadfile $(FLEET_TESTS)
