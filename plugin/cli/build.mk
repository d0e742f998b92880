CLI := $(sort $(wildcard plugin/cli/*.c)) $(CAPTURE_RULES)

all: $(BUILD)/collectd-gpu
$(BUILD)/collectd-gpu: $(call objects,$(CORE) $(BOARD) $(CLI))
	$(LINK) -o $@ $^

.PHONY: install-command
install: install-command
install-command: all
	install -D -t $(DESTDIR)$(BINDIR) $(BUILD)/collectd-gpu
	install -D -m 644 -t $(DESTDIR)$(MANDIR)/man1 docs/man/collectd-gpu.1
	install -D -m 644 -t $(DESTDIR)$(MANDIR)/man5 docs/man/collectd-gpu.5
