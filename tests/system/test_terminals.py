"""srun --pty, salloc and `sluice shell`, at a terminal."""
import fcntl
import os
import select
import struct
import subprocess
import termios
import time

from harness import PATIENCE, ClusterTest, until_exists


class Terminal:
    """A command with a pseudo-terminal as its controlling terminal."""

    def __init__(self, test, *words):
        self.keyboard, self.device = os.openpty()
        self.resize(24, 80)
        self.modes = termios.tcgetattr(self.device)
        self.unread = ""
        self.process = subprocess.Popen(
            ["setsid", "--ctty", *map(str, words)], stdin=self.device, stdout=self.device, stderr=self.device,
            cwd=test.work, env=test.env | {"SHELL": "/bin/sh", "PS1": "ready> "})
        for cleanup in (lambda: os.close(self.keyboard), lambda: os.close(self.device), self.process.kill):
            test.addCleanup(cleanup)

    def resize(self, rows, columns):
        fcntl.ioctl(self.keyboard, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def type(self, text):
        os.write(self.keyboard, text.encode())

    def expect(self, text):
        deadline = time.monotonic() + PATIENCE
        while text not in self.unread:
            assert select.select([self.keyboard], [], [], max(deadline - time.monotonic(), 0))[0], (text, self.unread)
            self.unread += os.read(self.keyboard, 65536).decode(errors="replace")
        self.unread = self.unread.partition(text)[2]

    def ask(self, command, answer):
        self.expect("ready> ")
        self.type(command + "\n")
        self.expect(answer + "\r\n")

    def status(self):
        return self.process.wait(PATIENCE)


class Terminals(ClusterTest):
    def test_a_task_has_a_terminal_that_follows_the_window_and_gets_ctrl_c(self):
        self.up()
        terminal = Terminal(self, "srun", "--pty", "sh")
        terminal.ask("stty size", "24 80")
        terminal.resize(50, 132)
        terminal.ask("until [ \"$(stty size)\" != '24 80' ]; do :; done; stty size", "50 132")
        terminal.ask("sh -c 'echo asleep $((6 * 7)); exec sleep 600'", "asleep 42")
        terminal.type("\x03")
        terminal.ask("echo status $?", "status 130")
        terminal.type("exit 5\n")
        self.assertEqual(terminal.status(), 5)
        self.assertEqual(termios.tcgetattr(terminal.device), terminal.modes)

    def test_one_ctrl_c_reports_and_a_second_ends_the_step(self):
        self.up()
        terminal = Terminal(self, "srun", "-N2", "sh", "-c", "echo up $SLURM_PROCID; exec sleep 600")
        self.eventually(lambda: self.output("squeue", "-hs", "-o", "%i"), "1.0")
        terminal.expect("up ")
        terminal.expect("up ")
        terminal.type("\x03")
        terminal.expect("StepId=1.0 tasks 0-1: running")
        self.assertEqual(self.history(1), "RUNNING")
        while terminal.process.poll() is None:
            terminal.type("\x03")
            time.sleep(0.3)
        self.assertEqual(terminal.status(), 130)
        self.await_state(1, "CANCELLED")

    def test_a_look_at_a_busy_job_does_not_wait(self):
        self.up()
        job = self.submit(f"srun bash -c 'touch busy; {until_exists('go')}'", "-N2", "-n8")
        self.eventually((self.work / "busy").exists)
        for words in (("srun", f"--jobid={job}", "--pty", "sh"), ("sluice", "shell", job)):
            terminal = Terminal(self, *words)
            terminal.ask("echo $SLURM_JOB_ID on $SLURMD_NODENAME with $SLURM_CPUS_ON_NODE", f"{job} on n1 with 4")
            terminal.type("exit\n")
            self.assertEqual(terminal.status(), 0)

    def test_sluice_shell_is_on_a_node_and_leaves_all_of_its_job_to_srun(self):
        self.up()
        terminal = Terminal(self, "sluice", "shell", "-N2", "-n8")
        terminal.ask("echo on $SLURMD_NODENAME $(srun printenv SLURM_PROCID </dev/null | wc -l)", "on n1 8")
        terminal.type("exit\n")
        self.assertEqual(terminal.status(), 0)
        self.assertEqual(self.history(1, "jobname,state"), "interactive|COMPLETED")

    def test_sallocs_shell_is_here_or_on_the_node_as_the_site_says_and_ends_with_the_job(self):
        for job, settings, place in ((1, "", "here"), (2, "LaunchParameters=use_interactive_step\n", "n1")):
            self.up(settings)
            terminal = Terminal(self, "salloc")
            terminal.ask("echo job $SLURM_JOB_ID ${SLURMD_NODENAME-here}", f"job {job} {place}")
            self.output("scancel", job)
            terminal.expect(f"Job allocation {job} has been revoked.")
            self.assertNotEqual(terminal.status(), 0)

    def test_srun_in_the_background_leaves_the_keyboard_to_the_shell(self):
        self.up()
        terminal = Terminal(self, "bash", "--norc", "--noediting")
        terminal.ask("srun sh -c 'echo up $((6 * 7)); read word; echo got $word' &", "up 42")
        terminal.type("echo shell $((6 * 7)); fg\n")
        terminal.expect("shell 42")
        terminal.type("this\n")
        terminal.expect("got this")
