# `make deps GOAL...` installs PACKAGES_GOAL, and unpacks UNPACKED_GOAL under
# the build directory: servers that the tests run, and that must not become
# services. NAME:ARCH is for another architecture. `make deps` alone prepares for
# the build, with ncurses and the SDKs that Debian has for the bridges.

GOALS := $(filter-out deps,$(MAKECMDGOALS))
for_goals = $(sort $(foreach goal,$(GOALS),$($(1)_$(goal))))

.PHONY: deps
deps:
	@scripts/deps $(BUILD)/servers gcc libc6-dev libncurses-dev $(call of_families,PACKAGES) \
		$(call for_goals,PACKAGES) -- $(call for_goals,UNPACKED)

# What is built depends on what is found, so the packages must be there before
# the makefiles are read for good. Remaking an included file brings that about.
ifneq ($(filter deps,$(MAKECMDGOALS)),)
ifndef MAKE_RESTARTS
include $(BUILD)/deps.stamp
$(BUILD)/deps.stamp: deps
	@mkdir -p $(@D) && touch $@
endif
endif
