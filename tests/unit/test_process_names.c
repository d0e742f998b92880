/* Naming a process for its script or its container. */
#include "tests/unit/clients.h"

#include "sources/clients/container_formats.h"
#include "sources/clients/script_name.h"

#include <errno.h>
#include <string.h>

#define MEMORY "adreno0/memory-process_"
#define DOCKER "/var/lib/docker/containers/"

#define JETSON "tegra0/memory-process_"
#define UNNAMED MEMORY "container_000000000000"

static void start(const char *by) {
  start_without_clients("rb5-msm");
  rig_option("Collect", "processes");
  rig_option("ProcessesBy", by);
}

static void process(unsigned pid, unsigned bytes) {
  char keys[NAME_SIZE];

  snprintf(keys, sizeof keys, "drm-total-memory: %u", bytes);
  client_on(pid, 3, pid, keys);
  rig_change("file /proc/%u/comm python3", pid);
}

/* The container's id is its number, written with 64 digits. */
static void in_docker(unsigned pid, unsigned container, const char *name) {
  rig_change("file /proc/%u/cgroup 0::/system.slice/docker-%064u.scope\n"
             "file " DOCKER "%064u/config.v2.json {\"Name\":\"/%s\"}",
             pid, container, container, name);
}

TEST(a_container_and_a_program_of_one_name_are_kept_apart) {
  start("container");
  process(100, 8);
  process(101, 4);
  process(102, 2);
  process(103, 1);
  in_docker(100, 1, "python3");
  in_docker(101, 1, "python3");
  rig_change("file /proc/103/cmdline \"python3\\0detect.py\\0\"");
  rig_read(1);
  assert_value(MEMORY "python3", 12);
  assert_value(MEMORY "python3_2", 2);
  assert_value(MEMORY "detect_py", 1);
}

/* In `line`, "|" ends each argument. */
static struct buffer *cmdline_of(const char *line) {
  static char text[PATH_SIZE];
  static struct buffer cmdline = {text};

  assert_true(text_copy(text, sizeof text, line));
  cmdline.size = strlen(line);
  for (char *bar; (bar = memchr(text, '|', cmdline.size));)
    *bar = '\0';
  return &cmdline;
}

TEST(an_interpreter_is_named_for_its_script) {
  const char *const cases[][2] = {
      {"python|a.py|secret|", "a.py"},
      {"/venv/bin/python3.13t|-uB|-O|/opt/a.py|-m|secret|", "a.py"},
      {"python3.6m|/usr/bin/gunicorn|secret|", "gunicorn"},
      {"python3|-W|secret|-Xsecret|-uX|secret|a.py|", "a.py"},
      {"python3|-Wm|a.py|secret|", "a.py"},
      {"python3|-m|a.b|secret|", "a.b"},
      {"pypy3|-uma.b|secret|", "a.b"},
      {"python3|a.py", "a.py"},
      {"node|--max-old-space-size=9|--no-warnings|a.js|secret|", "a.js"},
      {"nodejs|a.js|", "a.js"},
      {"java|-Xmx1g|-Dkey=secret|-jar|/opt/a.jar|secret|", "a.jar"},
      {"java|-cp|secret|org.Main|secret|", "org.Main"},
      {"ruby3.1|a.rb|", "a.rb"},
      {"luajit|a.lua|", "a.lua"},
      {"lua5.4|a.lua|", "a.lua"},
      {"dotnet|a.dll|secret|", "a.dll"}};

  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    char name[NAME_SIZE];

    assert_true(script_name_parse(cmdline_of(cases[i][0]), name));
    assert_string_equal(name, cases[i][1]);
  }
}

TEST(no_other_argument_becomes_a_name) {
  const char *const *lines = NAMES(
      "", "|", "python3|", "python3|-m|", "python3|-W|secret|",
      "python3|-c|secret|secret|", "python3|-ucsecret|secret|",
      "python3|-|secret|", "python3||secret|", "python2|-Q|secret|a.py|",
      "python3|--check-hash-based-pycs|secret|a.py|",
      "python3 a.py --token secret|", "pythonic|secret|", "node2vec|secret|",
      "noded|secret|", "ffmpeg|secret|", "node|-e|secret|",
      "node|--eval=secret|secret|", "node|--require|secret|a.js|",
      "perl|-ea|secret|", "ruby|-X|secret|a.rb|", "php|-r|secret|",
      "java|@secret|secret|", "java|--module=a/b|secret|", "java|-cp|secret|");

  for (char name[NAME_SIZE]; *lines; lines++)
    if (script_name_parse(cmdline_of(*lines), name))
      fail_msg("%s is named %s", *lines, name);
}

