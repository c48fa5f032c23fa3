"""Free sizes, and what a recording assumes of them."""

import math
import operator
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tensorcompat._core import Dim
from tensorcompat.paddle._base.frames import is_users, users_line

_RELATIONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_OPPOSITES = {"==": "!=", "!=": "==", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}


def with_values(size: Any, values: Mapping[str, Any]) -> Any:
    return size.subs(**values) if isinstance(size, Dim) else size


def stored_form(size: Dim) -> Any:
    """The expression as csrc/dim_pickle.h describes it."""
    return size.__reduce__()[1][0]


def names_in(size: Any) -> set[str]:
    def names(stored: Any) -> set[str]:
        if not isinstance(stored, tuple):
            return {stored} if isinstance(stored, str) else set()
        return set().union(*map(names, stored[stored[0] in ("//", "max") :]))

    return names(stored_form(size)) if isinstance(size, Dim) else set()


@dataclass(frozen=True)
class Assumption:
    left: Any
    relation: str
    right: Any
    line: str  # the user's, on which it was made
    is_branch: bool  # whether the user's own code asked, and not an operation

    def __str__(self) -> str:
        return f"{self.left} {self.relation} {self.right}"

    @property
    def names(self) -> set[str]:
        return names_in(self.left) | names_in(self.right)

    def holds(self, values: Mapping[str, int]) -> bool:
        try:
            sides = with_values(self.left, values), with_values(self.right, values)
        except ZeroDivisionError:
            return False
        return bool(_RELATIONS[self.relation](*sides))

    def excludes_one_value(self) -> bool:
        """Whether it fails only where its sides have one difference, as `length > 1` does."""
        if self.relation in ("==", "!="):
            return self.relation == "!="
        margin = self.left - self.right if ">" in self.relation else self.right - self.left
        try:
            return bool(margin >= (-1 if "=" in self.relation else 0))
        except ValueError:
            return False


class Sizes:
    """Answers what code asks about free sizes from typical values, and notes what it answered."""

    def __init__(self, typical: Mapping[str, int]) -> None:
        self.typical = dict(typical)
        self.assumptions: dict[str, Assumption] = {}

    def settled(self, size: Any) -> Any:
        """The size with each min and max in it assumed to fall as it does in the recording."""
        return self._settled(stored_form(size)) if isinstance(size, Dim) else size

    def _settled(self, stored: Any) -> Any:
        if not isinstance(stored, tuple):
            return Dim(stored) if isinstance(stored, str) else stored
        if stored[0] not in ("//", "max"):
            return sum(math.prod(map(self._settled, term)) for term in stored)
        left, right = map(self._settled, stored[1:])
        if stored[0] == "//":
            return left // right
        if with_values(left - right, self.typical) < 0:  # Either order must allow equal sides.
            left, right = right, left
        return left if left >= right else right

    def judge(self, left: Any, relation: str, right: Any) -> bool | None:
        is_branch = is_users(sys._getframe(1))
        # Operations are right at every size if they take different expressions as unequal.
        if relation == "==" and not is_branch:
            return None
        sides = [with_values(side, self.typical) for side in (left, right)]
        if Dim in map(type, sides):
            return None
        answer = bool(_RELATIONS[relation](*sides))
        relation = relation if answer else _OPPOSITES[relation]
        key = f"{left} {relation} {right}"
        if key not in self.assumptions or is_branch > self.assumptions[key].is_branch:
            self.assumptions[key] = Assumption(left, relation, right, users_line(), is_branch)
        return answer
