"""What each library's API means in each version: models and API snapshots."""
