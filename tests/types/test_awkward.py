"""Python code that runs in the middle of a C call ends in a right answer or an exception."""

import gc
import operator
import weakref

import pytest
from support.isolated import run_isolated
from support.threads import run_on_threads
from tensorcompat import MetaTensor, Size


class Hook:
    """The integer 2, which runs `action` when it is read or compared."""

    def __init__(self, action):
        self.action = action

    def __index__(self):
        self.action()
        return 2

    def __eq__(self, other):
        return self.__index__() == other

    def __lt__(self, other):
        return self.__index__() < other


def holding(*items):
    size = Size()
    size += items
    return size


def fail():
    raise KeyError("from the hook")


READERS = {
    "construct": Size,
    "init": lambda items: Size(7).__init__(items),
    "numel": lambda items: holding(*items).numel(),
    "slice": lambda items: Size(1, 2, 3)[items[0] :],
    "repeat": lambda items: Size(1) * items[0],
    "equal": lambda items: holding(*items) == (2,),
    "order": lambda items: holding(*items) < (3,),
    "meta tensor": lambda items: MetaTensor(shape=items),
    "set_shape": lambda items: MetaTensor().set_shape(iter(items)),
}


@pytest.mark.parametrize("read", READERS.values(), ids=READERS)
def test_an_exception_passes_through(read):
    with pytest.raises(KeyError, match="from the hook"):
        read([Hook(fail)])


@pytest.mark.parametrize("read", READERS.values(), ids=READERS)
def test_endless_recursion_is_a_recursion_error(read):
    items = [Hook(lambda: read(items))]
    with pytest.raises(RecursionError):
        read(items)


@pytest.mark.parametrize("build", [Size, lambda items: MetaTensor(shape=items)])
def test_an_iterator_that_fails_halfway(build):
    with pytest.raises(KeyError, match="from the hook"):
        build(step or fail() for step in (1, 0))


@pytest.mark.parametrize("change", [list.clear, lambda size: size.extend(range(1000))])
def test_a_size_is_read_as_it_was_when_an_item_changes_it(change):
    def changing():
        size = holding(3, Hook(lambda: change(size)), 5)
        return size

    assert Size(changing()) == [3, 2, 5]
    assert changing().numel() == 30
    size = changing()
    size.__init__(size)
    assert size == [3, 2, 5]


@pytest.mark.parametrize("compare", [operator.eq, operator.ne, operator.lt])
@pytest.mark.parametrize("kind", [list, tuple])
def test_a_comparison_that_empties_the_size_answers_as_a_list_does(compare, kind):
    size, model = Size(), []
    size += [Hook(size.clear), 5]
    model += [Hook(model.clear), 5]
    assert compare(size, kind([2, 5])) is compare(model, [2, 5])


@pytest.mark.parametrize("derive", [Size, Size.copy, lambda s: s[1:], lambda s: s + s])
def test_a_finalizer_that_empties_the_size_while_a_result_is_allocated(derive):
    class Cycle:
        def __del__(self):
            size.clear()

    thresholds = gc.get_threshold()
    try:
        for threshold in range(1, 8):
            size = Size(range(1000, 1100))
            gc.collect(0)
            gc.set_threshold(threshold)
            cycle = Cycle()
            cycle.self = cycle
            del cycle
            assert set(derive(size)) <= set(range(1000, 1100))
    finally:
        gc.set_threshold(*thresholds)


def test_a_recycled_size_starts_empty_and_grows():
    for length in [*range(20), *range(20, -1, -1)]:
        size = Size(*range(length))
        size += range(length, 2 * length)
        assert size == list(range(2 * length)) and gc.is_tracked(size)


def test_a_slice_bound_that_empties_the_size():
    size = Size(range(100))
    assert size[Hook(size.clear) : 90] == []


def test_a_shape_that_shrinks_or_grows_while_it_is_read():
    shape = [3, Hook(lambda: shape.clear()), 5]
    assert MetaTensor(shape=shape).shape == [3, 2]
    shape.append(Hook(lambda: shape.append(shape[0])))
    with pytest.raises(ValueError, match="limit of 64"):
        MetaTensor(shape=shape)


def test_a_shape_that_changes_the_tensor_it_is_for():
    tensor = MetaTensor()
    tensor.set_shape([3, Hook(lambda: tensor.__init__("int8", range(64)))])
    assert tensor == MetaTensor("int8", [3, 2])


