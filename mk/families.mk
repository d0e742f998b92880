# Every folder of sources/ is a family, except the shared ones. All its *.c and
# *.def files are built. It needs a build.mk only to set one of these:
#
#   FAMILY_NEEDS      other families whose code it calls
#   FAMILY_PACKAGES   Debian packages for `make deps` to install
#   FAMILY_COMMAND_SOURCES   files in a subfolder that only the command needs
#   FAMILY_BRIDGES, FAMILY_LIBRARIES   see bridges.mk
#   SDK_VARIABLES     add each variable that holds the path of an SDK

SHARED_FOLDERS := bridge clients core linux util
ALL_FAMILIES := $(filter-out $(SHARED_FOLDERS), \
	$(sort $(patsubst sources/%/,%,$(dir $(wildcard sources/*/*.c)))))
FAMILIES ?= $(ALL_FAMILIES)

include $(sort $(wildcard sources/*/build.mk))

with_needs = $(foreach family,$(1),$(family) $(call with_needs,$($(family)_NEEDS)))
BUILT_FAMILIES := $(sort $(call with_needs,$(FAMILIES)))
UNKNOWN_FAMILIES := $(filter-out $(ALL_FAMILIES),$(BUILT_FAMILIES))

ifeq ($(BUILT_FAMILIES),)
$(error FAMILIES is empty. Give one or more of: $(ALL_FAMILIES))
else ifneq ($(filter $(UNKNOWN_FAMILIES),$(FAMILIES)),)
$(error FAMILIES: there is no family "$(firstword $(filter $(UNKNOWN_FAMILIES),$(FAMILIES)))". \
	Give one or more of these, with spaces between them: $(ALL_FAMILIES))
else ifneq ($(UNKNOWN_FAMILIES),)
$(error sources/$(firstword $(UNKNOWN_FAMILIES))/ is missing, and another family's build.mk needs it)
endif

# $(call of_families,BRIDGES) gives FAMILY_BRIDGES of each family that is built.
of_families = $(foreach family,$(BUILT_FAMILIES),$($(family)_$(1)))

# $(call in_folders,FOLDERS,PATTERN)
in_folders = $(sort $(wildcard $(foreach folder,$(1),sources/$(folder)/$(2))))

# The catalogue includes this file. Its first line makes any change of FAMILIES
# rebuild the plugin, even for a family that has no names of its own.
FAMILIES_DEF := $(BUILD)/generated/families.def
define FAMILIES_DEF_TEXT :=
/* Made by make for: $(BUILT_FAMILIES) */$(foreach file,$(call in_folders,$(BUILT_FAMILIES),*.def),
#include "$(file)")
endef

$(FAMILIES_DEF): export CONTENT := $(FAMILIES_DEF_TEXT)
$(FAMILIES_DEF): FORCE
	$(write_if_changed)

# Every object depends on the flags, so this comes before any is compiled.
$(BUILD)/flags: | $(FAMILIES_DEF)
