"""Running a saved program on Paddle Inference."""

import threading
from collections.abc import Sequence
from enum import Enum
from pathlib import Path

from paddle import inference
from paddle.base import core

from tensorcompat.paddle._base.classes import Tensor

from . import views
from .grads import grad_mode

_SHAPES_KEPT = 16  # oneDNN keeps reordered weights for each shape of the inputs


class Settings(Enum):
    """From the fastest to the plainest."""

    ONEDNN = "oneDNN"
    PASSES = "Paddle's own kernels, without oneDNN"
    PLAIN = "Paddle's own kernels, without oneDNN or optimization"


class Predictor:
    def __init__(self, program: Path, weights: Path, settings: Settings, threads: int) -> None:
        config = inference.Config(str(program), str(weights))
        config.disable_gpu()
        config.disable_glog_info()
        config.set_cpu_math_library_num_threads(threads)
        if settings is Settings.ONEDNN:
            config.enable_onednn()
            config.set_onednn_cache_capacity(_SHAPES_KEPT)
        else:
            config.disable_onednn()
        config.switch_ir_optim(settings is not Settings.PLAIN)
        self.settings, self._lock = settings, threading.Lock()
        try:
            self._predictor = inference.create_predictor(config)
        finally:
            core.set_num_threads(threads)

    def run(self, inputs: Sequence[Tensor], threads: int) -> list[Tensor]:
        """Paddle leaves its kernels on one thread afterwards, and here they get `threads` back."""
        with self._lock, grad_mode(False):
            try:
                # The predictor keeps both, and may write to them in its next run.
                return list(map(views.clone, self._predictor.run(list(map(views.clone, inputs)))))
            finally:
                core.set_num_threads(threads)
