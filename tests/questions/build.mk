# `make test-fleet` runs these tests: see tests/fleet/build.mk.
PACKAGES_test-fleet += python3-yaml
