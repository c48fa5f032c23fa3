"""What `export` returns."""

from typing import Any

from tensorcompat.paddle._base.classes import Tensor
from tensorcompat.paddle._base.namespace import torch
from tensorcompat.paddle._base.ported import PORTED
from tensorcompat.paddle._kernels.inference import Predictor, Settings
from tensorcompat.paddle._kernels.recording import Assumption, with_values

from .inputs import Arguments, Values, shown
from .structure import Slot, mapped

__builtins__ = PORTED


class Exported:
    """A program on Paddle Inference, which is called like the model that it was made from."""

    def __init__(
        self, predictor: Predictor, arguments: Arguments, outline: Any, checked: list[Assumption]
    ) -> None:
        self._predictor, self._arguments, self._outline = predictor, arguments, outline
        self._checked = checked
        self._last: tuple[Any, Values] = None, {}  # the last inputs' description, and their sizes

    @property
    def uses_onednn(self) -> bool:
        return self._predictor.settings is Settings.ONEDNN

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._run(self._arguments.tensors(args, kwargs))

    def _run(self, inputs: list[Tensor]) -> Any:
        values = self._values(inputs)
        outputs = self._predictor.run(inputs, torch.get_num_threads())
        return mapped(
            lambda leaf: outputs[leaf.at] if type(leaf) is Slot else with_values(leaf, values),
            self._outline,
        )

    def _values(self, inputs: list[Tensor]) -> Values:
        """The program checks these too, but cannot say why."""
        described = [(x.shape, x.dtype, x.device, x.layout) for x in inputs]
        last, values = self._last
        if described != last:
            values = self._arguments.values(inputs)
            for each in self._checked:
                if not each.holds(values):
                    raise ValueError(
                        f"the program assumes that {each}, and here {shown(values)}: "
                        f"see {each.line}"
                    )
            self._last = described, values
        return values

    def __repr__(self) -> str:
        inputs = ", ".join(f"{each.name}: {list(each.shape)}" for each in self._arguments.inputs)
        return f"<exported program ({inputs}) on {self._predictor.settings.value}>"
