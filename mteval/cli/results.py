from mteval.cli.console import print_blocks, print_notes, print_result

__all__ = ["print_blocks", "print_notes", "print_result"]
