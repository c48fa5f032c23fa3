"""How each stored sample was made, and how to use it. This file runs on torch and on the port.

`CASES` maps a name to a function that makes an object, and one that puts the object to work. A
recipe must not change once its sample is stored, and its object must name nothing in this file.
"""

import functools
import re

import numpy as np
import torch
from torch import distributions, nn, optim
from torch.distributions import constraints
from torch.nn import functional as F
from torch.optim import lr_scheduler
from torch.utils import data

CASES = {}


def rand(*shape, seed=0):
    """Numbers between 0.1 and 0.9 that are the same on both sides."""
    values = np.random.default_rng([seed, *shape]).uniform(0.1, 0.9, shape)
    return torch.from_numpy(np.asarray(values, "float32"))


def noise(*shape):
    return rand(*shape, seed=99) * 4 - 2


def labels(*values):
    return torch.tensor(values)


def filled(layer):
    with torch.no_grad():
        for seed, (name, tensor) in enumerate(sorted(layer.state_dict(keep_vars=True).items())):
            if tensor.is_floating_point():
                tensor.copy_(rand(*tensor.shape, seed=seed) - 0.4 * ("var" not in name))
    return layer


def evaluate(code, **names):
    modules = (torch, constraints, data, lr_scheduler, optim, distributions, nn)
    used = set(re.findall(r"\b[A-Z]\w+", code))
    classes = {name: getattr(m, name) for m in modules for name in used if hasattr(m, name)}
    return eval(code, {**classes, **globals(), "F": F, "partial": functools.partial, **names})


def add(group, table, make, use):
    """Each line is `recipe; recipe => arguments`. `N` in a name stands for 1, 2 and 3 dimensions."""
    for line in filter(None, map(str.strip, table.splitlines())):
        codes, _, arguments = line.partition(" => ")
        for rank in (1, 2, 3) if "Nd(" in codes else (0,):
            for code in codes.replace("Nd(", f"{rank}d(").split("; "):
                given = "[" + arguments.replace("IMAGE", f"noise(2, 2, *[4] * {rank})") + "]"
                CASES[f"{group} {code}"] = (
                    lambda code=code: make(evaluate(code)),
                    lambda it, given=given: use(it, *evaluate(given, it=it)),
                )


def call_layer(layer, *arguments):
    result = layer.eval()(*arguments)
    first = result[0] if isinstance(result, tuple) else result
    if first.requires_grad:
        (first * rand(*first.shape)).sum().backward()
    gradients = {name: weight.grad for name, weight in layer.named_parameters()}
    return repr(layer), result, dict(layer.state_dict()), gradients


def pooled(rank):
    return getattr(F, f"max_pool{rank}d")(noise(2, 2, *[4] * rank), 2, return_indices=True)


