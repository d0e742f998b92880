include $(BR2_EXTERNAL_COLLECTD_GPU_PATH)/collectd-gpu/collectd-gpu.mk
