"""Finding GPUs and watching them, against a mock of NVIDIA's library and made-up files of AMD's driver."""

import os
import signal
import unittest
from pathlib import Path

from harness import ClusterTest, is_alive, until_exists

SHOW = "echo $SLURM_JOB_GPUS ${CUDA_VISIBLE_DEVICES-none} ${ROCR_VISIBLE_DEVICES-none}"
NODES = "NodeName=g[1-2] Sockets=2 CoresPerSocket=2 RealMemory=1000 Gres={}\nPartitionName=gpu Nodes=g[1-2]\n"

AMD_FILES = """
mount -t tmpfs none /sys/class
mkdir dev && mount -t tmpfs none dev && cp -a /dev/null /dev/zero /dev/urandom /dev/fd /dev/std* dev
mkdir dev/dri dev/shm && touch dev/kfd dev/dri/renderD128 dev/dri/renderD129 && mount --move dev /dev
cd /sys/class && mkdir -p kfd/kfd/topology/nodes/0 && echo 'simd_count 0' >kfd/kfd/topology/nodes/0/properties
for gpu in 1:129 2:128; do
  node=kfd/kfd/topology/nodes/${gpu%:*} minor=${gpu#*:}
  mkdir -p $node drm/renderD$minor/fffe:00:0${gpu%:*}.0 && ln -s fffe:00:0${gpu%:*}.0 drm/renderD$minor/device
  printf 'simd_count 416\\ndrm_render_minor %s\\n' $minor >$node/properties
  echo 'AMD Instinct MI210' >drm/renderD$minor/device/product_name
  echo 25 >drm/renderD$minor/device/gpu_busy_percent
done
"""


