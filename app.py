"""Starts the app: `python app.py`, with the options of `covfuse --help`. A Space runs this file."""

import sys

from covfuse.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
