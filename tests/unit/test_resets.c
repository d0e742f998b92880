/* Resets from the kernel's log. The lines are written from the drivers' format
 * strings. tests/drivers/test_hangs.py has those of the real drivers. */
#include "tests/unit/rig.h"

#include <stdio.h>
#include <string.h>

#define CARD "0000:03:00.0"
#define OTHER_CARD "0000:04:00.0"
#define SOC "17000000.gpu"
#define RESETS "amd0/count-resets_total"

#define AMDGPU "amdgpu " CARD ": amdgpu: "
#define AMD_TIMEOUT AMDGPU "ring gfx_0.0.0 timeout, signaled seq=5"
#define NAMELESS_TIMEOUT                                                       \
  "[drm:amdgpu_job_timedout [amdgpu]] *ERROR* ring gfx timeout, but soft "     \
  "recovered"
#define NVGPU "nvgpu: " SOC "    some_function:143  [ERR]  "
#define XID "NVRM: Xid (PCI:0000:03:00"
#define I915 "i915 " CARD ": [drm] "
#define IVPU "intel_vpu " CARD ": [drm] *ERROR* some_function(): "
#define XE "xe " CARD ": [drm] "

/* Each line begins with its second. */
static const struct story {
  const char *instance, *driver;
  double resets;
  const char *lines;
} stories[] = {
    {"amd0", "amdgpu", 1,
     "1 " AMD_TIMEOUT "\n1 " AMDGPU "Starting gfx_0.0.0 ring reset\n"
     "3 " AMDGPU "Ring gfx_0.0.0 reset failed\n3 " AMDGPU "GPU reset begin!\n"
     "6 " AMDGPU "GPU reset succeeded, trying to resume\n"
     "7 " AMDGPU "GPU reset(2) succeeded!"},
    {"amd0", "amdgpu", 1,
     "1 " AMD_TIMEOUT "\n1.2 " AMDGPU "ring sdma0 timeout, signaled seq=9"},
    {"amd0", "amdgpu", 2, "1 " AMD_TIMEOUT "\n3 " AMD_TIMEOUT},
    {"amd0", "amdgpu", 2,
     "1 amdgpu " CARD ": GPU reset begin!. Source:  3\n"
     "30 " AMDGPU "GPU reset begin!"},
    {"amd0", "amdgpu", 1, "1 " NAMELESS_TIMEOUT},
    {"amd0", "amdgpu", 0,
     "1 amdgpu " OTHER_CARD ": amdgpu: GPU reset begin!\n"
     "20 amdgpu 0000:03:00.1: amdgpu: GPU reset begin!\n"
     "40 " AMDGPU "MODE2 reset\n60 " AMDGPU "SMU is resuming...\n"
     "80 " AMDGPU " Process GPU reset begin! pid 7\n"
     "99 radeon " CARD ": GPU reset succeeded, trying to resume"},
    {"amd0", "radeon", 1,
     "1 radeon " CARD ": ring 0 stalled for more than 10000msec\n"
     "2 radeon " CARD ": GPU reset succeeded, trying to resume"},

    {"rknpu0", "RKNPU", 2,
     "1 RKNPU: failed to wait job, task counter: 0, flags: 0x5, ret = 0\n"
     "1.1 RKNPU: job timeout, flags: 0x0:\n1.2 RKNPU: soft reset, num: 6\n"
     "1.3 RKNPU: job timeout, flags: 0x0:\n"
     "8 RKNPU: job timeout, flags: 0x0, irq status: 0x0, raw status: 0x0\n"
     "20 RKNPU: soft reset\n30 RKNPU: job abort, flags: 0x1, ret: 0"},
    {"ivpu0", "intel_vpu", 3,
     "1 " IVPU "TDR detected, timeout 2000 ms\n"
     "20 " IVPU "Job timeout detected, heartbeat not progressed\n"
     "21 " IVPU "Recovery triggered by Engine reset failed\n"
     "40 " IVPU "Recovery triggered by TDR\n"
     "50 " IVPU "Recovering the NPU (reset #2)"},

    {"tegra0", "gk20a", 1,
     "1 " NVGPU "Job on channel 509 timed out\n"
     "5 " NVGPU "error notifier set to 8 for ch 509\n"
     "5 " NVGPU "error notifier set to 8 for ch 508"},
    {"tegra0", "gk20a", 2,
     "1 " NVGPU "error notifier set to 8 for ch 509\n"
     "1 " NVGPU "fifo sched ctxsw timeout error: engine=0, tsg=4, ms=3100\n"
     "5 " NVGPU "ctxsw timeout error: active engine id =0, tsg=4"},
    {"tegra0", "gk20a", 2,
     "1 " NVGPU "ctxsw timeout error: engine_id=0tsg=4, info: invalid\n"
     "5 " NVGPU "fifo ctxsw timeout error: engine=0, tsg=4, ms=3100"},
    {"tegra0", "gk20a", 0,
     "0 " NVGPU "fifo ctxsw timeout error: id is invalid 600\n"
     "1 " NVGPU "Host pfifo ctxsw timeout error\n"
     "20 " NVGPU "error notifier set to 31 for ch 507 owned by python3\n"
     "40 " NVGPU "error notifier set to 80 for ch 507"},

    {"nvidia0", "nvidia", 1,
     "1 " XID "): 109, pid=7, name=a\n5 " XID "): 109, pid=7, name=a\n"
     "9 " XID "): 109, pid=7, name=a\n13 " XID "): 8, pid=7, name=a"},
    {"nvidia0", "nvidia", 1, "1 " XID " GPU-I:05 GPU-CI:00): 8, Channel 2"},
    {"nvidia0", "nvidia", 0,
     "1 " XID "): 13, Graphics Exception\n20 " XID "): 80, Ch 1\n"
     "40 " XID "): 31, pid=7, name=): 8,\n60 NVRM: Xid (PCI:0000:04:00): 8, a"},

    {"intel0", "i915", 1,
     "1 " I915 "GPU HANG: ecode 12:1:85dffffb, in Xorg [983]\n"
     "1 " I915 "Resetting rcs0 for stopped heartbeat on rcs0\n"
     "2 " I915 "GT0: Resetting chip for stopped heartbeat on rcs0"},
    {"intel0", "i915", 3,
     "1 " I915 "Resetting rcs0 for preemption time out\n"
     "20 " I915 "GT0: Resetting chip for no heartbeat on rcs0\n"
     "40 [drm] GPU HANG: ecode 9:0:0x85dffffb, in Xorg [1051]"},
    {"intel0", "i915", 0, "1 " I915 "Resetting rcs0 for context closure in a"},
    {"intel0", "xe", 2,
     "1 " XE "GT0: Engine reset: engine_class=rcs\n1 " XE "GT0: reset started\n"
     "20 " XE "Tile0: GT1: reset started\n40 " XE "GT0: Timedout job: seqno=1"},
    {"intel0", "xe", 0,
     "1 " XE "GT0: Setting compute mode to 4\n1 " XE "GT0: reset started"},

    {"vivante0", "galcore", 1,
     "1 [galcore]: Hardware not reset successfully, give up"},
    {"vivante0", "galcore", 1,
     "1 [galcore]: GPU[0] hang, automatic recovery.\n1 [galcore]: recovery "
     "done\n1 [galcore]: GPU[1] hang, automatic recovery.\n"
     "2 [galcore]: recovery done"},
    {"vivante0", "galcore", 1, "1 [galcore]: Stop driver to keep scene."},
    {"vivante0", "etnaviv-gpu", 2,
     "1 etnaviv-gpu 17008000.gpu: recover hung GPU!\n"
     "1 etnaviv-gpu " SOC ": offending task: a (recover hung GPU!)\n"
     "2 etnaviv-gpu " SOC ": hangcheck recover!"},

    {"mali0", "panfrost", 2,
     "1 panfrost " SOC ": gpu sched timeout, js=0\n"
     "1 panfrost " SOC ": gpu sched timeout, js=1\n"
     "9 panfrost " SOC ": AS_ACTIVE bit stuck\n"
     "9 panfrost " SOC ": AS_ACTIVE bit stuck\n"
     "20 panfrost " SOC ": js fault, js=1, status=DATA_INVALID_FAULT"},
    {"mali0", "lima", 2,
     "1 lima " SOC ": pp0 task error 0 int_state=0 status=5\n"
     "1 lima " SOC ": pp1 task error 1 int_state=0 status=5\n"
     "2 lima " SOC ": gp task error int_state=0 status=2"},
    {"mali0", "panthor", 3,
     "1 panthor " SOC ": [drm] CSG slot 1 progress timeout\n"
     "1 panthor " SOC ": [drm] job timeout\n"
     "10 panthor " SOC ": [drm] *ERROR* AS_ACTIVE bit stuck\n"
     "20 panthor " SOC ": [drm] *ERROR* FW ping timeout, scheduling a reset"},
    {"mali0", "mali", 1,
     "1 mali " SOC ": Preparing to soft-reset GPU: Waiting (upto 3000 ms)\n"
     "4 mali " SOC ": Resetting GPU (allowing up to 500 ms)"},
    {"mali0", "midgard", 1, "1 midgard " SOC ": Preparing to soft-reset GPU"},

    {"videocore0", "v3d", 2,
     "1 v3d " SOC ": [drm:v3d_reset [v3d]] *ERROR* Resetting GPU for hang.\n"
     "1 v3d " SOC ": [drm:v3d_reset [v3d]] *ERROR* V3D_ERR_STAT: 0x00001000\n"
     "2 v3d " SOC ": [drm:v3d_reset] *ERROR* Resetting GPU for hang."},
    {"adreno0", "adreno", 2,
     "1 msm_dpu ae01000.display-controller: [drm:hangcheck_handler [msm]] "
     "*ERROR* 7.3.0.1: hangcheck detected gpu lockup rb 0!\n"
     "1 msm_dpu ae01000.display-controller: [drm:recover_worker [msm]] "
     "*ERROR* 7.3.0.1: hangcheck recover!\n"
     "3 msm 900000.mdss: A530: hangcheck recover!\n"
     "3.2 msm 900000.mdss: A530: hangcheck recover!\n"
     "9 etnaviv-gpu 130000.gpu: hangcheck recover!"},
};

