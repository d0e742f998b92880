# Builds the source tree that this layer is in: see docs/install.md.

SUMMARY = "GPU plugin for collectd"
LICENSE = "MIT"
LIC_FILES_CHKSUM = "file://LICENSE;md5=20a2ae71070b5565a89e47d6555d9078"

inherit externalsrc bash-completion
EXTERNALSRC = "${@os.path.normpath(d.getVar('COLLECTD_GPU_CHECKOUT'))}"
EXTERNALSRC_SYMLINKS = ""

# make builds whatever it finds a library for. An option that names its file as
# a goal fails, and is not silently left out. cupti and nvml need meta-tegra.
PACKAGECONFIG ??= "top"
PACKAGECONFIG[top] = ",,ncurses,ncurses-terminfo-base"
PACKAGECONFIG[amdgpu] = "${B}/bridges/amdgpu-status,,libdrm"
PACKAGECONFIG[cupti] = "${B}/libcollectd-gpu-trace.so,,cuda-cupti,cuda-cupti"
PACKAGECONFIG[nvml] = "${B}/bridges/nvml,,cuda-nvml,tegra-libraries-nvml"

# meta-tegra builds CUDA for its own package architecture.
WITH_CUDA = "${@bb.utils.filter('PACKAGECONFIG', 'cupti nvml', d)}"
CUDA_DIR = "${STAGING_DIR_HOST}${prefix}/local/cuda-${CUDA_VERSION}"
PACKAGE_ARCH = "${@d.getVar('WITH_CUDA') and d.getVar('TEGRA_PKGARCH') or d.getVar('TUNE_PKGARCH')}"

EXTRA_OEMAKE = "-C ${S} BUILD=${B} PREFIX=${prefix} PLUGINDIR=${libdir}/collectd \
                BRIDGEDIR=${libexecdir}/${BPN} ROCM_PATH= \
                CUDA=${@d.getVar('CUDA_DIR') if d.getVar('WITH_CUDA') else ''}"

do_configure[noexec] = "1"

do_compile() {
    oe_runmake left-out all ${PACKAGECONFIG_CONFARGS}
}

do_install() {
    oe_runmake install DESTDIR=${D}
}

FILES:${PN} += "${libdir}/collectd"
RDEPENDS:${PN} = "collectd"
