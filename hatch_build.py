"""Derive the screen's indexes from the packs and snapshots whenever the package is built."""

import subprocess
import sys

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class ScreenIndexes(BuildHookInterface):
    def initialize(self, version, build_data):
        subprocess.run([sys.executable, "-m", "codemods.matching.screen_rules"], cwd=self.root, check=True)
