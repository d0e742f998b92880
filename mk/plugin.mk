# The plugin and the command. CORE is the code that is in both.

# A folder's capture.c says what a capture must hide. Only the command needs it.
SOURCES := $(call in_folders,$(SHARED_FOLDERS) $(BUILT_FAMILIES),*.c)
CORE := $(filter-out %/capture.c,$(SOURCES)) $(sort $(wildcard plugin/collector/*.c))
CAPTURE_RULES := $(filter %/capture.c,$(SOURCES))
BOARD := $(sort $(wildcard plugin/board/*.c))
CLI := $(sort $(wildcard plugin/cli/*.c plugin/check/*.c)) $(TOP) $(CAPTURE_RULES)
CLI += $(call of_families,COMMAND_SOURCES)
TIDY += $(CORE) $(BOARD) $(CLI) plugin/collectd.c

all: $(BUILD)/gpu.so $(BUILD)/collectd-gpu

# So that both are linked again when a source file has been deleted.
$(BUILD)/gpu.so $(BUILD)/collectd-gpu: $(BUILD)/sources.list
$(BUILD)/sources.list: export CONTENT := $(CORE) $(BOARD) $(CLI)
$(BUILD)/sources.list: FORCE
	$(write_if_changed)

# The library stays mapped for the sake of a thread that is stuck in the kernel.
# Shared code that none of the FAMILIES calls is dropped.
$(BUILD)/gpu.so: $(call objects,$(CORE) plugin/collectd.c) plugin/exports.map
	$(LINK) -shared -Wl,--version-script=plugin/exports.map,-z,nodelete,--gc-sections \
		-o $@ $(filter %.o,$^)

$(BUILD)/collectd-gpu: $(call objects,$(CORE) $(BOARD) $(CLI))
	$(LINK) -o $@ $(filter %.o,$^) $(TOP_LIBS)

# collectd's headers are used if the compiler has them. NAME_LENGTH is for a
# collectd that was configured --with-data-max-name-len and ships none.
COLLECTD_INCLUDE ?= $(SYSROOT)/usr/include/collectd
HEADER_FLAGS := -DHAVE_COLLECTD_HEADERS -DHAVE_CONFIG_H -isystem $(COLLECTD_INCLUDE)
ifdef NAME_LENGTH
COLLECTD_FLAGS := -DDATA_MAX_NAME_LEN=$(NAME_LENGTH)
else ifeq ($(call has_header,collectd/core/daemon/plugin.h,$(HEADER_FLAGS)),yes)
COLLECTD_FLAGS := $(HEADER_FLAGS)
endif

$(BUILD)/plugin/collectd.o: OUR_CPPFLAGS += $(COLLECTD_FLAGS)
$(BUILD)/plugin/collectd.o: $(BUILD)/collectd.flags
$(BUILD)/collectd.flags: export CONTENT := $(COLLECTD_FLAGS)
$(BUILD)/collectd.flags: FORCE
	$(write_if_changed)
