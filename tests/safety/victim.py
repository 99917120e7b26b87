"""The work that is killed, in small batches so that the kills fall among many commits."""

from kb import KnowledgeBase
from kb.intake import run
from kb.upkeep import reindex

PRELOAD = [__name__, "kb.learning.training", "kb.intake.sync", "sqlite_utils", "ingest.readers.json_file"]
PRELOAD += ["sklearn.linear_model", "scipy.optimize", "httpcore"]


def work(path, method, arguments, started):
    run._CHUNK_BUGS = run._BATCH_BUGS = reindex._BATCH_BUGS = 16
    started.send(True)
    with KnowledgeBase(path) as base:
        getattr(base, method)(*arguments)