LAYERS = """
    CELU(0.5); ELU(0.5); GELU(); GELU('tanh'); GLU(); Hardshrink(0.3); Hardsigmoid(); Hardswish() => noise(3, 4)
    Hardtanh(-0.5, 0.7); LeakyReLU(0.2); LogSigmoid(); LogSoftmax(1); Mish(); PReLU(4); RReLU() => noise(3, 4)
    ReLU(); ReLU6(); SELU(); SiLU(); Sigmoid(); Softmax(0); Softmin(1); Softplus(2); Softshrink(0.2) => noise(3, 4)
    Softsign(); Tanh(); Tanhshrink(); Threshold(0.1, 3); Identity(); Flatten(0); Unflatten(1, (2, 2)) => noise(3, 4)
    Dropout(0.3); AlphaDropout(0.3); FeatureAlphaDropout(0.3); LayerNorm(4); RMSNorm(4); SyncBatchNorm(4) => noise(3, 4)
    Linear(4, 2); Linear(4, 2, bias=False); nn.modules.linear.NonDynamicallyQuantizableLinear(4, 2) => noise(3, 4)
    Sequential(Linear(4, 3), ReLU(), Linear(3, 2)); DataParallel(Linear(4, 2)); Linear(4, 2).requires_grad_(False) => noise(3, 4)
    nn.utils.weight_norm(Linear(4, 2)); nn.utils.spectral_norm(Linear(4, 2)) => noise(3, 4)
    Linear(4, 2).double() => noise(3, 4).double()
    Bilinear(4, 4, 2); CosineSimilarity(); PairwiseDistance(3) => noise(3, 4), rand(3, 4)
    AdaptiveAvgPoolNd(3); AdaptiveMaxPoolNd(3); AvgPoolNd(2); MaxPoolNd(2); LPPoolNd(2, 2); DropoutNd(0.3) => IMAGE
    BatchNormNd(2); InstanceNormNd(2, affine=True, track_running_stats=True) => IMAGE
    ConvNd(2, 2, 2); ConvNd(2, 2, 3, padding='same', padding_mode='reflect', groups=2); ConvTransposeNd(2, 1, 2, 2) => IMAGE
    CircularPadNd(1); ConstantPadNd(1, 2.5); ReflectionPadNd(1); ReplicationPadNd(1); ZeroPadNd(1) => IMAGE
    MaxUnpool1d(2) => *pooled(1)
    MaxUnpool2d(2) => *pooled(2)
    MaxUnpool3d(2) => *pooled(3)
    FractionalMaxPool2d(2, 2, _random_samples=rand(2, 2, 2)) => noise(2, 2, 5, 5)
    FractionalMaxPool3d(2, 2, _random_samples=rand(2, 2, 3)) => noise(2, 2, 5, 5, 5)
    ChannelShuffle(2); PixelShuffle(2); PixelUnshuffle(2); GroupNorm(2, 4); LocalResponseNorm(2); Softmax2d() => noise(1, 4, 4, 4)
    Unfold(2); Upsample(5, mode='bicubic'); UpsamplingBilinear2d(5); UpsamplingNearest2d(scale_factor=2) => noise(1, 4, 4, 4)
    Fold(3, 2) => noise(1, 4, 4)
    Embedding(5, 3, padding_idx=0); EmbeddingBag(5, 3) => labels([0, 2], [4, 2])
    RNN(4, 3); GRU(4, 3, 2, batch_first=True); LSTM(4, 3, 2, bidirectional=True, proj_size=2); LSTM(4, 3) => noise(3, 2, 4)
    RNNCell(4, 3, nonlinearity='relu'); GRUCell(4, 3); LSTMCell(4, 3) => noise(3, 4)
    MultiheadAttention(4, 2); MultiheadAttention(4, 2, add_bias_kv=True) => noise(3, 2, 4), rand(3, 2, 4), rand(3, 2, 4)
    TransformerEncoderLayer(4, 2, 4); TransformerEncoder(TransformerEncoderLayer(4, 2, 4, activation='gelu'), 2) => noise(3, 2, 4)
    TransformerDecoderLayer(4, 2, 4); TransformerDecoder(TransformerDecoderLayer(4, 2, 4), 1); Transformer(4, 2, 1, 1, 4) => noise(3, 2, 4), rand(3, 2, 4)
    AdaptiveLogSoftmaxWithLoss(4, 4, [2], 2.0); CrossEntropyLoss(rand(4), label_smoothing=0.1); NLLLoss(); MultiMarginLoss() => noise(3, 4), labels(0, 3, 1)
    NLLLoss2d() => noise(1, 2, 1, 2), labels([[0, 1]])
    BCELoss(); BCEWithLogitsLoss(pos_weight=rand(4)); HuberLoss(delta=0.1); KLDivLoss(reduction='sum'); L1Loss() => rand(3, 4), rand(3, 4, seed=1)
    MSELoss(reduction='none'); MultiLabelSoftMarginLoss(); PoissonNLLLoss(); SmoothL1Loss(beta=0.1) => rand(3, 4), rand(3, 4, seed=1)
    HingeEmbeddingLoss(); SoftMarginLoss() => rand(3), noise(3).sign()
    CosineEmbeddingLoss() => rand(3, 4), noise(3, 4), noise(3).sign()
    MarginRankingLoss(0.2) => rand(3), noise(3), noise(3).sign()
    GaussianNLLLoss(); TripletMarginLoss(); TripletMarginWithDistanceLoss() => noise(3, 4), rand(3, 4), rand(3, 4, seed=1)
    TripletMarginWithDistanceLoss(distance_function=F.cosine_similarity) => noise(3, 4), rand(3, 4), rand(3, 4, seed=1)
    MultiLabelMarginLoss() => noise(1, 4), labels([3, 0, -1, 1])
    CTCLoss() => noise(5, 1, 3).log_softmax(2), labels([1, 2]), labels(5), labels(2)
"""
add("layer", LAYERS, filled, call_layer)


