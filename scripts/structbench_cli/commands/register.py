import argparse

from ..terminal import show


def configure(parser: argparse.ArgumentParser) -> None:
    pass


def main(args: argparse.Namespace) -> int:
    from structbench.integrations.evaluate_cache import register

    show(f'evaluate.load("structbench") now works from any folder. To undo this, remove {register().parent}')
    return 0
