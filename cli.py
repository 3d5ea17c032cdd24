"""Run `codemods` from a checkout: `python cli.py check .`."""

from codemods.commands import main

if __name__ == "__main__":
    main()
