"""Random chains of views and in-place writes: every tensor involved, and the gradients."""

import random

import pytest
import torch
from oracle.snippets import _run_real, agree

# What is a view of `{}` in torch, and what is a copy.
DERIVED = """
    {}[0] | {}[-1] | {}[1:] | {}[..., :2] | {}[..., 1::2] | {}[:, 1] | {}[None] | {}[...] | {}.view(-1)
    {}.reshape(2, -1) | {}.flatten() | {}.ravel() | {}.transpose(0, -1) | {}.movedim(0, -1) | {}.mT
    {}.squeeze() | {}.unsqueeze(1) | {}.unflatten(-1, (2, -1)) | {}.narrow(-1, 1, 2) | {}.select(-1, 0)
    {}.diagonal(1) | {}.unfold(-1, 2, 2) | {}.expand(1, *{}.shape) | {}.contiguous() | {}.detach()
    {}.chunk(2, -1)[1] | {}.unbind(0)[0] | {}.tensor_split(2)[0] | {}.expand(2, *{}.shape)[1]
    {}.clone() | {}[[0]] | {}.flip(0) | {}.repeat(*[1] * {}.dim()) | torch.cat([{}]) | {}.roll(0)
    torch.stack([{}]) | {}.masked_fill({} > 9, 0) | torch.view_as_complex({}[..., :2]).imag
"""
WRITES = """
    {}.mul_(u) | {}.add_(u) | {}.copy_(u) | {}.copy_(u.detach()) | {}.zero_() | {}.fill_(u.sum())
    {}.masked_fill_(u > 0, 2) | {}.sin_() | {}.mul_(3) | {} += u | {} -= 1 | {} *= u.detach()
    {}[0] = u[0] | {}[..., -1] = 5 | {}[0][1] = u.mean() | {}[u > 0] = 0 | {}[[0]] = u[-1] | {}[0] += u[0]
    {}.index_add_(0, torch.tensor([0]), u[:1]) | {}.scatter_(0, (u < -9).long()[:1], u) | {}.tril_()
    {}.transpose_(0, -1) | {}.unsqueeze_(0) | {}.squeeze_() | {}.fill_diagonal_(7) | {}[0] = {}[-1] * 2
"""


def _choices(text):
    return [item.strip() for line in text.strip().splitlines() for item in line.split("|")]


def _program(rng):
    grad = rng.random() < 0.7
    start = rng.choice(["2, 3, 4", "2, 3, 4", "4, 4", "4, 6", "6", "1", ""])
    start = f"rand(*[{start}], grad={grad and rng.random() < 0.7})"
    lines, names = [f"leaves = [{start}]", "t0 = leaves[0] * 1"], ["t0"]
    scope = {"torch": torch, "rand": lambda *shape, grad=False: torch.randn(shape)}
    exec("\n".join(lines), scope)
    for _ in range(rng.randint(3, 10)):
        name, new = rng.choice(names), f"t{len(names)}"
        if rng.random() < 0.55:
            step = [f"{new} = {rng.choice(_choices(DERIVED)).replace('{}', name)}"]
        else:
            step = [
                f"u = rand(*{name}.shape, grad={grad and rng.random() < 0.7}); leaves.append(u)",
                rng.choice(_choices(WRITES)).replace("{}", name),
            ]
        try:
            exec("\n".join(step), scope)
        except (RuntimeError, IndexError, TypeError):  # it does not suit this shape
            continue
        lines += step
        names += [new] * (new in scope)
    used = ", ".join(rng.sample(names, rng.randint(1, len(names))))
    lines.append(f"loss = sum((n * rand(*n.shape)).sum() for n in [{used}])")
    lines.append("loss.backward() if loss.requires_grad else None")
    grads = "[torch.zeros_like(n) if n.grad is None else n.grad for n in leaves]"
    return "\n".join([*lines, f"{', '.join(names)}, {grads}"])


@pytest.mark.parametrize("seed", range(6))
def test_writes_reach_every_alias_and_gradients_follow(seed):
    rng, compared = random.Random(seed), 0
    for _ in range(100):
        program = _program(rng)
        print(program, end="\n\n")
        try:
            _run_real(program)
        except RuntimeError:  # such as a write to one of the views that chunk returns
            continue
        agree(program)
        compared += 1
    assert compared > 60


@pytest.mark.parametrize("base", ["rand(12, 12)", "rand(12, 12).T", "rand(12, 3, 4)"])
def test_views_that_come_and_go_between_writes_all_follow(base):
    lines = [
        f"table, kept = {base}, []",
        "u = rand(*table.shape, grad=True)",
        "for at in range(36):",
        "    row, across = at % 12, table.view(-1) if table.is_contiguous() else table.T",
        "    kept += [table[row], table[:, at % 3], table[row:, 1:], across[row : at + 2]]",
        "    del kept[at]",
        "    table[5 * at % 12] = u[row] * (at + 1)",
        "    table[row:, at % 3] += u[row:, 0]",
        "loss = sum((view * rand(*view.shape)).sum() for view in kept)",
        "table, torch.autograd.grad(loss, u)",
    ]
    agree("\n".join(lines))
