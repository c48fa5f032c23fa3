"""Every text architecture of transformers, built from a tiny config."""

import dataclasses
import re

import torch
import transformers
from transformers.models.auto import modeling_auto

from libraries.jobs.deploying import deployed
from libraries.jobs.text_exceptions import CHANGES, INPUTS
from libraries.jobs.weights import shared

transformers.logging.set_verbosity_error()

# An architecture is built with the first of these heads that it has.
_HEADS = "SEQ_TO_SEQ_CAUSAL_LM MASKED_LM CAUSAL_LM SEQUENCE_CLASSIFICATION TEXT_ENCODING"
CLASSES = {
    name: cls
    for head in reversed(_HEADS.split())
    for name, cls in getattr(modeling_auto, f"MODEL_FOR_{head}_MAPPING_NAMES").items()
}
WORDS, LAYERS, LENGTH = 96, 4, 12
# The most that a field of a config may be, by the first pattern that is found in its name.
_LIMITS = {
    r"vocab|buckets$": WORDS,
    r"^(n|topk)_groups?$|o_groups|num_kv_shared_layers|first_k_dense|num_dense_layers": 1,
    r"per_tok$|^moe_(top)?_?k$|^top_k": 2,
    r"layers?$|depth$|^num_blocks|attends_per_block": LAYERS,
    r"(key_value|kv)_heads$": 2,
    r"heads?$|experts$|expert_num$": 4,
    r"(sliding|attention|keep)_window(_size)?$|^window_size|chunk_(size|length)$|topk$": 8,
    r"head_(dim|size)$|^(d_kv|d_head|dim_head|kv_channels|rotary_dim)$|state(_size)?$": 8,
    r"positions$|position_embeddings$|^(max_seq_len|n_ctx|context_length)$": 64,
    r"intermediate|ffn_(dim|hidden_size)|^(d_?ff|dim_ff|d_inner|feed_forward_size)$": 48,
    r"(hidden|embedding|emb|bottleneck)_size|(^|_)dim$|rank$|^(d_model|n_embd|d_latents)$": 32,
}


def _shrunk(field, value):
    if re.search(r"(token|pad|eos|bos)_(id|index)$", field):  # Special words stay apart from ours.
        return value if value < 8 else 3 + value % 5
    if field.endswith("_id"):
        return value
    return min(value, next((n for name, n in _LIMITS.items() if re.search(name, field)), value))


def _typical_layers(config):
    """The fields that list something for each layer, cut down to layers of different kinds."""
    depth = getattr(config, "num_hidden_layers", None)
    lists = {
        field: value
        for field, value in vars(config).items()
        if isinstance(value, list | tuple) and len(value) == depth and depth > LAYERS
    }
    rows = [repr(row) for row in zip(*lists.values(), strict=True)]
    kept = sorted(sorted(range(len(rows)), key=lambda i: rows[i] in rows[:i])[:LAYERS])
    return {field: [value[i] for i in kept] for field, value in lists.items()}


def shrunk_config(config):
    """A config of the same class with small sizes. What it derives from them, it derives anew."""
    fields = _typical_layers(config)
    for field in dataclasses.fields(config):
        value = vars(config).get(field.name, field.default)
        if isinstance(value, transformers.PreTrainedConfig):
            fields[field.name] = shrunk_config(value)
        elif type(value) is int and type(field.default) is int:
            fields[field.name] = _shrunk(field.name, value)
    if "num_key_value_heads" in fields and "kv_lora_rank" in fields:
        fields["num_key_value_heads"] = fields["num_attention_heads"]  # as latent attention needs
    return type(config)(**{**fields, **CHANGES.get(config.model_type, {})})


def tiny_config(name):
    return shrunk_config(transformers.CONFIG_MAPPING[name]())


def tiny_model(name):
    """In eval mode. Its weights are moved off their first values, which may hide a branch."""
    cls = getattr(transformers, CLASSES[name])
    config = tiny_config(name)
    if cls.config_class is not type(config) and cls.config_class in config.sub_configs.values():
        config = next(sub for sub in vars(config).values() if type(sub) is cls.config_class)
    with torch.device("meta"):
        size = cls(config).num_parameters()
    assert size < 3e7, f"{name} still has {size} parameters"
    model = cls(config)
    with torch.no_grad():
        for parameter in model.parameters():
            if parameter.is_floating_point():
                parameter += 0.1 * torch.randn(parameter.shape)
    return model.eval()


def example_inputs(model, batch=2, length=LENGTH):
    """The last sequence is padded."""
    words = torch.randint(8, 30, (batch, length))
    inputs = {"input_ids": words, "attention_mask": torch.ones_like(words)}
    inputs["attention_mask"][-1, -3:] = 0
    if model.config.is_encoder_decoder:
        inputs["decoder_input_ids"] = words.flip(1)
    return INPUTS.get(model.config.model_type, dict)(inputs)


def names():
    return sorted(CLASSES)


def outputs_and_gradients(name, dtype="float32", weights=None):
    model = shared(tiny_model(name), weights).to(getattr(torch, dtype))
    output = model(**example_inputs(model))[0]
    (output * torch.randn(output.shape)).mean(-1).sum().backward()
    return output, {name: parameter.grad for name, parameter in model.named_parameters()}


def predictions(name, free):
    """At the example's size and at another. `free` is how many of batch and length may change."""
    model = tiny_model(name)
    if (
        model.config._experts_implementation == "auto"
    ):  # which has shapes that depend on the routing
        model.set_experts_implementation("batched_mm")
    calls = [example_inputs(model), example_inputs(model, 2 + (free > 0), LENGTH - 3 * (free > 1))]
    run = deployed(model, calls[0], dict(enumerate(["batch", "length"][:free])), lambda y: y[0])
    return [run(call) for call in calls]