static unsigned sequence;

static void bind_device(const char *driver, const char *address) {
  rig_change("device %s %s /sys/devices/%s",
             strchr(address, ':') ? "pci" : "platform", driver, address);
}

static void start(const char *driver, const char *address) {
  rig_start(NULL);
  bind_device(driver, address);
  rig_change("file /dev/kmsg 6,0,0,-;Linux version 6.12.0");
  sequence = 0;
}

static void log_as(unsigned priority, double seconds, const char *text) {
  rig_change("file /dev/kmsg %u,%u,%.0f,-,caller=T27;%s", priority, ++sequence,
             seconds * 1e6, text);
}

static void log_hang(void) { log_as(3, 100.0 * sequence, AMD_TIMEOUT); }

/* Each line is read in an interval of its own, so a hang spans several. */
TEST(each_drivers_hangs_count_once_and_its_other_lines_do_not) {
  for (const struct story *s = stories; s < stories + COUNT_OF(stories); s++) {
    bool on_pci = name_index(NAMES("amd0", "nvidia0", "intel0", "ivpu0"),
                             s->instance) >= 0;
    char name[NAME_SIZE];
    char copy[1024];
    char *text = copy;

    snprintf(name, sizeof name, "%s/count-resets_total", s->instance);
    assert_true(text_copy(copy, sizeof copy, s->lines));
    start(s->driver, on_pci ? CARD : SOC);
    rig_read(10);
    assert_value(name, 0);
    for (const char *line; (line = next_line(&text)); rig_read(10)) {
      double seconds;

      assert_true(take_number(&line, &seconds));
      log_as(3, seconds, line + 1);
    }
    if (rig_number(name) != s->resets)
      fail_msg("%g resets, not %g:\n%s", rig_number(name), s->resets, s->lines);
    rig_stop(NULL);
  }
}

