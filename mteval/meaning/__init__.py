"""Open models that read what a translation means: its similarity to a reference, and contradiction of it."""
