"""The processor time and peak memory of surveying a long log, and one ten times as long."""

import argparse
import json
import subprocess
import sys
import tempfile
from dataclasses import replace
from datetime import datetime, timezone
from pathlib import Path

import numpy as np

from amrclassify.labels import LABEL_TABLE
from amrclassify.output.spreadsheet import RESULT_COLUMNS, csv_row
from amrclassify.surveying import Emitter
from amrclassify.tables import print_table
from survey_plans import Sender, is_right, planned, results_of

_RATE, _EMITTERS, _BEGAN = 2.4e6, 40, 1.8e9
# A child inherits its parent's peak memory, so a small process stands between.
_LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stderr=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss * 1024)
"""


def write_log(path: Path, count: int, is_compact: bool) -> list[Sender]:
    """Every Result is final, which is the most work for a survey. Gives the senders."""
    rng, seconds = np.random.default_rng(0), 60.0
    senders = planned(rng, _EMITTERS, _RATE, seconds)
    repeats = int(np.ceil(count / sum(len(each.starts) for each in senders if len(each.starts) > 1)))
    senders = [
        replace(each, lengths=each.lengths * repeats)
        if len(each.starts) == 1
        else replace(
            each,
            starts=(each.starts + seconds * np.arange(repeats)[:, None]).ravel(),
            lengths=np.tile(each.lengths, repeats),
            frequencies=np.tile(each.frequencies, repeats),
        )
        for each in senders
    ]
    shares = {} if is_compact else {"probabilities": dict(zip(LABEL_TABLE, rng.random(28).tolist(), strict=False))}
    tail, is_csv = "".join(f', "{name}": {json.dumps(value)}' for name, value in shares.items()), path.suffix == ".csv"
    quoted = csv_row(["", *shares.values()])[bool(is_compact) * 2 :]
    with path.open("w", newline="") as log:
        log.write(csv_row(["logged_at", *RESULT_COLUMNS, *shares]) * is_csv)
        for result in results_of(rng, senders, _RATE, 433.92e6):
            moment = datetime.fromtimestamp(_BEGAN + result.end_offset / _RATE, timezone.utc)
            fields = {"logged_at": moment.isoformat(timespec="milliseconds"), **result.to_dict()}
            del fields["probabilities"]
            if is_csv:
                log.write(",".join(str(fields.get(name, "")) for name in ("logged_at", *RESULT_COLUMNS)) + quoted)
            else:
                log.write(f"{json.dumps(fields)[:-1]}{tail}}}\n")
    return senders


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--results", type=float, nargs="+", default=[1e5, 1e6])
    parser.add_argument("--format", choices=["jsonl", "csv"], default="jsonl")
    parser.add_argument("--compact", action="store_true", help="without the probabilities")
    arguments, rows = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as folder:
        for count in arguments.results:
            senders = write_log(path := Path(folder, f"log.{arguments.format}"), int(count), arguments.compact)
            command = [sys.executable, "-c", _LAUNCHER, sys.executable, "-m", "amrclassify", "survey", path, "--json"]
            found, used = subprocess.check_output(command).splitlines()
            emitters = [Emitter(**each) for each in json.loads(found)["emitters"]]
            seconds, peak = map(float, used.split())
            right = f"{sum(is_right(each, emitters) for each in senders)} of {len(senders)}"
            sizes = f"{sum(len(each.starts) for each in senders):,}", f"{path.stat().st_size / 1e6:,.0f}"
            rows.append([*sizes, f"{seconds:.1f}", f"{peak / 1e6:.0f}", right, str(len(emitters))])
    print_table(["Results", "log, MB", "processor, s", "peak, MB", "emitters right", "reported"], rows)


if __name__ == "__main__":
    main()
