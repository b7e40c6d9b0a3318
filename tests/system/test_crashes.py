"""kill -9 of any daemon at any moment loses no job, stops no running job and runs none twice."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from harness import FULL, ClusterTest, is_alive


class Crashes(ClusterTest):
    def test_a_job_times_out_while_the_daemons_are_dead(self):
        self.up()
        job = self.start_job("", "--time=1")
        self.kill_daemons()
        self.eventually(lambda: is_alive(self.pid_of(job)), False)
        self.revive()
        self.await_state(job, "TIMEOUT")

    def test_a_job_ends_while_the_daemons_are_dead(self):
        self.up()
        job = self.start_job("exit 7")
        heir = self.submit("true", f"--dependency=afternotok:{job}")
        self.kill_daemons()
        self.go()
        self.eventually(lambda: is_alive(self.pid_of(job)), False)
        self.revive()
        self.await_state(heir, "COMPLETED")
        self.assertEqual(self.history(job, "state,exitcode"), "FAILED|7:0")

    def test_a_running_job_keeps_its_place_and_can_still_be_cancelled(self):
        self.up()
        job = self.start_job("", "-N2", "--exclusive")
        waiting = self.submit("true")
        for victims in (["controller"], ["n1"], ["n2"], []):
            self.kill_daemons(*victims)
            self.revive()
            self.assertTrue(is_alive(self.pid_of(job)))
            self.assertEqual([self.history(job), self.history(waiting)], ["RUNNING", "PENDING"])
        self.output("scancel", job)
        self.await_state(waiting, "COMPLETED")
        self.assertFalse(is_alive(self.pid_of(job)))

    def test_a_job_cancelled_while_its_agent_is_dead_is_stopped_afterwards(self):
        self.up()
        job = self.start_job()
        self.kill_daemons("n1", "n2")
        self.output("scancel", job)
        self.revive()
        self.await_empty_queue()
        self.assertFalse(is_alive(self.pid_of(job)))
        self.await_state(job, "CANCELLED")

    def test_an_acknowledged_job_keeps_its_script_and_environment(self):
        self.up()
        job = self.submit("echo $WORD", "--hold", env={"WORD": "kept"})
        self.kill_daemons()
        self.revive()
        self.output("scontrol", "release", job)
        self.await_state(job, "COMPLETED")
        self.assertEqual(self.read(f"slurm-{job}.out"), "kept\n")

    def test_commands_wait_through_a_restart_but_not_for_ever(self):
        self.up()
        waiter = self.start("sbatch", "--wait", "--wrap", "touch began; until [ -e go ]; do sleep 0.05; done; exit 5")
        self.eventually((self.work / "began").exists)
        self.kill_daemons("controller")
        submitter = self.start("sbatch", "--wait", "--wrap", "echo ran >>ran")
        self.assertIn("Unable to contact slurm controller", self.refusal("squeue", env={"SLUICE_TIMEOUT": "1"}))
        self.revive()
        self.go()
        self.assertEqual([self.finish(waiter).returncode, self.finish(submitter).returncode], [5, 0])
        self.assertEqual(self.read("ran"), "ran\n")


class Storms(ClusterTest):
    """The seed fixes the victims and the pauses. What each kill interrupts is up to the machine."""

    def single(self, name):
        self.submit(f"echo {name} >>ran")
        return [name]

    def array(self, name):
        self.submit(f"sleep 0.0$((RANDOM % 5)); echo {name}_$SLURM_ARRAY_TASK_ID >>ran", "--array=0-11%6")
        return [f"{name}_{index}" for index in range(12)]

    def awaited(self, name):
        self.submit(f"echo {name} >>ran", "--wait")
        self.assertIn(name, self.read("ran").split())
        return [name]

    def chain(self, name):
        first = self.submit(f"echo {name}_a >>ran")
        self.submit(f"grep -qx {name}_a ran && echo {name}_b >>ran", f"--dependency=afterok:{first}")
        return [f"{name}_a", f"{name}_b"]

    def weather(self, seed, *targets):
        self.up()
        self.env["SBATCH_OUTPUT"] = "/dev/null"
        calm = threading.Event()
        chance = random.Random(seed)

        def keep_submitting(kind):
            names = []
            while not calm.is_set():
                names += kind(f"{kind.__name__}{len(names)}")
                time.sleep(0.1 if kind == self.array else 0.01)
            return names

        with ThreadPoolExecutor() as pool:
            batches = pool.map(keep_submitting, [self.single, self.array, self.awaited, self.chain])
            try:
                for _ in range(200 if FULL else 20):
                    time.sleep(chance.uniform(0, 0.15))
                    self.kill_daemons(*chance.sample(targets, chance.randint(1, len(targets))))
                    time.sleep(chance.uniform(0, 0.03))
                    self.revive()
            finally:
                calm.set()
            acknowledged = sorted(name for batch in batches for name in batch)

        self.await_empty_queue()
        self.assertEqual(sorted(self.read("ran").split()), acknowledged)
        runs = self.output("sacct", "-nPXD", "-S", "now-1days", "-o", "state").split()
        self.assertEqual(runs, ["COMPLETED"] * len(acknowledged))
        self.assertEqual(self.output("sinfo", "-ho", "%t %C"), "idle 0/8/0/8")

    def test_on_the_controller(self):
        self.weather(1, "controller")

    def test_on_the_agents(self):
        self.weather(2, "n1", "n2")

    def test_on_all_daemons(self):
        self.weather(3, "controller", "n1", "n2")
