"""Faults other than a killed controller or agent, and what must hold across a restart beside the jobs themselves."""

import resource
import signal
from pathlib import Path

from harness import LAYOUT, ClusterTest, is_alive, kill, until_exists


def parent_of(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])


class FailedCommits(ClusterTest):
    def limit_files(self, size):
        resource.prlimit(self.daemons()["controller"], resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    def test_what_cannot_be_stored_has_not_happened_and_old_jobs_go_on(self):
        self.up()
        running = self.start_job("exit 7")
        held = self.submit("true", "--hold")
        self.limit_files(1)
        self.assertIn("cannot store", self.refusal("sbatch", "--wrap", "touch ran"))
        self.assertIn("cannot store", self.refusal("scancel", held))
        self.assertEqual(sorted(self.output("squeue", "-ho", "%i").split()), [running, held])
        self.go()
        self.eventually(lambda: is_alive(self.pid_of(running)), False)

        self.limit_files(resource.RLIM_INFINITY)
        self.await_state(running, "FAILED")
        self.assertEqual(self.history(running, "exitcode"), "7:0")
        self.output("scontrol", "release", held)
        self.await_state(held, "COMPLETED")
        self.assertFalse((self.work / "ran").exists())


class LostSupervisors(ClusterTest):
    def test_its_processes_are_killed_and_the_run_keeps_the_cause(self):
        self.up()
        job = self.submit(f"setsid sleep 600 & echo $$ $! >pids; {until_exists('go')}", "--no-requeue")
        self.eventually(lambda: self.read("pids").endswith("\n"))
        script, child = map(int, self.read("pids").split())
        kill(parent_of(script))
        self.await_state(job, "NODE_FAIL")
        self.assertIn("supervisor", self.job_field(job, "SystemComment"))
        self.eventually(lambda: is_alive(script) or is_alive(child), False)


class SilentNodes(ClusterTest):
    def test_a_job_runs_again_when_a_node_stays_silent_and_the_node_kills_the_old_run_on_its_return(self):
        self.up("SlurmdTimeout=2\nReturnToService=1\n")
        job = self.start_job()
        old = self.pid_of(job)
        self.kill_daemons("n1")
        self.eventually(lambda: self.output("squeue", "-ho", "%T %N"), "RUNNING n2")
        self.assertEqual(self.output("sinfo", "-hRo", "%N %E"), "n1 Not responding")
        self.revive()
        self.eventually(lambda: is_alive(old), False)
        self.assertEqual(self.output("sinfo", "-hR"), "")
        self.assertEqual(self.output("sacct", "-nPXD", "-j", job, "-o", "state").split(), ["NODE_FAIL", "RUNNING"])


class AcrossARestart(ClusterTest):
    def test_a_wide_job_keeps_its_turn(self):
        self.up()
        blocker = self.start_job("", "-N2", "--exclusive")
        self.submit("echo wide >>order", "-N2", "--exclusive")
        self.submit("echo small >>order")
        self.kill_daemons()
        self.go()
        self.eventually(lambda: is_alive(self.pid_of(blocker)), False)
        self.revive()
        self.await_empty_queue()
        self.assertEqual(self.read("order").split(), ["wide", "small"])

    def test_a_signal_waits_for_the_agent(self):
        self.up()
        job = self.submit(f"trap 'touch signalled' USR1; touch ready; {until_exists('go')}", "-wn1")
        self.eventually((self.work / "ready").exists)
        self.kill_daemons("n1")
        self.eventually(lambda: "*" in self.output("sinfo", "-hn", "n1", "-o", "%t"))
        self.output("scancel", "--batch", "--signal=USR1", job)
        self.revive()
        self.eventually((self.work / "signalled").exists)

    def test_a_node_cannot_be_removed_from_under_a_job(self):
        self.up()
        job = self.start_job("", "-wn2")
        self.kill_daemons("controller")
        self.write("slurm.conf", LAYOUT.replace("n[1-2]", "n1"))
        self.assertIn(f"n2 must stay in the configuration until job {job}", self.refusal("sluice", "up", self.folder))
        self.write("slurm.conf", LAYOUT)
        self.revive()
        self.go()
        self.await_state(job, "COMPLETED")
        self.assertFalse(is_alive(self.pid_of(job)))

    def test_a_refused_file_is_applied_once_it_can_be(self):
        self.up()
        job = self.start_job("", "-wn2")
        self.write("slurm.conf", LAYOUT.replace("n[1-2]", "n1"))
        self.refusal("sluice", "up", self.folder)
        self.go()
        self.await_state(job, "COMPLETED")
        self.revive()
        self.assertEqual(self.output("sinfo", "-ho", "%N"), "n1")

    def test_wait_learns_the_result_of_a_job_that_was_forgotten_meanwhile(self):
        self.up("MinJobAge=2")
        waiter = self.start("sbatch", "--parsable", "--wait", "--wrap", f"{until_exists('go')}; exit 9")
        job = waiter.stdout.readline().strip()
        waiter.send_signal(signal.SIGSTOP)
        self.kill_daemons("controller")
        self.revive()
        self.go()
        self.eventually(lambda: self.attempt("scontrol", "show", "job", job).returncode, 1)
        waiter.send_signal(signal.SIGCONT)
        self.assertEqual(self.finish(waiter).returncode, 9)
