# Follows the manual on throwaway machines, which only root can make. Each starts
# as a minimal Debian, so a package that the manual forgets is missing there too.

PACKAGES_test-packages += $(PACKAGES_deb) apt-utils git iproute2 lintian mmdebstrap \
	python3-pytest python3-pytest-xdist
UNPACKED_test-packages += prometheus

# All that apt can install on those machines: what the manual names, what our
# packages depend on, and the tests' own tools.
OFFERED := collectd libmnl0 gcc make libc6-dev libncurses-dev libdrm-dev bash-completion \
	influxdb influxdb-client graphite-carbon graphite-web libmicrohttpd12 libprotobuf-c1 \
	victoria-metrics openssl curl iproute2 procps

MINIMAL := $(BUILD)/servers/minimal
AS_ROOT = $(if $(filter 0,$(shell id -u)),,sudo)

$(MINIMAL)/offered: export CONTENT := $(OFFERED)
$(MINIMAL)/offered: FORCE
	$(write_if_changed)

$(MINIMAL)/root.tar: $(MINIMAL)/offered
	$(AS_ROOT) tests/packages/bootstrap $(@D) $(OFFERED)

.PHONY: test-packages
test-packages: $(MINIMAL)/root.tar deb $(BUILD)/tools/unpack
	$(AS_ROOT) env $(TEST_PYTHON) -B -m pytest $(PYTEST_FLAGS) tests/packages
