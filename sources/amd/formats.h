/* Parsers of amdgpu's text files. Those that take `char *` modify the text.
 * Each returns false for text that is not in its format. */
#ifndef GPU_AMD_FORMATS_H
#define GPU_AMD_FORMATS_H

#include <stdbool.h>
#include <stdint.h>

/* pp_dpm_sclk and similar files: lines such as "1: 500Mhz *". A value that the
 * file does not give is NAN.
 */
struct dpm_clock {
  double current, bottom, top; /* Hz */
};
bool parse_dpm_clock(char *text, struct dpm_clock *clock);

/* pp_dpm_pcie: lines of "1: 16.0GT/s, x16 619Mhz *". Missing values are NAN. */
struct dpm_link {
  double speed, lanes;
};
bool parse_dpm_link(char *text, struct dpm_link *link);

/* pcie_bw: packets received, packets sent, and the largest payload. */
struct pcie_bw {
  double received, sent; /* bytes, at most */
};
bool parse_pcie_bw(const char *text, struct pcie_bw *bw);

/* A block's file in ras/: "ue: 0", "ce: 3" and perhaps "de: 1". A missing count
 * is NAN. */
enum { CORRECTABLE, UNCORRECTABLE, DEFERRED, ERROR_KINDS };
bool parse_ras(char *text, double counts[ERROR_KINDS]);

/* A PMU's event, "event=0x7,umask=0x2": takes one term and its comma. */
struct pmu_term {
  char name[32];
  uint64_t value;
};
bool take_pmu_term(const char **cursor, struct pmu_term *term);

/* Puts a term's value into the bits of `config` that its format names, as in
 * "config:8-15". */
bool encode_pmu_term(const char *format, uint64_t value, uint64_t *config);

#endif
