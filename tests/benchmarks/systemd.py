"""An unchanged drop-in: systemd_override, against the stock file, copy and systemd tasks."""

from tests.benchmarks.harness import Case, compare, floor, play
from tests.hosts.lab import Lab

DIRECTORY = "/etc/systemd/system/stock.service.d"
OURS = {"unit": "ours", "name": "limits", "sections": {"Service": {"LimitNOFILE": 4096}}, "restart": True}
STOCK = [
    {"ansible.builtin.file": {"path": DIRECTORY, "state": "directory", "mode": "0755"}},
    {
        "ansible.builtin.copy": {
            "dest": f"{DIRECTORY}/a.conf",
            "content": "[Service]\nLimitNOFILE=4096\n",
            "mode": "644",
        }
    },
    {"ansible.builtin.systemd": {"name": "stock", "state": "started"}},
]


def run(rounds):
    with Lab.create() as lab:
        host = lab.boot("n1")
        for unit in ("ours", "stock"):
            host.write(f"/etc/systemd/system/{unit}.service", "[Service]\nExecStart=/bin/sleep infinity\n")
            host.sh(f"systemctl start {unit}")
        inventory = lab.inventory()
        stock = Case("file, copy and systemd", play(inventory, "n1", STOCK))
        ours = Case("systemd_override", play(inventory, "n1", [{"batchyard.hpc.systemd_override": OURS}]))
        stock.run()
        ours.run()
        compare("A drop-in, unchanged", floor(inventory, "n1"), [ours, stock], rounds)
