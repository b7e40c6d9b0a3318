"""Limits, binding and usage on this machine's own kernel, with each way of enforcing them that it allows."""

import os
import unittest
from pathlib import Path

from harness import IS_ROOT, ORDINARY_USER, ClusterTest, is_alive, kill, until_exists
from test_faults import parent_of

CPUS = sorted(os.sched_getaffinity(0))
CGROUPS = Path("/sys/fs/cgroup")
MY_CPUS = "grep Cpus_allowed_list /proc/self/status | cut -f2"

ONE_NODE = """
KillWait=1
DefMemPerCPU=100
JobAcctGatherFrequency=1
NodeName=n1 CPUs=2 RealMemory=2000 {}
PartitionName=main Nodes=n1 Default=YES
"""

needs_two_cpus = unittest.skipIf(len(CPUS) < 2, "it needs two CPUs")


def hold(mebibytes):
    """A shell command that holds that much memory until the file `go` exists or it is killed."""
    waits = "kill -0 $(cat dd-$$) && ! [ -e go ] && [ -e home ]"
    return (f"sh -c 'echo $$ >dd-$0; exec dd if=/dev/zero bs={mebibytes}M count=1 status=none' $$ |"
            f" {{ head -c1 >/dev/null; touch full-{mebibytes}; while {waits}; do sleep 0.05; done; }}")


def has_version_1(*controllers):
    own = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().splitlines())
    return all(name in own and os.access(f"{CGROUPS}/{name}{own[name]}", os.W_OK) for name in controllers)


class OneNode(ClusterTest):
    cgroup_conf = ""

    def one_node(self, node="", settings="", cgroup_conf=""):
        self.write("cgroup.conf", self.cgroup_conf + cgroup_conf)
        self.sluice_up(self.folder, "--conf", self.write("slurm.conf", ONE_NODE.format(node) + settings))

    def groups(self):
        spool_id = int(os.readlink(next((self.folder / "spool/n1").glob("boot-*"))))
        homes = self.read(self.folder / "spool/n1/cgroups").splitlines()
        return [group for home in homes for group in Path(home).glob(f"sluice-{spool_id:016x}-*")]

    def step_field(self, step, field):
        rows = self.output("sacct", "-nP", "--noconvert", "-j", step.partition(".")[0], "-o", f"jobid,{field}")
        return dict(row.split("|") for row in rows.splitlines())[step]

    def step_bytes(self, step, field):
        text = self.step_field(step, field)
        return float(text.rstrip("KMG")) * {"K": 2**10, "M": 2**20, "G": 2**30}.get(text[-1], 1)


class Limits:
    """What must hold however the limits are enforced."""

    def test_going_over_memory_ends_the_job_and_says_by_how_much(self):
        self.one_node()
        job = self.submit(hold(300), "--mem=80")
        self.await_state(job, "OUT_OF_MEMORY")
        self.assertRegex(self.read(f"slurm-{job}.out"),
                         rf"oom_kill event.*={job}.batch. Exceeded job memory limit of 80M, with a peak of \d+M")

    def test_the_jobs_limit_covers_its_script_and_its_steps_together(self):
        self.one_node()
        self.write("step", hold(150))
        job = self.submit(f"{hold(60)} & {until_exists('full-60')}; srun bash step; touch go; wait", "--mem=180")
        self.eventually(lambda: "Exceeded job memory limit of 180M" in self.read(f"slurm-{job}.out"))

    def test_a_step_has_a_limit_of_its_own(self):
        self.one_node()
        self.write("step", hold(150))
        job = self.submit("srun --mem=60 bash step", "--mem=400")
        self.await_empty_queue()
        self.assertEqual(self.step_field(f"{job}.0", "state"), "OUT_OF_MEMORY")
        self.assertIn("Exceeded step memory limit of 60M", self.read(f"slurm-{job}.out"))

    def test_neither_page_cache_nor_pages_shared_by_forks_count_against_the_limit(self):
        self.one_node()
        self.write("forks.py", "import os, time\nheld = b'x' * (60 << 20)\nos.fork()\nos.fork()\ntime.sleep(1)\n")
        job = self.submit("head -c 200M /dev/zero >big; cat big >/dev/null; python3 forks.py", "--mem=150", "--wait")
        self.assertEqual(self.history(job), "COMPLETED")
        self.assertTrue(60 << 20 < self.step_bytes(f"{job}.batch", "maxrss") < 130 << 20)

    def test_a_site_can_turn_the_limits_off(self):
        self.one_node(cgroup_conf="ConstrainRAMSpace=no\nConstrainCores=no\n")
        self.assertEqual(self.run_job(f"({until_exists('full-100')}; sleep 0.5; touch go) & {hold(100)}; nproc",
                                      "--mem=40", env={"OMP_NUM_THREADS": ""}), str(len(CPUS)))

    @needs_two_cpus
    def test_jobs_side_by_side_have_a_cpu_each(self):
        self.one_node()
        jobs = [self.start_job() for _ in range(2)]
        self.assertEqual(len(set.union(*(os.sched_getaffinity(self.pid_of(job)) for job in jobs))), 2)
        self.assertEqual(len(os.sched_getaffinity(self.pid_of(jobs[0]))), 1)

    def test_bytes_and_time_include_an_orphans(self):
        self.one_node()
        burn = "python3 -c 'import time\nwhile time.process_time() < 1: pass'"
        orphan = f"(({burn}; head -c 30M /dev/zero >/dev/null; touch done) &)"
        job = self.submit(f"{orphan}; {until_exists('done')}", "--wait")
        self.assertTrue(30 << 20 <= self.step_bytes(f"{job}.batch", "maxdiskwrite") < 31 << 20)
        self.assertGreaterEqual(self.step_bytes(f"{job}.batch", "maxdiskread"), 30 << 20)
        self.assertGreaterEqual(self.step_field(f"{job}.batch", "totalcpu"), "00:01.000")

    def test_the_mount_that_a_blocked_process_has_open_is_named(self):
        self.one_node()
        # A process that starts another waits uninterruptibly until that has opened its files.
        self.write("blocked.py", "import os\nos.mkfifo('fifo')\n"
                   "os.posix_spawn('/bin/true', ['x'], {}, file_actions=[(os.POSIX_SPAWN_OPEN, 0, 'fifo', 0, 0)])\n")
        job = self.submit("python3 blocked.py")
        mount = self.output("stat", "-c", "%m", ".")
        listing = ("sstat", "-nP", "-j", f"{job}.batch", "-o", "iowaits")
        self.eventually(lambda: self.attempt(*listing).stdout.partition("=")[0], mount)


