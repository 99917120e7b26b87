"""The failures of a failed step: its errors by their rank, or else the line that best explains it."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from ingest.logs.model import Level
from ingest.logs.vocabulary import NO_HEADER, Lazy
from ingest.model import Signature
from ingest.runs.incidents import Incident, headline, level_of, logged_incidents, said_to_be_error
from ingest.runs.jobs.aftermath import continuations, is_aftermath, is_aftermath_error
from ingest.runs.jobs.model import Step

_NEAR = 3
"""A line without an error of its own belongs to an error within so many lines."""
_LEAD_OVER_KNOWN = 1.0
"""Such a line is a failure only if its log-odds are this far above those of every error that a bug shows."""
_MOST_FOLDED = 20
_FINDING_LINES = 8
_FINDING_MARGIN = 1.5
"""The lines round the best one are looked up with it, while their log-odds are within this of its own."""
_KILLED = Lazy(r".*\b(?:code|status|with|EXIT_VALUE)[ =:']++(?:134|137|139)\b")  # 128 and a fatal signal
_TELLS_OF_KILL = Lazy(r"(?i)killed|segmentation|abort|signal|out of memory")


class FailedStep:
    """A step with those of a run's errors that stand in it."""

    def __init__(self, step: Step, errors: Iterable[Signature], in_run: Collection[str], log: str) -> None:
        """`in_run` has the run's errors that are no noise. In `log`, the lines of noise are empty."""
        self._step = step
        own = [error for error in errors if step.keeps(error.file, error.line)]
        self._aftermath = [error for error in own if is_aftermath_error(error)]
        self.errors = [error for error in own if not is_aftermath_error(error)]
        self._noise = {error.line for error in step.errors if error.text not in in_run}
        held = log.split("\n")[step.first_line - 1 : step.span.stop - 1]
        self._noise |= {number for number, line in enumerate(held, step.first_line) if not line}
        self.has_errors = bool(step.errors)
        self.keeps = step.keeps

    @cached_property
    def _lines(self) -> dict[int, str]:
        return dict(enumerate(self._step.text.split("\n"), self._step.first_line))

    @cached_property
    def _scores(self) -> dict[int, float]:
        """Of the lines that could be a failure, the best first."""
        from ingest.runs.jobs.ranking import ranked_lines  # NumPy must load after its threads are set.

        return {
            number: score
            for number, score in ranked_lines(self._step).items()
            if number not in self._noise and _says_something(self._lines[number])
        }

    @property
    def _best(self) -> int | None:
        return next(iter(self._scores), None)

    @property
    def best_errors(self) -> set[str]:
        """The errors on the best line. However little they say, they follow from no other."""
        return {error.text for error in self.errors if error.line == self._best}

    def incidents(self, chosen: Iterable[Signature], apart: Collection[str]) -> list[Incident]:
        """The failures among the chosen errors, the likeliest first."""
        above = self._step.first_line - 1
        errors = [replace(error, line=(error.line or 0) - above) for error in chosen]
        found = logged_incidents(errors, {self._step.file: self._step.text}, apart)
        moved = [replace(incident.moved(above), name=self._step.name) for incident in found]
        joined = self._with_continuations(moved, apart)
        return sorted(joined, key=lambda incident: (_is_harmless(incident), -self._score_of(incident)))

    def _with_continuations(self, incidents: Sequence[Incident], apart: Collection[str]) -> list[Incident]:
        """Joins the errors that are lines of one message. Two that each mean a bug stay apart."""
        first_lines = dict(continuations(self._lines))
        by_message: dict[int, Incident] = {}
        kept = []
        for incident in incidents:
            message = first_lines.get(incident.first_line, incident.first_line)
            head = by_message.setdefault(message, incident)
            if head is incident or (head.has_any(apart) and incident.has_any(apart)):
                kept.append(incident)
                continue
            head.signatures += incident.signatures
            head.follow_ons += incident.follow_ons
            head.text = f"{head.text}\n{incident.text}"
            head.last_line = max(head.last_line, incident.last_line)
        return kept

    def _score_of(self, incident: Incident) -> float:
        """That of the best line within it or near it. Its own lines win a tie with a neighbour's."""
        own = range(incident.first_line, incident.last_line + 1)
        near = range(own.start - _NEAR, own.stop + _NEAR)
        scores = [self._scores[line] - (line not in own) for line in near if line in self._scores]
        return max(scores, default=float("-inf"))

    def completed(
        self, incidents: Sequence[Incident], apart: Collection[str], *, is_explained: bool
    ) -> list[Incident]:
        """With the failures that are no errors, and without the errors that are no failures.

        A step `is_explained` if a report or a test runner has named its failures.
        """
        found = list(incidents)
        if self._step.was_stopped:
            found[:0] = self._ending()
        elif not is_explained:
            found[:0] = self._finding(incidents, apart)
        less_likely = found if is_explained else found[1:]
        for incident in [one for one in less_likely if _is_harmless(one) and not one.has_any(apart)]:
            found.remove(incident)
            self._aftermath += incident.signatures
        left_no_trace = not (found or is_explained or self._repeats_an_error)
        return [*found, *self._ending()] if left_no_trace or self._was_killed_silently else found

    @property
    def _repeats_an_error(self) -> bool:
        """Whether its best line is an error that the run has elsewhere, or that only follows from another."""
        return any(error.line == self._best for error in self._step.errors)

    def _finding(self, incidents: Sequence[Incident], apart: Collection[str]) -> list[Incident]:
        """The best line as a failure, unless an error stands for it. A linter's finding has no error word."""
        best = self._best
        if best is None or self._repeats_an_error:
            return []
        errors = [incident for incident in incidents if not _is_harmless(incident)]
        if any(error.first_line - _NEAR <= best <= error.last_line + _NEAR for error in errors):
            return []
        rivals = [self._score_of(incident) for incident in incidents if incident.has_any(apart)]
        if rivals and self._scores[best] < max(rivals) + _LEAD_OVER_KNOWN:
            return []
        floor = self._scores[best] - _FINDING_MARGIN
        last = best
        while last + 1 < best + _FINDING_LINES and self._scores.get(last + 1, floor - 1) >= floor:
            last += 1
        return [self._incident([self._lines[number] for number in range(best, last + 1)], best)]

    def _ending(self) -> list[Incident]:
        """The service's own line as a failure."""
        return [self._incident([self._step.ending], self._step.ending_line)] if self._step.ending else []

    @property
    def _was_killed_silently(self) -> bool:
        """Whether only its exit code shows that a signal ended it, so that no error above explains that."""
        last_words = self._step.text[-2000:]
        return bool(_KILLED.re.match(self._step.ending)) and not _TELLS_OF_KILL.re.search(last_words)

    @property
    def aftermath(self) -> list[str]:
        """The exit line, totals and warnings that fold into its first failure."""
        lines = [self._step.ending, *(error.sample for error in self._aftermath[:_MOST_FOLDED])]
        return list(dict.fromkeys(headline(line) for line in lines if line))

    def _incident(self, lines: Sequence[str], number: int) -> Incident:
        first = lines[0].strip()
        errors = said_to_be_error(headline(first)) or [Signature(first, first)]
        placed = [replace(errors[0], file=self._step.file, line=number)]
        return Incident("error", self._step.name, "\n".join(lines), placed, last_line=number + len(lines) - 1)


def _is_harmless(incident: Incident) -> bool:
    """A warning fails no step that has a likelier failure, and neither does a stack without an error."""
    is_warning = all(level_of(error) is Level.WARNING for error in incident.signatures)
    return (is_warning and not incident.is_crash) or incident.root.text.startswith(NO_HEADER)


def _says_something(line: str) -> bool:
    return any(map(str.isalpha, line)) and not is_aftermath(line)
