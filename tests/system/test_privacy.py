"""Scripts and environments are their owners' secrets."""

import secrets

from harness import ALICE, BOB, ClusterTest, is_alive, needs_root


class OtherUsers(ClusterTest):
    @needs_root
    def test_they_cannot_change_a_job(self):
        self.up()
        running, held = self.start_job(user=ALICE), self.submit("true", "--hold", user=ALICE)
        before = self.output("squeue", "-ho", "%i %T %r %j %l")
        for command in (f"scancel {running}", f"scancel -f -s KILL {running}", f"scancel -u {ALICE}",
                        f"scontrol release {held}", f"scontrol hold {held}", f"scontrol requeue {running}",
                        f"scontrol suspend {running}", f"scontrol update job={held} name=mine",
                        f"scontrol update job={running} timelimit=1", "scontrol update node=n1 state=down reason=x",
                        f"sluice down {self.folder}"):
            self.attempt(*command.split(), user=BOB, env={"USER": ALICE, "LOGNAME": ALICE})
            self.assertEqual(self.output("squeue", "-ho", "%i %T %r %j %l"), before, command)
        self.assertTrue(is_alive(self.pid_of(running)))

    @needs_root
    def test_they_cannot_read_a_script_or_an_environment(self):
        self.up("SlurmctldDebug=debug5\nSlurmdDebug=debug5")
        secret = secrets.token_hex()
        running = self.start_job(f": {secret}", user=ALICE, env={"TOKEN": secret})
        held = self.output("sbatch", "--parsable", "-H", f"--export=TOKEN={secret}", "--wrap", f": {secret}",
                           user=ALICE)
        self.assertIn(secret, self.output("scontrol", "write", "batch_script", running, "-", user=ALICE))
        for look in (f"scontrol write batch_script {running} -", f"scontrol write batch_script {held} -",
                     "scontrol -dd show job", "scontrol --json show job", "squeue -o %all", "squeue --json",
                     "sacct -aP -o ALL", "sacct -a --json", f"sacct -B -j {running}", f"sacct --env-vars -j {running}",
                     f"grep -rahs TOKEN= {self.folder}", f"grep -rahs '; : ' {self.folder}", "ps -eww -o args",
                     f"cat /proc/{self.pid_of(running)}/environ"):
            result = self.attempt("sh", "-c", look, user=BOB)
            self.assertFalse(secret in result.stdout + result.stderr, look)


class Erasure(ClusterTest):
    def setUp(self):
        super().setUp()
        self.secret = {"TOKEN": secrets.token_hex()}

    def holders(self):
        return self.attempt("grep", "-rlsF", self.secret["TOKEN"], self.folder).stdout

    def check_erased_after_its_job(self, *options):
        self.start_job("", *options, env=self.secret)
        self.assertTrue(self.holders())
        self.go()
        self.eventually(self.holders, "")

    def test_an_environment_goes_after_min_job_age(self):
        self.up("MinJobAge=2")
        self.check_erased_after_its_job()

    def test_it_goes_at_once_if_the_job_cannot_be_requeued(self):
        self.up("MinJobAge=3600")
        self.check_erased_after_its_job("--no-requeue")

    def test_it_goes_despite_a_crash(self):
        self.up("MinJobAge=2")
        self.run_job("true", env=self.secret)
        self.kill_daemons()
        self.revive()
        self.eventually(self.holders, "")

    def test_it_stays_while_any_job_needs_it(self):
        self.up()
        held = self.submit("echo $TOKEN", "--hold", env=self.secret)
        self.run_job("echo $TOKEN", "--no-requeue", env=self.secret)
        self.output("scontrol", "release", held)
        self.await_state(held, "COMPLETED")
        (self.work / f"slurm-{held}.out").unlink()
        self.output("scontrol", "requeue", held)
        self.eventually(lambda: self.read(f"slurm-{held}.out").strip(), self.secret["TOKEN"])
