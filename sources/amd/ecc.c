/* Error counts. Written from amdgpu_ras.c and amdgpu_aca.c in Linux 6.1, 6.12
 * and 7.2.
 *
 *   ras/BLOCK_err_count, or ras/aca_BLOCK   errors since the driver loaded
 *
 * Each read queries the hardware without waking it, so nothing is read while
 * the GPU sleeps. The driver keeps the sums: readers do not disturb each other.
 */
#include "sources/amd/formats.h"
#include "sources/linux/runtime_pm.h"
#include "sources/source.h"
#include "sources/util/label.h"

#include <string.h>

enum { BLOCKS_MAX = 40 }; /* the driver knows of 20 */

struct ras_block {
  char file[NAME_SIZE];
  char label[LABEL_SIZE];
  bool counts_deferred; /* it is known to count deferred errors */
};

/* A block is remembered until the GPU is removed. Otherwise the totals would
 * decrease when a block's file disappeared. */
struct ecc {
  char dir[PATH_SIZE];
  size_t count;
  bool truncated;
  struct ras_block block[BLOCKS_MAX];
};

static const enum metric totals[ERROR_KINDS] = {
    M_ECC_CORRECTABLE, M_ECC_UNCORRECTABLE, M_ECC_DEFERRED};
static const enum metric parts[ERROR_KINDS] = {
    M_BLOCK_CORRECTABLE, M_BLOCK_UNCORRECTABLE, M_BLOCK_DEFERRED};

/* False for the files in ras/ that are not counts. */
static bool name_block(struct ras_block *block, const char *file) {
  static const char suffix[] = "_err_count";
  size_t length = strlen(file);
  char name[NAME_SIZE];

  block->counts_deferred = starts_with(file, "aca_");
  if (!text_copy(block->file, sizeof block->file, file))
    return false;
  if (block->counts_deferred)
    text_copy(name, sizeof name, file + strlen("aca_"));
  else if (length > strlen(suffix) &&
           strcmp(file + length - strlen(suffix), suffix) == 0)
    text_copy(name, length - strlen(suffix) + 1, file);
  else
    return false;
  label_fold(block->label, name);
  return true;
}

static void add_block(struct reader_ctx *ctx, struct ecc *ecc,
                      const struct ras_block *block) {
  for (size_t i = 0; i < ecc->count; i++)
    if (strcmp(ecc->block[i].label, block->label) == 0) {
      text_copy(ecc->block[i].file, NAME_SIZE, block->file);
      return;
    }
  ecc->truncated = ecc->count == BLOCKS_MAX;
  if (ecc->truncated)
    reader_log(ctx, LEVEL_WARNING,
               "ras: there are more than %d blocks, so no totals are sent",
               BLOCKS_MAX);
  else
    ecc->block[ecc->count++] = *block;
}

static bool scan(struct reader_ctx *ctx) {
  struct ecc *ecc = ctx->state;
  struct listing names;
  struct ras_block block;

  path_join(ecc->dir, ctx->gpu->dir, "ras");
  file_list(ctx, ecc->dir, "", &names);
  for (size_t i = 0; i < names.count; i++)
    if (name_block(&block, names.name[i]))
      add_block(ctx, ecc, &block);
  listing_free(&names);
  return ecc->count > 0;
}

static void read_block(struct reader_ctx *ctx, const char *dir,
                       struct ras_block *block, double counts[ERROR_KINDS]) {
  char *text = may_touch(ctx) ? file_text(ctx, dir, block->file) : NULL;

  for (int kind = 0; kind < ERROR_KINDS; kind++)
    counts[kind] = NAN;
  if (text && starts_with(text, "Query currently inaccessible"))
    file_reject(ctx, FAULT_BUSY, "the driver cannot query this block");
  else if (text && !parse_ras(text, counts))
    file_reject(ctx, FAULT_MALFORMED, "it does not hold both error counts");
  block->counts_deferred |= !isnan(counts[DEFERRED]);
}

static void read_counts(struct reader_ctx *ctx) {
  struct ecc *ecc = ctx->state;
  double sum[ERROR_KINDS] = {0};
  struct cause cause = {FAULT_NONE, ecc->dir, NULL};
  int kinds = DEFERRED;

  for (size_t i = 0; i < ecc->count; i++) {
    struct ras_block *block = &ecc->block[i];
    double counts[ERROR_KINDS];

    read_block(ctx, ecc->dir, block, counts);

    if (block->counts_deferred)
      kinds = ERROR_KINDS;
    for (int kind = 0; kind < (block->counts_deferred ? ERROR_KINDS : DEFERRED);
         kind++)
      sum[kind] += emit_labelled(ctx, parts[kind], block->label, counts[kind]);
    if (isnan(counts[CORRECTABLE]))
      cause = take_cause(ctx);
  }
  with_cause(ctx, cause, NAN);
  /* A block that failed may be one that counts deferred errors. */
  for (int kind = 0; kind < kinds; kind++)
    emit(ctx, totals[kind], cause.fault || ecc->truncated ? NAN : sum[kind]);
}

READER(ras, .name = "ras", .priority = PRIORITY_DRIVER,
       .drivers = NAMES("amdgpu"),
       .metrics = METRICS(M_ECC_CORRECTABLE, M_ECC_UNCORRECTABLE,
                          M_ECC_DEFERRED, M_BLOCK_CORRECTABLE,
                          M_BLOCK_UNCORRECTABLE, M_BLOCK_DEFERRED),
       .state_size = sizeof(struct ecc), .scan = scan, .power = runtime_pm_gpu,
       .read = read_counts);
