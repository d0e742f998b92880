# modules: governor_simpleondemand
# files: standin.ko
# qemu: -smp 2
# kernel: panic_on_warn=1
# The tests load standin.c's module themselves.
load_modules
