"""What scontrol makes of partitions, through crashes and changes to the file."""
from harness import LAYOUT, ClusterTest, until_exists

SPARE = "NodeSet=second Nodes=n2\nPartitionName=spare Nodes=n1 MaxTime=60\n"


class EditedPartitions(ClusterTest):
    def scontrol(self, words):
        self.output("scontrol", *words.split())

    def partitions(self):
        return self.output("sinfo", "-ho", "%P %a %l %N").splitlines()

    def restart_with(self, settings):
        self.output("sluice", "down")
        self.up(settings)

    def test_changes_and_their_jobs_outlast_a_crash(self):
        self.up(SPARE)
        self.scontrol("create PartitionName=extra Nodes=n2 State=DOWN Default=YES")
        self.scontrol("delete PartitionName=spare")
        job = self.submit("true")
        self.kill_daemons()
        self.revive()
        self.assertEqual(self.partitions(), ["main up infinite n[1-2]", "extra* down infinite n2"])
        self.scontrol("update PartitionName=extra State=UP")
        self.await_state(job, "COMPLETED")

    def test_a_new_definition_in_the_file_wins_but_leaves_the_state(self):
        self.up(SPARE)
        self.scontrol("update PartitionName=spare State=DRAIN MaxTime=5 Default=YES")
        self.restart_with(SPARE.replace("60", "30"))
        self.assertEqual(self.partitions(), ["main* up infinite n[1-2]", "spare drain 30:00 n1"])

    def test_a_created_partition_follows_its_nodes_by_name(self):
        self.up("NodeName=z1 CPUs=1")
        self.scontrol("create PartitionName=extra Nodes=n2,z1")
        self.restart_with("NodeName=a1 CPUs=1")
        self.assertEqual(self.partitions()[1:], ["extra up infinite n2"])

    def test_reconfig_flags_say_what_reconfiguring_keeps(self):
        self.up(SPARE)
        for flags, expected in (("KeepPartInfo", "down 5:00"), ("KeepPartState", "down 1:00:00"), ("", "up 1:00:00")):
            self.scontrol("update PartitionName=spare State=DOWN MaxTime=5")
            self.write("slurm.conf", f"{LAYOUT}{SPARE}ReconfigFlags={flags}")
            self.scontrol("reconfigure")
            self.kill_daemons("controller")
            self.revive()
            self.assertEqual(self.partitions()[1:], [f"spare {expected} n1"], flags)

    def test_nodes_are_added_and_removed_by_sign(self):
        self.up(SPARE)
        for change, expected in (("Nodes+=second", "n[1-2]"), ("Nodes-=n1", "n2"), ("Nodes=+n[1,2],-n2", "n1")):
            self.scontrol(f"update PartitionName=spare {change}")
            self.assertEqual(self.output("sinfo", "-hp", "spare", "-o", "%N"), expected, change)

    def test_a_bad_or_unsupported_key_changes_nothing_and_is_named(self):
        self.up(SPARE)
        before = self.partitions()
        for word, cause in (("MaxTme=5", "did you mean MaxTime"), ("MaxTime=soon", "MaxTime=soon"), ("QOS=a", "QOS"),
                            ("OverSubscribe=FORCE", "FORCE"), ("Nodes=n9", "Invalid node name")):
            self.assertIn(cause, self.refusal("scontrol", "update", "PartitionName=spare", "State=DOWN", word))
        for name in ("DEFAULT", "a,b", ""):
            self.assertIn("Invalid partition name", self.refusal("scontrol", "create", f"PartitionName={name}"))
        self.assertEqual(self.partitions(), before)

    def test_a_setting_that_is_overruled_for_a_while_comes_back(self):
        self.up(SPARE)
        self.scontrol("update PartitionName=spare DefaultTime=30 DenyAccounts=a")
        self.scontrol("update PartitionName=spare MaxTime=10 AllowAccounts=a")
        self.assertEqual(self.run_job("squeue -hj $SLURM_JOB_ID -o %l", "-pspare", "-Aa"), "10:00")
        self.scontrol("update PartitionName=spare MaxTime=60 AllowAccounts=ALL")
        self.assertEqual(self.run_job("squeue -hj $SLURM_JOB_ID -o %l", "-pspare"), "30:00")
        self.refusal("sbatch", "-pspare", "-Aa", "--wrap=true")

    def test_nothing_replaces_the_configuration_while_the_cluster_goes_down(self):
        self.up(SPARE + "KillWait=60")
        self.submit(f"trap 'touch stopping; {until_exists('saved')}; exit' TERM; touch trapped; {until_exists('go')}")
        self.eventually((self.work / "trapped").exists)
        down = self.start("sluice", "down")
        self.eventually((self.work / "stopping").exists)
        self.assertIn("disabled", self.refusal("scontrol", "update", "PartitionName=spare", "State=DOWN"))
        self.assertIn("disabled", self.refusal("scontrol", "reconfigure"))
        self.write("saved", "")
        self.assertIn("requeued", self.finish(down).stdout)

    def test_a_running_step_is_not_disturbed(self):
        self.up(SPARE)
        srun = self.start("srun", "-N2", "bash", "-c", f"touch ready; {until_exists('go')}; echo done")
        self.eventually((self.work / "ready").exists)
        self.scontrol("update PartitionName=main State=DOWN")
        self.go()
        result = self.finish(srun)
        self.assertEqual((result.returncode, result.stdout), (0, "done\ndone\n"))
