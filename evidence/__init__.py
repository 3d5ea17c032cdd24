"""Checks of the models, the verifier and the packs against the real libraries. Not part of the wheel."""
