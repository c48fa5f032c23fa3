"""The stated limits, under a cap on memory and time."""

from support.isolated import run_isolated


def test_an_oversized_signature_is_refused():
    run_isolated(
        """
        from tensorcompat import DeclarationError, accepts

        for text, says in [
            ("a, " * 10_000_000, "65536 characters"),
            ("a=" + "(" * 30_000 + ")" * 30_000, "over 1024 characters"),
            ("a=" + "-" * 1_000 + "1", "not a literal"),
            ("a=" + "[" * 500 + "]" * 500, "not a literal"),
            ("a=" + "1+" * 500 + "1", "not a literal"),
            ("a='" + "\\\\'" * 30_000, "stray"),
        ]:
            try:
                accepts(text)
            except DeclarationError as error:
                assert says in str(error) and len(str(error)) < 1_500, str(error)[:200]
            else:
                raise AssertionError(text[:20])
        """,
        seconds=30,
        megabytes=128,
    )


def test_the_longest_signature_and_very_long_calls_work():
    run_isolated(
        """
        from tensorcompat import accepts

        count = 5_000
        native = eval(f"lambda {', '.join(f'p{i}' for i in range(count))}: p0")
        text = ", ".join(f"a{i}: int" for i in reversed(range(count)))
        f = accepts(text, **{f"p{i}": f"a{i}" for i in range(count)})(native)
        assert f(*range(count)) == count - 1
        assert f(**{f"a{i}": i for i in range(count)}) == 0
        try:
            f(unknown=1)
        except TypeError as error:
            assert "'unknown'" in str(error)

        ones = accepts("*size: Dim", shape="size")(lambda shape, **options: (shape, options))
        assert ones(*range(500_000))[0] == list(range(500_000))
        options = {f"k{i}": i for i in range(50_000)}
        assert ones(1, **options) == ([1], options)
        """,
        seconds=60,
        megabytes=256,
    )


def test_memory_is_bounded_however_many_shapes_an_adapter_sees():
    run_isolated("""
        import gc, sys
        from tensorcompat import accepts

        f = accepts(x="input")(lambda x, **options: x)

        def blocks_after(start):
            for i in range(start, start + 4_000):
                assert f(input=i, **{f"k{i}": 0}) == f._twin(input=i, **{f"k{i}": 0}) == i
            gc.collect()
            return sys.getallocatedblocks(), len(gc.get_referents(f))

        (before, _), (after, plans) = blocks_after(0), blocks_after(4_000)
        assert after - before < 4_000 and plans < 520, (before, after, plans)
    """)
