# tests/system/test_check.py reads Debian's stock collectd.conf from this package.
UNPACKED_test += collectd
