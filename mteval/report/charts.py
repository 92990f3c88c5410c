from mteval.report.figures import Axis, axis_around

__all__ = ["Axis", "axis_around"]
