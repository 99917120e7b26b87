"""Files that earlier releases wrote."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

RELEASED = [1, 2]
SECRET = "ghp_" + "q7Zr" * 9


def older_file(folder, version):
    return Path(
        shutil.copy(Path(__file__).parents[1] / "fixtures" / f"format-{version}.db", folder / "old.db")
    )


def plant_secret(path):
    """As if that release's rules had not known this kind of secret."""
    text = f"Log in with {SECRET}"
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute("UPDATE comments SET text = ? WHERE position = 1", (f"Workaround: {text}",))
        connection.execute("UPDATE workarounds SET text = ?", (text,))
        connection.execute("UPDATE attachments SET text = ?", (f"error: {text}",))
        connection.execute("UPDATE corrections SET value = ? WHERE kind = 'noise'", (f"error: {text} again",))
        connection.execute("INSERT INTO comments_fts (comments_fts) VALUES ('rebuild')")
        if connection.execute("PRAGMA user_version").fetchone() == (1,):
            return
        connection.execute(
            "INSERT INTO runs (id, name, recorded) VALUES (1, ?, '2024-03-01T00:00:00Z')", (text,)
        )
        connection.execute(
            "INSERT INTO run_failures VALUES (1, 0, 'error', ?1, ?1, NULL, 1, 1, 0, 'new', NULL, 'f', ?1,"
            " json_array(json_array(?1, ?1, 'error', json_array())))",
            (text,),
        )
