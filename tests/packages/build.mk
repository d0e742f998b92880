# Follows docs/install.md and docs/forwarding.md on throwaway copies of this
# machine, which only root can make.

PACKAGES_test-packages += $(PACKAGES_deb) collectd-core librrd8 libgcrypt20 \
	libmicrohttpd12 libprotobuf-c1 lintian git curl iproute2 procps sudo systemd \
	python3-pytest python3-pytest-xdist python3-twisted python3-whisper \
	python3-cachetools python3-urllib3 python3-cairo python3-cairocffi python3-django \
	python3-django-tagging python3-pyparsing python3-simplejson python3-six python3-tz
UNPACKED_test-packages += collectd influxdb influxdb-client graphite-carbon \
	graphite-web prometheus

.PHONY: test-packages
test-packages: deb $(BUILD)/tools/unpack
	$(if $(filter 0,$(shell id -u)),,sudo) env \
		$(TEST_PYTHON) -B -m pytest $(PYTEST_FLAGS) tests/packages
