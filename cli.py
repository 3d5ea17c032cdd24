"""Run `codemods` from a checkout: `python cli.py check .`."""

from codemods.commands import launch

if __name__ == "__main__":
    launch()
