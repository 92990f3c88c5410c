"""The project, the nightly pipeline, run files, baselines and the cache."""
