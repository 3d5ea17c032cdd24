"""The stages joined: one program, one file, one run."""
