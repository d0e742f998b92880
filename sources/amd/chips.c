/* What gpu_metrics means on each chip. Chips with the same revision of the
 * table differ in their units, and in which fields can be trusted. Written from
 * each chip's get_gpu_metrics in pm/swsmu/ of Linux 6.1, 6.12 and 7.2.
 */
#include "sources/amd/gpu_metrics.h"

#include <math.h>

/* A running APU draws more than 400 mW and less than 400 W. So a smaller number
 * is in watts, and a larger one is in milliwatts. */
enum { PACKAGE_BOUND = 400 };

/* Like all ones, 0 can mean that there is no sensor. */
static double nonzero(double number) { return number > 0 ? number : NAN; }

bool table_is_apu(const struct gpu_metrics *t) { return t->format > 1; }

/* This chip's table has no load, and its power fields overflow above 65.5 W. */
static bool is_cyan_skillfish(const struct gpu_metrics *t) {
  return t->format == 2 && t->content == 2 && !table_has(t, F_GFX_LOAD);
}

static bool is_renoir(const struct gpu_metrics *t) {
  return t->format == 2 && (t->content == 0 || t->content == 2) &&
         !table_has(t, F_GFX_POWER);
}

bool table_is_van_gogh(const struct gpu_metrics *t) {
  return t->format == 2 && t->content >= 2 && !is_renoir(t) &&
         !is_cyan_skillfish(t);
}

/* Before revision 1.4, only MI200 counts energy in a known unit. It is also the
 * only chip there with HBM temperatures. */
bool table_counts_joules(const struct gpu_metrics *t) {
  return t->format == 1 && (t->content >= 4 || table_has(t, F_HBM_TEMP));
}

/* These chips give loads in percent. With early firmware they give hundredths
 * of a percent, as other APUs do. */
static bool scale_varies(const struct gpu_metrics *t) {
  return t->format == 3 || table_is_van_gogh(t);
}

double table_busy(const struct gpu_metrics *t) {
  double load = table_number(t, F_GFX_LOAD);

  if (scale_varies(t))
    return load > 100 ? load / 100 : load;
  return table_is_apu(t) ? load / 100 : load;
}

double table_video_busy(const struct gpu_metrics *t) {
  double load = table_number(t, F_MM_LOAD);

  if (t->format == 3) /* percent, as smu14_driver_if_v14_0_0.h says */
    return load > 100 ? load / 100 : load;
  if (scale_varies(t)) /* a number from 1 to 100 could be in either unit */
    return load == 0 || load > 100 ? load / 100 : NAN;
  return table_is_apu(t) ? load / 100 : load;
}

/* The mean over the graphics dies. */
double table_core_clock(const struct gpu_metrics *t) {
  double sum = 0;
  unsigned dies = 0;

  for (size_t i = 0; i < t->count[F_GFXCLK]; i++) {
    double megahertz = table_element(t, F_GFXCLK, i);

    if (!isnan(megahertz)) {
      sum += megahertz;
      dies++;
    }
  }
  return dies ? sum / dies * 1e6 : NAN;
}

double table_memory_clock(const struct gpu_metrics *t) {
  return nonzero(table_number(t, is_renoir(t) ? F_FCLK : F_UCLK)) * 1e6;
}

double table_celsius(const struct gpu_metrics *t, enum field field) {
  return nonzero(table_number(t, field)) / (table_is_apu(t) ? 100 : 1);
}

/* In revision 3.0, the socket's power includes that of a discrete GPU. */
static double apu_milliwatts(const struct gpu_metrics *t) {
  double apu = nonzero(table_number(t, F_APU_POWER));
  double socket = table_number(t, F_SOCKET_POWER);

  if (!isnan(apu))
    return apu;
  return nonzero(table_has(t, F_DGPU_POWER)
                     ? socket - table_number(t, F_DGPU_POWER)
                     : socket);
}

/* Renoir, Raphael and Granite Ridge give watts where other APUs give mW. */
double table_socket_watts(const struct gpu_metrics *t) {
  double power = nonzero(table_number(t, F_SOCKET_POWER));

  if (is_cyan_skillfish(t))
    return NAN;
  if (t->format == 3)
    return apu_milliwatts(t) / 1000;
  return t->format == 1 || power < PACKAGE_BOUND ? power : power / 1000;
}

/* Revision 2.1 has this field too, but there the rail also supplies the CPU. */
double table_graphics_watts(const struct gpu_metrics *t) {
  return t->format == 3 || table_is_van_gogh(t)
             ? table_number(t, F_GFX_POWER) / 1000
             : NAN;
}

/* In extended speed mode, an Instinct card gives a register's raw bits instead
 * of a speed. */
double table_link_speed(const struct gpu_metrics *t) {
  double tenths = table_number(t, F_PCIE_SPEED);

  return tenths == 25 || tenths == 50 || tenths == 80 || tenths == 160 ||
                 tenths == 320 || tenths == 640
             ? tenths / 10
             : NAN;
}
