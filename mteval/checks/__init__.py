"""Checks: rules that find a fault in one segment, which a corpus score would not show."""
