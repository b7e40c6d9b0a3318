"""A job leaves no process behind, and one that cannot start says why."""

from harness import ORDINARY_USER, ClusterTest, is_alive

# One child in a session of its own, and one that is also an orphan and deaf to SIGTERM.
STRAYS = """
setsid sleep 300 & echo $! >>strays
(trap '' TERM; setsid sleep 300 & echo $! >>strays)
"""


class Strays(ClusterTest):
    def check_none_is_left(self):
        self.await_empty_queue()
        strays = self.read("strays").split()
        self.assertEqual(len(strays), 2)
        self.assertEqual([pid for pid in strays if is_alive(pid)], [])

    def test_none_outlives_the_script(self):
        self.up()
        self.run_job(STRAYS)
        self.check_none_is_left()

    def test_none_outlives_a_cancel_after_a_crash(self):
        self.up()
        job = self.submit(STRAYS + "touch began; sleep 300")
        self.eventually((self.work / "began").exists)
        self.kill_daemons()
        self.revive()
        self.output("scancel", job)
        self.check_none_is_left()

    def test_none_outlives_the_cancel_of_a_suspended_job(self):
        self.up()
        job = self.submit(STRAYS + "touch began; sleep 300")
        self.eventually((self.work / "began").exists)
        self.output("scontrol", "suspend", job)
        self.output("scancel", job)
        self.check_none_is_left()


class StraysWithoutRoot(Strays):
    def setUp(self):
        super().setUp()
        self.user = ORDINARY_USER


class FailedStarts(ClusterTest):
    def check_cause(self, option, *words):
        job = self.submit("touch ran", option, user=ORDINARY_USER)
        self.await_state(job, "FAILED")
        self.kill_daemons()
        self.revive()
        for word in words:
            self.assertIn(word, self.job_field(job, "SystemComment"))
            self.assertIn(word, self.history(job, "systemcomment"))
        self.assertFalse((self.work / "ran").exists())
        self.assertEqual(self.output("sinfo", "-ho", "%t"), "idle")

    def test_a_missing_working_folder(self):
        self.up()
        self.check_cause("--chdir=/no/such/folder", "/no/such/folder", "No such file or directory")

    def test_an_unwritable_output_file(self):
        self.up()
        locked = self.write("locked", "untouched", 0o444)
        self.check_cause(f"--output={locked}", str(locked), "Permission denied")
        self.assertEqual(self.read("locked"), "untouched")

    def test_a_missing_output_folder_is_made(self):
        self.up()
        self.submit("stat -c %U logs/new", "--wait", "--output=logs/new/out", user=ORDINARY_USER)
        self.assertEqual(self.read("logs/new/out"), f"{ORDINARY_USER}\n")
