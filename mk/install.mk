COMPLETIONDIR ?= $(PREFIX)/share/bash-completion/completions

# Each list of files takes an action, `put` or `remove`, so that install and
# uninstall cannot disagree: $(call ACTION,MODE,FILES,DIRECTORY).

put = $(if $(2),install -D -m $(1) -t $(DESTDIR)$(3) $(2))
remove = rm -f $(addprefix $(DESTDIR)$(3)/,$(notdir $(2)))

# $(call each_folder,ACTION,FROM,TO) takes a tree of the sources, without man/.
folders_in = $(shell find $(1) -depth -type d ! -path $(1)/man)
define each_folder
$(foreach folder,$(call folders_in,$(2)),
$(call $(1),644,$(shell find $(folder) -maxdepth 1 -type f),$(folder:$(2)%=$(3)%)))
endef

define plugin_files
$(call $(1),644,$(BUILD)/gpu.so,$(PLUGINDIR))
$(call $(1),644,types.db,$(DATADIR))
$(call $(1),644,packaging/systemd/unprivileged.conf,$(DATADIR)/systemd)
$(call each_folder,$(1),conf,$(DATADIR)/conf)
$(call each_folder,$(1),docs,$(DOCDIR))
endef

define command_files
$(call $(1),755,$(BUILD)/collectd-gpu,$(BINDIR))
$(call $(1),644,docs/man/collectd-gpu.1,$(MANDIR)/man1)
$(call $(1),644,docs/man/collectd-gpu.5,$(MANDIR)/man5)
$(call $(1),644,packaging/bash/collectd-gpu,$(COMPLETIONDIR))
endef

.PHONY: install install-command install-bridges install-trace uninstall deb
install: all install-command install-bridges install-trace
	$(call plugin_files,put)
install-command: all
	$(call command_files,put)
install-bridges: all
	$(call put,755,$(call bridge_file,$(BRIDGES)),$(BRIDGEDIR))
install-trace: all
	$(call put,644,$(call library_file,$(LIBRARIES)),$(BRIDGEDIR))

# Every bridge goes, even one whose SDK is no longer here. A directory goes only
# if it is ours and is left empty.
ALL_PARTS = $(foreach family,$(ALL_FAMILIES), \
	$(call bridge_file,$($(family)_BRIDGES)) $(call library_file,$($(family)_LIBRARIES)))
OUR_DIRECTORIES = $(BRIDGEDIR) $(patsubst docs%,$(DOCDIR)%,$(call folders_in,docs)) \
	$(addprefix $(DATADIR)/,$(call folders_in,conf) systemd) $(DATADIR)

uninstall:
	$(call plugin_files,remove)
	$(call command_files,remove)
	$(call remove,,$(ALL_PARTS),$(BRIDGEDIR))
	@for directory in $(addprefix $(DESTDIR),$(OUR_DIRECTORIES)); do \
		[ ! -d $$directory ] || rmdir --ignore-fail-on-non-empty $$directory; done
	@echo "Now take 'LoadPlugin gpu' out of collectd's configuration, or collectd will not start."

# `make deb` leaves the packages in $(BUILD)/deb, and `make deb DEB_ARCH=arm64`
# in $(BUILD)/deb/arm64. They hold what `make install` gives, so FAMILIES and the
# variables that name SDKs work here too.
cross_packages_arm64 := gcc-aarch64-linux-gnu libc6-dev-arm64-cross
cross_packages_armhf := gcc-arm-linux-gnueabihf libc6-dev-armhf-cross
PACKAGES_deb += build-essential debhelper fakeroot $(cross_packages_$(DEB_ARCH))

# The packages are built in another directory, so paths must be absolute.
GIVEN_SDKS = $(foreach sdk,$(SDK_VARIABLES), \
	$(if $(filter command,$(origin $(sdk))),$(sdk)=$(abspath $($(sdk)))))

deb:
	@$(GIVEN_SDKS) packaging/build-deb $(BUILD)/deb$(DEB_ARCH:%=/%) $(DEB_ARCH)

# JetPack 6 has no collectd, so it gets Debian 12's beside our packages.
PACKAGES_jetpack6 += $(PACKAGES_deb) $(cross_packages_arm64)
UNPACKED_jetpack6 += $(addsuffix :arm64,collectd collectd-core $(NCURSES_PACKAGES))

.PHONY: jetpack6
jetpack6:
	@$(MAKE) --no-print-directory deb DEB_ARCH=arm64
	@packaging/gather-jetpack6 $(BUILD)/jetpack6 \
		$(patsubst %,$(BUILD)/servers/arm64/%_*.deb,collectd collectd-core) \
		$(patsubst %,$(BUILD)/deb/arm64/%_*.deb,collectd-gpu collectd-gpu-bridges)
