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
    assert "logits [B, 10] float32" in output
    assert "scores [B, 8, L, L] float32" in output
    assert "residual [B, L, 512] float32" in output
    assert "rows [B*L, 1000] float32" in output
    assert "ValueError: add(): cannot broadcast [B, L, 512] with [L, B, 512]" in output
