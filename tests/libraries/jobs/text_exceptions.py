"""What some architectures need beyond the rules of `text_models`, by model type."""

import torch

_ROPE = {"rope_type": "default", "rope_theta": 1e4}
_MAMBA = {"mamba_n_heads": 4, "mamba_d_head": 16}
_EXPERTS = {"n_shared_experts": 1, "n_routed_experts": 4, "num_experts_per_tok": 2}

# To the tiny config. Many defaults are None where the model needs a number.
CHANGES = {
    "bamba": {**_MAMBA, "attn_layer_indices": [1]},
    "blt": {"encoder_hash_byte_group_vocab": 96, "use_cache": False},
    "cohere_compass_text": {
        "rope_parameters": {"full_attention": {**_ROPE, "mrope_section": [1, 1, 2]}}
    },
    "dbrx": {
        "attn_config": {"kv_n_heads": 2, "rope_theta": 1e4, "clip_qkv": 8.0},
        "ffn_config": {"hidden_size": 32, "ffn_hidden_size": 32},
    },
    "deepseek_v2": _EXPERTS,
    "dory": {
        "n_input_layers": 1,
        "n_recurrent_layers": 2,
        "n_output_layers": 1,
        "use_cache": False,
    },
    "dots1": _EXPERTS,
    "dots3_note_text": {"per_layer_config": {}},
    "esm": {"vocab_size": 96, "pad_token_id": 1, "mask_token_id": 4},
    "gemma3n_vision": {"architecture": "test_efficientnet", "vocab_offset": 96},
    "granitemoehybrid": {**_MAMBA, "layer_types": ["linear_attention", "full_attention"] * 2},
    "hunyuan_v1_dense": {"head_dim": 8},
    "hunyuan_v1_moe": {"head_dim": 8},
    "jamba": {"attn_layer_period": 2, "attn_layer_offset": 1},
    "kolibri1_1": {"head_dim": 16},
    "layoutlmv3": {"coordinate_size": 6, "shape_size": 4},
    "lfm2_moe": {"layer_types": ["conv", "full_attention"] * 2},
    "lilt": {"hidden_size": 48},
    "mamba2": {"head_dim": 16},
    "ministral": {"head_dim": 8},
    "nemotron": {"num_key_value_heads": 2},
    "neomme": {"head_dim": 16, "per_layer_config": {}},
    "qwen4_exp_text": {
        "indexer_n_heads": 2,
        "indexer_kv_heads": 1,
        "indexer_head_dim": 8,
        "indexer_budget": 8,
        "indexer_compress_ratio": 2,
    },
    "reformer": {
        "axial_pos_shape": [4, 4],
        "axial_pos_embds_dim": [8, 24],
        "max_position_embeddings": 16,
        "axial_pos_embds": False,
        "hash_seed": 0,
    },
    "rwkv": {"use_cache": False, "rescale_every": 0},
    "vibevoice_asr": {"acoustic_tokenizer_chunk_size": 3200},
    "xlstm": {"hidden_size": 128, "embedding_dim": 128, "qk_dim_factor": 1.0, "chunk_size": 4},
    "xmod": {"default_language": "en_XX"},
    "zamba": {"layers_block_type": ["linear_attention", "hybrid"] * 2},
}


def _with_audio(inputs):
    return {**inputs, "input_features": torch.randn(2, 128, 8 * inputs["input_ids"].shape[1])}


# From the usual inputs.
INPUTS = {
    "blt": lambda inputs: {**inputs, "use_cache": False},
    "voxtral_realtime": _with_audio,
}
