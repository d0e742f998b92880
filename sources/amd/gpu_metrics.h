/* amdgpu's binary gpu_metrics file: see include/kgd_pp_interface.h. */
#ifndef GPU_AMD_GPU_METRICS_H
#define GPU_AMD_GPU_METRICS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { ELEMENTS_MAX = 64 }; /* the longest list, of JPEG engines, has 40 */

/* Units are those of format 1, for cards. Formats 2 and 3, for APUs, have other
 * units, which the functions at the end convert. */
enum field {
  F_EDGE, /* °C */
  F_HOTSPOT,
  F_MEMORY_TEMP,
  F_HBM_TEMP,
  F_GFX_LOAD, /* % */
  F_UMC_LOAD,
  F_MM_LOAD,
  F_VCN_LOAD,
  F_JPEG_LOAD,
  F_NPU_LOAD,     /* of each column */
  F_SOCKET_POWER, /* W */
  F_GFX_POWER,    /* mW */
  F_APU_POWER,
  F_DGPU_POWER,
  F_NPU_POWER,
  F_ENERGY, /* 2^-16 J on MI200 and later */
  F_GFXCLK, /* MHz */
  F_UCLK,
  F_FCLK,
  F_VCLK,
  F_DCLK,
  F_NPU_CLOCK,
  F_GFX_VOLTAGE, /* mV */
  F_SOC_VOLTAGE,
  F_MEMORY_VOLTAGE,
  F_FAN,        /* rpm */
  F_PCIE_SPEED, /* 0.1 GT/s */
  F_PCIE_WIDTH,
  F_PCIE_BANDWIDTH, /* Mb/s */
  F_PCIE_RECOVERIES,
  F_PCIE_REPLAYS,
  F_PCIE_ROLLOVERS,
  F_PCIE_NAKS_SENT,
  F_PCIE_NAKS_RECEIVED,
  F_XGMI_READ, /* KB */
  F_XGMI_WRITTEN,
  F_PARTITIONS,
  F_THROTTLE_BITS, /* they mean the same on every chip */
  F_CHIP_BITS,     /* their meaning depends on the chip */
  F_TICKS, /* all firmware ticks; the fields below count throttled ticks */
  F_PROCHOT_TICKS,
  F_PPT_TICKS,
  F_SOCKET_TEMP_TICKS,
  F_VR_TEMP_TICKS,
  F_HBM_TEMP_TICKS,
  F_SPL_TICKS,
  F_FPPT_TICKS,
  F_SPPT_TICKS,
  F_CPU_TEMP_TICKS,
  F_GFX_TEMP_TICKS,
  F_SOC_TEMP_TICKS,
  FIELD_COUNT
};

#define NOT_GIVEN UINT64_MAX

struct gpu_metrics {
  unsigned format, content; /* the revision; 0.0 before the first table */
  bool truncated;           /* a list had more than ELEMENTS_MAX */
  uint8_t count[FIELD_COUNT];
  uint64_t value[FIELD_COUNT][ELEMENTS_MAX];
};

enum decoding { TABLE_DECODED, TABLE_UNKNOWN, TABLE_SHORT };

/* Leaves `table` alone unless it returns TABLE_DECODED. */
enum decoding gpu_metrics_decode(const void *bytes, size_t size,
                                 struct gpu_metrics *table);

/* Each function below gives NAN for what the table does not hold. */
double table_element(const struct gpu_metrics *t, enum field field, size_t i);
double table_number(const struct gpu_metrics *t, enum field field);
bool table_has(const struct gpu_metrics *t, enum field field);

/* A table does not name its chip, but each fills in different fields. */
bool table_is_apu(const struct gpu_metrics *t); /* false for MI300A */
bool table_is_van_gogh(const struct gpu_metrics *t);
bool table_counts_joules(const struct gpu_metrics *t);

/* In the catalogue's units, whatever the chip. */
double table_busy(const struct gpu_metrics *t);
double table_video_busy(const struct gpu_metrics *t);
double table_core_clock(const struct gpu_metrics *t);
double table_memory_clock(const struct gpu_metrics *t);
double table_celsius(const struct gpu_metrics *t, enum field field);
double table_socket_watts(const struct gpu_metrics *t);
double table_graphics_watts(const struct gpu_metrics *t);
double table_link_speed(const struct gpu_metrics *t);

#endif
