"""For check-install: uses the installation under the folder given, as Companion, a flowgraph and a shell would."""

import inspect
import json
import subprocess
import sys
from pathlib import Path

from gnuradio.grc.core.platform import Platform

import amrclassify as core
from amrclassify.models.catalogue import shipped_models
from amrtrain.recipe import shipped_recipes
from gnuradio import amrclassify, analog, blocks, digital, gr

SOURCE = Path(__file__).parents[1]


def check_files(folder: Path) -> None:
    for path in (core.__file__, amrclassify.__file__, shipped_recipes()["conv-field"]):
        assert Path(path).is_relative_to(folder), f"{path} is from another installation"
    assert set(shipped_models()) == {path.stem for path in SOURCE.rglob("weights/*.safetensors")}
    examples = {path.name for path in folder.rglob("share/gnuradio/examples/amrclassify/*.grc")}
    assert examples == {path.name for path in SOURCE.glob("examples/*.grc")}


def blocks_in_companion(folder: Path) -> list[str]:
    # Config takes the prefix only in later releases.
    prefix = (
        {"install_prefix": gr.prefix()} if "install_prefix" in inspect.signature(Platform.Config).parameters else {}
    )
    platform = Platform(version=gr.version(), prefs=gr.prefs(), **prefix)
    platform.build_library()
    names = [path.name.removesuffix(".block.yml") for path in SOURCE.glob("grc/*.block.yml")]
    for name in names:
        assert Path(platform.blocks[name].loaded_from).is_relative_to(folder), f"{name} is from another installation"
        assert callable(getattr(amrclassify, name.removeprefix("amrclassify_")))
    return names


def label_from_block(recording: Path) -> str:
    """Also writes the signal, which is GNU Radio's own QPSK."""
    graph, add, head = gr.top_block(), blocks.add_cc(), blocks.head(gr.sizeof_gr_complex, 100_000)
    modulator = digital.generic_mod(digital.constellation_qpsk().base(), samples_per_symbol=8)
    classifier, sink = amrclassify.classifier(), blocks.file_sink(gr.sizeof_gr_complex, str(recording))
    graph.connect(analog.random_uniform_source_b(0, 256, 1), modulator, add, head, classifier, sink)
    graph.connect(analog.noise_source_c(analog.GR_GAUSSIAN, 0.1, 1), (add, 1))
    graph.run()
    sink.close()
    return max(classifier.last_results(), key=lambda result: result.energy).label


def main(folder: Path) -> None:
    check_files(folder)
    names = blocks_in_companion(folder)
    from_block = label_from_block(folder / "qpsk.cf32")
    from_command = json.loads(subprocess.check_output(["amrclassify", "classify", folder / "qpsk.cf32", "--json"]))
    assert (from_block, from_command["label"]) == ("QPSK", "QPSK"), (from_block, from_command)
    assert b"generate" in subprocess.check_output(["amrtrain", "--help"])
    print(f"Companion lists {len(names)} blocks; the block and the command name QPSK")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
