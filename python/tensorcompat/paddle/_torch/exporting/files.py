"""The two files of a program, which replace earlier ones only when both are whole."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tensorcompat.paddle._base.ported import PORTED

__builtins__ = PORTED


class Files(NamedTuple):
    program: Path
    weights: Path

    @classmethod
    def at(cls, path: Path) -> "Files":
        return cls(*(path.with_name(path.name + end) for end in (".json", ".pdiparams")))


@contextlib.contextmanager
def drafted(path: str | os.PathLike[str]) -> Iterator[Files]:
    """Files to write, which go to `path` if the block succeeds. Folders are made as needed."""
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"export takes a path such as 'out/model', not {type(path).__name__}")
    if os.path.basename(path) in ("", ".", ".."):
        raise ValueError(
            f"the path must end in a name for the files, as 'out/model' does: {path!r}"
        )
    targets = Files(*(file.resolve() for file in Files.at(Path(path))))
    for file in targets:
        if file.exists() and not file.is_file():
            raise IsADirectoryError(f"export cannot write {str(file)!r}, which is not a file")
        if file.exists() and not os.access(file, os.W_OK):  # renaming over it would succeed
            raise PermissionError(f"export cannot write {str(file)!r}, which is read-only")
    folder = targets.weights.parent
    nearest = next(each for each in (folder, *folder.parents) if each.exists())
    try:
        scratch = tempfile.TemporaryDirectory(prefix=".export", dir=nearest)
    except OSError as error:
        raise type(error)(f"export cannot write in {str(nearest)!r}: {error.strerror}") from None
    with scratch:
        yield (drafts := Files.at(Path(scratch.name, "draft")))
        for draft in drafts:
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
        folder.mkdir(parents=True, exist_ok=True)
        for draft, target in zip(drafts, targets, strict=True):
            draft.replace(target)