def call_lazy(layer, x):
    layer.eval()(x)
    return call_layer(filled(layer), x)


LAZY = """
    LazyBatchNormNd(); LazyConvNd(2, 2); LazyConvTransposeNd(2, 2); LazyInstanceNormNd() => IMAGE
    LazyLinear(2) => noise(3, 4)
"""
add("lazy", LAZY, lambda layer: layer, call_lazy)

CONTAINERS = """
    Module(); ModuleList([Linear(2, 2), Tanh()]); ModuleDict({'a': Linear(2, 2)})
    ParameterList([Parameter(rand(2))]); ParameterDict({'a': Parameter(rand(2))})
"""
add("container", CONTAINERS, filled, lambda it: (repr(it), dict(it.state_dict())))

# A parametrized layer refuses to be pickled, but its parametrizations do not.
PARAMETRIZED = """
    nn.utils.parametrizations.weight_norm(Linear(3, 2)); nn.utils.parametrizations.spectral_norm(Linear(3, 2))
    nn.utils.parametrize.register_parametrization(Linear(3, 2), 'weight', Tanh())
"""
add(
    "parametrization",
    PARAMETRIZED,
    lambda layer: filled(layer.parametrizations.weight),
    call_layer,
)


def weights():
    return [nn.Parameter(noise(2, 3)), nn.Parameter(noise(3))]


def train(optimizer, scheduler=None):
    parameters = optimizer.param_groups[0]["params"]
    for _ in range(3):
        optimizer.zero_grad()
        sum((weight**2).sum() for weight in parameters).backward()
        optimizer.step()
        if scheduler:
            scheduler.step(*[1.0] * isinstance(scheduler, lr_scheduler.ReduceLROnPlateau))
    state = [sorted(each.items()) for each in optimizer.state_dict()["state"].values()]
    return parameters, optimizer.param_groups[0]["lr"], state


OPTIMIZERS = """
    Adadelta(weights()); Adagrad(weights()); Adam(weights(), 0.1, amsgrad=True); AdamW(weights(), 0.1)
    Adamax(weights()); NAdam(weights()); RAdam(weights()); RMSprop(weights(), momentum=0.5, centered=True)
    SGD(weights(), 0.1, 0.9, nesterov=True)
"""
add("optimizer", OPTIMIZERS, lambda it: (train(it), it)[1], train)


def sgd():
    return optim.SGD(weights(), 0.1, 0.9)


def two_schedulers(optimizer):
    return [lr_scheduler.ConstantLR(optimizer, 0.5, 4), lr_scheduler.ExponentialLR(optimizer, 0.9)]


def schedule(scheduler):
    return train(scheduler.optimizer, scheduler), scheduler.get_last_lr()


SCHEDULERS = """
    ConstantLR(sgd(), 0.5, 4); CosineAnnealingLR(sgd(), 9); CosineAnnealingWarmRestarts(sgd(), 2, 2); ExponentialLR(sgd(), 0.9)
    CyclicLR(sgd(), 0.01, 0.1, 2); CyclicLR(sgd(), 0.01, 0.1, 2, mode='triangular2'); CyclicLR(sgd(), 0.01, 0.1, 2, mode='exp_range', gamma=0.9)
    LambdaLR(sgd(), partial(pow, 0.9)); MultiplicativeLR(sgd(), partial(pow, 0.9)); LinearLR(sgd(), total_iters=9)
    MultiStepLR(sgd(), [2, 5]); OneCycleLR(sgd(), 0.1, 10); OneCycleLR(sgd(), 0.1, 10, anneal_strategy='linear')
    PolynomialLR(sgd(), 9, 2); ReduceLROnPlateau(sgd(), patience=1); StepLR(sgd(), 2)
    ChainedScheduler(two_schedulers(sgd())); SequentialLR(inner := sgd(), two_schedulers(inner), [4])
"""
add("scheduler", SCHEDULERS, lambda it: (schedule(it), it)[1], schedule)


def covariance():
    return rand(3, 3) @ rand(3, 3).T + torch.eye(3)


