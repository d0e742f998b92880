"""Counts the bytes that cross a link, headers and both directions included."""
import ctypes
import os
import socket
import struct
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

CLONE_NEWNET = 0x40000000
ETH_P_IP = 0x0800


class Wire:
    """Records each IP packet on the loopback of the calling thread's network."""

    def __init__(self):
        self._packets = []
        self._done = threading.Event()
        self._socket = socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 22)
        self._socket.bind(("lo", ETH_P_IP))
        self._socket.settimeout(0.2)
        self._recorder = threading.Thread(target=self._record)
        self._recorder.start()

    def _record(self):
        while True:
            done = self._done.is_set()
            try:
                packet = self._socket.recv(65536)
            except TimeoutError:
                if done:
                    return
                continue
            ports = struct.unpack_from("!HH", packet, 4 * (packet[0] & 0xf))
            self._packets.append((time.time(), ports, len(packet)))

    def stop(self):
        """Waits until the link is quiet, and every packet is recorded."""
        self._done.set()
        self._recorder.join()
        self._socket.close()

    def bytes(self, port, start=0, end=float("inf")):
        """To and from that port, between two times."""
        return sum(size for when, ports, size in self._packets
                   if port in ports and start <= when < end)


def on_own_link(measure, *arguments):
    """Calls measure(wire, *arguments) in a new network, with nothing but a loopback whose packets
    are of Ethernet's size. The programs that it starts are in that network too."""
    def run():
        if ctypes.CDLL(None, use_errno=True).unshare(CLONE_NEWNET) != 0:
            pytest.skip(f"cannot make a network namespace: {os.strerror(ctypes.get_errno())}")
        subprocess.run("ip link set lo mtu 1500 gso_max_segs 1 up".split(), check=True)
        # With no address but 127.0.0.1, getaddrinfo() denies that there is IPv4.
        subprocess.run("ip address add 127.0.0.2/8 dev lo".split(), check=True)
        wire = Wire()
        try:
            return measure(wire, *arguments)
        finally:
            wire.stop()

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(run).result()
