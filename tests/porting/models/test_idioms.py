"""Lines that model files use on their modules, outside any forward pass."""

from oracle.snippets import snippet_test

NET = """
import copy, functools, inspect, io, itertools, math, typing
m = nn.Sequential(nn.Conv2d(4, 2, 3), nn.BatchNorm2d(2), nn.ReLU(True), nn.Flatten(2), nn.Linear(16, 3))
m.load_state_dict({name: rand(*w.shape).abs().to(w.dtype) for name, w in m.state_dict().items()})
conv, norm, _, _, fc = m
"""

IDIOMS = """
sum(w.numel() for w in m.parameters() if w.requires_grad), sum(np.prod(w.size()) for w in m.parameters())
next(m.parameters()).device, next(m.parameters()).dtype, next(m.parameters()).is_cuda, fc.weight.T.shape
type(fc) == nn.Linear, type(fc).__name__, isinstance(m, torch.nn.modules.Module), issubclass(nn.LSTM, nn.RNNBase)
type(fc.weight) is nn.Parameter or isinstance(fc.weight, nn.parameter.Parameter), torch.is_tensor(fc.weight)
len(set(m.parameters()) - {fc.weight}), {fc.weight: 1}[fc.weight], any(w is fc.bias for w in m.parameters())
state = m.state_dict(); state["4.weight"].copy_(rand(16, 3).t()); state["4.bias"][:] = 1; m(t)
fc.weight.data = rand(16, 3).t(); m(t).sum().backward(); torch.optim.SGD(m.parameters(), 0.01).step(); fc.weight
fc.weight = nn.Parameter(rand(16, 3).t()); m(t).sum().backward(); torch.optim.Adam([fc.weight]).step(); fc.weight
fc.weight = nn.Parameter(fc.weight[:2].clone()); fc.bias = nn.Parameter(fc.bias.data[1:]); m(t).sum().backward(); fc.bias.grad
fc.weight.data[1].zero_(); fc.bias.data[:2] += 1; conv.weight.data *= 0.5; conv.bias.data.clamp_(-0.1, 0.1); m(t)
fc.bias.data = F.pad(fc.bias.data, (0, 2)); fc.weight.data = torch.cat([fc.weight.data, rand(2, 16)]); m(t).sum().backward(); fc.weight.grad
m(t).sum().backward(); [w.data.add_(w.grad.data, alpha=-0.1) for w in m.parameters()]; [w.grad.data.zero_() for w in m.parameters()]; m(t).sum().backward(); fc.weight.grad
ema = copy.deepcopy(m).eval().requires_grad_(False); m(t); [a.copy_(a * 0.5 + c * 0.5) for a, c in zip(ema.state_dict().values(), m.state_dict().values())]; ema(t)
m(t).sum().backward(); twin = copy.deepcopy(m); twin[0].weight.grad, twin(t).sum().backward(), twin[0].weight.grad
fc.weight.note = 1; copy.deepcopy(fc).weight.requires_grad, copy.copy(fc).weight is fc.weight
fc.weight[0].detach().fill_(2); fc.weight.view(-1)[:3].sum().backward(); copy.deepcopy(m)(t)
[setattr(w, "requires_grad", False) for w in m[:2].parameters()]; m(t).sum().backward(); conv.weight.grad, fc.weight.grad
norm.eval(); m(t).sum().backward(); norm.running_mean, norm.weight.grad, conv.weight.grad
norm.running_mean = norm.running_mean * 2; norm.running_var += 1; m.eval()(t), m.state_dict()
setattr(m, "2", nn.Tanh()); m._modules["1"] = nn.Identity(); nn.Sequential(*list(m.children())[:-1])(t)
file = io.BytesIO(); torch.save(m.state_dict(), file); file.seek(0); m.load_state_dict(torch.load(file, map_location="cpu")), m(t)
seen = {}; m[2].register_forward_hook(lambda _, a, out: seen.update(out=out) or out.retain_grad()); m(t).sum().backward(); seen["out"].grad
seen = []; fc.weight.register_hook(lambda grad: grad * 0); conv.register_full_backward_hook(lambda _, a, c: seen.append(c)); m(t).sum().backward(); fc.weight.grad, seen
list(inspect.signature(fc.forward).parameters), list(inspect.signature(nn.Linear).parameters), typing.Optional[nn.Module] is None
m.forward = functools.partial(torch.add, other=1); m(x), list(map(nn.Flatten(0), [x, y]))
functools.reduce(lambda value, layer: layer(value), m, t), len(list(itertools.chain(conv.parameters(), fc.parameters())))
m.to(memory_format=torch.channels_last)(t.to(memory_format=torch.channels_last)), m.to(torch.device("cpu"))(t)
m.double()(t.double()).sum().backward(); torch.optim.Adam([fc.weight]).step(); fc.weight, m.float()(t)
torch.jit.script(m)(t), nn.DataParallel(m).module is m
with torch.inference_mode(): result = m.eval()(t); result = result.argmax(-1), result.requires_grad
with torch.no_grad(): fc.weight.copy_(fc.weight * 2); fc.bias[0] = 1; conv.weight /= 2; result = fc.weight, conv.weight
with torch.autocast("cpu", enabled=False): result = m(t)
"""

test_idioms = snippet_test(
    [NET + line + "\nresult" * line.startswith("with") for line in IDIOMS.strip().splitlines()]
)
