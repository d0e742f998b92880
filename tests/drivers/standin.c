/* A kernel module with the files of a Jetson Orin's GPU, and no hardware.
 *
 * The binding, runtime PM, devfreq, hwmon and debugfs are the kernel's own. As
 * in nvgpu, a read of `load` restarts a running GPU's idle timer, and a read of
 * `tpc_fs_mask` powers the GPU on. Tests drive it through two files that nvgpu
 * does not have:
 *
 *   work     write the load in 0.1 %; any but 0 keeps the GPU on
 *   stalled  write 1, and reads of `load` hang, unkillably, until 0 is written
 */
#include <linux/debugfs.h>
#include <linux/devfreq.h>
#include <linux/hwmon.h>
#include <linux/mod_devicetable.h>
#include <linux/module.h>
#include <linux/platform_device.h>
#include <linux/pm_opp.h>
#include <linux/pm_runtime.h>

#define ADDRESS "17000000.gpu"
#define MHZ 1000000UL

static unsigned railgate_delay = 500;
module_param(railgate_delay, uint, 0);
MODULE_PARM_DESC(railgate_delay, "ms of idleness before the GPU sleeps");

static struct platform_device *gpu;
static unsigned load;
static unsigned long clock;
static bool powered, stalled;
static DECLARE_WAIT_QUEUE_HEAD(unstalled);

static void go_idle(struct device *dev) {
  pm_runtime_mark_last_busy(dev);
  pm_runtime_put_autosuspend(dev);
}

static void touch(struct device *dev) {
  pm_runtime_get_sync(dev);
  go_idle(dev);
}

static ssize_t load_show(struct device *dev, struct device_attribute *attr,
                         char *text) {
  wait_event(unstalled, !stalled);
  if (powered)
    touch(dev);
  return sysfs_emit(text, "%u\n", load);
}
static DEVICE_ATTR_RO(load);

static ssize_t tpc_fs_mask_show(struct device *dev,
                                struct device_attribute *attr, char *text) {
  touch(dev);
  return sysfs_emit(text, "0xf\n");
}
static DEVICE_ATTR_RO(tpc_fs_mask);

static void set_load(struct device *dev, unsigned tenths) {
  if (tenths)
    pm_runtime_get_sync(dev);
  if (xchg(&load, tenths))
    go_idle(dev);
}

static ssize_t work_store(struct device *dev, struct device_attribute *attr,
                          const char *text, size_t size) {
  unsigned tenths;

  if (kstrtouint(text, 10, &tenths))
    return -EINVAL;
  set_load(dev, tenths);
  return size;
}
static DEVICE_ATTR_WO(work);

static ssize_t stalled_store(struct device *dev, struct device_attribute *attr,
                             const char *text, size_t size) {
  if (kstrtobool(text, &stalled))
    return -EINVAL;
  wake_up_all(&unstalled);
  return size;
}
static DEVICE_ATTR_WO(stalled);

#define PLAIN_FILE(name, ...)                                                  \
  static ssize_t name##_show(struct device *dev,                               \
                             struct device_attribute *attr, char *text) {      \
    return sysfs_emit(text, __VA_ARGS__);                                      \
  }                                                                            \
  static DEVICE_ATTR_RO(name)

PLAIN_FILE(is_railgated, "%s\n", powered ? "no" : "yes");
PLAIN_FILE(gpu_powered_on, "%s\n", powered ? "on" : "off");
PLAIN_FILE(railgate_enable, "1\n");
PLAIN_FILE(railgate_delay, "%u\n", railgate_delay);

static struct attribute *nvgpu_attrs[] = {&dev_attr_load.attr,
                                          &dev_attr_tpc_fs_mask.attr,
                                          &dev_attr_work.attr,
                                          &dev_attr_stalled.attr,
                                          &dev_attr_is_railgated.attr,
                                          &dev_attr_gpu_powered_on.attr,
                                          &dev_attr_railgate_enable.attr,
                                          &dev_attr_railgate_delay.attr,
                                          NULL};
ATTRIBUTE_GROUPS(nvgpu);

/* A PC has no device tree. */
PLAIN_FILE(compatible, "nvidia,ga10b%c", '\0');

static struct attribute *node_attrs[] = {&dev_attr_compatible.attr, NULL};
static const struct attribute_group node = {.name = "of_node",
                                            .attrs = node_attrs};

PLAIN_FILE(in1_label, "VDD_CPU_GPU_CV\n");
PLAIN_FILE(in1_input, "5000\n");
PLAIN_FILE(curr1_input, "1500\n");

static struct attribute *rail_attrs[] = {&dev_attr_in1_label.attr,
                                         &dev_attr_in1_input.attr,
                                         &dev_attr_curr1_input.attr, NULL};
