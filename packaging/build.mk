# `make deb` leaves the packages in $(BUILD)/deb, and `make deb DEB_ARCH=arm64`
# in $(BUILD)/deb/arm64. They hold what `make install` gives, so the variables
# that name SDKs work here too.

cross_packages_arm64 := gcc-aarch64-linux-gnu libc6-dev-arm64-cross
cross_packages_armhf := gcc-arm-linux-gnueabihf libc6-dev-armhf-cross

PACKAGES_deb += build-essential debhelper fakeroot libdrm-dev $(cross_packages_$(DEB_ARCH))

# The packages are built in another directory.
GIVEN_SDKS = $(foreach sdk,CUDA NVML_INCLUDE ROCM_PATH PVRSCOPE_SDK, \
	$(if $(filter command,$(origin $(sdk))),$(sdk)=$(abspath $($(sdk)))))

.PHONY: deb
deb:
	@$(GIVEN_SDKS) packaging/build-deb $(BUILD)/deb$(DEB_ARCH:%=/%) $(DEB_ARCH)