class CgroupLimits(Limits):
    @needs_two_cpus
    def test_a_job_cannot_take_another_cpu(self):
        self.one_node()
        self.assertRegex(self.run_job(f"taskset -pc {CPUS[0]}-{CPUS[-1]} $$ >/dev/null; {MY_CPUS}"), r"^\d+$")

    def test_a_job_opens_only_the_gpu_that_it_was_given(self):
        self.write("gres.conf", "Name=gpu File=/dev/full\nName=gpu File=/dev/random\n")
        self.one_node("Gres=gpu:2", "GresTypes=gpu\n")
        self.write("opened", "for f in full random; do (: </dev/$f) 2>/dev/null && echo $f; done; true")
        self.assertEqual(self.run_job("sh opened"), "")
        self.start_job("", "--gpus=1")
        script = "sh opened; echo $CUDA_VISIBLE_DEVICES $SLURM_JOB_GPUS; srun --gres=none sh opened"
        self.assertEqual(self.run_job(script, "--gpus=1"), "random\n0 1")

    def test_what_a_supervisor_leaves_is_dead_before_the_run_is_lost_though_its_agent_had_gone(self):
        self.one_node()
        job = self.submit(f"setsid sleep 600 & echo $$ $! >pids; {until_exists('go')}", "--no-requeue")
        self.eventually(lambda: self.read("pids").endswith("\n"))
        script, child = map(int, self.read("pids").split())
        self.kill_daemons("n1")
        kill(parent_of(script))
        self.assertTrue(is_alive(child))
        self.revive()
        self.await_state(job, "NODE_FAIL")
        self.assertFalse(is_alive(child))
        self.assertEqual(self.groups(), [])

    def test_groups_last_as_long_as_their_job_also_through_a_suspension(self):
        self.one_node()
        job = self.start_job()
        groups = self.groups()
        self.assertNotEqual(groups, [])
        self.output("scontrol", "suspend", job)
        self.eventually(lambda: Path(f"/proc/{self.pid_of(job)}/stat").read_text().split()[2], "T")
        self.assertEqual(self.groups(), groups)
        self.output("sluice", "down", self.folder)
        self.assertEqual(self.groups(), [])


needs_version_1 = unittest.skipUnless(IS_ROOT and has_version_1("cpuset", "memory", "devices", "freezer"),
                                      "it needs the right to version 1 cgroups; test_guest.py tests version 2")


@needs_version_1
class Version1(CgroupLimits, OneNode):
    cgroup_conf = "CgroupPlugin=cgroup/v1\n"


@needs_version_1
class WhateverIsMounted(CgroupLimits, OneNode):
    pass


class WithoutCgroups(Limits, OneNode):
    def setUp(self):
        super().setUp()
        self.user = ORDINARY_USER


class Binding(OneNode):
    def cpus_of_tasks(self, *options):
        lines = self.output("srun", "-l", *options, "sh", "-c", MY_CPUS).splitlines()
        return [line.split()[1] for line in sorted(lines)]

    @needs_two_cpus
    def test_tasks_are_bound_unless_told_otherwise(self):
        self.one_node()
        first, second = self.cpus_of_tasks("-n2")
        self.assertNotEqual(first, second)
        self.assertEqual(self.cpus_of_tasks("-n2", f"--cpu-bind=map_cpu:{second},{first}"), [second, first])
        self.assertRegex(" ".join(self.cpus_of_tasks("-n2", "--cpu-bind=none")), r"^(\d+[-,]\d+) \1$")

    def test_verbose_reports_and_variables_are_slurms(self):
        self.one_node()
        result = self.attempt("srun", "--cpu-bind=v,threads", "--mem-bind=v,none", "printenv", "SLURM_CPU_BIND")
        self.assertRegex(result.stdout, r"^verbose,mask_cpu:0x[0-9A-F]+\n$")
        self.assertRegex(result.stderr, r"cpu-bind=MASK - n1, task  0  0 \[\d+\]: mask 0x\w+ set\nmem-bind=NONE - n1")

    def test_a_node_with_more_cpus_than_the_machine_leaves_tasks_to_the_kernel(self):
        self.one_node(settings=f"NodeName=n2 CPUs={len(CPUS)}\n")
        self.assertEqual(set(self.cpus_of_tasks("-n2")), {self.output("sh", "-c", MY_CPUS)})
