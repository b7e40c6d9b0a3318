"""Real Open MPI and MPICH programs under srun, and the PMI-2 protocol."""
import shutil
import unittest
from pathlib import Path

from harness import ClusterTest, until_exists

SOURCE = Path(__file__).resolve().parent / "programs/ranks.c"
SIX_NODES = "MpiDefault=none\nNodeName=m[1-6] CPUs=4 RealMemory=4000\nPartitionName=six Nodes=m[1-6]\n"
# All nodes are this machine, and it has few cores.
TRANSPORTS = {"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,vader,tcp", "OMPI_MCA_btl_tcp_if_include": "lo",
              "OMPI_MCA_oob_tcp_if_include": "lo", "OMPI_MCA_mpi_yield_when_idle": "1", "UCX_NET_DEVICES": "lo",
              "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}


def answer(size, on_first_node):
    return f"size {size}, sum {size * (size - 1) // 2}, {on_first_node} on the first node"


class Library:
    """What must hold for each MPI library."""

    def setUp(self):
        super().setUp()
        if not shutil.which(self.compiler):
            self.skipTest(f"it needs {self.compiler}")
        self.env |= TRANSPORTS
        self.output(self.compiler, SOURCE, "-o", "ranks")
        self.up(SIX_NODES)

    def test_the_world_is_the_step_whatever_its_shape(self):
        for options, size, on_first_node in (("-n1", 1, 1), ("-N1 -n3", 3, 3), ("-N2 -n5", 5, 4),
                                             ("-N2 --ntasks-per-node=2 -m cyclic", 4, 2),
                                             ("-psix -N6 --threads=2", 6, 1)):
            self.assertEqual(self.output("srun", *options.split(), "./ranks"), answer(size, on_first_node), options)

    def test_the_components_of_a_step_are_one_world(self):
        self.assertEqual(self.output("srun", "-n1", "./ranks", ":", "-n2", "./ranks"), answer(3, 1))
        self.assertEqual(self.run_job("srun -n2 ./ranks : -n1 ./ranks", "-N2", "-n8"), answer(3, 2))

    def test_a_lone_task_can_run_one_program_after_another(self):
        self.assertEqual(self.output("srun", "sh", "-c", "./ranks && ./ranks").splitlines(), [answer(1, 1)] * 2)

    def test_a_rank_that_aborts_or_dies_ends_the_step_and_is_named(self):
        for how, status, words in (("abort", 42, "rank 3 on n2 called MPI_Abort with code 42"),
                                   ("crash", 137, "MPI rank 3 on n2 has died (Killed)"),
                                   ("exit", 9, "MPI rank 3 on n2 has died (Exited with exit code 9)"),
                                   ("leave", 1, "MPI rank 3 on n2 has died")):
            result = self.attempt("srun", "-N2", "--ntasks-per-node=2", "./ranks", how, 3)
            self.assertIn(words, result.stderr)
            self.assertEqual(result.returncode, status, how)
        self.assertEqual(self.output("sacct", "-nPX", "-o", "state,exitcode").split(),
                         ["FAILED|42:0", "FAILED|0:9", "FAILED|9:0", "FAILED|1:0"])

    def test_a_rank_that_fails_before_mpi_init_does_not_leave_the_others_waiting(self):
        complaint = self.refusal("srun", "-N2", "sh", "-c", "[ $SLURM_PROCID = 1 ] && exit 3; exec ./ranks")
        self.assertIn("MPI rank 1 on n2 has died", complaint)

    def test_its_own_launcher_works_in_a_script_and_in_a_shell_on_a_node(self):
        launch = f"{self.launcher} ./ranks"
        self.assertEqual(self.run_job(launch, "-N1", "-n3"), answer(3, 3))
        self.assertEqual(self.output("sluice", "shell", "-N1", "-n3", stdin=launch), answer(3, 3))


class OpenMpi(Library, ClusterTest):
    compiler, launcher = "mpicc.openmpi", "mpirun.openmpi --bind-to none"

    def test_ranks_can_fetch_each_others_addresses_on_demand(self):
        on_demand = {"OMPI_MCA_pmix_base_async_modex": "1", "OMPI_MCA_pmix_base_collect_data": "0"}
        self.assertEqual(self.output("srun", "-psix", "-N6", "--threads=2", "./ranks", env=on_demand), answer(6, 1))

    def test_tasks_can_run_one_program_after_another(self):
        self.assertEqual(self.output("srun", "-N2", "sh", "-c", "./ranks && ./ranks").splitlines(), [answer(2, 1)] * 2)

    def test_an_aborted_step_leaves_no_files(self):
        self.isolate()
        self.output("ip", "link", "set", "lo", "up")
        self.output("sluice", "down")
        self.output("mount", "-t", "tmpfs", "none", "/dev/shm")
        self.revive()
        self.refusal("srun", "-N1", "-n3", "./ranks", "abort", 1)
        self.assertEqual(self.output("ls", "/dev/shm"), "")

    def test_a_step_that_is_not_mpi_has_no_server(self):
        srun = self.start("srun", "bash", "-c", f"echo $PPID >supervisor; {until_exists('go')}")
        self.eventually(lambda: self.read("supervisor").endswith("\n"))
        self.assertEqual(self.output("ps", "-o", "comm=", "--ppid", self.read("supervisor").strip()), "bash")
        self.go()
        self.assertEqual(self.finish(srun).returncode, 0)


class Mpich(Library, ClusterTest):
    compiler, launcher = "mpicc.mpich", "mpiexec.mpich"

    def test_only_mpi_none_turns_it_off(self):
        self.assertEqual(self.output("srun", "--mpi=none", "-n2", "./ranks").splitlines(), [answer(1, 1)] * 2)


PMI2_CLIENT = r"""
import os, socket
link = socket.socket(fileno=int(os.environ["PMI_FD"])).makefile("rw")

def call(command, **fields):
    text = "".join(f"{name}={str(value).replace(';', ';;')};" for name, value in {"cmd": command, **fields}.items())
    print(f"{len(text):<6}{text}", end="", file=link, flush=True)
    pairs = link.read(int(link.read(6))).replace(";;", "\0").split(";")[:-1]
    reply = dict(pair.replace("\0", ";").split("=", 1) for pair in pairs)
    assert reply["cmd"] == command + "-response" and reply["rc"] == "0", reply
    return reply

print("cmd=init pmi_version=2 pmi_subversion=0", file=link, flush=True)
assert "pmi_version=2" in link.readline()
world = call("fullinit", pmirank=os.environ["PMI_RANK"], threaded="FALSE")
rank, size = int(world["rank"]), int(world["size"])
call("kvs-put", key=f"card{rank}", value=f"a;b={rank}")
call("kvs-fence")
if os.environ["SLURM_LOCALID"] == "1":
    call("info-putnodeattr", key="host", value=os.environ["SLURMD_NODENAME"])
print(rank, call("kvs-get", jobid="", srcid=-1, key=f"card{(rank + 1) % size}")["value"],
      call("info-getnodeattr", key="host", wait="TRUE")["value"], call("kvs-get", key="none")["found"],
      call("info-getjobattr", key="PMI_process_mapping")["value"])
call("finalize")
"""


@unittest.skipUnless(Path("/usr/bin/python3").exists(), "it needs the system's Python")
class Pmi2(ClusterTest):
    def test_ranks_exchange_keys_and_node_attributes(self):
        self.up()
        self.write("client.py", PMI2_CLIENT)
        lines = self.output("srun", "-N2", "--ntasks-per-node=2", "/usr/bin/python3", "client.py").splitlines()
        self.assertEqual(sorted(lines), [f"{rank} a;b={(rank + 1) % 4} n{rank // 2 + 1} FALSE (vector,(0,2,2))"
                                         for rank in range(4)])
