"""Paddle's classes, under the names by which the layers above know them."""

from paddle import Tensor
from paddle import dtype as DType
from paddle.base.framework import EagerParamBase as ParameterBase
from paddle.nn import Layer

__all__ = ["LAYER_NAMES", "DType", "Layer", "ParameterBase", "Tensor"]

# The attributes of torch.nn.Module that Paddle's layers lack, or have with another meaning.
_LAYER = """__repr__ __setattr__ _apply _forward_hooks _forward_hooks_always_called
    _forward_hooks_with_kwargs _forward_pre_hooks_with_kwargs _load_from_state_dict _named_members
    _register_load_state_dict_pre_hook _register_state_dict_hook _save_to_state_dict add_module
    apply bfloat16 buffers children compile cpu cuda double eval float get_buffer get_extra_state
    get_parameter get_submodule half load_state_dict modules named_buffers named_children
    named_modules named_parameters parameters register_buffer register_forward_hook
    register_forward_pre_hook register_full_backward_hook register_full_backward_pre_hook
    register_load_state_dict_post_hook register_load_state_dict_pre_hook register_module
    register_parameter register_state_dict_post_hook register_state_dict_pre_hook requires_grad_
    set_extra_state set_submodule share_memory state_dict to to_empty train type xpu zero_grad"""
LAYER_NAMES = _LAYER.split()

# The keys in a tensor's `__dict__` that tie views to their base. Copies must leave them out.
BASE, VIEWS = "_base", "_views"