def score(distribution, value):
    return distribution.log_prob(value), distribution.sample((2,)).shape, distribution.batch_shape


DISTRIBUTIONS = """
    Bernoulli(rand(3)); Bernoulli(logits=rand(3)); Binomial(4, rand(3)); Geometric(rand(3)); NegativeBinomial(4, rand(3)); Poisson(rand(3)) => torch.ones(3)
    Categorical(rand(3)); Categorical(logits=rand(3)) => labels(1)
    Multinomial(1, rand(3)); OneHotCategorical(rand(3)); OneHotCategoricalStraightThrough(rand(3)) => torch.eye(3)
    Beta(rand(3), 2.0); Cauchy(rand(3), 2.0); Chi2(rand(3)); ContinuousBernoulli(rand(3)); Exponential(rand(3)) => rand(2, 3)
    FisherSnedecor(rand(3), 2.0); Gamma(rand(3), 2.0); Gumbel(rand(3), 2.0); HalfCauchy(rand(3)); HalfNormal(rand(3)) => rand(2, 3)
    InverseGamma(rand(3), 2.0); Kumaraswamy(rand(3), 2.0); Laplace(rand(3), 2.0); LogNormal(rand(3), 2.0); Normal(rand(3), 2.0) => rand(2, 3)
    Pareto(rand(3) / 10, 2.0); RelaxedBernoulli(rand(1), rand(3)); StudentT(rand(3)); Uniform(-rand(3), 2.0) => rand(2, 3)
    VonMises(rand(3), 2.0); Weibull(rand(3), 2.0); Independent(Normal(rand(3), 2.0), 1) => rand(2, 3)
    MixtureSameFamily(Categorical(rand(3)), Normal(rand(3), 2.0)); TransformedDistribution(Normal(rand(3), 2.0), [TanhTransform()]) => rand(2, 3)
    MultivariateNormal(rand(3), covariance()); MultivariateNormal(rand(3), precision_matrix=covariance()); LowRankMultivariateNormal(rand(3), rand(3, 2), rand(3)) => rand(2, 3)
    Dirichlet(rand(3)); LogisticNormal(rand(2), 2.0); RelaxedOneHotCategorical(rand(1), rand(3)) => rand(3).softmax(0)
    LKJCholesky(3, 2.0) => CorrCholeskyTransform()(rand(3))
    Wishart(torch.tensor(9.0), covariance()) => covariance()
"""
add("distribution", DISTRIBUTIONS, lambda it: it, score)

TRANSFORMS = """
    AbsTransform(); AffineTransform(1.0, rand(3)); CatTransform([ExpTransform(), TanhTransform()], 0, [1, 2]); ExpTransform(1) => rand(3, 3)
    ComposeTransform([ExpTransform(), SigmoidTransform()]); CorrCholeskyTransform(); CumulativeDistributionTransform(Normal(0.0, 1.0)) => rand(3, 3)
    IndependentTransform(ExpTransform(), 1); LowerCholeskyTransform(); PositiveDefiniteTransform(); PowerTransform(rand(3)) => rand(3, 3)
    ReshapeTransform((3, 3), (9,)); SigmoidTransform(); SoftmaxTransform(); SoftplusTransform(); StackTransform([ExpTransform()] * 3) => rand(3, 3)
    StickBreakingTransform(); TanhTransform(); distributions.identity_transform; distributions.biject_to(constraints.interval(1, 2)) => rand(3, 3)
    ExpTransform().inv => rand(3, 3)
"""
add("transform", TRANSFORMS, lambda it: it, lambda it, x: (it(x), it.inv(it(x))))

CONSTRAINTS = """boolean corr_cholesky lower_cholesky lower_triangular nonnegative nonnegative_integer
    one_hot positive positive_definite positive_integer positive_semidefinite real real_vector simplex
    square symmetric unit_interval greater_than(0.5) greater_than_eq(0.5) half_open_interval(0,1)
    independent(constraints.positive,1) integer_interval(0,1) interval(0.5,1) less_than(0.5)
    multinomial(1) cat([constraints.positive]*3) stack([constraints.positive]*3)"""
