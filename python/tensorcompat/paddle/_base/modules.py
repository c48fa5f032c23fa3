"""The modules of `torch` that have covered names."""

from collections.abc import Iterator

from .index import INDEX, LEFT_OUT

# Other import paths, by the module that they stand for: each has its names, and may add its own.
IMPORT_PATHS = {
    "torch": "functional torch",
    "torch.amp": "autocast_mode grad_scaler",
    "torch.autograd": "anomaly_mode function grad_mode variable",
    "torch.cuda.amp": "autocast_mode grad_scaler",
    "torch.distributions": """bernoulli beta binomial categorical cauchy chi2 continuous_bernoulli
        dirichlet distribution exp_family exponential fishersnedecor gamma geometric gumbel
        half_cauchy half_normal independent kl laplace lkj_cholesky log_normal mixture_same_family
        multinomial multivariate_normal negative_binomial normal one_hot_categorical pareto poisson
        studentT transformed_distribution transforms uniform weibull constraint_registry
        inverse_gamma kumaraswamy logistic_normal lowrank_multivariate_normal relaxed_bernoulli
        relaxed_categorical von_mises wishart""",
    "torch.nn": """modules modules.activation modules.adaptive modules.batchnorm
        modules.channelshuffle modules.container modules.conv modules.distance modules.dropout
        modules.flatten modules.fold modules.instancenorm modules.lazy modules.linear
        modules.loss modules.module
        modules.normalization modules.padding modules.pixelshuffle modules.pooling modules.rnn
        modules.sparse modules.transformer modules.upsampling modules.utils parallel parameter""",
    "torch.nn.utils": "clip_grad convert_parameters spectral_norm weight_norm",
    "torch.optim": "adadelta adagrad adam adamax adamw nadam optimizer radam rmsprop sgd",
    "torch.utils.data": "_utils _utils.collate dataloader dataset distributed sampler",
}


def _modules_of(path: str) -> Iterator[str]:
    """The modules that lead to a name. Classes are spelled with a capital, but for `dtype`."""
    parts = path.split(".")[:-1]
    for count, part in enumerate(parts, 1):
        if parts[0] != "torch" or part == "dtype" or part[0].isupper():
            return
        yield ".".join(parts[:count])


# Each such module, and the modules whose names it has, in order.
NAMESPACES: dict[str, tuple[str, ...]] = {
    **{
        module: (module,)
        for module in {m for path in INDEX.keys() - LEFT_OUT for m in _modules_of(path)}
    },
    **{
        f"{parent}.{child}": (f"{parent}.{child}", parent)
        for parent, children in IMPORT_PATHS.items()
        for child in children.split()
    },
}