TEST(only_a_containers_own_keys_name_it) {
  const char *const cases[][2] = {
      {"{\"Path\":\"Name\",\"Names\":\"/x\",\"Name\":\"/a\"}", "a"},
      {"{\"M\":[{\"Name\":\"/x\"}],\"E\":\"\\\\\",\"Name\":\"/a\"}", "a"},
      {"{\"E\":\"\\\",\\\"Name\\\":\\\"/x}\",\"Name\":\"/a\"}", "a"},
      {"\r\n{ \"Name\" :\r\n\t\"/a\" }", "a"},
      {"{\"Config\":{\"Labels\":{\"nerdctl/name\":\"x\"}},\"Name\":\"/a\"}",
       "a"},
      {"{\"Config\":{\"Labels\":null},\"Name\":\"/k8s_my_tool\"}",
       "k8s_my_tool"},
      {"{\"Config\":{\"Labels\":{\"io.balena.service-name\":\"a\"}},"
       "\"Name\":\"/a_7_8_f0\"}",
       "a"},
      {"{\"Name\":\"/k8s_a_b-x2k8p_c_0b1c-2d3e_0\"}", "b/a@c"},
      {"{\"Config\":{\"Name\":\"/x\"}}{\"Name\":\"/x\"}", NULL},
      {"{\"annotations\":{},\"hooks\":{\"nerdctl/name\":\"x\"}}", NULL},
      {"{\"Name\":\"/cut short", NULL},
      {"{\"Name\":7}", NULL},
      {"{\"E\":\"\\", NULL},
      {"", NULL}};

  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    char name[NAME_SIZE] = "";

    assert_int_equal(container_parse_config(cases[i][0], name),
                     cases[i][1] != NULL);
    assert_string_equal(name, cases[i][1] ? cases[i][1] : "");
  }
}

/* The name of a container "app" of CRI-O. */
static void name_pod(const char *pod, const char *pod_namespace,
                     char name[NAME_SIZE]) {
  char line[PATH_SIZE];

  snprintf(line, sizeof line,
           "/usr/bin/crio-conmon|-c|1f|-n|k8s_app_%s_%s_0b1c-2d3e_3|", pod,
           pod_namespace);
  assert_true(container_parse_conmon(cmdline_of(line), name));
}

TEST(a_pod_keeps_its_name_when_it_is_replaced) {
  const char *const cases[][3] = {
      {"app-7d9c6b5f4d-x2k8p", "default", "app"},     /* a Deployment */
      {"app-59c6b5f4-q7wzn", "prod", "app@prod"},     /* a shorter hash */
      {"cam-2-x2k8p", "default", "cam-2/app"},        /* a DaemonSet */
      {"train-29384756-x2k8p", "ml", "train/app@ml"}, /* a CronJob */
      {"llm-0", "default", "llm-0/app"},              /* a StatefulSet */
      {"cam-front", "default", "cam-front/app"},      /* a pod of its own */
      {"cam-20240101", "default", "cam-20240101/app"}};
  char name[NAME_SIZE];
  char next[NAME_SIZE];

  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    name_pod(cases[i][0], cases[i][1], name);
    assert_string_equal(name, cases[i][2]);
  }

  /* Kubernetes has cut these to 63 bytes. */
#define LONG "a-deployment-with-a-name-that-has-all-of-51-letters"
  name_pod(LONG "-7d9c6bx2k8p", "default", name);
  name_pod(LONG "-59f4c8q7wzn", "default", next);
  assert_string_equal(name, next);
}

TEST(only_the_outermost_conmon_names_a_container) {
  start("container");
  process(100, 8);
  rig_change("file /proc/100/cgroup 0::/machine.slice/libpod-%064u.scope\n"
             "dir /proc/90/fd\ndir /proc/80/fd\ndir /proc/70/fd\n"
             "file /proc/100/stat 100 (a) S 7 (b) S 90 1\n"
             "file /proc/90/cmdline \"conmon\\0-n\\0inner\\0\"\n"
             "file /proc/90/stat 90 (conmon) S 80 1\n"
             "file /proc/80/cmdline \"conmon\\0-n\\0outer\\0\"\n"
             "file /proc/80/stat 80 (conmon) S 70 1\n"
             "file /proc/70/cmdline \"/conmon/tail\\0-n\\0secret\\0\"\n"
             "file /proc/70/stat 70 (tail) S 70 1",
             1);
  rig_read(1);
  assert_value(MEMORY "outer", 8);
}

