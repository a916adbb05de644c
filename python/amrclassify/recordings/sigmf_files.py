"""The names of a SigMF recording's files."""

from pathlib import Path, PurePosixPath, PureWindowsPath

from amrclassify.recordings.metadata import Metadata

META, DATA = ".sigmf-meta", ".sigmf-data"
ARCHIVES = (".sigmf", ".sigmf.gz", ".sigmf.xz", ".sigmf.zip")


def dataset_names(meta_name: str, metadata: Metadata) -> list[str]:
    """What the file of samples may be called, best first. It always lies in the metadata's own folder."""
    stated = PureWindowsPath(str(metadata["global"].get("core:dataset") or "")).name
    return [stated] * bool(stated) + [PurePosixPath(meta_name).stem + DATA]


def beside(path: Path, names: list[str]) -> Path | None:
    """The first of these files in the same folder. An extension may be in capitals, as Windows allows."""
    for name in names:
        stem, dot, extension = name.rpartition(".")
        for spelling in (name, stem + dot + extension.upper()):
            if (path.parent / spelling).is_file():
                return path.parent / spelling
    return None
