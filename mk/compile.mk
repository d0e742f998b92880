# How any C file is compiled, and what the compiler can find.

WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wconversion -Wno-missing-field-initializers
OUR_CPPFLAGS = -I. -I$(BUILD)/generated -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 \
	-DVERSION_TEXT='"$(VERSION)"' -DBRIDGE_DIR='"$(BRIDGEDIR)"'
OUR_CFLAGS = -std=c11 -pthread -fPIC -ffunction-sections -fdata-sections $(WARNINGS) $(WERROR)
COMPILE = $(CC) $(OUR_CPPFLAGS) $(CPPFLAGS) $(OUR_CFLAGS) $(CFLAGS)
LINK = $(CC) -pthread $(CFLAGS) $(LDFLAGS)

# $(call objects,SOURCES)
objects = $(patsubst %.c,$(BUILD)/%.o,$(1))

$(BUILD)/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c -o $@ $<

-include $(shell find $(BUILD) -name servers -prune -o -type f -name '*.d' -print 2>/dev/null)

# A recipe that writes the target's CONTENT, but only if that has changed. What
# depends on such a file is rebuilt when a variable changes, as with a new PREFIX.
define write_if_changed
@mkdir -p $(@D)
@printf '%s\n' "$$CONTENT" | cmp -s - $@ || printf '%s\n' "$$CONTENT" >$@
endef
.PHONY: FORCE

$(BUILD)/flags: export CONTENT := $(COMPILE) $(LDFLAGS)
$(BUILD)/flags: FORCE
	$(write_if_changed)

# $(call has_header,HEADER,CPPFLAGS) and $(call can_link,LIBRARIES) give "yes" or
# nothing. Debian's cross compilers see this machine's headers but not its
# libraries, so an SDK needs both probes.
has_header = $(shell $(CC) $(CPPFLAGS) $(2) -E -include $(1) -x c /dev/null \
	>/dev/null 2>&1 && echo yes)
can_link = $(shell echo 'int main(void) { return 0; }' | \
	$(LINK) -o /dev/null -x c - -x none $(1) >/dev/null 2>&1 && echo yes)

SYSROOT := $(shell $(CC) -print-sysroot 2>/dev/null)

# $(call on_device,PATH) is where a file of the compiler's sysroot is at run time.
on_device = $(patsubst $(SYSROOT)/%,/%,$(patsubst $(realpath $(SYSROOT))/%,/%,$(1)))

# $(call on_this_machine,PATH) is empty for a cross compiler: an SDK in its usual
# place is this machine's, and not the target's.
ifeq ($(shell $(CC) -dumpmachine 2>/dev/null),$(shell cc -dumpmachine 2>/dev/null))
on_this_machine = $(1)
endif

# $(call tidy_with,SOURCES,CPPFLAGS) has `make lint` analyse more sources.
tidy_with = $(eval TIDY += $(1))$(foreach source,$(1),$(eval TIDY_FLAGS_$(source) := $(2)))