TEST(dockers_files_may_have_moved) {
  start("container");
  process(100, 8);

  /* As Docker leaves it where systemd's own hierarchy is not mounted. */
  rig_change(
      "file /proc/100/cgroup 1:name=systemd:/\n| 0::/docker/%064u\n"
      "file /etc/docker/daemon.json \"{\\r\\n  \\\"data-root\\\": "
      "\\\"/ssd/docker/\\\"\\r\\n}\"\n"
      "file /ssd/docker/containers/%064u/config.v2.json {\"Name\":\"/moved\"}",
      1, 1);
  rig_read(1);
  assert_value(MEMORY "moved", 8);
}

TEST(a_container_whose_files_are_denied_is_named_for_its_id) {
  start("container");
  process(100, 8);
  in_docker(100, 1, "detector");
  rig_change("error /var/lib/docker EACCES");
  rig_read(1);
  rig_read(1);
  assert_value(UNNAMED, 8);
  assert_int_equal(rig_logged("no readable file has a container's name"), 1);
  rig_change("mend /var/lib/docker");
  rig_read(300);
  assert_value(MEMORY "detector", 8);
}

TEST(a_name_is_looked_up_once_in_5_minutes) {
  start("container");
  process(100, 8);
  in_docker(100, 1, "before");
  rig_read(1);
  in_docker(100, 1, "after");
  rig_read(299);
  assert_value(MEMORY "before", 8);
  assert_int_equal(rig_opened(".json"), 0);
  rig_read(1);
  assert_value(MEMORY "after", 8);
  assert_int_equal(rig_opened("config.v2.json"), 1);
}

TEST(long_names_that_begin_alike_get_the_same_labels_in_any_order) {
  char label[2][3 * NAME_SIZE] = {""};

  for (unsigned order = 0; order < 2; order++) {
    start("container");
    process(100, 8);
    process(101, order ? 4 : 16);
    in_docker(100, 1, "warehouse-robot-perception-camera-front");
    in_docker(101, 2, "warehouse-robot-perception-camera-rear");
    rig_read(1);
    for (size_t i = 0; i < rig.values; i++)
      if (rig.value[i].metric == M_PROCESS_MEMORY && rig.value[i].number == 8)
        text_copy(label[order], sizeof label[order], rig.value[i].identifier);
  }
  assert_true(starts_with(label[0], MEMORY "warehouse_robot_perception_"));
  assert_int_equal(strlen(label[0]), strlen(MEMORY) + 31);
  assert_string_equal(label[0], label[1]);
}

static unsigned reads_left;

static int fail_one_read(const char *path) {
  bool is_for_a_name = starts_with(path, "/proc/1") || strstr(path, ".json");

  return is_for_a_name && reads_left && --reads_left == 0 ? EIO : 0;
}

TEST(a_passing_error_never_starts_a_false_series) {
  unsigned failed = 0;

  for (;; failed++) {
    rig_start("names/jetson-containers");
    rig.on_read = fail_one_read;
    reads_left = failed + 1;
    rig_read(1);
    if (reads_left)
      break;
    for (size_t i = 0; i < rig.values; i++)
      if (rig.value[i].metric == M_PROCESS_MEMORY)
        assert_true(isnan(rig.value[i].number));
    rig_read(1);
    assert_value(JETSON "detector", 400000 * 1024);
    assert_value(JETSON "vision_infer_prod", 300000 * 1024);
    assert_value(JETSON "speech", 50000 * 1024);
    assert_value(JETSON "tracker", 40000 * 1024);
    assert_value(JETSON "other", 0);
  }
  assert_true(failed > 30);
}

TEST(a_process_that_has_ended_is_not_taken_for_a_bare_python) {
  rig_start("names/jetson-containers");
  rig_change("remove /proc/1100");
  rig_read(1);
  assert_value(JETSON "other", 400000 * 1024);
  assert_label_absent(JETSON "python3");
}

