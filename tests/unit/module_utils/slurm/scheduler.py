"""A Slurm that is only its nodes and jobs, behind the commands that a proof and a campaign run."""

from ansible_collections.batchyard.hpc.plugins.module_utils import hostlist
from ansible_collections.batchyard.hpc.plugins.module_utils.commands import Output
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm import programs
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.cluster import state, trial
from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.node_state import OUT_OF_SERVICE

LISTINGS = {
    "ping": "Slurmctld(primary) at head is UP\n",
    "config": "SLURM_VERSION = 24.11.5\nReturnToService = 2\n",
    "partitions": "PartitionName=main AllowGroups=ALL Default=YES State=UP\n",
    "reservations": "",
}


class Scheduler:
    """Each slurmd's port is open and each trial job runs. Meanwhile, ``during_job`` is called with its node."""

    def __init__(self, monkeypatch, *names):
        self.flags = {name: {"IDLE"} for name in names}
        self.reasons, self.comments = dict.fromkeys(names, ""), dict.fromkeys(names, "")
        #: For each job, its node and squeue's letter for its state.
        self.jobs = {}
        self.during_job = lambda _name: None
        monkeypatch.setattr(programs, "run", self._run)
        monkeypatch.setattr(state, "knock", lambda addresses: dict.fromkeys(addresses, state.OPEN))
        monkeypatch.setattr(trial.Trial, "run", lambda _trial, place: self._run_job(place))

    def update(self, name, verb, reason=""):
        """As ``scontrol update nodename=NAME state=VERB reason=REASON``."""
        if verb in ("drain", "down"):
            self.flags[name].add(verb.upper())
            self.reasons[name] = reason
        else:
            self.flags[name] -= {"resume": OUT_OF_SERVICE, "undrain": {"DRAIN"}}[verb]

    def closed(self):
        """The nodes that take no jobs, each with its reason."""
        return {name: self.reasons[name] for name, flags in self.flags.items() if flags & OUT_OF_SERVICE}

    def _run_job(self, place):
        self.during_job(place.node)
        return trial.Outcome(place.node, place.partition, place.kind, trial.RAN, "root")

    def _run(self, program, *words, **_options):
        given = dict(word.split("=", 1) for word in words if "=" in word)
        if program == "squeue":
            rows = self.jobs.items() if given.get("--format") == "%i|%P|%N|%e|%t" else ()
            return Output(0, "".join(f"{job}|main|{name}|NONE|{letter}\n" for job, (name, letter) in rows), "")
        if "nodename" in given:
            for name in hostlist.expand(given["nodename"]):
                if "state" in given:
                    self.update(name, given["state"], given.get("reason", "").strip('"'))
                self.comments[name] = given.get("comment", self.comments[name])
        if "nodename" in given or "ReservationName" in given:
            return Output(0, "", "")
        return Output(0, "".join(map(self._record, self.flags)) if words[-1] == "nodes" else LISTINGS[words[-1]], "")

    def _record(self, name):
        return (
            f"NodeName={name} CPUTot=2\n   State={'+'.join(sorted(self.flags[name]))}\n   Partitions=main\n"
            f"   Reason={self.reasons[name]}\n   Comment={self.comments[name]}\n\n"
        )
