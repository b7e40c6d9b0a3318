"""Real sites' configurations, and the programs that a configuration names."""

import shutil
import unittest

from harness import ME, PROJECT, ClusterTest

CONFIGS = PROJECT.parent / "shared/data/configs"


class RealConfigs(ClusterTest):
    @unittest.skipUnless(CONFIGS.is_dir(), f"{CONFIGS} is absent")
    def test_each_starts_with_an_agent_for_every_node(self):
        self.isolate()
        for site in sorted(CONFIGS.iterdir()):
            with self.subTest(site.name):
                copy = shutil.copytree(site, self.work / site.name)
                conf = copy / "slurm.conf"
                conf.write_bytes(conf.read_bytes().replace(b"include /etc/slurm/", f"include {copy}/".encode()))
                self.use_folder(copy / "cluster")
                self.sluice_up(self.folder, "--conf", conf)
                nodes = dict(line.split() for line in self.output("sinfo", "-ahN", "-o", "%N %t").splitlines())
                self.assertLessEqual(set(nodes), set(self.daemons()))
                self.assertLessEqual(set(nodes.values()), {"idle", "drain", "down"})
                self.output("sluice", "down", self.folder)


class Mail(ClusterTest):
    def setUp(self):
        super().setUp()
        script = f'#!/bin/sh\necho "$1|$2|$3|$#|$SECRET" >>{self.work}/mail\n'
        self.mailer = self.write("mailer", script, 0o755)

    def await_mail(self, count):
        self.eventually(lambda: self.read("mail").count("\n"), count)
        return sorted(self.read("mail").splitlines())

    def test_it_goes_through_the_mail_program_without_the_jobs_environment(self):
        self.up(f"MailProg={self.mailer}")
        job = self.submit("true", "-Jletter", "--mail-type=BEGIN,END", env={"SECRET": "leaked"})
        began, ended = self.await_mail(2)
        self.assertRegex(began, rf"^-s\|Slurm Job_id={job} Name=letter Began, Queued time \S+\|{ME}\|3\|$")
        self.assertRegex(ended, rf"^-s\|Slurm Job_id={job} Name=letter Ended, Run time \S+, COMPLETED, ExitCode 0\|")

    def test_only_the_events_asked_for_are_sent_and_names_stay_text(self):
        self.up(f"MailProg={self.mailer}")
        options = ["--mail-type=FAIL", "--mail-user=ada@example.org", "-J$(touch spoilt)"]
        self.run_job("true", *options)
        self.submit("exit 3", *options)
        [mail] = self.await_mail(1)
        self.assertRegex(mail, r"Name=\$\(touch spoilt\) Failed.*FAILED, ExitCode 3\|ada@example.org\|")

    def test_another_machines_programs_are_listed_and_run_only_on_request(self):
        self.isolate()
        settings = f"SlurmctldHost=elsewhere\nMailProg={self.mailer}\nProlog={self.mailer}-prolog"
        report = self.up(settings)
        self.assertRegex(report, rf"MailProg\W+{self.mailer}\b")
        self.assertIn(f"{self.mailer}-prolog", report)
        self.run_job("true", "-Jsilent", "--mail-type=ALL")
        self.output("sluice", "down", self.folder)

        self.up(f"SlurmctldHost=elsewhere\nMailProg={self.mailer}", "--run-site-programs")
        self.submit("true", "-Jheard", "--mail-type=END")
        self.eventually(lambda: "Name=heard" in self.read("mail"))
        self.assertNotIn("silent", self.read("mail"))