TEST(galcore_and_kfd_name_containers_too) {
  rig_start("imx8-processes");
  rig_option("ProcessesBy", "container");
  rig_change("file /proc/2/stat 2 (kthreadd) S 0\nfile /proc/812/cgroup 0::/");
  in_docker(1040, 1, "kiosk");
  rig_read(1);
  assert_value("vivante0/memory-process_kiosk", 25165824);
  assert_value("vivante0/memory-process_weston", 8388608);

  rig_start("amd-processes");
  rig_option("ProcessesBy", "container");
  rig_change("file /proc/1410/comm game");
  in_docker(3300, 1, "llm");
  rig_read(1);
  assert_value("amd0/memory-process_llm", 0x1p31);
}

/* Replaces the container before it, and lets a minute pass. Returns true if it
 * got a series of its own. */
static bool run_short_lived(unsigned number, unsigned bytes) {
  char name[NAME_SIZE];
  char identifier[2 * NAME_SIZE];

  snprintf(name, sizeof name, "job%u", number);
  snprintf(identifier, sizeof identifier, MEMORY "%s", name);
  process(1000, bytes);
  in_docker(1000, number, name);
  rig_read(60);
  return rig_number(identifier) == bytes;
}

TEST(after_127_short_lived_containers_a_new_service_has_its_name) {
  start("container");
  for (unsigned i = 1; i <= 127; i++)
    assert_true(run_short_lived(i, 64));
  process(1000, 4000000000);
  in_docker(1000, 999, "service");
  rig_read(10);
  assert_value(MEMORY "service", 4e9);
  assert_value(MEMORY "other", 0);
}

TEST(larger_short_lived_containers_cannot_keep_a_service_unnamed) {
  enum { MINUTES = 300, LARGER = 2000000000 };
  unsigned named = 0;
  unsigned i = 1;

  start("container");
  for (; i <= MINUTES; i++)
    named += run_short_lived(i, LARGER);

  /* The first of them began the clock. */
  assert_int_equal(named, 127 + (MINUTES - 1) / 10);
  process(900, LARGER / 2);
  in_docker(900, 9000, "service");
  process(901, 1);
  in_docker(901, 9001, "applet");
  for (; i <= MINUTES + 11; i++)
    named += run_short_lived(i, LARGER);
  assert_value(MEMORY "service", LARGER / 2.0);
  assert_int_equal(named + 1, 127 + (MINUTES + 10) / 10);
}

TEST(a_view_can_have_a_row_for_each_process_without_limit) {
  start("name");
  rig.options.settings.processes_with_pid = true;
  rig.options.settings.top_processes = 256;
  for (unsigned pid = 100; pid < 100 + 257; pid++)
    process(pid, pid);
  rig_read(1);
  assert_value(MEMORY "101_python3", 101);
  assert_value(MEMORY "356_python3", 356);
  assert_value(MEMORY "other", 100);
  process(900, 900);
  rig_read(1);
  assert_value(MEMORY "900_python3", 900);
  assert_value(MEMORY "other", 100 + 101);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RIG_TEST(a_container_and_a_program_of_one_name_are_kept_apart),
      RIG_TEST(an_interpreter_is_named_for_its_script),
      RIG_TEST(no_other_argument_becomes_a_name),
      RIG_TEST(only_a_containers_own_keys_name_it),
      RIG_TEST(a_pod_keeps_its_name_when_it_is_replaced),
      RIG_TEST(only_the_outermost_conmon_names_a_container),
      RIG_TEST(dockers_files_may_have_moved),
      RIG_TEST(a_container_whose_files_are_denied_is_named_for_its_id),
      RIG_TEST(a_name_is_looked_up_once_in_5_minutes),
      RIG_TEST(long_names_that_begin_alike_get_the_same_labels_in_any_order),
      RIG_TEST(a_passing_error_never_starts_a_false_series),
      RIG_TEST(a_process_that_has_ended_is_not_taken_for_a_bare_python),
      RIG_TEST(galcore_and_kfd_name_containers_too),
      RIG_TEST(after_127_short_lived_containers_a_new_service_has_its_name),
      RIG_TEST(larger_short_lived_containers_cannot_keep_a_service_unnamed),
      RIG_TEST(a_view_can_have_a_row_for_each_process_without_limit),
  };

  return cmocka_run_group_tests(tests, NULL, NULL);
}