@unittest.skipIf(Path("/dev/nvidiactl").exists(), "real GPUs would be found or hidden beside the made-up ones")
class Gpus(ClusterTest):
    def mock_nvidia(self, *defines):
        source = Path(__file__).with_name("mock_nvml.c")
        self.output("cc", "-shared", "-fPIC", *defines, "-o", "libnvidia-ml.so.1", source)
        self.env["LD_LIBRARY_PATH"] = str(self.work)

    def up_with(self, gres, gres_conf, settings=""):
        self.write("gres.conf", gres_conf)
        return self.up(NODES.format(gres) + settings)

    def gres(self, *options):
        return self.output("sinfo", "-h", "-o", "%G", *options)

    def usage(self, job, field, command="sacct"):
        items = self.output(command, "-nP", "-j", f"{job}.batch", "-o", field).split(",")
        return [item for item in items if item.startswith("gres/")]

    def measured(self, *options):
        """A job that has ended after sstat had something to say of its GPUs."""
        job = self.start_job("", *options)
        self.eventually(lambda: bool(self.usage(job, "TRESUsageInMax", "sstat")))
        self.go()
        self.await_state(job, "COMPLETED")
        return job

    def test_a_bare_cluster_offers_nvidias_gpus_in_the_order_of_the_bus(self):
        self.mock_nvidia()
        self.sluice_up(self.folder)
        self.assertEqual(self.gres(), "gpu:nvidia_a100_80gb:2,gpu:tesla_t4:1")
        self.assertEqual(self.run_job(SHOW, "--gres=gpu:tesla_t4"), "2 2 none")
        job = self.measured("--gpus=1")
        self.assertEqual(self.usage(job, "TRESUsageInTot"), ["gres/gpumem=100M", "gres/gpuutil=100"])

    def test_use_is_summed_and_averaged_over_the_gpus(self):
        self.mock_nvidia()
        self.sluice_up(self.folder)
        job = self.measured("--gpus=2")
        self.assertRegex(",".join(self.usage(job, "TRESUsageInTot")), "^gres/gpuutil=1(49|50)$")
        self.assertRegex(",".join(self.usage(job, "TRESUsageInAve")), "^gres/gpuutil=7[45]$")
        self.assertEqual(self.usage(job, "TRESUsageInMax"), ["gres/gpumem=100M"])

    def test_a_gpu_that_does_not_tell_its_use_still_tells_its_memory(self):
        self.mock_nvidia("-DSPLIT")
        self.sluice_up(self.folder)
        self.assertEqual(self.usage(self.measured("--gpus=1"), "TRESUsageInTot"), ["gres/gpumem=100M"])

    def up_with_a_broken_driver(self, hangs):
        """The driver breaks after detection. Gives a job whose GPUs the agent has tried to sample."""
        self.mock_nvidia()
        self.up_with("gpu:2", "Name=gpu File=/dev/nvidia[0-1]\n")
        starts = self.write("starts", "")
        (self.work / "libnvidia-ml.so.1").unlink()
        self.mock_nvidia(f'-DSTARTS="{starts}"', f"-DHANGS={hangs}")
        job = self.start_job("", "-pgpu", "-wg1", "-G2", "--mem=1")
        self.eventually(lambda: "start" in self.read("starts"))
        return job

    def test_a_driver_that_hangs_holds_up_neither_jobs_nor_the_agents_end(self):
        job = self.up_with_a_broken_driver(hangs=1)
        self.assertEqual(self.run_job("echo ran", "-pgpu", "-wg1", "--mem=1"), "ran")
        self.go()
        self.await_state(job, "COMPLETED")
        agent = self.daemons()["g1"]
        os.kill(agent, signal.SIGTERM)
        self.eventually(lambda: is_alive(agent), False)

    def test_a_driver_that_fails_is_not_tried_for_each_gpu(self):
        job = self.up_with_a_broken_driver(hangs=0)
        self.go()
        self.await_state(job, "COMPLETED")
        self.assertEqual(self.read("starts").split(), ["start"])

    def test_a_job_and_its_steps_keep_their_gpus_when_the_list_changes(self):
        self.up_with("gpu:4", "Name=gpu File=/dev/nvidia[0-3]\n")
        on_g1 = ("-pgpu", "-wg1", "--mem=1")
        gone = self.start_job("", *on_g1, "-G1")
        step = f"srun -G1 -n1 --exact sh -c 'touch stepping; {until_exists('go')}' &"
        kept = self.submit(f"{step} wait", *on_g1, "-G2", "-n2")
        self.eventually((self.work / "stepping").exists)
        self.write("slurm.conf", self.read("slurm.conf").replace("gpu:4", "gpu:3"))
        self.write("gres.conf", "Name=gpu File=/dev/nvidia[1-3]\n")
        self.output("scontrol", "reconfigure")
        self.kill_daemons("controller")
        self.revive()
        self.assertNotIn("IDX", self.output("scontrol", "-d", "show", "job", gone))
        self.assertIn("GRES=gpu:2(IDX:0-1)", self.output("scontrol", "-d", "show", "job", kept))
        self.assertEqual(self.output("srun", f"--jobid={kept}", "-G1", "-n1", "--exact", "sh", "-c", SHOW), "0,1 2 2")
        self.assertEqual(self.run_job(SHOW, *on_g1, "-G1"), "2 3 3")
        self.go()

    def test_a_bare_cluster_offers_amds_gpus(self):
        self.isolate()
        self.output("bash", "-ec", AMD_FILES)
        self.sluice_up(self.folder)
        self.assertEqual(self.gres(), "gpu:amd_instinct_mi210:2")
        self.assertEqual(self.run_job(SHOW, "--gpus=2"), "0,1 none 0,1")
        self.assertRegex(self.usage(self.measured("--gpus=1"), "TRESUsageInTot")[-1], "gres/gpuutil=2[45]")

    def test_detection_finds_the_stated_types_and_numbers_listed_files(self):
        self.mock_nvidia()
        said = self.up_with("gpu:t4:1", "AutoDetect=nvml\nNodeName=g2 Name=gpu Type=t4 File=/dev/nvidia1\n")
        self.assertIn("slurm.conf has Gres=gpu:t4:1, but this machine has gpu:nvidia_a100_80gb:2,gpu:tesla_t4:1", said)
        self.assertEqual(self.run_job(SHOW, "-pgpu", "-wg1", "-G1"), "0 2 none")
        self.assertEqual(self.run_job(SHOW, "-pgpu", "-wg2", "-G1"), "0 1 none")

    def test_a_sites_files_work_without_its_devices(self):
        self.up_with("gpu:old:2,gpu:new:1,mps:100", """
            Name=gpu Type=old File=/dev/nvidia0 Cores=0-1 Flags=nvidia_gpu_env
            Name=gpu Type=new File=/dev/nvidia1 COREs=0,1
            Name=gpu Type=old File=/dev/nvidia3 Cores=2-3
            Name=mps Count=100""")
        self.assertEqual(self.gres("-pgpu"), "gpu:old:2(S:0-1),gpu:new:1(S:0)")
        self.assertEqual(self.run_job(SHOW, "-pgpu", "--gres=gpu:old:2"), "0,2 0,3 none")

    def test_a_mismatch_names_both_values(self):
        said = self.up_with("gpu:4,tmp:2G", "Name=gpu File=/dev/nvidia[0-1] Cores=0-4\nName=tmp Count=1G\n")
        self.assertIn("slurm.conf has Gres=gpu:4, but gres.conf lists gpu:2", said)
        self.assertIn("slurm.conf has Gres=tmp:2G, but gres.conf counts 1073741824", said)
        self.assertIn("gres.conf:1: Cores goes up to 4, but slurm.conf gives the node only cores 0-3", said)

    def test_a_bad_line_is_refused_with_its_place(self):
        conf = self.write("slurm.conf", NODES.format("gpu:2"))
        for line, cause in (("Name=gpu Fiel=/dev/nvidia0", "did you mean File?"),
                            ("Name=gpu File=nvidia0", "expected full paths"),
                            ("Name=gpu File=/dev/nvidia[0-1] Count=3", "Count=3 does not agree with the 2 devices"),
                            ("Name=gpu File=/dev/nvidia[0,0]", "/dev/nvidia0 is listed twice"),
                            ("File=/dev/nvidia0", "the line has no Name")):
            self.write("gres.conf", f"# GPUs\n{line}\n")
            said = self.refusal("sluice", "up", self.folder, "--conf", conf)
            self.assertIn("gres.conf:2: ", said)
            self.assertIn(cause, said)

    def test_a_new_controller_knows_which_cpus_and_gpus_are_taken(self):
        self.up_with("gpu:2", "")
        self.start_job("", "-pgpu", "-wg1", "-G1", "--mem=1")
        self.kill_daemons("controller")
        self.revive()
        job = self.submit(until_exists("go"), "-pgpu", "-wg1", "-G1", "--mem=1")
        self.await_state(job, "RUNNING")
        self.assertIn("CPU_IDs=1 Mem=1 GRES=gpu:1(IDX:1)", self.output("scontrol", "-d", "show", "job", job))
        self.go()
