"""Random keys of every kind, read and assigned to, with gradients."""

import random

import pytest
from oracle.snippets import _run_real, agree, both_refuse


def _array(rng, length, shape):
    if not shape:
        return rng.randrange(-length, length)
    return [_array(rng, length, shape[1:]) for _ in range(shape[0])]


def _part(rng, sizes, common):
    """One part of a key, and how many dimensions it takes."""
    length, form = sizes[0], rng.random()
    if form < 0.3 or not length:
        start, stop = (rng.choice(["", "", rng.randint(-5, 5)]) for _ in range(2))
        return f"{start}:{stop}:{rng.choice(['', '', 2, 3])}", 1
    if form < 0.5:
        spelling = rng.choice(["{}", "{}", "np.int64({})", "torch.tensor({})"])
        return spelling.format(rng.randrange(-length, length)), 1
    if form < 0.62:
        return rng.choice(["None", "None", "None", "True", "False"]), 0
    if form < 0.88:
        shape = [rng.choice([size, size, 1]) for size in common[rng.randrange(len(common)) :]]
        spelling = rng.choice(["{}", "np.array({})", "torch.tensor({})", "torch.tensor({}).int()"])
        return spelling.format(_array(rng, length, shape)), 1
    rank = rng.randint(1, min(2, len(sizes)))
    spelling = rng.choice(["{}", "{}", "{}.numpy()", "{}.tolist()", "{}.to(torch.uint8)"])
    return spelling.format(f"(rand(*{sizes[:rank]}) > 0)"), rank


def _key(rng, shape):
    common = [rng.randint(1, 3) for _ in range(rng.randint(1, 2))]
    parts, sizes, ellipsis = [], list(shape), False
    while sizes and (not parts or rng.random() < 0.8):
        if not ellipsis and rng.random() < 0.15:
            part, used, ellipsis = "...", rng.randint(0, len(sizes)), True
        else:
            part, used = _part(rng, sizes, common)
        parts.append(part)
        del sizes[:used]
    return ", ".join(parts or [rng.choice(["...", "None", "()", "True"])])


def _program(rng, assign):
    shape = [
        rng.choice([1, 2, 3, 3, 4, 4, 4, 5, 5, 0]) for _ in range(rng.choice([0, 1, 2, 3, 3, 4]))
    ]
    grad = rng.random() < 0.5
    source = rng.choice(["w * 1", "(w * 1).permute(*[range(w.dim())[::-1]])"])
    convert = "" if grad else rng.choice(["", ".double()", ".half()", ".mul(9).long()", ".gt(0)"])
    lines = [
        f"w = rand(*{shape if source == 'w * 1' else shape[::-1]}, grad={grad})",
        f"z = ({source.replace('*[range(w.dim())[::-1]]', 'list(range(w.dim()))[::-1]')}){convert}",
        f"key = np.s_[{_key(rng, shape)}]",
        "r = z[key]",
    ]
    if assign:
        size = rng.choice(["r.shape", "r.shape", "r.shape[1:]", "()", "(1, *r.shape)"])
        lines.append(f"u = rand(*{size}, grad={grad or (not convert and rng.random() < 0.3)})")
        value = f"u{convert}"
        lines.append(rng.choice([f"z[key] = {value}"] * 3 + ["z[key] = 1", f"z[key] *= {value}"]))
        lines.append("r = z")
    else:  # a write shows whether the result shares memory
        lines += ["u = w", "r.detach().zero_()" if not grad else "pass"]
    lines.append("loss = (r * rand(*r.shape)).sum()")
    lines.append("loss.backward() if loss.requires_grad else None")
    lines.append("r, z, [torch.zeros_like(n) if n.grad is None else n.grad for n in (w, u)]")
    return "\n".join(lines)


@pytest.mark.parametrize("assign", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_any_key_reads_and_writes_what_it_does_in_torch(seed, assign):
    rng, compared = random.Random(seed), 0
    for _ in range(100):
        program = _program(rng, assign)
        print(program, end="\n\n")
        try:
            _run_real(program)
        except IndexError:
            if "..." not in program:  # after it, torch miscounts masks that are not tensors
                both_refuse(program)
        except RuntimeError:  # such as a value that cannot be broadcast
            continue
        else:
            agree(program)
            compared += 1
    assert compared > 60
