"""Every program here ends by itself and takes a bounded amount, even if its limit fails."""

import pickle
import shutil
import subprocess
import sys
import time
import uuid

import psutil
import pytest

from env_server.sandbox import Job, Limits, Reason
from mdp_core.errors import UserError

pytestmark = pytest.mark.slow
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
SPIN = "while time.process_time() < {}: pass"


def marked(mark):
    return [process for process in psutil.process_iter(["cmdline"]) if mark in (process.info["cmdline"] or ())]


def test_a_job_gets_its_files_and_variables_and_none_of_ours(sandbox, monkeypatch):
    monkeypatch.setenv("CANARY", "secret")
    code = "import os; print(open('a/b.txt').read(), os.getenv('GIVEN'), os.getenv('CANARY'), hash('a'))"
    job = Job(["python", "-c", code], {"a/b.txt": b"text"}, {"GIVEN": "yes"})
    ending = sandbox.run(job)
    assert ending.ok
    assert ending.output.startswith("text yes None ")
    assert pickle.loads(pickle.dumps(sandbox)).run(job).output == ending.output


def test_a_conversation_is_kept_apart_from_what_is_printed(sandbox, script):
    code = "for line in sys.stdin: print('noise', file=sys.stderr); print(len(line))"
    with sandbox.start(script(code, talks=True)) as running:
        running.send("x" * 300_000)
        assert running.receive() == "300001"
        ending = running.wait()
        assert running.receive() is None
    assert (ending.reason, ending.output) == (Reason.FINISHED, "noise\n")


@pytest.mark.parametrize(
    ("code", "limits", "reason"),
    [
        ("raise ValueError", {}, Reason.CRASH),
        (SPIN.format(10), {"cpu_seconds": 0.3}, Reason.CPU),
        ("time.sleep(120)", {"idle_seconds": 0.1}, Reason.IDLE),
        ("for _ in range(3000): time.sleep(0.04)", {"idle_seconds": 0.2}, Reason.IDLE),
        ("x = b'x' * 150_000_000; time.sleep(9)", {"memory_mb": 80}, Reason.MEMORY),
        ("for _ in range(50_000): print('x' * 99)", {"output_mb": 1}, Reason.OUTPUT),
        ("open('f', 'wb').write(bytes(9_000_000)); time.sleep(9)", {"disk_mb": 2}, Reason.DISK),
        ("for n in range(900): open(str(n), 'w').close()", {"disk_mb": 1}, Reason.DISK),
        ("for _ in range(30): threading.Timer(2, int).start()", {"processes": 8}, Reason.PROCESSES),
    ],
)
def test_a_job_is_told_why_it_ended(sandbox, script, code, limits, reason):
    ending = sandbox.run(script(code, **limits))
    assert ending.reason is reason
    assert all(f"{value:g}" in ending.message for value in limits.values())
    assert len(ending.output) < 17_000


@posix
@pytest.mark.parametrize(
    ("code", "limits", "reason"),
    [
        (f"os.fork(); os.fork()\n{SPIN.format(0.4)}\ntime.sleep(20)", {"cpu_seconds": 1}, Reason.CPU),
        ("os.fork(); os.fork(); x = b'x' * 40_000_000; time.sleep(20)", {"memory_mb": 120}, Reason.MEMORY),
        ("for _ in range(4): os.fork()\ntime.sleep(20)", {"processes": 6}, Reason.PROCESSES),
    ],
)
def test_limits_hold_for_all_processes_together(sandbox, script, code, limits, reason):
    assert sandbox.run(script(code, **limits)).reason is reason


@linux
def test_deleted_files_count_while_they_are_open(sandbox, script):
    code = """
        import tempfile
        files = [tempfile.TemporaryFile(buffering=0) for _ in range(5)]
        for file in files: file.write(bytes(1_000_000))
        time.sleep(20)
    """
    assert sandbox.run(script(code, disk_mb=2)).reason is Reason.DISK