TEST(the_past_and_what_programs_write_do_not_count) {
  start("amdgpu", CARD);
  log_hang();
  rig_read(10);
  assert_value(RESETS, 0);
  log_as(8 + 3, 500, AMD_TIMEOUT);
  rig_read(10);
  assert_value(RESETS, 0);
  log_hang();
  for (int i = 0; i < 2; i++) {
    rig_read(10);
    assert_value(RESETS, 1);
  }
}

TEST(each_gpu_has_its_own_count) {
  start("amdgpu", CARD);
  bind_device("amdgpu", OTHER_CARD);
  rig_read(10);
  log_as(6, 1, "amdgpu " OTHER_CARD ": amdgpu: GPU reset begin!");
  rig_read(10);
  assert_value(RESETS, 0);
  assert_value("amd1/count-resets_total", 1);
}

TEST(a_line_with_no_address_may_be_about_a_gpu_that_is_not_selected) {
  start("amdgpu", CARD);
  bind_device("amdgpu", OTHER_CARD);
  rig_option("Device", "amd0");
  rig_read(10);
  log_as(3, 1, NAMELESS_TIMEOUT);
  rig_read(10);
  assert_value(RESETS, 0);
}

TEST(the_count_goes_on_while_the_gpu_is_gone_and_when_it_is_back) {
  start("amdgpu", CARD);
  rig_read(10);
  log_hang();
  rig_change("remove /sys/bus/pci/drivers/amdgpu");
  rig_read(60);
  assert_value("amd0/gauge-up", 0);
  assert_value(RESETS, 1);
  log_hang();
  rig_read(60);
  assert_value(RESETS, 2);
  bind_device("amdgpu", CARD);
  rig_read(60);
  assert_value("amd0/gauge-up", 1);
  assert_value(RESETS, 2);
}