ATTRIBUTE_GROUPS(rail);

static int set_clock(struct device *dev, unsigned long *hertz, u32 flags) {
  clock = *hertz;
  return 0;
}

static int get_clock(struct device *dev, unsigned long *hertz) {
  *hertz = clock;
  return 0;
}

/* With no time measured, the governor picks the highest clock allowed. */
static int get_status(struct device *dev, struct devfreq_dev_status *status) {
  return 0;
}

static struct devfreq_dev_profile profile = {.initial_freq = 918 * MHZ,
                                             .target = set_clock,
                                             .get_cur_freq = get_clock,
                                             .get_dev_status = get_status};

static void forget_clocks(void *dev) { dev_pm_opp_remove_all_dynamic(dev); }

static int add_devfreq(struct device *dev) {
  int error = devm_add_action(dev, forget_clocks, dev);

  for (clock = 306 * MHZ; !error && clock <= 918 * MHZ; clock += 306 * MHZ)
    error = dev_pm_opp_add(dev, clock, 0);
  clock = profile.initial_freq;

  /* The kernel keeps the table here, and has freed the last binding's. */
  profile.freq_table = NULL;
  profile.max_state = 0;
  return error
             ?: PTR_ERR_OR_ZERO(devm_devfreq_add_device(
                    dev, &profile, DEVFREQ_GOV_SIMPLE_ONDEMAND, NULL));
}

/* Several pages long, so that it takes more than one read(). While it is open,
 * the module cannot be unloaded. */
static int clients_show(struct seq_file *file, void *unused) {
  enum { CLIENTS = 300, KIB = 1024 };

  seq_printf(file, "%-18s %18s %8s %11s\n", "CLIENT", "PROCESS", "PID", "SIZE");
  for (int i = 0; i < CLIENTS; i++)
    seq_printf(file, "%-18s %18s %8d %10dK\n", "user", "app", 1000 + i, KIB);
  seq_printf(file, "%-18s %18s %8s %10dK\n", "total", "", "", CLIENTS * KIB);
  return 0;
}
DEFINE_SHOW_ATTRIBUTE(clients);

static void remove_debugfs(void *dir) { debugfs_remove(dir); }

static int add_debugfs(struct device *dev) {
  struct dentry *nvmap = debugfs_create_dir("nvmap", NULL);

  debugfs_create_file("clients", 0444, debugfs_create_dir("iovmm", nvmap), NULL,
                      &clients_fops);
  return devm_add_action_or_reset(dev, remove_debugfs, nvmap);
}

static int power_off(struct device *dev) {
  powered = false;
  return 0;
}

static int power_on(struct device *dev) {
  powered = true;
  return 0;
}

static const struct dev_pm_ops power = {.runtime_suspend = power_off,
                                        .runtime_resume = power_on};

static void stop(void *dev) {
  set_load(dev, 0);
  pm_runtime_dont_use_autosuspend(dev);
  pm_runtime_disable(dev);
  pm_runtime_set_suspended(dev);
  powered = false;
}

static int probe(struct platform_device *device) {
  struct device *dev = &device->dev;

  pm_runtime_set_autosuspend_delay(dev, railgate_delay);
  pm_runtime_use_autosuspend(dev);
  pm_runtime_enable(dev);

  int error = devm_add_action_or_reset(dev, stop, dev);

  if (!error)
    error = devm_device_add_group(dev, &node);
  if (!error)
    error = add_devfreq(dev);
  if (!error)
    error = add_debugfs(dev);
  if (!error)
    error = PTR_ERR_OR_ZERO(devm_hwmon_device_register_with_groups(
        dev, "ina3221", NULL, rail_groups));
  return error;
}

static const struct platform_device_id ids[] = {{ADDRESS}, {}};

static struct platform_driver driver = {
    .probe = probe,
    .id_table = ids,
    .driver = {.name = "gk20a", .pm = &power, .dev_groups = nvgpu_groups}};

static int __init standin_init(void) {
  int error = platform_driver_register(&driver);

  if (error)
    return error;
  gpu = platform_device_register_simple(ADDRESS, PLATFORM_DEVID_NONE, NULL, 0);
  if (IS_ERR(gpu))
    platform_driver_unregister(&driver);
  return PTR_ERR_OR_ZERO(gpu);
}
module_init(standin_init);

static void __exit standin_exit(void) {
  platform_device_unregister(gpu);
  platform_driver_unregister(&driver);
}
module_exit(standin_exit);

MODULE_DESCRIPTION("Stands in for nvgpu in collectd-gpu's tests");
MODULE_LICENSE("Dual MIT/GPL");
