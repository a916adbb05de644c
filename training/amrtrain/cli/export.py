"""Write a *-rml model, or one like it, as ONNX with its labels."""

import argparse
from pathlib import Path

from amrclassify.atomic import replacing
from amrclassify.errors import InputError
from amrclassify.models.catalogue import locate
from amrtrain.cli.output import add_force, claim
from amrtrain.extras import require


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", help="a shipped model's name, or a model file")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE.onnx")
    add_force(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.output.suffix.lower() != ".onnx":  # which also keeps --force from replacing the model itself
        raise InputError(f"cannot export to {arguments.output}: end its name in .onnx")
    path = locate(arguments.model)
    require("export", "onnx", "onnxruntime", "onnxscript")
    claim(arguments.output, arguments.force)

    # torch is slow to import, and the mistakes above need none of it.
    from amrclassify.models.file import read_network
    from amrtrain.onnx_export import TOLERANCE, export

    spec, network = read_network(path)
    exported = export(path.stem, spec, network)
    with replacing(arguments.output) as stream:
        stream.write(exported.content)
    print(
        f"{arguments.output}: {len(spec.labels)} labels; ONNX Runtime is within {TOLERANCE} of the model "
        f"on {exported.agreement:.1%} of {exported.checked_windows} windows"
    )
    return 0
