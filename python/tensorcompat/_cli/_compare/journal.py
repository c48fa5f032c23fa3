"""What the command and its two runs tell each other, kept on disk."""

import pickle
import sqlite3
from pathlib import Path
from typing import Any, NamedTuple

MAX_BYTES = 2**29


class Settings(NamedTuple):
    command: list[str]
    is_module: bool
    calls: int
    tolerance: float
    seed: int


class Journal:
    """Values by name, in a private folder."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.written = folder, 0
        self._base = sqlite3.connect(folder / "journal", timeout=60, isolation_level=None)
        self._base.executescript(
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF;"
            "CREATE TABLE IF NOT EXISTS entries (name TEXT PRIMARY KEY, value BLOB)"
        )

    def put(self, name: object, value: object) -> None:
        data = pickle.dumps(value)
        self.written += len(data)
        self._base.execute("REPLACE INTO entries VALUES (?, ?)", (str(name), data))

    def get(self, name: object) -> Any:
        query = "SELECT value FROM entries WHERE name = ?"
        rows = self._base.execute(query, (str(name),)).fetchall()
        return pickle.loads(rows[0][0]) if rows else None

    def close(self) -> None:
        self._base.close()
