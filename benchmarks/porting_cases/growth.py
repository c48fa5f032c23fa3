"""The operations of the growth sweep. `a`, `b` and `c` are the axes that it grows, one at a time.

`t(*shape)` makes a tensor of the dtype under test, which requires a gradient in the backward pass.
"""

# Each setup, and the statements that follow it.
_TABLE = {
    "x, y = t(a, b), t(a, b)": """
        x + y; x * 2; x / y; x ** y; x % y; x // y; x > y; x & y; torch.maximum(x, y); x.lerp(y, 0.5)
        x + y[0]; x * y[:, :1]; x.T + y.T; torch.where(x > y, x, y); x.clamp(0, 1); x.masked_fill(x > y, 0)
        x.exp(); x.log(); x.abs(); x.tanh(); x.erf(); x.lgamma(); x.round(); x.isnan(); x.atan2(y)
        F.relu(x); F.gelu(x); F.silu(x); F.elu(x); F.softplus(x); F.prelu(x, y[0]); F.dropout(x)
        x.sum(); x.sum(0); x.mean(1); x.prod(1); x.amax(0); x.max(1); x.argmax(0); x.any(1); x.var(1)
        x.norm(dim=1); x.logsumexp(1); x.softmax(1); x.softmax(0); x.log_softmax(1); x.log_softmax(0)
        x.cumsum(1); x.cumprod(1); x.cummax(1); x.logcumsumexp(1); x.diff()
        x.sort(1); x.topk(2); x.kthvalue(2); x.median(); x.median(1); x.mode(1); x.quantile(0.3, 1)
        x.unique(return_inverse=True); x.unique(dim=0); x.unique_consecutive(); x.nonzero(); x.histc()
        torch.isin(x, y); torch.searchsorted(x, y); x.equal(y)
        x.clone(); x.double(); x.T.contiguous(); x.T.reshape(-1); x.flip(1); x.roll(1, 1); x.repeat(2, 2)
        x.repeat_interleave(2, 1); x.tril(); x.diagonal(); x.unfold(1, 2, 1); x.expand(3, a, b)
        torch.cat([x, y], 1); torch.stack([x, y], 1); x.chunk(2, 1); torch.stack(x.unbind(0))
        x.view(-1); x.T; x.detach(); x[1]; x[:, 1]; x[1, 1].item(); x[1, :2].tolist(); repr(x)
        x[x > y]; x.masked_scatter(x > y, y); x.to_sparse().to_dense()
        F.layer_norm(x, (b,)); F.rms_norm(x, (b,)); F.normalize(x); F.cosine_similarity(x, y)
        F.mse_loss(x, y); F.smooth_l1_loss(x, y); F.kl_div(x, y); F.binary_cross_entropy_with_logits(x, y)
        torch.fft.rfft(x).abs(); torch.fft.fft2(x).real; torch.linalg.svdvals(x); torch.linalg.qr(x)
        torch.rand_like(x); torch.randn_like(x); torch.zeros_like(x); x.multinomial(2); x.bernoulli()
    """,
    "x, i, rows = t(a, b), torch.arange(3), t(3, b); index = i[:, None].repeat(1, b)": """
        x[i]; x[:, i]; x[i, i]; x.T[i]; x[::2][i]; x.index_select(0, i); x.gather(0, index); x.take(i)
        F.embedding(i, x); F.embedding(i, x, padding_idx=0); F.embedding_bag(i[None], x)
        x[i] = rows; x[1] = rows[0]; x[1].add_(rows[0]); x.index_put_((i,), rows, accumulate=True)
        x.index_copy_(0, i, rows); x.index_add_(0, i, rows); x.index_fill_(0, i, 1)
        x.scatter_(0, index, rows); x.scatter_add_(0, index, rows)
    """,
    "x, source, i, index = t(a, b), t(c, b), randint(a, c), randint(a, c, b)": """
        x[i]; x.gather(0, index); x.index_add(0, i, source); x.scatter_add(0, index, source)
        x.scatter_reduce(0, index, source, 'amax'); x.scatter_reduce(0, index, source, 'prod')
        F.embedding(i, x); F.embedding_bag(i, x, torch.arange(0, c, 2), mode='max'); i.bincount()
    """,
    "x, labels = t(a, b), randint(b, a)": """
        F.cross_entropy(x, labels); F.cross_entropy(x, labels, label_smoothing=0.1)
        F.nll_loss(x, labels); F.multi_margin_loss(x, labels); F.one_hot(labels, b)
    """,
    "x, y = t(a, b), t(c, b)": """
        x @ y.T; F.linear(x, y); x[:, None] @ y.T[None]; torch.einsum('ab,cb->ac', x, y)
        torch.cdist(x, y); x @ y[0]; torch.outer(x[0], y[:, 0])
    """,
    "x = t(a, a) + a * torch.eye(a, dtype=dtype)": """
        x.inverse(); x.slogdet(); torch.linalg.solve(x, x); torch.linalg.eigh(x)
        torch.linalg.cholesky(x @ x.T); torch.linalg.matrix_exp(x / a)
    """,
    "x, w = t(a, b, c, 6), t(4, b, 3, 3)": """
        F.conv2d(x, w, padding=1); F.conv2d(x, w.transpose(0, 1)[:, :1], groups=b)
        F.conv_transpose2d(x, w.transpose(0, 1), stride=2); F.conv1d(x[..., 0], w[..., 0])
        F.conv3d(x[:, :, None], w[:, :, None]); F.unfold(x, 2); F.pixel_unshuffle(x, 2)
        F.max_pool2d(x, 2); F.avg_pool2d(x, 3, 1, 1); F.adaptive_avg_pool2d(x, 4); F.adaptive_max_pool2d(x, 4)
        F.batch_norm(x, None, None, training=True); F.group_norm(x, 2); F.instance_norm(x)
        F.interpolate(x, scale_factor=2); F.interpolate(x, scale_factor=2, mode='bilinear')
        F.interpolate(x, scale_factor=0.5, mode='bicubic', antialias=True)
        F.pad(x, (1, 1, 1, 1)); F.pad(x, (1, 1, 1, 1), 'reflect')
        F.grid_sample(x, x[:, 0, :, :4].reshape(a, c, 2, 2))
    """,
    "q = t(a, 1, b, c)": "F.scaled_dot_product_attention(q, q, q, is_causal=True)",
    "x, layer = t(a, b, c), nn.LSTM(c, 4).to(dtype)": "layer(x)[0]",
    "x, layer = t(a, b, c), nn.GRU(c, 4).to(dtype)": "layer(x)[0]",
    "x, labels = t(a, b, c), randint(c - 1, b, 2) + 1": "F.ctc_loss(x, labels, [a] * b, [2] * b)",
    "x = t(a, 4)": "write_rows(x)",
}

CASES = [
    f"{setup} | {statement}"
    for setup, statements in _TABLE.items()
    for line in statements.strip().splitlines()
    for statement in line.strip().split("; ")
]
