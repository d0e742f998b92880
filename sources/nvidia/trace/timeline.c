#include "sources/nvidia/trace/timeline.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A process that is silent for this long is taken to be killed or stopped. */
#define SILENCE (20 * TRACE_PERIOD)

/* make_room() does not add up this last stretch, because kernels of slower
 * streams may still arrive for it. */
#define LATE_MARGIN (5 * TRACE_PERIOD)

static uint64_t earlier(uint64_t a, uint64_t b) { return a < b ? a : b; }
static uint64_t later(uint64_t a, uint64_t b) { return a > b ? a : b; }

static bool is_alive(const struct traced_process *process, uint64_t now) {
  return process->complete_until != TRACE_ENDED &&
         now - process->heard < SILENCE;
}

static uint64_t complete_until(const struct timeline *line, uint64_t now) {
  uint64_t until = now;

  for (size_t i = 0; i < line->processes; i++)
    if (is_alive(&line->process[i], now))
      until = earlier(until, line->process[i].complete_until);
  return until;
}

static int64_t capped(int64_t share) {
  return share < WHOLE_GPU ? share : WHOLE_GPU;
}

static void count_process(struct timeline *line, struct kernel_load load,
                          int sign) {
  line->load.sms += sign * capped(load.sms);
  line->load.warps += sign * capped(load.warps);
  line->running += sign * (load.sms > 0);
}

static void apply_edge(struct timeline *line, const struct edge *edge) {
  struct kernel_load *load = &line->process[edge->process].load;

  count_process(line, *load, -1);
  load->sms += edge->change.sms;
  load->warps += edge->change.warps;
  count_process(line, *load, +1);
}

static void advance(struct timeline *line, uint64_t time) {
  if (time <= line->summed_until)
    return;

  double span = (double)(time - line->summed_until);

  if (line->running) {
    line->sms += span * (double)line->load.sms / WHOLE_GPU / line->running;
    line->warps += span * (double)line->load.warps / WHOLE_GPU / line->running;
    line->traced += span;
  }
  line->summed_until = time;
}

static int by_time(const void *a, const void *b) {
  const struct edge *first = a, *second = b;

  return (first->time > second->time) - (first->time < second->time);
}

static void sum_until(struct timeline *line, uint64_t time) {
  size_t done = 0;

  qsort(line->edge, line->edges, sizeof *line->edge, by_time);
  for (; done < line->edges && line->edge[done].time <= time; done++) {
    advance(line, line->edge[done].time);
    apply_edge(line, &line->edge[done]);
  }
  advance(line, time);
  line->edges -= done;
  memmove(line->edge, line->edge + done, line->edges * sizeof *line->edge);
}

/* A quarter of the table must become free. Otherwise a flood of kernels would
 * cause a sort for each message. */
static void make_room(struct timeline *line, uint64_t now) {
  sum_until(line, later(complete_until(line, now), LATE_MARGIN) - LATE_MARGIN);
  if (line->edges > 2 * TIMELINE_KERNELS * 3 / 4)
    line->trouble = "too many kernels wait to be added up: the limit is 131072";
}

static struct traced_process *find_process(struct timeline *line, uint64_t id) {
  for (size_t i = 0; i < line->processes; i++)
    if (line->process[i].id == id)
      return &line->process[i];
  if (line->processes == TIMELINE_PROCESSES)
    return NULL;
  line->process[line->processes] = (struct traced_process){.id = id};
  return &line->process[line->processes++];
}

static void add_kernel(struct timeline *line, uint32_t process,
                       const struct trace_kernel *kernel,
                       const struct trace_gpu *gpu) {
  uint64_t start = later(kernel->start, line->began);

  if (kernel->end <= start)
    return;
  if (start < line->summed_until) {
    line->trouble = "kernels came after their time had been added up";
    return;
  }

  struct footprint size = footprint_of(kernel, gpu);

  line->edge[line->edges++] = (struct edge){start, size, process};
  line->edge[line->edges++] =
      (struct edge){kernel->end, {-size.sms, -size.warps}, process};
}

void timeline_add(struct timeline *line, const struct trace_message *message,
                  size_t kernels, uint64_t now) {
  const struct trace_header *header = &message->header;
  struct traced_process *process = find_process(line, header->process);

  if (!process) {
    line->trouble = "too many traced processes: the limit is 256";
    return;
  }
  if (header->lost_at > line->began)
    line->trouble = "an application had to drop the records of some kernels";
  if (!line->trouble && line->edges / 2 + kernels >= TIMELINE_KERNELS)
    make_room(line, now);
  for (size_t i = 0; i < kernels && !line->trouble; i++)
    add_kernel(line, (uint32_t)(process - line->process), &message->kernel[i],
               &header->gpu);
  process->complete_until = header->complete_until;
  process->heard = now;
}

void timeline_begin(struct timeline *line, uint64_t now) {
  size_t kept = 0;

  for (size_t i = 0; i < line->processes; i++) {
    line->process[i].load = (struct kernel_load){0};
    if (is_alive(&line->process[i], now))
      line->process[kept++] = line->process[i];
  }
  memset(line, 0, offsetof(struct timeline, process));
  line->processes = kept;
  line->began = line->summed_until = now;
}

static double percent(double part, double whole) {
  return part < whole ? 100 * part / whole : 100;
}

static struct estimate estimate(const struct timeline *line, uint64_t now) {
  double known = (double)(line->summed_until - line->began);

  if (line->trouble || now - line->began < TRACE_PERIOD)
    return (struct estimate){NAN, NAN, NAN, line->trouble};
  if (2 * known < (double)(now - line->began))
    return (struct estimate){NAN, NAN, NAN,
                             "kernels are seen only when they end, and some "
                             "have been running for over half the interval"};
  return (struct estimate){percent(line->sms, known),
                           percent(line->warps, known),
                           percent(line->traced, known)};
}

struct estimate timeline_take(struct timeline *line, uint64_t now) {
  sum_until(line, complete_until(line, now));

  struct estimate result = estimate(line, now);

  timeline_begin(line, now);
  return result;
}
