"""The `cldoctor` command, which hands its process over to the real program."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    # Python ignores these, and the commands that cldoctor runs would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    program = Path(__file__).with_name("bin") / "cldoctor"
    os.execv(program, [str(program), *sys.argv[1:]])
