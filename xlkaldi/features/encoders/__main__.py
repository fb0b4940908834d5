"""Download an encoder ahead of time: `python -m xlkaldi.features.encoders [NAME] [--layer N]`."""

from argparse import ArgumentParser

from xlkaldi.features.request import DEFAULT_FEATURES, FeatureRequest
from xlkaldi.runtime.running import run


def main() -> None:
    parser = ArgumentParser("python -m xlkaldi.features.encoders", description="Download an encoder ahead of time.")
    parser.add_argument("name", nargs="?", help=f"a Hugging Face name; default: {DEFAULT_FEATURES}")
    parser.add_argument("--layer", type=int, help="default: as in training")
    arguments = parser.parse_args()
    print(f"{FeatureRequest(arguments.name, arguments.layer).resolve([])} is ready")


if __name__ == "__main__":
    run(main)
