"""The signatures of downloaded attachments. No stored text gives them again, so they count as stated."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ingest.model import Attachment, Bug, Signature, to_json


def kept_signatures(attachments: Sequence[Attachment]) -> dict[str, Any]:
    """To add to a bug's stated facts."""
    kept = {file.id: to_json(file.signatures) for file in attachments if file.signatures}
    return {"attached": kept} if kept else {}


def with_kept_signatures(bug: Bug, facts: dict[str, Any]) -> Bug:
    if not (kept := facts.get("attached")):
        return bug
    attachments = [
        replace(file, signatures=tuple(map(_signature, kept.get(file.id, ())))) for file in bug.attachments
    ]
    return replace(bug, attachments=attachments)


def _signature(saved: dict[str, Any]) -> Signature:
    return replace(Signature(**saved), frames=tuple(saved["frames"]))
