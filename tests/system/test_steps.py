"""Steps: their streams, their size, and what happens to them when things die."""
import hashlib
import os
import random
import shutil
import signal
import subprocess
from pathlib import Path

from harness import ALICE, BOB, FULL, ClusterTest, is_alive, kill, needs_root, until_exists

WAIT_FOR_GO = f"echo $$ >task-$SLURM_PROCID; {until_exists('go')}"


def many_nodes(count):
    return f"NodeName=w[001-{count:03}] CPUs=8 RealMemory=4000\nPartitionName=wide Nodes=w[001-{count:03}]\n"


def resident_kibibytes(pid):
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0])


def parent_of(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])


class StepTest(ClusterTest):
    def start_srun(self, *words, **how):
        process = self.start("srun", *words, **how)
        self.addCleanup(process.kill)
        return process

    def task_pids(self, count):
        self.eventually(lambda: all(self.read(f"task-{rank}").endswith("\n") for rank in range(count)))
        return [int(self.read(f"task-{rank}")) for rank in range(count)]

    def await_death(self, pids):
        self.eventually(lambda: any(map(is_alive, pids)), False)


class Streams(StepTest):
    def test_a_gigabyte_arrives_byte_for_byte(self):
        self.up()
        self.write("source.py", "import random, sys\nblock = random.Random(1).randbytes(2**20 + 7)\n"
                                "for turn in range(1024): sys.stdout.buffer.write(block[turn:] + block[:turn])\n")
        make = "/usr/bin/python3 source.py"
        through_srun = self.output("bash", "-c", f"set -o pipefail; {make} | srun cat | cksum")
        self.assertEqual(through_srun, self.output("bash", "-c", f"{make} | cksum"))
        self.assertGreater(int(through_srun.split()[1]), 2**30)

    def test_input_reaches_every_task_of_a_deep_tree_whole(self):
        self.up(many_nodes(12))
        data = random.Random(2).randbytes(5_000_000)
        (self.work / "data").write_bytes(data)
        sums = self.output("srun", "-pwide", "-N12", "-n24", "--threads=2", "--input=data", "md5sum")
        self.assertEqual(sums.splitlines(), [f"{hashlib.md5(data).hexdigest()}  -"] * 24)

    def test_a_slow_reader_slows_the_tasks_and_nothing_grows(self):
        self.up(many_nodes(4))
        srun = self.start_srun("-pwide", "-N4", "--threads=1", "sh", "-c", "echo $$ >task-$SLURM_PROCID; exec yes")
        tasks = self.task_pids(4)

        def written():
            return [Path(f"/proc/{pid}/io").read_text().split()[3] for pid in tasks]

        def is_stalled():
            before = written()
            self.output("sleep", "0.5")
            return written() == before
        self.eventually(is_stalled)
        for pid in (srun.pid, *map(parent_of, tasks)):
            self.assertLess(resident_kibibytes(pid), 32_000)
        self.assertEqual(srun.stdout.read(20_000_000), "y\n" * 10_000_000)

    def test_a_task_that_does_not_read_stops_the_input_and_still_gets_signals(self):
        self.up()
        source = subprocess.Popen(["yes"], stdout=subprocess.PIPE)
        self.addCleanup(source.wait)
        self.addCleanup(source.stdout.close)
        script = f"trap 'exit 7' USR1; {WAIT_FOR_GO}"
        srun = subprocess.Popen(["srun", "-N2", "bash", "-c", script], stdin=source.stdout, stderr=subprocess.DEVNULL,
                                cwd=self.work, env=self.env)
        self.addCleanup(srun.kill)
        tasks = self.task_pids(2)
        self.output("sleep", "1")
        for pid in (srun.pid, *map(parent_of, tasks)):
            self.assertLess(resident_kibibytes(pid), 32_000)
        srun.send_signal(signal.SIGUSR1)
        self.assertEqual(srun.wait(), 7)

    def test_one_task_can_read_a_file_that_the_others_never_do(self):
        self.up()
        (self.work / "data").write_bytes(bytes(5_000_000))
        script = f"if [ $SLURM_PROCID = 0 ]; then wc -c; touch go; else {until_exists('go')}; fi"
        self.assertEqual(self.output("srun", "-N2", "-n3", "-i", "data", "bash", "-c", script), "5000000")

    def test_output_waits_for_an_srun_that_is_stopped_and_its_supervisor_rests(self):
        self.up()
        script = f"{WAIT_FOR_GO}; head -c $((SLURM_PROCID ? 900000 : 99000)) /dev/zero"
        srun = self.start_srun("-N2", "bash", "-c", script)
        tasks = self.task_pids(2)
        supervisor = parent_of(tasks[1])
        srun.send_signal(signal.SIGSTOP)
        self.go()
        self.output("sleep", "6")
        ticks = Path(f"/proc/{supervisor}/stat").read_text().rpartition(")")[2].split()[11:13]
        self.assertLess(sum(map(int, ticks)), 50)
        srun.send_signal(signal.SIGCONT)
        result = self.finish(srun)
        self.assertEqual((result.returncode, len(result.stdout)), (0, 999_000))

    def test_sattach_neither_waits_for_ended_nodes_nor_holds_up_the_step(self):
        self.up()
        script = f"[ $SLURM_PROCID = 1 ] && exit; {WAIT_FOR_GO}; head -c 9000000 /dev/zero"
        srun = self.start_srun("-N2", "-o", "out", "bash", "-c", script.replace("sleep", "echo; sleep"))
        self.task_pids(1)
        reading, stopped = self.start("sattach", "1.0"), self.start("sattach", "1.0")
        self.addCleanup(stopped.kill)
        for watcher in (reading, stopped):
            watcher.stdout.readline()
        stopped.send_signal(signal.SIGSTOP)
        self.go()
        self.assertEqual(reading.stdout.read().count("\0"), 9_000_000)
        self.assertEqual([reading.wait(), self.finish(srun).returncode], [0, 0])

    def test_a_reader_that_leaves_ends_the_step_quietly(self):
        self.up()
        result = self.attempt("bash", "-c", "srun -N2 yes | head -1; echo ${PIPESTATUS[0]}")
        self.assertEqual((result.stdout, result.stderr), ("y\n141\n", ""))
        self.await_empty_queue()

    def test_output_that_cannot_be_written_fails_the_step(self):
        self.up()
        self.assertIn("No space left on device", self.refusal("srun", "-o", "/dev/full", "echo", "lost"))

    def test_a_cancelled_step_does_not_wait_for_a_reader_that_never_reads(self):
        self.up()
        self.start_srun("-J", "stuck", "sh", "-c", "echo $$ >task-0; exec yes")
        self.task_pids(1)
        self.output("scancel", "-n", "stuck")
        self.await_empty_queue()

    def test_512_tasks_on_64_nodes_each_run_once(self):
        nodes = 256 if FULL else 64
        self.up(many_nodes(nodes))
        lines = self.output("srun", "-pwide", f"-N{nodes}", f"-n{8 * nodes}", "-l", "printenv", "SLURMD_NODENAME")
        self.assertEqual(sorted(line.split() for line in lines.splitlines()),
                         sorted([f"{rank}:", f"w{rank // 8 + 1:03}"] for rank in range(8 * nodes)))
        self.assertEqual(self.output("sacct", "-nP", "-o", "state,ntasks"), f"COMPLETED|\nCOMPLETED|{8 * nodes}")
        self.assertEqual(self.output("squeue", "-h"), "")


