"""From a lookup that found nothing to a report that is ready to file."""

from collections.abc import Sequence
from dataclasses import replace

from ingest.keys import audience_of, make_key
from ingest.model import Bug
from ingest.trackers import Source, saved_notes
from kb.draft.components import Classifiers
from kb.draft.excerpts import excerpts, most_telling
from kb.draft.forms import Form, form_at, given_form
from kb.draft.wording import own_words, title_of
from kb.index.view import View
from kb.render.draft import whole
from kb.results import File
from kb.results.brief import BugName
from kb.results.draft import Draft
from kb.search.answer.failures import answer_run
from kb.search.read.request import Request
from kb.store import listing, sources
from kb.store.corrections import Corrections
from kb.store.database import Connection

_RELATED = 3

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
    other_trackers: bool,
) -> Draft:
    connection = view.connection
    result = answer_run(view, request, Corrections(connection), _RELATED, False)
    incidents = most_telling(result.failures)
    description = own_words(request, incidents)
    errors = excerpts(request, incidents, files, set(description.split("\n")))
    environment = result.environment
    version = request.hints.version or environment.version
    product = request.hints.product or environment.product
    title = title_of(request.title, incidents, description, (version, environment.platform))

    form = given_form(tracker) if tracker else None
    filters = {
        "tracker": form.tracker if form else None,
        "product": product or (form.project if form else None),
        "before": before,
    }
    if not listing.search(connection, filters, 1, 0).total:
        filters["product"] = None  # The asker may know the product by another name.
    classifier = classifiers.of(connection, filters)
    guessed = classifier.likeliest(request.title or title, request.text or "\n".join(e.text for e in errors))
    components = list(dict.fromkeys(filter(None, (request.hints.component, *guessed))))[:3]
    likely_product = classifier.product_of(components[0]) if components else None
    form = form or _usual_form(connection, likely_product or product)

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
    )
    if form and form.kind == "jira":
        form = replace(form, presets=_jira_ids(connection, form) | form.presets)
    note = _NO_TRACKER if form is None else None
    if form and form.kind == "jira" and "pid" not in form.presets:
        note = _NO_JIRA_IDS.format(address=form.address)
    if form and form.kind == "bugzilla" and version:
        listed = _listed_version(connection, likely_product or product, version)
        form = replace(form, presets={"version": listed} | form.presets)
    return replace(draft, markdown=whole(draft), url=form.link(draft) if form else None, note=note)


def _may_name(bug: Bug, form: Form | None, other_trackers: bool) -> bool:
    """Whether those who will read the report can read that bug too."""
    if bug.private:
        return False
    if form is None or other_trackers:
        return True
    audience = make_key(form.tracker, form.project or "") if form.kind == "jira" else form.tracker
    return audience_of(bug.key) == audience


def _listed_version(connection: Connection, product: str | None, version: str) -> str:
    """Bugzilla's form takes only a version of the product's own list, which may have 4.8 but not 4.8.12."""
    shortened = version
    while "." in shortened:
        if listing.search(connection, {"product": product, "version": shortened}, 1, 0).total:
            return shortened
        shortened = shortened.rpartition(".")[0]
    return version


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
