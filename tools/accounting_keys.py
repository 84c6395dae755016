"""Write the last section of docs/slurm-accounting.md from the table of keys. Usage: make docs."""

from ansible_collections.batchyard.hpc.plugins.module_utils.slurm.accounting import table
from tools import REPOSITORY
from tools.pbs_attributes import code, grid

PAGE = REPOSITORY / "docs/slurm-accounting.md"
MARK = "<!-- The rest is generated from plugins/module_utils/slurm/accounting/table.py by `make docs`. -->\n"
PLACES = {table.QOS: "QOS", table.ACCOUNT: "account", table.ASSOCIATION: "user in an account", table.USER: "`users`"}


def render() -> str:
    places: dict[tuple[str, str, str], list[str]] = {}
    for kind, keys in table.KEYS.items():
        for key in keys.values():
            since = "; from Slurm {}.{:02d}".format(*key.since) if any(key.since) else ""
            places.setdefault((key.name, key.type.written + since, code(key.aliases)), []).append(PLACES[kind])
    rows = [(f"`{name}`", ", ".join(of), written, aliases) for (name, written, aliases), of in sorted(places.items())]
    return f"{PAGE.read_text().partition(MARK)[0]}{MARK}\n{grid(('Key', 'Of', 'Value', 'Also spelt'), rows)}\n"


if __name__ == "__main__":
    PAGE.write_text(render())