class Deaths(StepTest):
    def test_a_killed_srun_takes_its_tasks_and_its_job_along(self):
        self.up()
        srun = self.start_srun("-N2", "bash", "-c", WAIT_FOR_GO)
        tasks = self.task_pids(2)
        kill(srun.pid)
        self.await_death(tasks)
        self.await_state(1, "CANCELLED")

    def test_it_does_so_while_the_controller_and_the_agents_are_away_too(self):
        self.up()
        srun = self.start_srun("-N2", "bash", "-c", WAIT_FOR_GO)
        tasks = self.task_pids(2)
        self.kill_daemons()
        kill(srun.pid)
        self.await_death(tasks)
        self.revive()
        self.await_state(1, "CANCELLED")

    def test_a_killed_salloc_or_waiting_srun_frees_its_job(self):
        self.up()
        holder = self.start("salloc", "-N2", "--exclusive", "sh", "-c", f"exec >/dev/null 2>&1; {until_exists('go')}")
        self.await_state(1, "RUNNING")
        waiter = self.start_srun("true")
        self.await_state(2, "PENDING")
        for job, process in ((2, waiter), (1, holder)):
            kill(process.pid)
            self.await_state(job, "CANCELLED")

    def test_a_job_whose_salloc_does_not_return_after_a_restart_is_freed_and_others_are_not(self):
        self.up("InactiveLimit=2\n")
        holders = []
        for job in (1, 2):
            holders.append(self.start("salloc", "sh", "-c", f"exec >/dev/null 2>&1; {until_exists('go')}"))
            self.await_state(job, "RUNNING")
        self.output("salloc", "--no-shell")
        self.kill_daemons("controller")
        kill(holders[0].pid)
        self.revive()
        self.await_state(1, "CANCELLED")
        self.assertEqual([self.history(job) for job in (2, 3)], ["RUNNING"] * 2)
        self.go()
        self.assertEqual(self.finish(holders[1]).returncode, 0)
        self.assertEqual(self.history(2), "COMPLETED")

    def test_a_step_and_its_streams_outlast_all_daemons(self):
        self.up()
        srun = self.start_srun("-N2", "bash", "-c", f"{WAIT_FOR_GO}; cat; exit 3")
        self.task_pids(2)
        self.kill_daemons()
        self.go()
        result = self.finish(srun, "still here\n")
        self.assertEqual((result.returncode, result.stdout), (3, "still here\n" * 2))
        self.revive()
        self.await_state(1, "FAILED")
        self.assertEqual(self.output("sacct", "-nP", "-o", "jobid,exitcode"), "1|3:0\n1.0|3:0")

    def test_steps_run_exactly_once_while_daemons_keep_dying(self):
        self.up()
        count = 400 if FULL else 60
        job = self.submit(f"for i in $(seq {count}); do srun --exact -N2 -n2 bash -c \"sleep 0.05; echo $i >>ran\" & "
                          "((i % 6)) || wait; done; wait", "-N2", "--ntasks-per-node=2")
        chance = random.Random(3)
        while self.history(job) in ("PENDING", "RUNNING"):
            self.kill_daemons(chance.choice(["controller", "n1", "n2"]))
            self.revive()
        self.assertEqual(sorted(map(int, self.read("ran").split())), sorted([*range(1, count + 1)] * 2),
                         self.read(f"slurm-{job}.out"))
        self.assertEqual(self.output("sacct", "-nP", "-j", job, "-o", "state").split(), ["COMPLETED"] * (count + 2))

    def test_a_killed_supervisor_fails_the_step_and_names_its_node(self):
        self.up()
        srun = self.start_srun("-N2", "bash", "-c", WAIT_FOR_GO)
        tasks = self.task_pids(2)
        kill(parent_of(tasks[1]))
        result = self.finish(srun)
        self.assertNotEqual(result.returncode, 0)
        self.assertIn("node n2: contact with its tasks was lost", result.stderr)
        self.await_death(tasks)
        self.await_state(1, "NODE_FAIL")

    def test_a_node_that_is_set_down_ends_the_step(self):
        self.up()
        srun = self.start_srun("-N2", "bash", "-c", WAIT_FOR_GO)
        tasks = self.task_pids(2)
        self.output("scontrol", "update", "nodename=n2", "state=down", "reason=test")
        self.assertIn("DUE TO NODE FAILURE", self.finish(srun).stderr)
        self.await_death(tasks)
        self.await_state(1, "NODE_FAIL")

    def test_a_job_runs_again_when_any_of_its_nodes_has_restarted(self):
        self.up()
        job = self.submit(f"echo $SLURM_RESTART_COUNT >>runs; {until_exists('go')}", "-N2")
        self.eventually(lambda: self.read("runs"), "\n")
        self.kill_daemons("controller", "n2")
        shutil.rmtree(self.folder / "spool/n2")
        self.revive()
        self.eventually(lambda: self.read("runs"), "\n1\n")
        self.assertEqual(self.output("sacct", "-nPXD", "-j", job, "-o", "state").split(), ["NODE_FAIL", "RUNNING"])

    def test_a_cancelled_job_gives_its_tasks_time_and_keeps_their_last_words(self):
        self.up("KillWait=60\n")
        self.write("task", f"trap 'sleep 0.5; echo saved; exit' TERM; {WAIT_FOR_GO}")
        job = self.submit("srun bash task", "-N2")
        self.task_pids(2)
        self.output("scancel", job)
        self.await_empty_queue()
        self.assertEqual(self.read(f"slurm-{job}.out").count("saved"), 2)

    def test_sluice_down_ends_steps_and_allocations(self):
        self.up()
        srun = self.start_srun("-N2", "bash", "-c", WAIT_FOR_GO)
        tasks = self.task_pids(2)
        self.output("salloc", "--no-shell")
        self.output("sluice", "down")
        self.assertFalse(any(map(is_alive, tasks)))
        self.assertEqual(self.finish(srun).returncode, 128 + signal.SIGTERM)
        self.revive()
        self.assertEqual(self.output("squeue", "-h"), "")