def test_new_without_init_gives_the_default():
    assert Size.__new__(Size).numel() == 1
    tensor = MetaTensor.__new__(MetaTensor)
    assert tensor == tensor.copy() == MetaTensor()
    assert repr(tensor) == repr(MetaTensor())


def test_a_subclass_that_skips_init_gets_the_default():
    class Lazy(MetaTensor):
        def __init__(self):
            pass

    assert Lazy() == MetaTensor()


@pytest.mark.parametrize("cls", [Size, MetaTensor])
def test_a_base_class_cannot_make_a_half_built_instance(cls):
    with pytest.raises(TypeError):
        object.__new__(cls)


def test_pybind11_cannot_make_a_half_built_instance():
    with pytest.raises(TypeError):
        MetaTensor.__base__.__new__(MetaTensor)


@pytest.mark.parametrize("name", ["__repr__", "__reduce__", "copy"])
def test_methods_refuse_an_object_that_only_claims_the_class(name):
    class Impostor:
        __class__ = MetaTensor

    with pytest.raises(TypeError):
        getattr(MetaTensor, name)(Impostor())


def test_keywords_may_be_str_subclasses():
    class Keyword(str):
        __hash__ = str.__hash__

        def __eq__(self, other):
            return False

    assert MetaTensor(**{Keyword("shape"): [2]}).shape == [2]
    with pytest.raises(TypeError, match="multiple values"):
        MetaTensor().set_shape(**{Keyword("shape"): [2], "shape": [3]})
    with pytest.raises(TypeError, match="unexpected keyword"):
        MetaTensor(**{"shape\0": [2]})


@pytest.mark.parametrize("base", [Size, MetaTensor])
def test_a_subclass_in_a_cycle_with_its_instance_is_collected(base):
    class Sub(base):
        pass

    Sub.instance = Sub()
    reference = weakref.ref(Sub)
    del Sub
    gc.collect()
    assert reference() is None


def test_a_size_that_holds_itself_prints_and_is_collected():
    size = Size()
    size.append(size)
    assert repr(size) == "tensorcompat.Size([tensorcompat.Size([...])])"
    size.append(Hook(None))
    reference = weakref.ref(size[1])
    del size
    gc.collect()
    assert reference() is None


def test_deep_nesting_does_not_overflow_the_stack():
    code = """
        from tensorcompat import Size

        class Sub(Size):
            pass

        for cls in (Size, Sub):
            nested = cls()
            for _ in range(200_000):
                nested, inner = cls(), nested
                nested.append(inner)
            try:
                repr(nested)
            except RecursionError:
                print("refused")
            del nested, inner
    """
    assert run_isolated(code).split() == ["refused"] * 2


def test_limits_are_refused_quickly():
    code = """
        import itertools
        from tensorcompat import MetaTensor, Size

        for call in (
            lambda: MetaTensor(shape=itertools.count()),
            lambda: MetaTensor().set_shape(range(10**18)),
            lambda: Size(itertools.repeat(1.5)),
            lambda: Size(range(10**12)),
            lambda: Size(1, 2) * 2**61,
        ):
            try:
                call()
            except Exception as error:
                print(type(error).__name__)
    """
    errors = run_isolated(code, megabytes=64).split()
    assert errors == ["ValueError", "ValueError", "TypeError", "MemoryError", "MemoryError"]


def test_eight_threads_on_one_size():
    size = Size(1, 1)

    def work(index):
        for _ in range(1000):
            size.__init__([1] * (index * 8 + 2))
            size.append(True)
            assert size.numel() == 1
            assert set(size[1:] + (1,) + size * 2 + Size(size)) == {1}
            assert (0,) < size < (2,)

    run_on_threads(work)


def test_eight_threads_on_one_meta_tensor():
    values = [MetaTensor(name, [rank] * rank) for name, rank in [("int8", 2), ("bool", 40)]]
    tensor = values[0].copy()

    def work(index):
        value = values[index % 2]
        for _ in range(1000):
            tensor.__init__(f"torch.{value.dtype}", value.shape)
            assert tensor.copy() in values
            assert tensor.shape in ([2] * 2, [40] * 40)

    run_on_threads(work)
