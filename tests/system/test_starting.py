"""sluice up, down and status."""

import json
import os
import re
import shutil
from pathlib import Path

from harness import ALICE, BIN, BOB, LAYOUT, ORDINARY_USER, PROJECT, ClusterTest, is_alive, needs_root


class Starting(ClusterTest):
    def test_with_no_config_it_makes_one_idle_node_of_this_hardware(self):
        self.sluice_up(self.folder)
        state, cpus, memory = self.output("sinfo", "-hN", "-o", "%t %c %m").split()
        self.assertEqual(state, "idle")
        self.assertIn(int(cpus), range(1, os.cpu_count() + 1))
        self.assertIn(int(memory), range(100, os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2**20 + 1))
        self.assertEqual(self.run_job("echo hello"), "hello")

    def test_stated_hardware_is_taken_on_trust(self):
        self.up("NodeName=big CPUs=512 RealMemory=4000000\nPartitionName=large Nodes=big")
        self.assertEqual(self.output("sinfo", "-ho", "%t").split(), ["idle"])
        self.assertEqual(set(self.daemons()), {"controller", "n1", "n2", "big"})
        self.assertEqual(self.run_job("echo $SLURM_CPUS_ON_NODE", "-plarge", "-c512", "--mem=3000G"), "512")

    def test_a_bad_config_is_named_by_line_and_starts_nothing(self):
        conf = self.write("bad.conf", "ClusterName=test\nKillWiat=3\n")
        self.assertRegex(self.refusal("sluice", "up", self.folder, "--conf", conf), r"(?s)bad\.conf\D*2.*KillWait")
        self.refusal("sinfo")

    def test_env_sets_only_the_path_and_our_variables(self):
        self.use_folder(self.work / ("a folder's $name; " + "long " * 30) / "cluster")
        self.up()
        shell = ["env", "-i", "PATH=/usr/bin:/bin", "sh", "-c"]
        before = self.output(*shell, "env").splitlines()
        after = self.output(*shell, '. "$0/env"; env', self.folder).splitlines()
        for line in set(after) - set(before):
            self.assertRegex(line, r"^(PATH|SLUICE_\w+)=")
        self.output(*shell, '. "$0/env"; sbatch --wait -o out --wrap "squeue -ho %T"', self.folder)
        self.assertEqual(self.read("out"), "RUNNING\n")

    def test_a_relative_folder_works_from_anywhere(self):
        self.sluice_up("cluster")
        self.assertEqual(self.output("sh", "-c", ". cluster/env; cd /; sinfo -ho %t", env={"SLUICE_DIR": ""}), "idle")

    def test_the_daemons_have_only_unix_sockets(self):
        self.up("SlurmctldPort=16817\nSlurmdPort=16818")
        self.run_job("true")
        for pid in self.daemons().values():
            files = [os.path.realpath(path) for path in Path(f"/proc/{pid}/fd").iterdir()]
            sockets = set(re.findall(r"socket:\[(\d+)\]", " ".join(files)))
            tables = [Path(f"/proc/{pid}/net", name) for name in ("tcp", "tcp6", "udp", "udp6")]
            internet = {row.split()[9] for table in tables if table.exists() for row in table.read_text().splitlines()}
            self.assertTrue(sockets)
            self.assertFalse(sockets & internet)

    def test_state_and_logs_stay_inside_the_folder(self):
        outside = self.work / "outside"
        outside.mkdir()
        keys = ["StateSaveLocation", "SlurmdSpoolDir", "SlurmctldLogFile", "SlurmdLogFile", "SlurmctldPidFile",
                "SlurmdPidFile", "JobCompLoc"]
        self.up("\n".join(f"{key}={outside}/{key}" for key in keys))
        self.run_job("true")
        self.assertEqual([*outside.iterdir(), *(self.work / "home").iterdir()], [])

    def test_run_again_it_restarts_only_what_is_missing(self):
        self.up()
        (self.work / "slurm.conf").unlink()
        first = self.daemons()
        self.revive()
        self.assertEqual(self.daemons(), first)
        for victim in ("n2", "controller"):
            before = self.daemons()
            self.kill_daemons(victim)
            self.revive()
            self.assertEqual([name for name, pid in self.daemons().items() if pid != before[name]], [victim])
            self.assertEqual(self.output("sinfo", "-ho", "%t %N"), "idle n[1-2]")

    def test_several_at_once_start_one_cluster(self):
        self.up()
        self.kill_daemons()
        for process in [self.start("sluice", "up", self.folder) for _ in range(4)]:
            self.assertEqual(self.finish(process).returncode, 0)
        self.assertEqual(len(self.daemons()), 3)
        self.assertEqual(self.run_job("echo once"), "once")

    def test_root_and_normal_always_exist(self):
        self.up("AccountingStorageEnforce=associations,qos")
        self.assertEqual(self.output(*"sacctmgr -nP show assoc user=root format=account,qos".split()), "root|normal")
        self.assertEqual(self.run_job("echo $SLURM_JOB_ACCOUNT $SLURM_JOB_QOS"), "root normal")


