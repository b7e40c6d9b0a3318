"""Heterogeneous jobs and sstat, when daemons die or stall."""

import os
import signal

from harness import ClusterTest, until_exists


class HeterogeneousJobs(ClusterTest):
    def test_a_waiting_job_stays_whole_through_a_crash(self):
        self.up()
        self.start_job("", "--nodelist=n2", "--exclusive")
        job = self.submit("echo $SLURM_JOB_NODELIST_HET_GROUP_1", "--nodelist=n1", ":", "-n1")
        self.kill_daemons("controller")
        self.revive()
        self.assertEqual(self.history(job).split(), ["PENDING", "PENDING"])
        self.go()
        self.eventually(lambda: self.history(job).split(), ["COMPLETED", "COMPLETED"])
        self.assertEqual(self.read(f"slurm-{job}.out"), "n2\n")

    def test_all_run_again_when_the_node_of_one_fails(self):
        self.up()
        job = self.start_job("", "--nodelist=n1", ":", "--nodelist=n2")
        self.output("scontrol", "update", "NodeName=n2", "State=DOWN", "Reason=test")
        self.eventually(lambda: self.history(job, "state,restarts").split(), ["PENDING|1", "PENDING|1"])
        self.go()
        self.output("scontrol", "update", "NodeName=n2", "State=RESUME")
        self.eventually(lambda: self.history(job).split(), ["COMPLETED", "COMPLETED"])


class Measuring(ClusterTest):
    def setUp(self):
        super().setUp()
        self.up()
        self.job = self.submit(f"srun sh -c 'touch up$SLURM_PROCID; {until_exists('go')}'", "-N2")
        self.eventually(lambda: all((self.work / f"up{rank}").exists() for rank in (0, 1)))

    def assert_n2_is_left_out(self):
        result = self.attempt("sstat", "-nP", "-j", self.job, "-o", "JobID,MaxRSSNode")
        self.assertEqual(result.stdout, f"{self.job}.0|n1\n")
        self.assertIn("no answer came from n2", result.stderr)

    def test_a_node_whose_agent_is_dead_is_named(self):
        self.kill_daemons("n2")
        self.assert_n2_is_left_out()

    def test_a_node_that_stays_silent_is_named(self):
        agent = self.daemons()["n2"]
        os.kill(agent, signal.SIGSTOP)
        self.addCleanup(os.kill, agent, signal.SIGCONT)
        self.assert_n2_is_left_out()


class ManySteps(ClusterTest):
    def test_history_has_every_step_in_order_across_pages(self):
        self.up()
        job = self.submit("for i in {1..300}; do srun true; done", "--wait")
        steps = self.output("sacct", "-nP", "-j", job, "-o", "JobID").split()
        self.assertEqual(steps, [job, f"{job}.batch", *(f"{job}.{number}" for number in range(300))])
