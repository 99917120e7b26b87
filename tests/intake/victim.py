"""The work that is killed, in small batches so that the kills fall among many commits."""

import itertools
import os
import signal

from kb import KnowledgeBase
from kb.intake import loading, upkeep
from kb.store.database import Database

PRELOAD = [__name__, "kb.learning.training", "kb.intake.sync", "sqlite_utils", "ingest.readers.json_file"]
PRELOAD += ["sklearn.linear_model", "scipy.optimize", "httpcore"]


def work(path, method, arguments, started):
    loading._CHUNK_BUGS = loading._BATCH_BUGS = upkeep._BATCH_BUGS = 16
    started.send(True)
    with KnowledgeBase(path) as base:
        getattr(base, method)(*arguments)


def add_until(path, bug, last_statement):
    """Dies before that SQL statement. The cache is tiny, so that unfinished work has reached the disk."""
    connect, statements = Database._connect, itertools.count()

    def count(statement):
        if next(statements) == last_statement:
            os.kill(os.getpid(), signal.SIGKILL)

    def traced(database, options):
        connection = connect(database, options)
        connection.execute("PRAGMA cache_size = 1")
        connection.set_trace_callback(count)
        return connection

    Database._connect = traced
    with KnowledgeBase(path) as base:
        base.add(bug)
