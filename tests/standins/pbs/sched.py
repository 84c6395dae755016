"""The stand-in's pbs_sched. It reads sched_config, and the server schedules by what it has read."""

import signal
from pathlib import Path

from . import process, schema


def complaints(text):
    """What OpenPBS's scheduler logs of a file."""
    known = schema.verdicts("openpbs", "sched_config")
    lines = [(number, line) for number, line in enumerate(text.splitlines(), 1) if line.strip() and line[0] != "#"]
    verdicts = {line.partition(":")[0]: verdict for line, verdict in known.items() if "line" not in verdict}
    unknown = "Error reading line N: Unknown config parameter"
    said = [(number, known.get(line, verdicts.get(line.partition(":")[0], unknown))) for number, line in lines]
    return [words.replace("line N", f"line {number}") for number, words in said if words]


def main(flavor, *_arguments):
    home = Path(process.HOMES[flavor])

    def read(*_):
        text = (home / "sched_priv/sched_config").read_text()
        (home / "sched_priv/read").write_text(text)
        said = complaints(text) if flavor == "openpbs" else []
        process.log(
            home, "sched", "Svr;reconfigure;Scheduler is reconfiguring", *(f"Fil;sched_config;{s}" for s in said)
        )

    signal.signal(signal.SIGHUP, read)
    read()
    process.detach(home / "sched_priv/sched.lock")
    while True:
        signal.pause()
