# modules: governor_simpleondemand panfrost
# qemu: -object memory-backend-ram,id=job_state,size=16
# qemu: -device ivshmem-plain,memdev=job_state,addr=a

# Panfrost ends one job for each read of JOB_INT_RAWSTAT that is not 0, so that register must
# clear itself. An ivshmem device has such a register, at offset 4 of its BAR 0. The GPU begins
# at 0x38000004, which lets that BAR lie over the job registers. Where BARs overlap, the last one
# to be moved is on top.

# move_bar SLOT BAR BYTES
move_bar() {
	config=/sys/bus/pci/devices/0000:00:$1.0/config
	printf '%b' "$3" | dd of="$config" bs=4 seek=$((4 + $2)) conv=notrunc status=none
	printf '%b' '\x02\x00' | dd of="$config" bs=2 seek=2 conv=notrunc status=none
}

# The job slots. QEMU faults on a write to read-only memory that shares a page with a device.
# These spare BARs drop writes and read as 0. Only a reset writes to the second.
move_bar 09 0 '\x00\x18\x00\x38'
move_bar 08 0 '\x00\x19\x00\x38'

# JOB_INT_RAWSTAT.
move_bar 0a 0 '\x00\x10\x00\x38'

# JOB_INT_STAT: every interrupt is a job's. JOB_INT_JS_STATE: a queued job is still running.
move_bar 0a 2 '\x1c\x10\x00\x38\x00\x00\x00\x00'
devmem 0x38001010 32 1
devmem 0x38001014 32 0xffffffff

# 0: the ID. 0x14: address widths. 0x18, 0x1c: address spaces and job slots. 0x20: the reset is
# complete. 0x100 to 0x120: one shader core, tiler and L2 cache. 0x140 to 0x160: they are ready.
poke 4 0=0x74021000 0x14=0x2830 0x18=0xff 0x1c=7 0x20=0x100
poke 4 0x100=1 0x110=1 0x120=1 0x140=1 0x150=1 0x160=1
load_modules
