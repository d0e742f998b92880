# $(eval $(call bridge,NAME,SOURCES,HEADER,CPPFLAGS,LIBRARIES))
#
# Builds and installs $(BUILD)/bridges/NAME if HEADER is found with CPPFLAGS
# and LIBRARIES link, and else says that it was left out. An empty HEADER is
# always found.

# The SDKs in the usual places are this machine's, and not a cross compiler's.
ifneq ($(shell $(CC) -dumpmachine 2>/dev/null),$(shell cc -dumpmachine 2>/dev/null))
CUDA ?=
ROCM_PATH ?=
endif

# Debian's cross compilers see this machine's headers, but not its libraries.
links = $(shell echo 'int main(void) { return 0; }' | \
	$(LINK) -o /dev/null -x c - -x none $(1) >/dev/null 2>&1 && echo yes)

SERVE := sources/bridge/serve/serve.c

define bridge
LIBRARIES_$(1) := $(5)
ifneq ($(if $(3),$(call has_header,$(3),$(4)),yes),yes)
LEFT_OUT += "the $(1) bridge, since $(3) was not found"
else ifneq ($$(if $$(strip $$(LIBRARIES_$(1))),$$(call links,$$(LIBRARIES_$(1))),yes),yes)
LEFT_OUT += "the $(1) bridge, since $(CC) cannot link $(strip $(5))"
else
BRIDGES += $(1)
all: $(BUILD)/bridges/$(1)
$(BUILD)/bridges/$(1): $(call objects,$(2) $(SERVE))
	@mkdir -p $$(@D)
	$$(LINK) -o $$@ $$^ $(5)
$(call objects,$(filter-out $(CORE),$(2))): OUR_CPPFLAGS += $(4)
$(call objects,$(filter-out $(CORE),$(2))): $(BUILD)/$(1).flags
$(BUILD)/$(1).flags: export REMEMBERED := $(4) $(5)
$(BUILD)/$(1).flags: FORCE
	$$(remember_flags)
$(foreach source,$(filter-out $(CORE),$(2)),$(eval TIDY_FLAGS_$(source) := $(4)))
TIDY += $(filter-out $(CORE),$(2))
endif
endef

.PHONY: left-out install-bridges
all: left-out
left-out:
	@for line in $(LEFT_OUT) ""; do [ -z "$$line" ] || echo "Left out: $$line"; done

install: install-bridges
install-bridges: all
	$(if $(BRIDGES),install -D -t $(DESTDIR)$(BRIDGEDIR) $(BRIDGES:%=$(BUILD)/bridges/%))
