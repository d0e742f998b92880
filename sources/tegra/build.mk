tegra_BRIDGES := warp-masks
tegra_COMMAND_SOURCES := sources/tegra/check/needs.c

# This bridge makes ioctls, and needs no SDK.
warp-masks_SOURCES := $(wildcard sources/tegra/nvgpu/*.c) sources/tegra/checked_releases.c \
	sources/bridge/serve/node.c sources/util/parse.c
