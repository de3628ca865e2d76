"""A real two-node SLURM cluster on loopback, from packages that `.ci/unpack-slurm` put in $COHORTWISE_SLURM."""

import os
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

CONFIGURATION = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={ports[0]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={folder}/munge.sock
PluginDir={plugins}
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/%n
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
ReturnToService=2
KillWait=5
MinJobAge=3600
NodeName=n1 NodeHostname=localhost NodeAddr=127.0.0.1 Port={ports[1]} CPUs=1 RealMemory=8000
NodeName=n2 NodeHostname=localhost NodeAddr=127.0.0.1 Port={ports[2]} CPUs=1 RealMemory=8000
PartitionName=main Nodes=n1,n2 Default=YES MaxTime=INFINITE State=UP
"""


class Cluster:
    def __init__(self, folder):
        self.environment = {"PATH": f"{folder}/bin{os.pathsep}{os.environ['PATH']}"}

    def run(self, *words):
        return subprocess.run(
            words, env=os.environ | self.environment, capture_output=True, text=True, check=True
        ).stdout

    def jobs(self, comment, state):
        lines = self.run("squeue", "-h", "-t", state, "-o", "%i %k").splitlines()
        return [line.split()[0] for line in lines if comment in line]


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


@contextmanager
def running_cluster():
    if not os.environ.get("COHORTWISE_SLURM") or os.geteuid() != 0:
        pytest.skip("run as root, with COHORTWISE_SLURM set to a folder that .ci/unpack-slurm has filled")
    root = Path(os.environ["COHORTWISE_SLURM"])
    plugins = next(root.glob("usr/lib/*/slurm-wlm"))
    with tempfile.TemporaryDirectory(prefix="slurm") as name, ExitStack() as daemons:
        folder = Path(name)
        for part in ("bin", "state", "n1", "n2"):
            (folder / part).mkdir()
        (folder / "slurm.conf").write_text(CONFIGURATION.format(folder=folder, plugins=plugins, ports=free_ports(3)))
        (folder / "munge.key").write_bytes(os.urandom(128))
        (folder / "munge.key").chmod(0o600)
        # Wrappers, because the executor plugin drops SLURM_CONF before its inner srun.
        for program in [*root.glob("usr/bin/s*"), *root.glob("usr/sbin/*")]:
            wrapper = folder / "bin" / program.name.removesuffix("-wlm")
            settings = f"SLURM_CONF={folder}/slurm.conf LD_LIBRARY_PATH={plugins}:{plugins.parent}"
            wrapper.write_text(f'#!/bin/sh\n{settings} exec {program} "$@"\n')
            wrapper.chmod(0o755)
        cluster = Cluster(folder)

        def start(*words):
            log = daemons.enter_context((folder / f"{words[-1]}.log".replace("/", "_")).open("w"))
            process = subprocess.Popen(words, env=os.environ | cluster.environment, stdout=log, stderr=log)
            daemons.callback(process.wait, 30)
            daemons.callback(process.terminate)

        files = (
            f"--{option}={folder}/munge.{end}"
            for option, end in (("socket", "sock"), ("key-file", "key"), ("pid-file", "pid"), ("seed-file", "seed"))
        )
        start("munged", *files, "--force", "--foreground")
        time.sleep(0.5)
        start("slurmctld", "-D")
        for node in ("n1", "n2"):
            start("slurmd", "-D", "-d", f"{folder}/bin/slurmstepd", "-N", node)
        deadline = time.monotonic() + 60
        while cluster.run("sinfo", "-h", "-N", "-o", "%T").split() != ["idle", "idle"]:
            assert time.monotonic() < deadline, [path.read_text() for path in folder.glob("*.log")]
            time.sleep(0.2)
        try:
            yield cluster
        finally:
            cluster.run("scancel", "--user", "root")
