"""A test case with a cluster of its own, which it drives through the commands."""

import json
import os
import pwd
import re
import select
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("SLUICE_TEST_BIN", PROJECT / "build/bin"))
FULL = "SLUICE_TEST_FULL" in os.environ
IS_ROOT = os.geteuid() == 0
ME = pwd.getpwuid(os.geteuid()).pw_name
ALICE, BOB = "cuser1", "cuser2"
ORDINARY_USER = ALICE if IS_ROOT else ME

# How long to wait for what should happen at once. It only ends a hung test, and measures nothing.
PATIENCE = 120

LAYOUT = """
ClusterName=test
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
KillWait=1
NodeName=n[1-2] CPUs=4 RealMemory=4000
PartitionName=main Nodes=n[1-2] Default=YES
"""

needs_root = unittest.skipUnless(IS_ROOT, "it acts as other users, which needs root")

if IS_ROOT:
    for name in (ALICE, BOB):
        subprocess.run(["useradd", "--no-create-home", "--shell", "/bin/bash", name], capture_output=True)


def until_exists(name):
    """A shell command that waits for a file, or for the end of the test."""
    return f"until [ -e {name} ] || [ ! -e home ]; do sleep 0.05; done"


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def kill(pid):
    """kill -9, and wait until all of the process's threads have gone and its files are closed."""
    handle = os.pidfd_open(pid)
    signal.pidfd_send_signal(handle, signal.SIGKILL)
    select.select([handle], [], [], PATIENCE)
    os.close(handle)


class ClusterTest(unittest.TestCase):
    def setUp(self):
        self.work = Path(tempfile.mkdtemp(prefix="sluice-test-"))
        self.addCleanup(shutil.rmtree, self.work, ignore_errors=True)
        (self.work / "home").mkdir()
        for folder in (self.work, self.work / "home"):
            folder.chmod(0o777)
        self.folder = self.work / "cluster"
        self.user = ME  # Who starts the cluster, and runs commands unless another is named.
        self.env = {"PATH": f"{BIN}:/usr/sbin:/usr/bin:/sbin:/bin", "HOME": str(self.work / "home"),
                    "LC_ALL": "C.UTF-8", "SLUICE_DIR": str(self.folder)}
        self.namespace = []

    # Commands.

    def start(self, *words, user=None, env=None):
        user = user or self.user
        become = [] if user == ME else ["setpriv", "--reuid", user, "--regid", user, "--clear-groups"]
        return subprocess.Popen(
            [*self.namespace, *become, *map(str, words)], cwd=self.work, env=self.env | (env or {}), text=True,
            errors="replace", stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    def finish(self, process, stdin=""):
        try:
            out, err = process.communicate(stdin, timeout=PATIENCE)
        finally:
            process.kill()
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def attempt(self, *words, stdin="", **how):
        return self.finish(self.start(*words, **how), stdin)

    def output(self, *words, **how):
        """The output of a command that must succeed."""
        result = self.attempt(*words, **how)
        self.assertEqual(result.returncode, 0, f"{words}: {result.stdout}{result.stderr}")
        return result.stdout.strip()

    def refusal(self, *words, **how):
        """The complaint of a command that must fail, and not by a signal."""
        result = self.attempt(*words, **how)
        self.assertGreater(result.returncode, 0, f"{words}: {result.stdout}{result.stderr}")
        return result.stderr

    def isolate(self):
        """From here on, commands have mounts of their own and no network."""
        if not IS_ROOT or self.attempt("unshare", "--mount", "--net", "true").returncode:
            self.skipTest("it makes namespaces, which needs root outside a confined container")
        holder = self.start("unshare", "--mount", "--net", "sh", "-c", "echo ready; exec cat")
        self.addCleanup(self.finish, holder)
        self.addCleanup(setattr, self, "namespace", [])  # Earlier cleanups run when the holder has gone.
        self.assertEqual(holder.stdout.readline(), "ready\n")
        self.namespace = ["nsenter", f"--target={holder.pid}", "--mount", "--net", "env", "-C", str(self.work)]

    # The cluster.

    def use_folder(self, folder):
        self.folder = folder
        self.env["SLUICE_DIR"] = str(folder)

    def write(self, name, text, mode=0o644):
        """Make a file through a child, so that no other thread's fork holds it open for writing when it is run."""
        self.output("sh", "-c", f'cat >"$0" && chmod {mode:o} "$0"', name, stdin=text)
        return self.work / name

    def sluice_up(self, *words):
        """Run `sluice up`, and return all that it prints. The cluster is stopped after the test."""
        self.addCleanup(self.attempt, "sluice", "down", self.folder, user=self.user)
        result = self.attempt("sluice", "up", *words)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout + result.stderr

    def up(self, settings="", *options):
        return self.sluice_up(self.folder, "--conf", self.write("slurm.conf", LAYOUT + settings), *options)

    def revive(self):
        self.output("sluice", "up", self.folder)

    def daemons(self):
        """Process ids by name, which is "controller" or a node's."""
        listed = json.loads(self.output("sluice", "status", self.folder, "--json"))["daemons"]
        return {one["name"] if one["role"] == "agent" else one["role"]: one["pid"] for one in listed if one["pid"]}

    def kill_daemons(self, *names):
        """Kill the named daemons, or all."""
        pids = self.daemons()
        for name in names or pids:
            kill(pids[name])

    # Jobs.

    def submit(self, command, *options, **how):
        return self.output("sbatch", "--parsable", *options, stdin=f"#!/bin/bash\n{command}\n", **how)

    def run_job(self, command, *options, **how):
        """Run a job to its successful end, and return its output."""
        return self.read(f"slurm-{self.submit(command, '--wait', *options, **how)}.out").strip()

    def start_job(self, command="", *options, **how):
        """Start a job that runs the command once the file `go` exists. It leaves its process id in `pid-JOB`."""
        job = self.submit(f"echo $$ >>pid-$SLURM_JOB_ID; {until_exists('go')}; {command}", *options, **how)
        self.eventually(lambda: self.read(f"pid-{job}").endswith("\n"))
        return job

    def pid_of(self, job):
        """A job of start_job's that has run twice has two, and fails the test."""
        return int(self.read(f"pid-{job}"))

    def go(self):
        (self.work / "go").touch()

    def read(self, name):
        path = self.work / name
        return path.read_text() if path.exists() else ""

    def history(self, job, fields="state"):
        return self.output("sacct", "-nPX", "-j", job, "-o", fields)

    def job_field(self, job, key):
        found = re.search(rf"\b{key}=(.*)", self.output("scontrol", "show", "job", job))
        return found[1] if found else ""

    def eventually(self, look, wanted=True):
        deadline = time.monotonic() + PATIENCE
        while (seen := look()) != wanted and time.monotonic() < deadline:
            time.sleep(0.05)
        self.assertEqual(seen, wanted)

    def await_state(self, job, state):
        self.eventually(lambda: self.history(job).partition(" ")[0], state)

    def await_empty_queue(self):
        self.eventually(lambda: self.output("squeue", "-h"), "")
