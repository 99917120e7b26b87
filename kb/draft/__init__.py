"""From a lookup that found nothing to a report that is ready to file."""

from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import quote, urlencode

from ingest.errors import InputError, SyncError
from ingest.keys import audience_of
from ingest.model import Bug
from ingest.redact import redact
from ingest.trackers import tracker_of
from ingest.trackers.addresses import parse_form
from ingest.trackers.cursor import Cursor
from ingest.trackers.tracker import Filing, FilingForm, SyncSource
from kb.draft.components import Classifiers
from kb.draft.contents import excerpts, most_telling, own_words, title_of
from kb.index.view import View
from kb.render.draft import SIZES, body, whole
from kb.render.failures import seen
from kb.render.markup import MARKUPS, web_address
from kb.results import Answer, Environment, FailureDetail, File
from kb.results.brief import BugName
from kb.results.reports import Draft, DraftForm
from kb.runs.verdicts import answer_run, ask_alone
from kb.search.read.query import Hints
from kb.search.read.request import Request, read_request
from kb.store import listing, sources
from kb.store.corrections import Corrections
from kb.store.database import Connection

_RELATED = 3
_LINKED_RUNS = 5
_LONGEST_LINK = 4000
"""Servers take about 8,000 bytes, and a detour through the login page escapes the link once more."""

_NO_TRACKER = "No bug's address tells where to file it; name the tracker with --tracker."
_OTHER_PRODUCT = "No bug is of the product {!r}; name it as the tracker does, or the tracker with --tracker."


def compose(
    view: View,
    classifiers: Classifiers,
    request: Request,
    files: Sequence[File],
    tracker: str | None,
    before: str | None,
    other_trackers: bool,
) -> Draft:
    result = answer_run(view, request, Corrections(view.connection), _RELATED, False)
    is_wordless = not (request.title or request.text.strip())
    if is_wordless and result.with_cluster(request.files.reported.cluster).is_healthy:
        raise InputError("nothing to draft from: the cluster is healthy")
    return _drafted(view, classifiers, request, result, files, tracker, before, other_trackers)


def compose_recorded(
    view: View, classifiers: Classifiers, found: FailureDetail, tracker: str | None, other_trackers: bool
) -> Draft:
    """The draft of a recorded failure, as its latest run had it."""
    incident, last = found.failure.incident, found.runs[0]
    assert incident
    hints = Hints(version=last.version, detected_product=last.product)
    result = replace(
        ask_alone(view, incident, hints, Corrections(view.connection)),
        failures=[found.failure],
        environment=Environment(last.product, last.version, last.platform),
    )
    request = read_request("", "", hints)
    return _drafted(view, classifiers, request, result, [], tracker, None, other_trackers, found)


def _drafted(
    view: View,
    classifiers: Classifiers,
    request: Request,
    result: Answer,
    files: Sequence[File],
    tracker: str | None,
    before: str | None,
    other_trackers: bool,
    recorded: FailureDetail | None = None,
) -> Draft:
    connection = view.connection
    incidents = most_telling(result.failures)
    description = own_words(request, incidents)
    errors = excerpts(request, incidents, files, set(description.split("\n")))
    environment = result.environment
    version = request.hints.version or environment.version
    product = request.hints.product or environment.product
    title = title_of(request.title, incidents, description, (version, environment.platform))

    form = _given_form(tracker) if tracker else None
    filters = listing.Filters(tracker=form.tracker if form else None, before=before)
    held_product = listing.held_product(connection, filters, product or (form.project if form else None))
    # Another product's components and tracker would send the report to the wrong people.
    is_foreign = bool(product) and not held_product and listing.names_products(connection, filters)
    guessed = []
    classifier = None if is_foreign else classifiers.of(view, replace(filters, product=held_product))
    if classifier:
        guessed = classifier.likeliest(
            view, request.title or title, request.text or "\n".join(e.text for e in errors)
        )
    components = list(dict.fromkeys(filter(None, (request.hints.component, *guessed))))[:3]
    likely_product = held_product or (
        classifier.product_of(components[0]) if classifier and components else None
    )
    form = form or (None if is_foreign else _usual_form(connection, likely_product))

    draft = Draft(
        verdict=result.verdict,
        reason=result.reason,
        title=title,
        product=product,
        version=version,
        platform=environment.platform,
        likely_product=likely_product,
        components=components,
        description=description,
        errors=errors,
        related=[
            BugName(match.bug.key, match.bug.id, match.bug.title, match.bug.url)
            for match in result.matches
            if match.verdict not in ("new", "generic") and _may_name(match.bug, form, other_trackers)
        ],
        problems=result.problems,
        id_line=incidents[0].id_line if incidents else None,
    )
    if recorded:
        rate = f"It was {seen(recorded.failure.history)}."
        draft = replace(draft, tests=recorded.tests, rate=rate, runs=recorded.runs[:_LINKED_RUNS])
    draft = replace(draft, markdown=whole(draft))
    if form is None:
        return replace(draft, note=_OTHER_PRODUCT.format(product) if is_foreign else _NO_TRACKER)
    marks = Corrections(connection)
    for source in sources.known(connection):
        if marks.tracker(SyncSource.from_json(source).tracker) == marks.tracker(form.tracker):
            form.learn(Cursor.load(sources.cursor(connection, source)).notes)
    listed_version = version and _listed_version(connection, likely_product or product, version)
    filing = Filing(title, "", likely_product or product, next(iter(components), None), listed_version)
    return _with_link(draft, form, filing)


def _with_link(draft: Draft, form: FilingForm, filing: Filing) -> Draft:
    """The link is the form's address, with as much of the report as fits."""
    markup = MARKUPS[tracker_of(form.kind).markup]
    texts = [body(draft, markup, size) for size in SIZES]
    links = [_link(form, filing._replace(text=text)) for text in texts]
    url = next((link for link in links if len(link) <= _LONGEST_LINK), form.url)
    shown = DraftForm(
        text=texts[0],
        is_whole=url == links[0],
        title_field=form.title_field,
        text_field=form.text_field,
        longest_url=_LONGEST_LINK,
        blank_url=form.blank_url(),
    )
    return replace(draft, url=url, note=form.advice(), form=shown)


def _link(form: FilingForm, filing: Filing) -> str:
    filled = {name: value for name, value in form.fields(filing).items() if value}
    return f"{form.url}?{urlencode(filled | form.presets, quote_via=quote, errors='replace')}"


def _may_name(bug: Bug, form: FilingForm | None, other_trackers: bool) -> bool:
    """Whether those who will read the report can read that bug too."""
    if bug.private:
        return False
    if form is None or other_trackers:
        return True
    return audience_of(bug.key) == form.audience


def _listed_version(connection: Connection, product: str | None, version: str) -> str:
    """Bugzilla's form takes only a version of the product's own list, which may have 4.8 but not 4.8.12."""
    shortened = version
    while "." in shortened:
        if listing.count(connection, listing.Filters(product=product, version=shortened)):
            return shortened
        shortened = shortened.rpartition(".")[0]
    return version


def _given_form(address: str) -> FilingForm:
    try:
        return parse_form(address, may_ask=True)
    except (InputError, SyncError):
        raise InputError(
            f"cannot tell which tracker {redact(address)[0]!r} is;"
            " give the address of one of its bugs, or of its form"
        ) from None


def _usual_form(connection: Connection, product: str | None) -> FilingForm | None:
    """Where most of the product's recent bugs are. An address that came with a bug is never fetched."""
    address = listing.usual_address(connection, listing.Filters(product=product))
    try:
        return parse_form(address, may_ask=False) if address and web_address(address) else None
    except InputError:
        return None
