"""How many real recordings each field model names. Needs a folder with `labels.tsv` (file, label, sample_rate)."""

import argparse
import csv
from pathlib import Path

from amrclassify import Report, load, make_pipeline, open_recording
from amrclassify.models.model import Model
from amrclassify.pipeline import report_on
from amrclassify.tables import print_table

DEFAULT_FOLDER = Path(__file__).resolve().parents[2] / "shared" / "recordings"


def labelled_recordings(folder: Path) -> list[tuple[Path, list[str], float | None]]:
    """Each file, the labels that count as right, and its sample rate."""
    with (folder / "labels.tsv").open(encoding="utf-8") as table:
        rows = list(csv.DictReader(table, delimiter="\t"))
    return [(folder / row["file"], row["label"].split("|"), float(row["sample_rate"] or 0) or None) for row in rows]


def report_for(path: Path, sample_rate: float | None, model: Model) -> Report:
    return report_on(make_pipeline(model, sample_rate), open_recording(path).chunks(keep_real=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=DEFAULT_FOLDER)
    parser.add_argument("--models", nargs="+", default=["conv-field", "kgnn-field", "ahfn-field"])
    arguments = parser.parse_args()
    recordings = labelled_recordings(arguments.folder)
    rows = [[path.name, "|".join(labels)] for path, labels, _ in recordings] + [["right", f"of {len(recordings)}"]]
    for model in map(load, arguments.models):
        right = 0
        for row, (path, labels, sample_rate) in zip(rows, recordings, strict=False):
            report = report_for(path, sample_rate, model)
            right += report.label in labels
            row.append(f"{' ' if report.label in labels else 'x'} {report.label} {report.confidence:.2f}")
        rows[-1].append(f"  {right}")
    print_table(["file", "label", *arguments.models], rows)


if __name__ == "__main__":
    main()
