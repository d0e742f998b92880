# make check-gpu    holds the NVIDIA routes to kernels of known size, on a real GPU
#
# CHECK_FLAGS are for check.py. CUDA_VISIBLE_DEVICES picks among several GPUs.

NVCC ?= $(or $(wildcard $(CUDA)/bin/nvcc),$(shell command -v nvcc))
NVCCFLAGS ?= -O2

.PHONY: check-gpu
ifneq ($(NVCC),)
test-programs: $(BUILD)/check-gpu/load
$(BUILD)/check-gpu/load: tests/gpu/load.cu
	@mkdir -p $(@D)
	$(NVCC) $(NVCCFLAGS) -o $@ $<

check-gpu: all $(BUILD)/check-gpu/load
	@python3 tests/gpu/check.py $(BUILD) $(CHECK_FLAGS)
else
check-gpu:
	@echo "Nothing was checked: nvcc was not found. Set CUDA or NVCC." >&2; exit 1
endif