def test_computing_is_not_waiting_and_usage_is_reported(sandbox, script):
    ending = sandbox.run(script(f"x = b'x' * 60_000_000\n{SPIN.format(0.6)}", idle_seconds=0.5))
    assert ending.ok
    assert ending.cpu_seconds >= 0.5
    assert 57 < ending.peak_memory_mb < 120


def test_waiting_for_a_busy_caller_is_not_held_against_a_job(make_sandbox, script):
    job = script("for line in sys.stdin: print()", talks=True, idle_seconds=1)
    with make_sandbox("unconfined").start(job) as running:
        for _ in range(200):
            until = time.process_time() + 0.01
            while time.process_time() < until:
                pass
            running.send("")
        assert running.wait().ok


@posix
def test_a_signal_is_named(sandbox, script):
    assert "SIGABRT" in sandbox.run(script("os.abort()")).message


def test_a_missing_program_is_named(sandbox):
    ending = sandbox.run(Job(["no-such-program"]))
    assert ending.reason is Reason.CRASH
    assert "Cannot run no-such-program" in ending.output


@linux
def test_a_daemon_does_not_outlive_its_job(sandbox, script):
    mark = uuid.uuid4().hex
    code = """
        if os.fork(): os.wait(); sys.stdin.read(); sys.exit()
        os.setsid()
        if os.fork() == 0: print("up"); time.sleep(60)
    """
    with sandbox.start(script(code, mark, talks=True)) as running:
        assert running.receive() == "up"
        assert len(marked(mark)) >= 2
        assert running.wait().ok
    assert not marked(mark)


def test_stopping_ends_a_job(sandbox, script):
    with sandbox.start(script("print('up'); time.sleep(60)", talks=True)) as running:
        running.receive()
        assert running.stop().reason is Reason.STOPPED


def test_a_job_ends_when_its_caller_is_killed(sandbox, script, tmp_path):
    (tmp_path / "job").write_bytes(pickle.dumps((sandbox, script("print('up'); time.sleep(90)", talks=True))))
    code = "import pickle; s, job = pickle.load(open('job', 'rb')); print(s.start(job).receive(), flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as caller:
        assert caller.stdout.readline().strip() == b"up"
        family = psutil.Process(caller.pid).children(recursive=True)
        caller.kill()
    assert len(family) >= 2
    _, alive = psutil.wait_procs(family, timeout=20)
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_node_runs_and_keeps_to_the_memory_limit(sandbox):
    def run(megabytes):
        code = f"new WebAssembly.Memory({{initial: 1}}); x = Buffer.alloc({megabytes}e6, 1); setTimeout(() => x, 300)"
        return sandbox.run(Job(["node", "-e", code], limits=Limits(memory_mb=120)))

    assert run(10).ok
    assert run(200).reason is Reason.MEMORY


def test_imports_that_are_not_allowed_are_explained(sandbox, script):
    code = """
        import importlib.util, numpy
        from agent_client import Agent
        importlib.util.find_spec("scipy")
        for statement in sys.argv[1:]:
            try: exec(statement)
            except ImportError as error: print(error)
    """
    withheld = ["from agent_client import agents", "import agent_client.model", "import mdp_core.planners"]
    withheld += ["import mdp_core.mdp", "import env_server.worlds"]
    *ours, package = sandbox.run(script(code, *withheld, "import scipy")).output.splitlines()
    assert ["not available to submissions" in line for line in ours] == [True] * 5
    assert "'scipy'" in package
    assert "these packages: numpy" in package


@pytest.mark.parametrize("name", ["../x", "/x", "a/../../x", "C:x", "..\\x"])
def test_a_file_outside_the_working_folder_is_refused(name):
    with pytest.raises(UserError, match="outside the working folder"):
        Job(["python"], {name: b""})


def test_a_slow_caller_gets_all_of_a_long_output_where_python_is_unbuffered(sandbox, script, monkeypatch):
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    received = []

    def take_slowly(text):
        received.append(text)
        time.sleep(0.02)

    with sandbox.start(script("os.write(1, b'x' * 2_000_000)"), take_slowly) as running:
        assert running.wait().ok
    assert "".join(received) == "x" * 2_000_000
