"""A Slurm of two nodes with four pretended GPUs each. It has its own key, ports and files, on loopback."""

import contextlib
import getpass
import os
import re
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

SETTINGS = """\
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmUser={user}
SlurmdUser={user}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket={home}/munge.socket,cred_expire=5
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/%n
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/%n.pid
TmpFS={home}/%n
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
MessageTimeout=60
GresTypes=gpu
NodeName=DEFAULT CPUs=32 RealMemory=100000 Gres=gpu:4
NodeName=one NodeHostname=localhost NodeAddr=127.0.0.1 Port={ports[1]}
NodeName=two NodeHostname=localhost NodeAddr=127.0.0.1 Port={ports[2]}
PartitionName=gpus Nodes=one,two State=UP
"""
PATH = os.environ["PATH"] + ":/usr/sbin"


def wait_until(condition, what):
    deadline = time.monotonic() + 180
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return value


def free_ports(count):
    with contextlib.ExitStack() as stack:
        return [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)
        ]


class Slurm:
    def __init__(self, home, environment):
        # Nothing may lead to a real Slurm in whose job the tests run.
        self.environment = {
            name: value for name, value in environment.items() if not re.match("SLURM|SBATCH|SRUN", name)
        }
        self.environment |= {"PATH": PATH, "SLURM_CONF": str(home / "slurm.conf")}

    def run(self, *words, **how):
        words = list(map(str, words))
        return subprocess.run(words, env=self.environment, capture_output=True, text=True, timeout=300, **how)

    def submit(self, *words, cwd):
        done = self.run("sbatch", "--parsable", "-A", "tests", "-p", "gpus", "-o", "job.log", *words, cwd=cwd)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def describe(self, job):
        return dict(re.findall(r"(\w+)=(\S*)", self.run("scontrol", "show", "job", job).stdout))

    def await_end(self, job):
        wait_until(
            lambda: self.describe(job)["JobState"] in ("COMPLETED", "FAILED", "CANCELLED"), f"job {job}"
        )
        return self.describe(job)


@contextlib.contextmanager
def private_slurm(environment):
    for program in ("munged", "slurmctld", "slurmd", "sbatch"):
        if not shutil.which(program, path=PATH):
            pytest.skip(f"{program} is not installed")
    with contextlib.ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))  # Sockets need a short path.
        slurm, daemons = Slurm(home, environment), []
        (home / "slurm.conf").write_text(
            SETTINGS.format(home=home, user=getpass.getuser(), ports=free_ports(3))
        )
        (home / "gres.conf").write_text(f"Name=gpu File={home}/gpu[0-3]\n")
        (home / "munge.key").write_bytes(os.urandom(128))
        for gpu in range(4):
            (home / f"gpu{gpu}").touch()
        log = stack.enter_context((home / "log").open("w"))

        def start(*words):
            daemons.append(
                stack.enter_context(subprocess.Popen(words, env=slurm.environment, stdout=log, stderr=log))
            )
            stack.callback(daemons[-1].terminate)

        def holds(condition):
            if any(daemon.poll() is not None for daemon in daemons):
                pytest.skip(f"Slurm cannot run here: {(home / 'log').read_text()[-500:]}")
            return condition

        files = {"socket": "socket", "key-file": "key", "pid-file": "pid", "seed-file": "seed"}
        start(
            "munged",
            "--foreground",
            "--force",
            *(f"--{option}={home}/munge.{end}" for option, end in files.items()),
        )
        wait_until(lambda: holds((home / "munge.socket").exists()), "munged")
        start("slurmctld", "-D")
        for node in ("one", "two"):
            start("slurmd", "-D", "-N", node)
        wait_until(
            lambda: holds(slurm.run("sinfo", "-hN", "-o%T").stdout.split() == ["idle"] * 2), "idle nodes"
        )
        stack.callback(wait_until, lambda: not slurm.run("squeue", "-h").stdout, "the jobs to end")
        stack.callback(slurm.run, "scancel", "--partition=gpus")
        yield slurm
