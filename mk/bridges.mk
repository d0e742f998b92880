# $(eval $(call bridge,NAME,SOURCES,HEADER,CPPFLAGS,LIBRARIES))
#
# Builds and installs $(BUILD)/bridges/NAME if HEADER is found with CPPFLAGS,
# and else says that it was left out. An empty HEADER is always found.

SERVE := sources/common/bridge/serve.c

define bridge
ifeq ($(if $(3),$(call has_header,$(3),$(4)),yes),yes)
BRIDGES += $(1)
all: $(BUILD)/bridges/$(1)
$(BUILD)/bridges/$(1): $(call objects,$(2) $(SERVE))
	@mkdir -p $$(@D)
	$$(LINK) -o $$@ $$^ $(5)
$(call objects,$(filter-out $(CORE),$(2))): OUR_CPPFLAGS += $(4)
$(foreach source,$(filter-out $(CORE),$(2)),$(eval TIDY_FLAGS_$(source) := $(4)))
TIDY += $(filter-out $(CORE),$(2))
else
LEFT_OUT += "the $(1) bridge, since $(3) was not found"
endif
endef

.PHONY: left-out install-bridges
all: left-out
left-out:
	@for line in $(LEFT_OUT) ""; do [ -z "$$line" ] || echo "Left out: $$line"; done

install: install-bridges
install-bridges: all
	$(if $(BRIDGES),install -D -t $(DESTDIR)$(BRIDGEDIR) $(BRIDGES:%=$(BUILD)/bridges/%))
