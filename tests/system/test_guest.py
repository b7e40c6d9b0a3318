"""Cgroup v2, and binding on sockets, threads and NUMA nodes, in one boot of an emulated machine."""

import platform
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import BIN, PROJECT

KERNEL = PROJECT / "build/guest-kernel"
MACHINE = """-cpu Nehalem -accel tcg,thread=single -smp 8,sockets=2,cores=2,threads=2 -m 1024
    -object memory-backend-ram,id=m0,size=512M -numa node,cpus=0-3,memdev=m0
    -object memory-backend-ram,id=m1,size=512M -numa node,cpus=4-7,memdev=m1
    -nodefaults -nic none -display none -serial stdio -no-reboot"""
LONGEST_BOOT = 300

EXPECTED = {
    "cpus of a job": "0-1",
    "over the job's memory": ".*Exceeded job memory limit of 40M, with a peak of 40M.*",
    "over a step's memory": ".*Exceeded step memory limit of 40M.*",
    "gpus": "full then",
    "threads": "0 4 2 6 1 5 3 7",
    "nomultithread": "0 4 2 6",
    "cores in blocks": "0-1 2-3 4-5 6-7",
    "local memory": "bind:0 bind:1",
    "governor": "performance ondemand",
    "after a killed supervisor": "NODE_FAIL",
    "left behind": "0",
    "in a shared group": ".*Exceeded job memory limit of 40M.*",
    "the other program's group": "/service",
}


def place(root, source, path):
    target = root / str(path).lstrip("/")
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)


def make_initramfs(root, archive):
    for folder in ("bin", "libexec"):
        shutil.copytree(BIN.parent / folder, root / "opt/sluice" / folder, symlinks=True)
    place(root, shutil.which("busybox"), "bin/busybox")
    place(root, Path(__file__).parent / "guest/init", "init")
    programs = [root / "bin/busybox", root / "opt/sluice/bin/sluice", *(root / "opt/sluice/libexec/sluice").iterdir()]
    needs = subprocess.run(["ldd", *programs], capture_output=True, text=True).stdout
    for library in set(re.findall(r"(/\S+) \(0x", needs)):
        place(root, library, library)
    for folder in ("proc", "sys", "dev", "tmp", "etc"):
        (root / folder).mkdir()
    (root / "bin/sh").symlink_to("busybox")
    (root / "etc/passwd").write_text("root:x:0:0::/tmp:/bin/sh\n")
    (root / "etc/group").write_text("root:x:0:\n")
    with archive.open("wb") as output:
        subprocess.run("find . | cpio --quiet -o -H newc -R 0:0", shell=True, cwd=root, stdout=output, check=True)


class Guest(unittest.TestCase):
    def test_a_cluster_on_the_unified_hierarchy(self):
        if platform.machine() != "x86_64" or not all(map(shutil.which, ("qemu-system-x86_64", "busybox", "cpio"))):
            self.skipTest("it needs an x86-64 machine with qemu, busybox and cpio")
        if not KERNEL.exists():
            self.skipTest("it needs the kernel that scripts/fetch-guest-kernel downloads")
        with tempfile.TemporaryDirectory() as scratch:
            archive = Path(scratch, "initramfs")
            make_initramfs(Path(scratch, "root"), archive)
            console = subprocess.run(
                ["timeout", str(LONGEST_BOOT), "qemu-system-x86_64", *MACHINE.split(), "-kernel", KERNEL, "-initrd",
                 archive, "-append", "console=ttyS0 loglevel=1 panic=-1 mitigations=off"],
                stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                errors="replace").stdout
        seen = dict(re.findall(r"^@ ([^:]+): (.*)$", console, re.MULTILINE))
        wrong = [name for name, wanted in EXPECTED.items() if not re.fullmatch(wanted, seen.get(name, ""))]
        self.assertEqual(wrong, [], console)
