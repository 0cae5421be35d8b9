"""Write a trained model as ONNX for the node, or as half-precision weights."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tea_perception.core.errors import needs_extra
from tea_perception.evaluation.any_model import AnyModel
from tea_perception.evaluation.judged import Judged
from tea_perception.labels.layouts import are_verdicts, read_to_score


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="a .safetensors from `train`")
    parser.add_argument("out", type=Path, metavar="OUT", help="ends in .onnx or .safetensors")
    choice = parser.add_mutually_exclusive_group().add_argument
    choice(
        "--data", type=Path, metavar="DIR", help="store the threshold of best F1 on its val split"
    )
    choice("--threshold", type=float, metavar="T", help="store this threshold")
    parser.add_argument(
        "--int8",
        type=Path,
        nargs="+",
        default=(),
        metavar="DIR",
        help="run in integers, for a CPU; these folders hold images like those that it will meet",
    )


def run(arguments: Namespace) -> None:
    with needs_extra("train", "exporting"):
        from tea_perception.evaluation import evaluate
        from tea_perception.training import export

    threshold = arguments.threshold
    if arguments.data:
        model = AnyModel(arguments.model)
        images = read_to_score(model.info, arguments.data, "val")
        if are_verdicts(images):
            threshold = Judged(model, images).best_threshold
        else:
            threshold = evaluate.evaluate_model(model, images)[0].best_threshold
    info = export.export(arguments.model, arguments.out, threshold, arguments.int8)
    print(f"wrote {arguments.out}, with threshold {info.threshold:g}")
