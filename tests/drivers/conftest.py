from contextlib import ExitStack

import pytest

import receivers
from guest import DEFAULT_KERNEL, Guest
from guest_collectd import GuestCollectd
from load import Load

pytest.register_assert_rewrite("checks")


def pytest_configure(config):
    config.addinivalue_line(
        "markers", "machines(*names): the guests to run on, each MACHINE or MACHINE@KERNEL")


def pytest_generate_tests(metafunc):
    if "guest" in metafunc.fixturenames:
        names = metafunc.definition.get_closest_marker("machines").args
        # All tests of a guest go to one worker, so that it boots once.
        guests = [pytest.param(name, marks=pytest.mark.xdist_group(name.replace("@", "-")))
                  for name in names]
        metafunc.parametrize("guest", guests, indirect=True)


@pytest.fixture(scope="session")
def booted():
    """Guests are kept for later tests. One that waits for a command costs no processor time."""
    guests = {}
    yield guests
    for guest in guests.values():
        guest.close()


@pytest.fixture
def guest(request, booted, tmp_path_factory):
    """A test that passes must leave it as it found it. After a failure it is booted anew."""
    name = request.param
    if name not in booted:
        machine, _, kernel = name.partition("@")
        booted[name] = Guest(tmp_path_factory.mktemp("guest"), machine, kernel or DEFAULT_KERNEL)
    failures = request.session.testsfailed
    yield booted[name]
    if request.session.testsfailed > failures:
        booted.pop(name).close()


@pytest.fixture
def quiet_kernel(guest):
    """Fails the test if the kernel's log gains a line. `dmesg -c` takes out those of the test."""
    guest.run("dmesg -c")
    yield
    assert guest.run("dmesg") == ""


@pytest.fixture
def cleanup(guest):
    """An ExitStack that is closed after the test."""
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def no_usage_count(guest, cleanup):
    cleanup.enter_context(guest.without_usage_count())


@pytest.fixture
def collectd(guest, cleanup, tmp_path_factory):
    """Starts one in the guest: collectd(options="", user="root", interval=10, extra="")."""
    def start(*args, **kwargs):
        daemon = GuestCollectd(guest, tmp_path_factory.mktemp("collectd"), *args, **kwargs)
        cleanup.callback(daemon.stop)
        return daemon

    return start


@pytest.fixture
def influxdb(tmp_path):
    with receivers.InfluxDB(tmp_path) as server:
        yield server


@pytest.fixture
def load(guest, cleanup):
    """Starts the job generator: load("etnaviv", busy=30, period=100, mib=8)."""
    def start(driver, **options):
        started = Load(guest, driver, **options)
        cleanup.callback(started.stop)
        return started

    return start