class Foreground(ClusterTest):
    def logs_of_a_job(self, settings, *options):
        """What the controller and the agent write to standard error."""
        conf = self.write("one.conf", f"NodeName=n1\nPartitionName=main Nodes=n1 Default=YES\n{settings}")
        daemons = [self.start("sluice", "controller", self.folder, "--conf", conf, *options)]
        self.addCleanup(daemons[0].kill)
        self.eventually(lambda: self.attempt("scontrol", "ping").returncode, 0)
        daemons.append(self.start("sluice", "agent", "n1", self.folder, *options))
        self.addCleanup(daemons[1].kill)
        self.assertEqual(self.run_job("echo served"), "served")
        self.assertEqual(list(self.daemons().values()), [daemon.pid for daemon in daemons])
        logs = []
        for daemon in reversed(daemons):
            daemon.terminate()
            logs.insert(0, self.finish(daemon).stderr)
            self.assertEqual(daemon.returncode, 0)
        return logs

    def test_daemons_are_as_verbose_as_the_config_or_v_says(self):
        terse = "SlurmctldDebug=error\nSlurmdDebug=error"
        self.assertEqual(self.logs_of_a_job(terse), ["", ""])
        self.assertNotIn("", self.logs_of_a_job("SlurmctldDebug=debug\nSlurmdDebug=debug"))
        self.assertNotIn("", self.logs_of_a_job(terse, "-vv"))


class Stopping(ClusterTest):
    def test_down_requeues_running_jobs_and_leaves_no_process(self):
        self.up()
        job = self.start_job()
        processes = [*self.daemons().values(), self.pid_of(job)]
        self.output("sluice", "down", self.folder)
        self.assertEqual([pid for pid in processes if is_alive(pid)], [])
        self.assertIn("Unable to contact slurm controller", self.refusal("squeue"))
        self.output("sluice", "down", self.folder)
        self.go()
        self.revive()
        self.await_state(job, "COMPLETED")
        self.assertEqual(len(self.read(f"pid-{job}").split()), 2)

    def test_down_can_leave_jobs_running(self):
        self.up()
        job = self.start_job()
        self.output("sluice", "down", self.folder, "--keep-jobs")
        self.revive()
        self.assertTrue(is_alive(self.pid_of(job)))
        self.go()
        self.await_state(job, "COMPLETED")

    def test_the_queue_accounts_and_node_states_outlast_a_stop(self):
        self.up()
        self.output("sacctmgr", "-i", "add", "account", "kept")
        self.output("scontrol", "update", "nodename=n2", "state=drain", "reason=fan")
        held = self.submit("true", "--hold")
        self.output("sluice", "down", self.folder)
        self.revive()
        self.assertEqual(self.output("sacctmgr", "-nP", "show", "account", "kept", "format=account"), "kept")
        self.assertEqual(self.output("sinfo", "-hR", "-o", "%N %E"), "n2 fan")
        self.assertEqual(self.output("squeue", "-ho", "%i"), held)
        self.assertGreater(int(self.submit("true")), int(held))


