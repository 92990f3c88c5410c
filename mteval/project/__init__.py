"""A project with its nightly job, history and baselines, and the same work on plain files and lists."""
