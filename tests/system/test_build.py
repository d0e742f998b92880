"""What `make` and `make install` give."""
import re
import subprocess

from boards import board_text, expected_values, readings
from daemon import BUILD, PROJECT

LAYOUT = r"""
#include <stdio.h>
#define SHOW(x) printf("%s %ld\n", #x, (long)(x));
#define FIELD(t, f) SHOW(offsetof(t, f)) SHOW(sizeof(((t *)0)->f)) SHOW(sizeof(t))
#define NAMES(t) FIELD(t, host) FIELD(t, plugin) FIELD(t, plugin_instance) FIELD(t, type) \
  FIELD(t, type_instance) FIELD(t, meta) FIELD(t, time)
int main(void) {
  NAMES(value_list_t) FIELD(value_list_t, values) FIELD(value_list_t, values_len)
  FIELD(value_list_t, interval) FIELD(value_t, gauge) FIELD(data_set_t, ds_num)
  NAMES(notification_t) FIELD(notification_t, severity) FIELD(notification_t, message)
  FIELD(oconfig_item_t, key) FIELD(oconfig_item_t, values) FIELD(oconfig_item_t, values_num)
  FIELD(oconfig_item_t, children) FIELD(oconfig_item_t, children_num)
  FIELD(oconfig_value_t, type) FIELD(oconfig_value_t, value.boolean)
  SHOW(LOG_ERR) SHOW(LOG_WARNING) SHOW(LOG_INFO)
  SHOW(NOTIF_FAILURE) SHOW(NOTIF_WARNING) SHOW(NOTIF_OKAY)
  SHOW(OCONFIG_TYPE_STRING) SHOW(OCONFIG_TYPE_NUMBER) SHOW(OCONFIG_TYPE_BOOLEAN)
}
"""


def output(*command, **arguments):
    return subprocess.check_output(command, cwd=PROJECT, text=True, **arguments)


def test_the_plugin_exports_one_symbol_and_needs_only_libc():
    exported = output("nm", "-D", "--defined-only", BUILD / "gpu.so")
    needed = re.findall(r"NEEDED +(\S+)", output("objdump", "-p", BUILD / "gpu.so"))
    assert [line.split()[-1] for line in exported.splitlines()] == ["module_register"]
    assert "libc.so.6" in needed
    assert not [name for name in needed if not re.match(r"libc\.|libpthread\.|ld-linux", name)]


def test_our_declarations_match_collectds_headers(tmp_path):
    def layout(*flags):
        output("cc", "-D_GNU_SOURCE", *flags, "-x", "c", "-", "-o", tmp_path / "a", input=LAYOUT)
        return output(tmp_path / "a").splitlines()

    assert layout("-include", "plugin/collectd_abi.h") == layout(
        "-DHAVE_CONFIG_H", "-I/usr/include/collectd", "-include", "collectd/core/daemon/plugin.h")


def relink(directory, name_length):
    """Builds gpu.so without collectd's headers, from the objects that there are."""
    objects = output("make", "-s", "--no-print-directory", f"BUILD={BUILD}",
                     "--eval=list: ; @echo $(call objects,$(CORE))", "list").split()
    output("cc", "-shared", "-fPIC", "-I.", f"-I{BUILD}/generated", "-D_GNU_SOURCE",
           f"-DDATA_MAX_NAME_LEN={name_length}",
           "plugin/collectd.c", *objects, "-o", directory / "gpu.so")
    return directory


def test_it_works_when_built_without_collectds_headers(tmp_path, unpacked, collectd):
    expected = expected_values("amd-navi23")
    daemon = collectd(unpacked(board_text("amd-navi23")), plugin_dir=relink(tmp_path, 128))
    assert daemon.wait_for(lambda report: readings(report) == expected)


def test_a_daemon_with_another_length_of_names_is_refused(tmp_path, configured):
    daemon = configured(plugin_dir=relink(tmp_path, 64))
    assert daemon.start(command=["/usr/sbin/collectd", "-T"]).process.wait() == 1
    assert daemon.logged("build the plugin with the same NAME_LENGTH")
