"""`bugkb demo`."""

from pathlib import Path
from tempfile import TemporaryDirectory

import click

import kb
from kb import InputError, KnowledgeBase
from kb.cli.options import json_option, opened
from kb.cli.terminal import say, say_json
from kb.render.terminal import plain, styled
from kb.render.terminal_answer import answer_lines

_DEMO_DB = "demo.db"


@click.command()
@json_option
@click.option("--db", default=_DEMO_DB, metavar="PATH", help=f"Default: {_DEMO_DB}, whatever $BUGKB_DB is.")
def demo(as_json: bool, db: str) -> None:
    """Load invented bugs into demo.db and look up a failed install."""
    package = Path(kb.__file__).parent
    data = bundled if (bundled := package / "bundled" / "data").is_dir() else package.parent / "data"
    log = data / "failed-install.log"
    with opened(db, create=True) as base:
        if db != _DEMO_DB:
            _refuse_real_bugs(base, data / "bugs")
        for path in sorted((data / "bugs").iterdir()):
            # Bugzilla's JSON does not name its host.
            base.ingest(path, "bugzilla.example.com" if path.name.startswith("bugzilla") else None)
        count = len(base.bugs())
        answer = base.lookup(log.read_text(encoding="utf-8"), limit=3)
    if as_json:
        say_json(answer.to_dict())
        return
    say(f"Loaded {count} invented bugs into {plain(db)}. Looking up this log of a failed install:\n")
    say(styled(f"   {line}", dim=True) for line in log.read_text(encoding="utf-8").splitlines())
    say(["", *answer_lines(answer), "", styled("Try next:", bold=True)])
    say(plain(f"   bugkb show {match.bug.key} --db {db}") for match in answer.matches[:1])
    say(plain(f"   bugkb serve --db {db}"))


def _refuse_real_bugs(base: KnowledgeBase, samples: Path) -> None:
    with TemporaryDirectory() as folder, KnowledgeBase(Path(folder, _DEMO_DB)) as scratch:
        scratch.ingest(samples)
        invented = {bug.title for bug in scratch.bugs()}
    if any(bug.title not in invented for bug in base.bugs()):
        raise InputError(f"{base.path} holds other bugs, and the demo would mix invented ones in")
