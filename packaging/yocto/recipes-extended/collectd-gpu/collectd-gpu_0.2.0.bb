# This recipe has not been run. It builds the source tree that this layer is in.

SUMMARY = "GPU plugin for collectd"
LICENSE = "MIT"
LIC_FILES_CHKSUM = "file://LICENSE;md5=20a2ae71070b5565a89e47d6555d9078"

inherit externalsrc bash-completion
EXTERNALSRC = "${COLLECTD_GPU_CHECKOUT}"

# The bridge to libdrm_amdgpu, and the command's top, are each built if their
# library is in the sysroot.
PACKAGECONFIG ??= "top"
PACKAGECONFIG[top] = ",,ncurses,ncurses-terminfo-base"
PACKAGECONFIG[amdgpu] = ",,libdrm"

EXTRA_OEMAKE = "-C ${S} BUILD=${B} CUDA= ROCM_PATH= PREFIX=${prefix} \
                PLUGINDIR=${libdir}/collectd BRIDGEDIR=${libexecdir}/${BPN}"

do_configure[noexec] = "1"

do_compile() {
    oe_runmake
}

do_install() {
    oe_runmake install DESTDIR=${D}
}

FILES:${PN} += "${libdir}/collectd"
RDEPENDS:${PN} = "collectd"