add(
    "constraint",
    "\n".join(f"constraints.{name}" for name in CONSTRAINTS.split())
    + "\nMixtureSameFamily(Categorical(rand(3)), Gamma(rand(3), 2.0)).support",
    lambda it: it,
    lambda it: (it.check(torch.eye(3)), it.check(noise(3, 3)), it.is_discrete),
)


def rows():
    return data.TensorDataset(rand(5, 2), torch.arange(5))


def identity(it, *results):
    return results


OTHERS = """
    rows(); Subset(rows(), [3, 1]); ConcatDataset([rows(), rows()]); data.random_split(rows(), [5, 0])[0].dataset => len(it), it[1]
    ChainDataset([]); SequentialSampler(rows()); BatchSampler(SequentialSampler(rows()), 2, True) => list(it)
    DistributedSampler(rows(), 2, 1, shuffle=False); DataLoader(rows(), 2); DataLoader(rows(), None) => len(it), list(it)
    RandomSampler(rows()); SubsetRandomSampler([4, 1]); WeightedRandomSampler([1, 2, 3], 3, False) => sorted(it)
    DataLoader(rows(), 5, shuffle=True, generator=Generator()) => next(iter(it))[1].sort().values
    Dataset(); Sampler() => type(it).__name__
    nn.utils.rnn.pack_sequence([rand(1, 2), rand(3, 2)], enforce_sorted=False) => nn.utils.rnn.pad_packed_sequence(it)
    Parameter(rand(2)); Parameter(rand(2), False); rand(2, 3); rand(2, 3).T; rand(2).requires_grad_() => it
    rand(2).half(); rand(2).bfloat16(); labels(1, 2); labels(1, 2).byte(); rand(2) > 0.5; rand(2) * 1j; rand(); rand(0, 2) => it
    rand(2, 3).max(1); rand(2, 3).sort() => it[0], it[1]
    Linear(1, 1).load_state_dict({}, strict=False) => it.missing_keys, it.unexpected_keys
    AdaptiveLogSoftmaxWithLoss(4, 4, [2], 2.0).requires_grad_(False)(rand(1, 4), labels(0)) => it.output.shape, it.loss.shape
    filled(BatchNorm1d(2)).state_dict() => BatchNorm1d(2).load_state_dict(it).missing_keys, dict(it)
    Size([2, 3]); rand(2, 3).shape => it, it.numel()
    torch.device('cpu'); torch.device('cuda', 1) => it, it.type, it.index
    torch.strided; torch.sparse_coo; torch.channels_last; torch.contiguous_format; nn.attention.SDPBackend.MATH => str(it)
    torch.float32; torch.bfloat16; torch.int64; torch.bool => torch.ones(2, dtype=it)
    torch.finfo(torch.float16); torch.iinfo(torch.int8) => it.max, it.bits
    Generator().manual_seed(5) => it.initial_seed(), torch.rand(2, generator=it).shape
    GradScaler(enabled=False); torch.cuda.amp.GradScaler(enabled=False) => it.scale(rand(2)), it.state_dict()
    torch.no_grad(); torch.enable_grad(); torch.inference_mode() => it(torch.is_grad_enabled)()
    torch.autocast('cpu', enabled=False) => it(torch.is_grad_enabled)()
    Linear(1, 1).register_forward_hook(print) => it.remove()
    torch.__version__ => it >= '2.0'
    constraints.dependent => constraints.is_dependent(it)
    torch.linalg.LinAlgError('singular'); OutOfMemoryError('full') => it.args, isinstance(it, RuntimeError)
    F.relu; torch.sin; Tensor.abs; partial(torch.add, other=2); partial(F.softmax, dim=0); Tanh().forward => it(noise(3))
"""
add("object", OTHERS, lambda it: it, identity)


def checkpoint():
    """What `torch.save` is given."""
    model, optimizer = filled(nn.Sequential(nn.Linear(2, 2), nn.BatchNorm1d(2))), sgd()
    train(optimizer)
    base = rand(3, 4)
    return {
        "model": model.state_dict(),
        "optimizer": optimizer.state_dict()["state"],
        "views": [base, base[1], base.T],
        "dtypes": [base.half(), base.bfloat16(), base.double(), base > 0.5, labels(1).int()],
        "plain": [nn.Parameter(rand(2)), base.shape, base.device, base.dtype, 1j, {2}, b"bytes"],
    }
