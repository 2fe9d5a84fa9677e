"""The command line: `python3 -m nodelab check`."""

import argparse
import sys

from . import requirements
from .errors import LabError


def main() -> int:
    parser = argparse.ArgumentParser(prog="nodelab")
    parser.add_argument("action", choices=["check"])
    parser.parse_args()
    try:
        requirements.check()
    except LabError as error:
        print(error)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
