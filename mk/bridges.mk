# The parts that are built only if their SDK is found. A family's build.mk names
# them:
#
#   FAMILY_BRIDGES     each NAME becomes the program $(BUILD)/bridges/NAME
#   FAMILY_LIBRARIES   each NAME becomes $(BUILD)/libcollectd-gpu-NAME.so
#
# and describes each. Only the first of these is required:
#
#   NAME_SOURCES                 for ioctls, add sources/bridge/serve/node.c
#   NAME_HEADER, NAME_CPPFLAGS   a header of the SDK, and the flags that find it
#   NAME_LIBS                    the SDK's libraries
#   NAME_LDFLAGS                 other flags for the link
#
# BRIDGES and LIBRARIES then hold the names of those that are built.

BRIDGE_SUPPORT := sources/bridge/serve/serve.c sources/util/counter.c
TIDY += $(BRIDGE_SUPPORT)

bridge_file = $(1:%=$(BUILD)/bridges/%)
library_file = $(1:%=$(BUILD)/libcollectd-gpu-%.so)

# $(call obstacle,NAME) says why a part cannot be built, or gives nothing.
obstacle = $(or $(call missing_header,$($(1)_HEADER),$($(1)_CPPFLAGS)), \
	$(call missing_libs,$(strip $($(1)_LIBS))))
missing_header = $(if $(1),$(if $(call has_header,$(1),$(2)),,$(1) was not found))
missing_libs = $(if $(1),$(if $(call can_link,$(1)),,$(CC) cannot link $(1)))

WANTED_PARTS := $(call of_families,BRIDGES) $(call of_families,LIBRARIES)
$(foreach part,$(WANTED_PARTS),$(eval $(part)_OBSTACLE := $$(call obstacle,$(part))))
LEFT_OUT := $(strip $(foreach part,$(WANTED_PARTS),$(if $($(part)_OBSTACLE),$(part))))
BRIDGES := $(filter-out $(LEFT_OUT),$(call of_families,BRIDGES))
LIBRARIES := $(filter-out $(LEFT_OUT),$(call of_families,LIBRARIES))

# $(call part_rules,NAME,FILE,MORE_SOURCES)
define part_rules
all: $(2)
$(2): $(call objects,$($(1)_SOURCES) $(3))
	@mkdir -p $$(@D)
	$$(LINK) $$($(1)_LDFLAGS) -o $$@ $$(filter %.o,$$^) $$($(1)_LIBS)

$(call objects,$($(1)_SOURCES)): OUR_CPPFLAGS += $$($(1)_CPPFLAGS)
$(call objects,$($(1)_SOURCES)): $(BUILD)/$(1).flags
$(BUILD)/$(1).flags: export CONTENT := $$($(1)_CPPFLAGS) $$($(1)_LIBS)
$(BUILD)/$(1).flags: FORCE
	$$(write_if_changed)

$$(call tidy_with,$($(1)_SOURCES),$$($(1)_CPPFLAGS))
endef

$(foreach name,$(BRIDGES), \
	$(eval $(call part_rules,$(name),$(call bridge_file,$(name)),$(BRIDGE_SUPPORT))))
$(foreach name,$(LIBRARIES),$(eval $(call part_rules,$(name),$(call library_file,$(name)))))

all:
	@$(if $(LEFT_OUT),echo "Optional parts not built for lack of a vendor's SDK:" \
		"$(LEFT_OUT). 'make left-out' says more.")

kind_of_part = $(if $(filter $(1),$(call of_families,BRIDGES)),bridge,library)

.PHONY: left-out
left-out:
	@$(foreach part,$(LEFT_OUT), \
		echo "Left out: the $(part) $(call kind_of_part,$(part)), since $($(part)_OBSTACLE)";)