class Reconfiguring(ClusterTest):
    def test_up_applies_a_new_file_under_a_running_job(self):
        self.up()
        job = self.start_job()
        self.up("NodeName=a1 CPUs=2\nPartitionName=added Nodes=a1")
        self.assertEqual(self.run_job("echo $SLURM_JOB_NODELIST", "-padded"), "a1")
        self.assertTrue(is_alive(self.pid_of(job)))
        self.go()
        self.await_state(job, "COMPLETED")

    def test_scontrol_rereads_the_file_and_a_bad_one_changes_nothing(self):
        self.up()
        self.write("slurm.conf", LAYOUT + "PartitionName=added Nodes=n2")
        self.output("scontrol", "reconfigure")
        self.write("slurm.conf", LAYOUT + "PartitionName=broken Nodes=nosuch")
        self.assertIn("nosuch", self.refusal("scontrol", "reconfigure"))
        self.assertEqual(sorted(self.output("sinfo", "-ho", "%R").split()), ["added", "main"])


class DefaultFolder(ClusterTest):
    def use_default(self, folder):
        self.folder = folder
        del self.env["SLUICE_DIR"]

    def test_a_user_gets_the_xdg_state_folder(self):
        self.user = ORDINARY_USER
        self.env["XDG_STATE_HOME"] = str(self.work / "state")
        self.use_default(self.work / "state/sluice")
        self.sluice_up()
        self.assertEqual(json.loads(self.output("sluice", "status", "--json"))["folder"], str(self.folder))
        self.assertEqual(self.run_job("echo found"), "found")
        daemons = self.daemons()
        self.output("sluice", "down")
        self.assertEqual([pid for pid in daemons.values() if is_alive(pid)], [])

    def test_root_gets_one_that_every_user_finds(self):
        self.isolate()
        self.output("mount", "-t", "tmpfs", "-o", "mode=755", "test", "/var/lib")
        self.use_default(Path("/var/lib/sluice"))
        self.addCleanup(self.attempt, "sluice", "down")
        self.output("sh", "-c", "umask 077; sluice up")
        self.assertEqual(self.run_job("id -un", user=BOB), BOB)

    def test_the_quickstart_example_runs(self):
        self.user = ORDINARY_USER
        self.use_default(self.work / "home/.local/state/sluice")
        self.addCleanup(self.attempt, "sluice", "down", self.folder)
        shown = self.output("bash", shutil.copy(PROJECT / "scripts/first-job", self.work), BIN)
        self.assertRegex(shown, rf"(?s)Hello from job \d+ on .*COMPLETED.*\. {self.folder}/env.*sluice down")


class WhoIsServed(ClusterTest):
    @needs_root
    def test_root_runs_each_job_as_its_owner(self):
        self.up()
        for user in (ALICE, BOB):
            seen = self.run_job("id; stat -c %U slurm-$SLURM_JOB_ID.out", user=user)
            self.assertEqual(seen.splitlines(), [self.output("id", user), user])

    def test_an_ordinary_user_administers_their_own_cluster(self):
        self.user = ORDINARY_USER
        self.up("AccountingStorageEnforce=associations")
        self.output("scontrol", "update", "nodename=n1", "state=drain", "reason=mine")
        self.output("sacctmgr", "-i", "add", "account", "mine")
        self.assertEqual(self.run_job("echo $(id -un) $SLURM_JOB_NODELIST"), f"{ORDINARY_USER} n2")

    @needs_root
    def test_an_ordinary_users_cluster_serves_nobody_else(self):
        self.user = ALICE
        self.up()
        self.refusal("sbatch", "--wrap", "true", user=BOB)
        self.refusal("squeue", user=BOB)
        self.refusal("sluice", "down", self.folder, user=BOB)
        self.assertEqual(self.output("sacct", "-naX"), "")