TEST(a_gpu_is_silent_until_it_has_a_driver_and_misses_no_hang) {
  start("-", CARD);
  rig_change("in /sys/devices/" CARD
             "\nfile vendor 0x1002\nfile class 0x030000");
  rig_read(10);
  assert_int_equal(rig_logged("this name is reserved for it"), 1);
  assert_absent("amd0/gauge-up");
  assert_absent(RESETS);
  bind_device("amdgpu", CARD);
  log_hang();
  rig_read(60);
  assert_value(RESETS, 1);
}

TEST(without_the_log_the_count_is_absent) {
  start("amdgpu", CARD);
  rig_change("remove /dev/kmsg");
  rig_read(10);
  assert_absent(RESETS);
  log_hang();
  rig_change("error /dev/kmsg EPERM");
  rig_read(60);
  assert_int_equal(rig_fault(RESETS), FAULT_DENIED);
  assert_int_equal(rig_logged("running as root would give count-resets_total"),
                   1);
  rig_change("mend /dev/kmsg");
  rig_read(60);
  assert_value(RESETS, 0);
}

TEST(a_failed_read_loses_no_reset) {
  start("amdgpu", CARD);
  rig_read(10);
  log_hang();
  rig_change("error /dev/kmsg EIO");
  rig_read(10);
  assert_absent(RESETS);
  assert_value("amd0/gauge-up", 1);
  rig_change("mend /dev/kmsg");
  rig_read(10);
  assert_value(RESETS, 1);
}

TEST(a_driver_that_does_not_tell_sends_no_count) {
  for (const char *const *driver = NAMES("kgsl-3d", "powervr"); *driver;
       driver++) {
    start(*driver, SOC);
    rig_read(10);
    assert_value("host/count-gpus", 1);
    assert_absent("adreno0/count-resets_total");
    assert_absent("powervr0/count-resets_total");
    rig_stop(NULL);
  }
}

TEST(one_long_job_on_v3d_is_load_unless_there_has_been_a_reset) {
  start("v3d", SOC);
  rig_change("ramp /sys/devices/" SOC "/gpu_stats\n"
             "| queue\ttimestamp\tjobs\truntime\n"
             "| bin\t{0+1000000000}\t{0+60}\t{0+1000000000}\n"
             "| render\t{0+1000000000}\t0\t0\n| tfu\t{0+1000000000}\t0\t0\n"
             "| csd\t{0+1000000000}\t7\t{0+1000000000}\n"
             "| cache_clean\t{0+1000000000}\t0\t0");
  rig_read(10);
  rig_read(10);
  assert_value("videocore0/percent-busy", 100);
  assert_value("videocore0/percent-engine_csd", 100);
  log_as(3, 1, "v3d " SOC ": [drm:v3d_reset] *ERROR* Resetting GPU for hang.");
  rig_read(10);
  assert_absent("videocore0/percent-busy");
  assert_absent("videocore0/percent-engine_csd");
  assert_value("videocore0/percent-engine_bin", 100);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RIG_TEST(each_drivers_hangs_count_once_and_its_other_lines_do_not),
      RIG_TEST(the_past_and_what_programs_write_do_not_count),
      RIG_TEST(each_gpu_has_its_own_count),
      RIG_TEST(a_line_with_no_address_may_be_about_a_gpu_that_is_not_selected),
      RIG_TEST(the_count_goes_on_while_the_gpu_is_gone_and_when_it_is_back),
      RIG_TEST(a_gpu_is_silent_until_it_has_a_driver_and_misses_no_hang),
      RIG_TEST(without_the_log_the_count_is_absent),
      RIG_TEST(a_failed_read_loses_no_reset),
      RIG_TEST(one_long_job_on_v3d_is_load_unless_there_has_been_a_reset),
      RIG_TEST(a_driver_that_does_not_tell_sends_no_count),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
