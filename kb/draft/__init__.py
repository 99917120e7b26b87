"""From a lookup that found nothing to a report that is ready to file."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from ingest.errors import InputError
from ingest.logs import split_prose
from ingest.trackers import Source, saved_notes
from kb.draft.components import Classifiers
from kb.draft.excerpts import excerpts
from kb.draft.forms import Form, form_at, given_form
from kb.index.view import View
from kb.render.draft import whole
from kb.render.markup import cut, printable
from kb.results import File
from kb.results.brief import BugName
from kb.results.draft import Draft, Excerpt
from kb.search.answer.failures import answer_run
from kb.search.read.query import written_chars
from kb.search.read.request import Request
from kb.store import listing, sources
from kb.store.corrections import Corrections
from kb.store.database import Connection

_RELATED = 3
_TITLE_CHARS, _LONGEST_TITLE, _DESCRIPTION_CHARS = 120, 250, 8000

_NO_TRACKER = "No bug's address tells where to file it; name the tracker with --tracker."
_NO_JIRA_IDS = (
    "Jira's form needs the project's and the issue type's numbers. Sync the project once, or give --tracker"
    " {address}?pid=NUMBER&issuetype=NUMBER"
)


def compose(
    view: View,
    classifiers: Classifiers,
    request: Request,
    files: Sequence[File],
    tracker: str | None,
    before: str | None,
) -> Draft:
    connection = view.connection
    result = answer_run(view, request, Corrections(connection), _RELATED, False)
    errors, description = excerpts(request, result, files), _own_words(request)
    environment = result.environment
    version = request.hints.version or environment.version
    product = request.hints.product or environment.product
    title = _title(request.title, errors, description, version, environment.platform)

    form = given_form(tracker) if tracker else None
    filters = {
        "tracker": form and form.tracker,
        "product": product or (form and form.project),
        "before": before,
    }
    if not listing.search(connection, filters, 1, 0).total:
        filters["product"] = None  # The asker may know the product by another name.
    classifier = classifiers.of(connection, filters)
    guessed = classifier.likeliest(request.title or title, request.text or "\n".join(e.text for e in errors))
    components = list(dict.fromkeys(filter(None, (request.hints.component, *guessed))))[:3]
    if components and (filters["product"] or not product):
        product = classifier.product_of(components[0]) or product

    draft = Draft(
        verdict=result.verdict,
        reason=result.reason,
        title=title,
        product=product,
        version=version,
        platform=environment.platform,
        components=components,
        description=description,
        errors=[replace(error, file=error.file and _without_home(error.file)) for error in errors],
        related=[
            BugName(match.bug.key, match.bug.id, match.bug.title, match.bug.url)
            for match in result.matches
            if match.verdict not in ("new", "generic") and not match.bug.private
        ],
        problems=result.problems,
    )
    form = form or _usual_form(connection, product)
    if form and form.kind == "jira":
        form = replace(form, presets=_jira_ids(connection, form) | form.presets)
    note = _NO_TRACKER if form is None else None
    if form and form.kind == "jira" and "pid" not in form.presets:
        note = _NO_JIRA_IDS.format(address=form.address)
    return replace(draft, markdown=whole(draft), url=form.link(draft) if form else None, note=note)


def _own_words(request: Request) -> str:
    """What a person wrote, commands and all. Of a text that is only a log, nothing."""
    if request.signatures and not written_chars(request.text, request.signatures):
        return ""
    errors = {line.strip() for signature in request.signatures for line in signature.sample.split("\n")}
    text = request.text if len(request.text) <= _DESCRIPTION_CHARS // 4 else split_prose(request.text)[0]
    lines = [line for line in text.split("\n") if not line.strip() or line.strip() not in errors]
    return cut("\n".join(lines).strip(), _DESCRIPTION_CHARS)


def _title(given: str, errors: list[Excerpt], words: str, version: str | None, platform: str | None) -> str:
    if not (said := given or (errors[0].error if errors else words.partition("\n")[0])):
        raise InputError("nothing to draft from: the input holds no error, title or description")
    said = " ".join(printable(said).split())
    where = ", ".join(filter(None, (version, platform)))
    return cut(said if given else cut(said, _TITLE_CHARS) + (f" ({where})" if where else ""), _LONGEST_TITLE)


def _without_home(file: str) -> str:
    """Where the asker keeps the file is nobody else's business."""
    path = PurePath(file)
    return str(PurePath(*path.parts[1:][-2:])) if path.is_absolute() else file


def _usual_form(connection: Connection, product: str | None) -> Form | None:
    address = listing.usual_address(connection, {"product": product}) or listing.usual_address(connection, {})
    return form_at(address) if address else None


def _jira_ids(connection: Connection, form: Form) -> dict[str, str]:
    """As a sync of the project noted them."""
    for source in sources.known(connection):
        if Source.from_json(source).tracker == form.tracker:
            forms = saved_notes(sources.cursor(connection, source)).get("forms", {})
            if form.project in forms:
                return {name: str(value) for name, value in forms[form.project].items() if value}
    return {}
