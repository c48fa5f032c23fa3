import pytest
from oracle.snippets import agree, both_refuse, snippet_test


@pytest.mark.parametrize(
    "layer",
    [
        "nn.BatchNorm2d(4)",
        "nn.BatchNorm2d(4, momentum=None)",
        "nn.BatchNorm2d(4, 0.1, 0.5, affine=False)",
        "nn.BatchNorm2d(4, track_running_stats=False, bias=False)",
        "nn.BatchNorm2d(4).requires_grad_(False)",
        "nn.InstanceNorm2d(4, affine=True, track_running_stats=True)",
        "nn.InstanceNorm2d(4, momentum=None, track_running_stats=True)",
        "nn.SyncBatchNorm(4, momentum=0.3)",
        "nn.SyncBatchNorm.convert_sync_batchnorm(nn.Sequential(nn.BatchNorm2d(4, momentum=0.3)))",
    ],
)
def test_running_statistics_over_several_batches(layer):
    agree(f"""
        m, z = {layer}, rand(2, 4, 6, 6, grad=True)
        held = list(m.buffers())
        outs = [m(z * 2 + 1), m(z[:1, :, :2] - 3), m(t), m.eval()(z)]
        sum((out * rand(*out.shape)).sum() for out in outs).backward()
        repr(m), outs, held, dict(m.state_dict()), z.grad, [w.grad for w in m.parameters()]
    """)


@pytest.mark.parametrize(
    "call", ["layer_norm(z, [6], w, c)", "batch_norm(z, None, None, w, c, True)"]
)
@pytest.mark.parametrize("asked", "zwc")
def test_one_gradient_alone(call, asked):
    agree(f"""
        z, w, c = rand(4, 6, grad=True), rand(6, grad=True), rand(6, grad=True)
        some = torch.autograd.grad(F.{call}, {asked}, y)
        for tensor in (z, w, c):
            tensor.requires_grad_(tensor is {asked})
        F.{call}.backward(y)
        some, {asked}.grad
    """)


test_spellings = snippet_test("""
    torch.batch_norm(x, v, None, p[0], p[1], True, 0.2, 1e-5, False)
    F.batch_norm(t, p[:, 0], p[:, 1], training=True)
    torch.instance_norm(t, v[:4], None, None, None, True, 0.1, 1e-5, False)
    torch.layer_norm(x, [6], v, eps=0.1), torch.group_norm(t, 2, bias=v[:4]), torch.rms_norm(x, [6])
    F.layer_norm(t, t.shape[1:]), F.layer_norm(x + 100, (6,)), nn.LayerNorm(np.int64(6))(x)
    F.group_norm(t, 2, torch.zeros(4), v[:4]), nn.BatchNorm1d(6)(x[:0])
    (m := nn.modules.batchnorm._BatchNorm(3, 0.1)).state_dict(), isinstance(m, nn.modules.batchnorm._NormBase)
    isinstance(m := nn.InstanceNorm1d(3), nn.modules.instancenorm._InstanceNorm), m(x)
    (m := nn.BatchNorm1d(6)).load_state_dict(dict.fromkeys(list(m.state_dict())[:4], v)).missing_keys
    (m := nn.BatchNorm1d(6))(x), m.reset_running_stats(), m.state_dict()
    """)

test_bad_calls_are_refused = snippet_test(
    """
    nn.BatchNorm1d(6)(x[:1])
    nn.BatchNorm2d(6)(x)
    nn.BatchNorm2d(6)(t)
    nn.BatchNorm1d(6)(d)
    nn.BatchNorm1d(6)(i)
    F.batch_norm(x, None, None)
    nn.InstanceNorm2d(3, affine=True)(t)
    F.instance_norm(t[:, :, :1, :1])
    nn.LayerNorm(4)(x)
    F.layer_norm(x, [6], v[:3])
    nn.GroupNorm(3, 4)
    F.group_norm(t, 3)
    """,
    check=both_refuse,
)
