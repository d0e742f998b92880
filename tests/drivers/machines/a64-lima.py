#!/usr/bin/python3
"""a64-lima.py REGISTERS GDB_SOCKET: lets lima's MMUs pass their test when the driver binds.

For each MMU, lima looks up the interrupt, expects 0xCAFEB000 in DTE_ADDR, requests the interrupt,
and then expects 0 there. So a breakpoint on each of the two calls sets the register.
a64-lima.sh leaves their addresses in an unused part of the registers.
"""
import mmap
import socket
import struct
import sys
import time

DTE_ADDR = 0x3000, 0x4000
ADDRESSES, ADDRESSES_READY, BREAKPOINTS_READY = 0xF00000, 0xF00010, 0xF00014
PROGRAM_COUNTER = slice(32 * 16, 33 * 16)  # in the hexadecimal dump of all registers

with open(sys.argv[1], "r+b") as file:
    registers = mmap.mmap(file.fileno(), 0)
while not registers[ADDRESSES_READY]:
    time.sleep(0.02)
value_at = dict(zip(struct.unpack_from("<2Q", registers, ADDRESSES), (0xCAFEB000, 0)))

link = socket.socket(socket.AF_UNIX)
link.connect(sys.argv[2])
stream = link.makefile("rb")


def receive() -> bytes:
    packet = b""
    while (byte := stream.read(1)) != b"#":
        packet += byte or sys.exit()
    stream.read(2)
    link.sendall(b"+")
    return packet.partition(b"$")[2]


def ask(command: bytes) -> bytes:
    link.sendall(b"$%s#%02x" % (command, sum(command) % 256))
    return receive()


receive()  # connecting stops the guest, and QEMU says so
for address in value_at:
    ask(b"Z0,%x,4" % address)
registers[BREAKPOINTS_READY] = 1
while ask(b"c").startswith(b"T"):
    (address,) = struct.unpack("<Q", bytes.fromhex(ask(b"g")[PROGRAM_COUNTER].decode()))
    for offset in DTE_ADDR:
        struct.pack_into("<I", registers, offset, value_at[address])
    for command in b"z0,%x,4" % address, b"s", b"Z0,%x,4" % address:
        ask(command)
