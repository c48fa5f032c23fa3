from pathlib import Path

from support.isolated import run_isolated

EXAMPLE = Path(__file__).parents[2] / "examples" / "trace_shapes.py"


def test_the_example_traces_both_models_with_no_framework():
    code = f"""
        import runpy, sys
        sys.modules["torch"] = sys.modules["paddle"] = None
        runpy.run_path({str(EXAMPLE)!r}, run_name="__main__")
    """
    output = " ".join(run_isolated(code).split())
    assert "logits [-1, 10] float32" in output
    assert "scores [-1, 8, 128, 128] float32" in output
    assert "residual [-1, 128, 512] float32" in output
    assert "ValueError: matmul(): cannot multiply [-1, 800] by [1152, 10]: axis 1" in output
