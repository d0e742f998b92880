CUDA ?= /usr/local/cuda

TRACE_MODEL := $(addprefix sources/nvidia/trace/,message.c footprint.c timeline.c)
$(eval $(call bridge,cuda-trace,sources/nvidia/trace/receiver.c $(TRACE_MODEL)))

# Some toolkits keep CUPTI under extras/.
TRACE_LIBRARY := $(BUILD)/libcollectd-gpu-trace.so
TRACE_SOURCES := $(addprefix sources/nvidia/trace/,inject.c outbox.c)
TRACE_FLAGS := $(addprefix -isystem $(CUDA)/,include extras/CUPTI/include)
TRACE_LIBDIRS := $(wildcard $(addprefix $(CUDA)/,lib64 lib extras/CUPTI/lib64))
TRACE_LIBS := $(foreach dir,$(TRACE_LIBDIRS),-L$(dir) -Wl,-rpath,$(dir)) -lcupti -ldl

ifneq ($(call has_header,cupti_activity.h,$(TRACE_FLAGS)),yes)
LEFT_OUT += "the CUDA tracing library, since cupti_activity.h was not found"
else ifneq ($(call links,$(TRACE_LIBS)),yes)
LEFT_OUT += "the CUDA tracing library, since $(CC) cannot link -lcupti"
else
HAVE_CUPTI_ACTIVITY := yes
all: $(TRACE_LIBRARY)
$(call objects,$(TRACE_SOURCES)): OUR_CPPFLAGS += $(TRACE_FLAGS)
$(foreach source,$(TRACE_SOURCES),$(eval TIDY_FLAGS_$(source) := $(TRACE_FLAGS)))
TIDY += $(TRACE_SOURCES)

# It stays mapped for the sake of its thread and its exit handler.
$(TRACE_LIBRARY): $(call objects,$(TRACE_SOURCES)) sources/nvidia/trace/exports.map
	$(LINK) -shared -Wl,--version-script=$(filter %.map,$^),-z,nodelete,-z,defs \
		-o $@ $(filter %.o,$^) $(TRACE_LIBS)

.PHONY: install-trace
install: install-trace
install-trace: $(TRACE_LIBRARY)
	install -D -m 644 -t $(DESTDIR)$(BRIDGEDIR) $<
endif
