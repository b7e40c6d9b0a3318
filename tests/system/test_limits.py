"""Too much input, and too little disk."""

import contextlib
import secrets
import socket
import sqlite3

from harness import PATIENCE, ClusterTest

MEBIBYTE = 2**20


class Sizes(ClusterTest):
    def test_a_script_runs_up_to_its_limit_and_is_refused_past_it(self):
        self.up()
        script = "#!/bin/sh\necho fits; exit\n".ljust(4 * MEBIBYTE, "#")
        self.output("sbatch", "--wait", "-o", "out", self.write("fits", script))
        self.assertEqual(self.read("out"), "fits\n")
        self.assertRegex(self.refusal("sbatch", self.write("long", script + "#")), "limit of 4194304 bytes")
        self.refusal("sbatch", "/dev/zero")

    def test_an_environment_is_passed_up_to_its_limit_and_refused_past_it(self):
        self.up()
        script = """ulimit -s 65536; printf -v value %100000s; for i in $(seq $0); do export "V$i=$value"; done
                    exec sbatch --wait -o out --wrap 'echo ${#V15}'"""
        self.output("bash", "-c", script, 15)
        self.assertEqual(self.read("out"), "100000\n")
        self.assertRegex(self.refusal("bash", "-c", script, 25), r"(?i)environment.*(2097152|2 MiB)")

    def test_a_vast_host_list_or_array_is_refused(self):
        self.up()
        self.assertEqual(self.output("scontrol", "show", "hostnames", "n[1-1000000]").count("\n"), 999_999)
        for hosts in ("n[1-1000001]", "n[1-999999999999]", "a[1-99999]b[1-99999]c[1-99999]"):
            self.assertRegex(self.refusal("scontrol", "show", "hostnames", hosts), r"1,?000,?000")
            self.refusal("sbatch", f"--nodelist={hosts}", "--wrap", "true")
        self.assertIn("Invalid job array", self.refusal("sbatch", "--array=0-4000000000", "--wrap", "true"))
        self.assertEqual(self.output("squeue", "-h"), "")

    def test_a_vast_or_garbled_message_harms_nobody(self):
        self.up()
        daemons = self.daemons()
        with socket.socket(socket.AF_UNIX) as silent:
            silent.connect(str(self.folder / "run/controller.sock"))
            silent.sendall(b"\x10\0")
            for length, body in ((16 * MEBIBYTE + 1, b""), (2**32 - 1, b""), (8, b"\xff" * 8)):
                with socket.socket(socket.AF_UNIX) as client:
                    client.settimeout(PATIENCE)
                    client.connect(str(self.folder / "run/controller.sock"))
                    client.sendall(length.to_bytes(4, "little") + body)
                    client.recv(4096)  # A refusal or a hang-up, with no wait for the rest.
            self.assertEqual(self.run_job("echo served"), "served")
        self.assertEqual(self.daemons(), daemons)


class Store(ClusterTest):
    def test_a_full_disk_refuses_new_jobs_and_harms_no_old_ones(self):
        self.isolate()
        self.folder.mkdir()
        self.output("mount", "-t", "tmpfs", "-o", "size=24m,mode=755", "test", self.folder)
        self.up()
        running = self.start_job("echo running >>ran")
        accepted = [self.submit("echo held >>ran", "--hold")]

        self.refusal("cp", "/dev/zero", self.folder / "filler")
        for _ in range(100):  # The store may have some room in hand.
            result = self.attempt("sbatch", "--parsable", "--hold",
                                  stdin=f"#!/bin/sh\necho held >>ran\n#{secrets.token_hex(MEBIBYTE // 4)}")
            if result.returncode:
                break
            accepted.append(result.stdout.strip())
        self.assertRegex(result.stderr, "(?i)no space|full")
        self.assertEqual(sorted(self.output("squeue", "-ho", "%i").split()), sorted([running, *accepted]))
        self.go()
        self.eventually(lambda: self.read("ran"), "running\n")

        self.output("rm", self.folder / "filler")
        self.eventually(lambda: self.attempt("sbatch", "--wrap", "true").returncode, 0)
        self.await_state(running, "COMPLETED")
        self.kill_daemons()
        self.revive()
        self.output("scontrol", "release", ",".join(accepted))
        self.await_empty_queue()
        self.assertEqual(self.read("ran").split(), ["running"] + ["held"] * len(accepted))

    def test_a_store_of_a_later_format_is_refused_and_left_alone(self):
        self.up()
        self.output("sluice", "down", self.folder)
        [store] = [path for path in self.folder.rglob("*")
                   if path.is_file() and path.read_bytes().startswith(b"SQLite")]
        with contextlib.closing(sqlite3.connect(store)) as database:
            [version] = database.execute("PRAGMA user_version").fetchone()
            database.execute(f"PRAGMA user_version = {version + 1}")
        self.assertGreater(version, 0)
        before = store.read_bytes()
        self.assertRegex(self.refusal("sluice", "up", self.folder), "format|version")
        self.assertEqual(store.read_bytes(), before)
