# modules: governor_simpleondemand lima
# kernel: loglevel=3

# The geometry processor: its reset is complete, and every interrupt ends a job.
poke 0 0x24=0x80000 0x30=1

# The pixel processor's reset is complete.
poke 0x8000 0x1020=0x1000

# Both MMUs have paging on. They never stall, so the driver logs a timeout before each job.
poke 0x3000 4=1
poke 0x4000 4=1

# Tell a64-lima.py where to stop the kernel, and wait until it is ready.
offset=0
for function in platform_get_irq_byname devm_request_threaded_irq; do
	address=$(grep -m 1 " T $function\$" /proc/kallsyms | cut -c 1-16)
	poke $((0xf00000 + offset)) 0="0x${address#????????}" 4="0x${address%????????}"
	offset=$((offset + 8))
done
poke 0xf00000 16=1
until [ $(($(devmem 0x30f00014))) = 1 ]; do :; done
load_modules