class Owners(StepTest):
    @needs_root
    def test_only_the_owner_and_root_may_watch_a_step(self):
        self.up()
        srun = self.start_srun("bash", "-c", f"{WAIT_FOR_GO}; echo secret", user=ALICE)
        self.task_pids(1)
        self.assertIn("Access/permission denied", self.refusal("sattach", "1.0", user=BOB))
        self.assertIn("Access/permission denied", self.refusal("sbcast", "-j1", "slurm.conf", "copy", user=BOB))
        self.assertIn("1 tasks, 1 nodes (n1)", self.output("sattach", "--layout", "1.0"))
        self.go()
        self.assertEqual(self.finish(srun).stdout, "secret\n")

    @needs_root
    def test_tasks_run_as_their_owner_with_no_descriptor_but_their_own(self):
        self.up()
        self.assertEqual(self.output("srun", "-n2", "id", "-un", user=ALICE).split(), [ALICE] * 2)
        seen = self.output("srun", "--mpi=none", "sh", "-c", "ls /proc/$$/fd", user=ALICE)
        self.assertEqual(seen.split(), ["0", "1", "2"])
        by_name = self.attempt("srun", "sh", "-c", "tee /dev/stderr </dev/stdin >/dev/stdout", stdin="hi", user=ALICE)
        self.assertEqual((by_name.stdout, by_name.stderr), ("hi", "hi"))
        self.assertIn("Permission denied", self.refusal("srun", "-o", "/etc/sluice-%t", "true", user=ALICE))

    def test_a_steps_environment_is_never_stored(self):
        self.up()
        secret = os.urandom(16).hex()
        self.assertEqual(self.output("srun", "printenv", "TOKEN", env={"TOKEN": secret}), secret)
        self.assertEqual(self.attempt("grep", "-rlF", "-Dskip", secret, self.folder).stdout, "")
