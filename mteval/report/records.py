from mteval.report.verdict_json import ComparisonResult, comparison_result, header_json

__all__ = ["ComparisonResult", "comparison_result", "header_json"]
