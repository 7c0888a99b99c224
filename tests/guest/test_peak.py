"""An ordinary user gets each domain's peak from the real udev's copy of the SMBIOS table."""

import struct
from pathlib import Path

import guest
from harness import BWSURVEY, bws_json, hosts


def memory_devices():
    """Two sockets of three channels, of which two hold two modules of 512 MiB of DDR4-3200."""
    for slot in range(12):
        socket, channel = divmod(slot // 2, 3)
        mib = 512 if channel < 2 else 0
        fields = (
            17,
            0x22,
            0x1100 + slot,
            0x1000,
            0xFFFE,
            72,
            64,
            mib,
            9,
            0,
            1,
            2,
            0x1A,
            0x80,
            3200,
        )
        labels = f"DIMM {slot % 2}\0P{socket}_Node0_Channel{channel}_Dimm{slot % 2}\0\0"
        path = Path(f"dimm{slot}.bin").resolve()
        path.write_bytes(struct.pack("<BBHHHHHHBBBBBHH9xH", *fields, 3200) + labels.encode())
        yield path


def survey_as_nobody(machine, name):
    user = ("setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups")
    options = ("--profile", "quick", "--access", "read", "--size", "8MiB")
    machine.shell(f"install -m 755 {BWSURVEY} /tmp/bwsurvey")
    command = " ".join([*user, "/tmp/bwsurvey", "run", *options, "-o", name])
    machine.shell(f"(cd /tmp && HOME=/tmp {command}) && cp /tmp/{name} .")
    return [device["peak_bytes_per_s"] for device in bws_json("show", name)["devices"]]


def test_an_ordinary_user_gets_the_peak_from_udev(bed):
    bed.stop()
    machine = guest.Guest(bed.scratch, "v2", memory_devices())
    try:
        Path("udev").mkdir()
        for file in ["bin/udevadm", "lib/udev/dmi_memory_id", "lib/udev/rules.d/70-memory.rules"]:
            Path("udev", Path(file).name).write_bytes(
                next(guest.BOOT_FILES.glob(f"**/{file}")).read_bytes()
            )
        assert survey_as_nobody(machine, "before.h5") == [None] * 3
        # `udevadm test` runs the rules on one device, and stores the result as the daemon does.
        machine.shell(
            """install udev/udevadm udev/dmi_memory_id /lib/udev
            cp udev/70-memory.rules /lib/udev/rules.d
            /lib/udev/udevadm test --action=add /sys/devices/virtual/dmi/id"""
        )
        assert survey_as_nobody(machine, "after.h5") == [51.2e9, 51.2e9, None]
        assert hosts("after.h5")["n1"]["empty_channels"] == 2
    finally:
        machine.stop()
