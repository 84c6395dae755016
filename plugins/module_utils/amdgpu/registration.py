# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What the kubelet should report, what it does report, and waiting for the two to agree."""

import time
from typing import List, Optional

from ..change import Plan, Step
from ..errors import Findings, HpcError
from . import flags, kubelet, sysfs
from .declaration import Declaration

# How long a busy kubelet may go on reporting the devices of a plugin that has ended.
STALE_SECONDS = 3


class Registration:
    """Reads sysfs and asks the kubelet, and keeps ``gpus`` and ``allocatable`` of the plan's result current."""

    def __init__(self, plan: Plan, declared: Declaration, online: bool, findings: Findings) -> None:
        self.plan, self.declared, self.findings = plan, declared, findings
        #: Whether the run has to prove registration. If not, the wrapper waits for what is missing.
        self.required = online and declared.wait > 0
        gpus = sysfs.discover(declared.sysfs_root)
        self._unseen = sysfs.unseen(declared.sysfs_root, gpus)
        self.expected = self._expect(gpus) if online else {}
        #: The kubelet's devices before the change, or None if it was not asked or did not answer.
        self.before = self._ask() if self.required else None
        #: Whether the right answer could still be one about the process that a restart has ended.
        self._in_doubt = self.before is not None and self._is_right(self.before)
        self._first_look: Optional[float] = None
        allocatable = None if self.before is None else kubelet.counts(self.before)
        plan.result.update(gpus=[gpu._asdict() for gpu in gpus], allocatable=allocatable)

    @property
    def problem(self) -> str:
        """Why the plugin, as the run found it, does not count as registered."""
        if self.before is None or not self.expected or self._is_right(self.before):
            return ""
        return kubelet.shortfall(self.before, self.expected)

    @property
    def offers_all(self) -> bool:
        """Whether the kubelet had every device, under whatever name."""
        return kubelet.device_ids(self.before or {}) >= kubelet.device_ids(self.expected)

    def why_not_yet(self) -> Optional[str]:
        """After a restart, the devices count once they were seen to go and come back, or have stayed for a while."""
        problem = self._difference()
        if self._first_look is None:
            self._first_look = time.monotonic()
        if problem or time.monotonic() - self._first_look >= min(STALE_SECONDS, self.declared.wait / 2):
            self._in_doubt = False
        return "the kubelet may still report the former process's devices" if self._in_doubt else problem

    def _is_right(self, found: sysfs.Resources) -> bool:
        """A plugin may know more of KFD's devices than we do."""
        more = kubelet.device_ids(found) - kubelet.device_ids(self.expected)
        known = {name: [each for each in ids if each not in more] for name, ids in found.items()}
        return known == self.expected and len(more) <= len(self._unseen)

    def _difference(self) -> Optional[str]:
        try:
            found = kubelet.allocatable(self.declared.kubelet_dir)
        except kubelet.NoAnswer as error:
            return str(error)
        self.plan.result["allocatable"] = kubelet.counts(found)
        if self._is_right(found):
            return None
        return sysfs.driver_problem(self.declared.sysfs_root) or kubelet.shortfall(found, self.expected)

    def plan_recovery(self) -> None:
        """An undo is complete only once the kubelet has the devices that it had before."""
        if self.before:
            self.plan.recovery.append(Step("get the former devices registered again", self._await_former))

    def _await_former(self) -> None:
        former = self.before or {}

        def is_back(found: sysfs.Resources) -> bool:
            return kubelet.device_ids(found) >= kubelet.device_ids(former)

        found = kubelet.poll(self.declared.kubelet_dir, self.declared.wait, is_back)
        if not is_back(found):
            raise HpcError(kubelet.shortfall(found, former))

    def _expect(self, gpus: List[sysfs.Gpu]) -> sysfs.Resources:
        root, wanted = self.declared.sysfs_root, self.declared.expected_gpus
        problem = sysfs.driver_problem(root) or (None if gpus else f"the amdgpu driver has found no GPU, says {root}")
        if problem:
            (self.findings.missing if self.required or wanted else self.findings.warn)("", problem)
            return {}
        if self._unseen:
            self.findings.warn(
                "",
                f"KFD's topology has {len(gpus) + len(self._unseen)} devices, of which the plugin is known to find "
                f"only {len(gpus)}; it misses {', '.join(self._unseen[: kubelet.LISTED_DEVICES])}",
            )
        if wanted not in (None, len(gpus)):
            cards = sum(not gpu.id.startswith("amdgpu_xcp") for gpu in gpus)
            detail = f", counting each partition of its {cards} cards" if cards != len(gpus) else ""
            self.findings.fault("expected_gpus", f"expected {wanted}, but this host has {len(gpus)}{detail}")
        try:
            return sysfs.resources(gpus, self.declared.command_line.value(flags.STRATEGY, "single"))
        except HpcError as error:
            self.findings.fault(f"flags.{flags.STRATEGY}", str(error))
            return {}

    def _ask(self) -> Optional[sysfs.Resources]:
        # An earlier task may have only just started the kubelet. A preview or a doomed run does not wait for it.
        patient = not (self.findings.check_mode or self.findings.faults)
        try:
            return kubelet.poll(self.declared.kubelet_dir, self.declared.wait if patient else 0)
        except kubelet.NoAnswer as error:
            self.findings.missing("", f"{error}; on a node that has no kubelet yet, set wait to 0")
            return None
