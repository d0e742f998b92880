# Line coverage of plugin/ and sources/, from the tests of `make test`. Those of
# the build itself and of long runs are left out: counters would upset them.

PACKAGES_coverage += $(PACKAGES_test) gcovr
UNPACKED_coverage += $(UNPACKED_test)
COVERED := $(BUILD)/coverage

.PHONY: coverage
coverage:
	@mkdir -p $(COVERED) && ln -sfn ../servers $(COVERED)/servers
	find $(COVERED) -name '*.gcda' -delete
	$(MAKE) BUILD=$(COVERED) CFLAGS='-O1 --coverage' SANITIZE= \
		PYTEST_FLAGS='$(PYTEST_FLAGS) -k "not test_build.py and not test_soak.py"' test
	rm -f a-*.gcno # left by the probe for libraries
	gcovr --filter plugin/ --filter sources/ --gcov-ignore-parse-errors \
		--sort-percentage --fail-under-line 90 $(COVERED)
