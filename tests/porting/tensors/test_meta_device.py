"""Tensors and modules with no data, against torch's meta device."""

import pytest
from oracle.snippets import both_refuse, run_ported, snippet_test

SETUP = """
import copy, io, pickle, warnings
def seen(*tensors):
    return [(z.shape, z.dtype, z.device, z.is_meta, z.requires_grad, z.is_leaf) for z in tensors]
def placed(*tensors):
    return [(z.shape, z.stride(), z.storage_offset(), z.is_contiguous()) for z in tensors]
def net():
    return nn.Sequential(nn.Conv2d(4, 2, 3), nn.BatchNorm2d(2), nn.Flatten(), nn.Linear(32, 3))
m, w = torch.empty(4, 6, device="meta"), torch.ones(6, device="meta", requires_grad=True)
"""


def cases(lines):
    return [SETUP + line.replace(" // ", "\n") for line in lines.strip().splitlines()]


test_tensors = snippet_test(
    cases("""
seen(torch.zeros(2, 0, device="meta"), torch.full((2,), 1, device="meta:0"), torch.eye(3, device="meta"))
seen(torch.tensor([[1, 2]], device="meta"), torch.arange(1, 9, 2.5, device="meta"), torch.linspace(0, 1, 5, device="meta"))
seen(torch.randn(2, 3, device="meta"), torch.randint(5, (2,), device="meta"), torch.randperm(4, device="meta"), torch.rand_like(m))
seen(m.new_ones(2), m.new(3), m.new_tensor([1]), torch.ones_like(m), torch.zeros_like(x, device="meta"))
seen(x.to("meta"), x.to("meta", torch.half), x.to(m), i.type_as(m), torch.as_tensor(np.ones(2), device="meta"))
with torch.device("meta"): made = torch.ones(2), torch.tensor(1), torch.as_tensor(x), x + 1, torch.ones(1, device="cpu"), torch.Tensor(2) // seen(*made, torch.ones(1))
with torch.device("meta"): drawn = torch.normal(0, 1, (2,)), torch.normal(0, 1, (2,), device="meta") // seen(*drawn)
with torch.device("meta"), torch.device("cpu"): inner = torch.ones(1) // seen(inner), torch.get_default_device()
torch.set_default_device("meta"); made = torch.ones(1); text = repr(made); torch.set_default_device(None); seen(made, torch.ones(1)), text
repr(m), repr(m.long()), repr(w), repr(nn.Parameter(w)), repr(m[0, 0]), f"{m[0, 0]}", m.type(), m.data_ptr(), len(m)
type(m) == torch.Tensor, type(m).__name__, isinstance(m, nn.Parameter), type(nn.Parameter(m)) == nn.Parameter
seen(m + w, m > w, (m * w).detach(), m + torch.tensor(1.0), m[j[0]], (m @ w).sum(), m.argmax(1))
placed(m.t(), m[1:, ::2], m.view(2, -1), m.t().reshape(-1), m[None].expand(3, -1, -1), m.t().view(2, 3, 4), *m.split(3, 1))
m.add_(w); m[0] = 1; m[:, 1].zero_(); m.copy_(x); m.normal_(); seen(m)
m[m > 0] = 1; m[m[:, 0] > 0] = w; m[:, m[0] > 0] = 2; seen(m)
(m * w).sum().backward(); seen(w.grad, *torch.autograd.grad((w * w).sum(), w, create_graph=True)), m.grad, w.grad_fn, (w * 2).grad_fn is None
m.t_().unsqueeze_(0); placed(m, torch.empty(0, device="meta").resize_(2, 3))
seen(torch.add(m, 1, out=torch.empty(0, device="meta")))
state = torch.get_rng_state(); torch.randn(9, device="meta"); m.uniform_(); torch.equal(state, torch.get_rng_state())
w.note = 1; twins = copy.deepcopy(w), copy.copy(w), pickle.loads(pickle.dumps(w)); seen(*twins), [twin.note for twin in twins]
kept = nn.Parameter(m); [(seen(z), isinstance(z, nn.Parameter)) for z in (copy.deepcopy(kept), pickle.loads(pickle.dumps(kept)))]
file = io.BytesIO(); torch.save([m, nn.Parameter(m), x], file); file.seek(0); seen(*torch.load(file, map_location="meta"))
kept = nn.Parameter(m); kept.data = m.half()[0]; seen(kept, kept.data), type(kept)(x, requires_grad=False)
class Tagged(nn.Parameter): pass // kept = Tagged(m); seen(kept), isinstance(copy.deepcopy(kept), Tagged), type(kept)(x).is_meta
""")
)

test_modules = snippet_test(
    cases(
        """
with torch.device("meta"): model = net() // seen(*model.state_dict().values(), model(t.to("meta")), model.eval()(t.to("meta")))
model = net().to("meta").half(); seen(*model.parameters(), *model.buffers(), *copy.deepcopy(model).parameters())
with torch.device("meta"): model = net() // model.to_empty(device="cpu").load_state_dict(state := net().state_dict()); seen(*model.parameters()), torch.equal(model[0].bias, state["0.bias"])
model, real = net().to("meta"), net(); model.load_state_dict(real.state_dict(), assign=True); seen(*model.parameters()), torch.equal(model(t), real(t))
model = nn.Linear(2, 2, device="meta") // with warnings.catch_warnings(record=True, action="always") as heard: model.load_state_dict(nn.Linear(2, 2).state_dict()) // seen(model.weight), len(heard)
with torch.device("meta"): model = net() // step = torch.optim.SGD(model.parameters(), 0.1, 0.9); model(t.to("meta")).sum().backward(); nn.utils.clip_grad_norm_(model.parameters(), 1); step.step(); seen(*(z.grad for z in model.parameters()))
seen(*nn.utils.skip_init(nn.Linear, 2, 3).parameters())
with torch.device("meta"): model = nn.Transformer(6, 2, 1, 1, 8) // seen(model(m[None], m[None]))
with torch.device("meta"): model = nn.LSTM(6, 3, 2, bidirectional=True) // output, state = model(m); seen(output, *state)
""".replace(', action="always") as heard:', ') as heard: warnings.simplefilter("always");')
    )
)

test_refusals = snippet_test(
    cases("""
m[0, 0].item()
m.tolist()
m.numpy()
bool(m[0, 0])
float(m[0, 0])
m.cpu()
x.copy_(m)
m + x
torch.cat([m, x])
m.nonzero()
m[m > 0]
m.unique()
m @ m
m[:, :3].view(-1)
w.add_(1)
nn.Parameter(x).data = m; 0
nn.Parameter(m).data = x; 0
nn.Linear(2, 2, device="meta").to("cpu")
"""),
    check=both_refuse,
)


def test_a_module_too_large_for_any_memory_is_built():
    code = 'nn.Linear(2**20, 2**20, device="meta").weight.numel()'
    assert run_ported(code)["value"] == 2**40


def test_an_operation_that_needs_the_value_of_a_named_size_says_so():
    with pytest.raises(NotImplementedError, match="named sizes"):
        run_ported('from tensorcompat import Dim; torch.ones(Dim("B"), device="meta").unbind()')
