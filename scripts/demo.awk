# Draws awake, busy and used from the PUTVAL lines of collectd's csv plugin.
# The variable `title` says whose GPUs they are.

function bar(label, name, meaning,    value, filled, i) {
	printf "  %-6s", label
	if (!((gpu, name) in last)) {
		printf "    ?   unknown: `collectd-gpu explain %s` says why\n", name
		return
	}
	value = last[gpu, name]
	filled = int(value * WIDTH / 100 + 0.5)
	printf "%3.0f %%   ", value
	for (i = 0; i < WIDTH; i++)
		printf "%s", i < filled ? "#" : "."
	printf "  %s\n", meaning
}

BEGIN {
	WIDTH = 24
	GPUS_SHOWN = 2
}

# PUTVAL demo/gpu-amd0/percent-busy interval=1.000 1700000000.000:42.000000
$1 == "PUTVAL" {
	split($2, part, "/")
	instance = substr(part[2], length("gpu-") + 1)
	if (instance != "host" && !(instance in seen))
		seen[instance] = order[++gpus] = instance
	last[instance, part[3]] = substr($4, index($4, ":") + 1)
}

END {
	if (gpus == 0)
		printf "\n%s has no GPU that the plugin can read.\n", title
	else if (gpus > GPUS_SHOWN)
		printf "\n%s, the first %d of its %d GPUs:\n", title, GPUS_SHOWN, gpus
	else
		printf "\n%s:\n", title
	for (n = 1; n <= gpus && n <= GPUS_SHOWN; n++) {
		gpu = order[n]
		print " " gpu
		bar("awake", "percent-awake", "it was powered")
		bar("busy", "percent-busy", "it had work: a vendor's \"utilization\"")
		bar("used", "percent-shader_active", "its shader cores that had work")
	}
}
