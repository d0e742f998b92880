# `collectd-gpu top` needs ncurses with wide characters. Without that library the
# command is still built, and its `top` says why it is missing.
#
# NCURSES_ROOT is a folder into which Debian's packages of ncurses were unpacked,
# for a cross compiler that has no sysroot.

ifdef NCURSES_ROOT
NCURSES_CPPFLAGS ?= -idirafter $(NCURSES_ROOT)/usr/include
NCURSES_LIBS ?= $(foreach library,libncursesw.so.6 libtinfo.so.6, \
	$(firstword $(wildcard $(addprefix $(NCURSES_ROOT)/,lib/*/$(library) usr/lib/*/$(library)))))
endif

# Before ncurses 6.1, Debian and Ubuntu kept the wide headers apart.
NCURSES_CPPFLAGS ?= -isystem $(SYSROOT)/usr/include/ncursesw
NCURSES_LIBS ?= -lncursesw
NCURSES_PACKAGES := libncurses-dev libncursesw6 libtinfo6

# The probe calls into both halves of ncurses, which a static link must name.
NCURSES_FLAGS := -DNCURSES_WIDECHAR=1 $(NCURSES_CPPFLAGS)
HAS_NCURSES := $(shell echo 'int main(void) { return cbreak() + add_wch(WACS_HLINE); }' | \
	$(LINK) $(CPPFLAGS) $(NCURSES_FLAGS) -include curses.h -o /dev/null -x c - -x none \
	$(NCURSES_LIBS) >/dev/null 2>&1 && echo yes)

WITHOUT_TOP := plugin/top/without_ncurses.c
TIDY += $(WITHOUT_TOP)

ifeq ($(HAS_NCURSES),yes)
TOP := $(filter-out $(WITHOUT_TOP),$(sort $(wildcard plugin/top/*.c)))
TOP_LIBS := $(NCURSES_LIBS)

$(call objects,$(TOP)): OUR_CPPFLAGS += $(NCURSES_FLAGS)
$(call objects,$(TOP)): $(BUILD)/ncurses.flags
$(BUILD)/ncurses.flags: export CONTENT := $(NCURSES_FLAGS) $(TOP_LIBS)
$(BUILD)/ncurses.flags: FORCE
	$(write_if_changed)

$(call tidy_with,$(TOP),$(NCURSES_FLAGS))
else
TOP := $(WITHOUT_TOP)

.PHONY: top-left-out
all left-out: top-left-out
top-left-out:
	@echo "The command has no 'top', since $(CC) found no ncursesw: see docs/install.md."
endif

# A package for another architecture is linked with that architecture's ncurses.
ifdef DEB_ARCH
UNPACKED_deb += $(NCURSES_PACKAGES:%=%:$(DEB_ARCH))
ifneq ($(wildcard $(BUILD)/servers/$(DEB_ARCH)/usr/include/curses.h),)
deb: export NCURSES_ROOT := $(abspath $(BUILD)/servers/$(DEB_ARCH))
endif
endif

# docs/top.png is a real terminal's picture of the example board.
PACKAGES_test += tmux
PACKAGES_top-picture += tmux python3-pil fonts-dejavu-core

.PHONY: top-picture
top-picture: $(BUILD)/collectd-gpu
	BUILD=$(abspath $(BUILD)) $(PYTHON) tests/system/top_picture.py docs/example.board docs/top.png
