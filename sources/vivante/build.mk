vivante_BRIDGES := galcore-idle
vivante_COMMAND_SOURCES := sources/vivante/check/needs.c

# It needs no SDK, so it is always built.
galcore-idle_SOURCES := sources/vivante/galcore_idle/main.c sources/vivante/galcore_chip.c \
	sources/bridge/serve/node.c sources/util/parse.c
