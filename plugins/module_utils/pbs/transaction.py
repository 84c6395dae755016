# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Making changes on a PBS server, reading them back, and undoing them."""

from typing import List

from .. import runtime
from ..errors import LISTED_PROBLEMS, HpcError, some
from . import directives, target
from .client import Client
from .datatypes import PENDING
from .schema import Schema
from .target import Change


class Transaction:
    """Makes changes on the server, and takes back whatever part of them was made."""

    def __init__(self, client: Client, schema: Schema, changes: List[Change]) -> None:
        self.client, self.schema, self.changes = client, schema, changes

    def apply(self) -> None:
        problems = self._make(self.changes, stop_at_error=True)
        if problems:
            raise HpcError(f"the server took the directives, but {_listed(problems)}.")

    def undo(self) -> None:
        try:
            back = target.reversal(self.schema, self.client.state(), self.changes)
            problems = self._make(back, stop_at_error=False)
        except HpcError as error:
            labels = _listed([change.label for change in self.changes])
            raise HpcError(
                f"{str(error).rstrip('.')}. These may have their old or new settings until the next run: {labels}."
            ) from error
        if problems:
            raise HpcError(_listed(problems))

    def _make(self, changes: List[Change], stop_at_error: bool) -> List[str]:
        """Send the changes, and return what does not read back."""
        script = directives.script(self.schema, changes)
        if script.awaited or script.notes:
            self.client.batch(script.first, stop_at_error)
            for text, nodes in script.notes.items():
                self.client.set_note(text, nodes)
            self._await_release(script.awaited)
            self.client.batch(script.last, stop_at_error)
        else:
            self.client.batch(script.first + script.last, stop_at_error)
        return target.unmet(self.schema, self.client.state(), changes)

    def _await_release(self, awaited: List[str]) -> None:
        def released() -> bool:
            nodes = self.client.state()["node"]
            return not any(PENDING in nodes.get(name, {}).get("state", "") for name in awaited)

        seconds = self.client.seconds + len(awaited)
        if awaited and not runtime.wait_until(released, seconds, interval=0.5):
            raise HpcError(f"Torque has not released its new nodes ({PENDING}) within {seconds:g} seconds.")


def _listed(problems: List[str]) -> str:
    return some(problems, LISTED_PROBLEMS, "; ")
