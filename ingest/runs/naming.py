"""Whether a person means a test. People leave out its package and its data row, and join its parts freely."""

import re

from ingest.logs.vocabulary import Lazy, any_of

_JOINT = Lazy(r"\.py::|::|\s[>›]\s|(?<=\w)[.#/+$](?=\w)")  # tests/test_cart.py::TestCart::test_sums
_ROW = Lazy(r"(?<=\w)(?:\[.*\]|\(.*\)(?:\[\d++\])?)$")  # test_sums[empty], Sums(a: 1)
_GO_SUBTEST = Lazy(r"(.*?\bTest\w++)(/\S++)")  # example.com/shop.TestSums/empty
_TAG = Lazy(r"\[[^\]]*+\]")  # [sig-network]
_IDENTIFIER = Lazy(r"\w*?(?:[a-z\d][A-Z]|[^\W_]_[^\W_])\w*+")  # testSums, test_sums
_TEST_CLASS = Lazy(r"\b(?:Test[A-Z]\w*+|[A-Z]\w*(?:Tests?|IT|Spec))\b")  # TestCart, CartTest
_TROUBLE = any_of(
    r"flak|intermittent|unstable|sporadic|random|rac[ey]\b",
    r"fail|broken|error|crash|throws|hang|tim(?:es?|ed|ing) ?out",
    r"cannot\b|can't\b|does(?:n't| not) (?:work|pass)",
)
_TELLS_OF_TROUBLE = Lazy(rf"(?i)\b(?:{_TROUBLE})")
_AFTER_A_SENTENCE = any_of(r"\s*+(?:$|[^\w\s])", rf"\s++(?:(?:is|test|often|sometimes)\b|{_TROUBLE})")
_LEAST_WORDS = 3
"""A shorter sentence stands in titles by chance."""


def parts_of(name: str) -> list[str]:
    return _JOINT.re.split(" ".join(name.removesuffix("()").split()))


def _split_row(name: str) -> tuple[str, str]:
    """The test, and which of its data rows or subtests this is."""
    if subtest := _GO_SUBTEST.re.fullmatch(name):
        return subtest[1], subtest[2]
    row = _ROW.re.search(name)
    return (name[: row.start()], row[0]) if row else (name, "")


def is_called(name: str, given: str) -> bool:
    """Whether `given` is the test's name, or its last parts. Without a data row, it means every row."""
    wanted = parts_of(given)
    return any(parts_of(form)[-len(wanted) :] == wanted for form in (name, _split_row(name)[0]))


def is_about(name: str, title: str, description: str = "") -> bool:
    """Whether a bug says that this very test fails, as "CartTest.testSums is flaky" does."""
    test, row = _split_row(name)
    *groups, own = parts_of(test)
    if " " in own:
        return _has_sentence(title, own) and _is_trouble(title, own)
    mention = re.search(rf"(?<!\w){re.escape(own)}(?!\w)(\[[^\]]*+\]|\([^)]++\)|/\S++)?", title)
    if not mention or mention[1] not in (None, row) or not _is_trouble(title, own):
        return False
    if groups and re.search(rf"(?<!\w){re.escape(groups[-1])}(?!\w)", title):
        return True
    # Many classes have a test of one name, so the bug must not be about another's.
    owners = set(re.findall(rf"(\w++)(?:\.py::|::|[.#]){re.escape(own)}(?!\w)", f"{title}\n{description}"))
    owners |= set(_TEST_CLASS.re.findall(title)) - {own}
    is_of_another = bool(groups and owners) and groups[-1] not in owners
    return bool(_IDENTIFIER.re.fullmatch(own)) and not is_of_another


def _has_sentence(title: str, sentence: str) -> bool:
    """Whether the title has all of it, and not as the start of a longer name."""
    words = _TAG.re.sub(" ", sentence).split()
    pattern = r"\s++".join(map(re.escape, words))
    found = re.search(rf"(?i)(?<!\w){pattern}(?:{_AFTER_A_SENTENCE})", _TAG.re.sub(" ", title))
    return len(words) >= _LEAST_WORDS and found is not None


def _is_trouble(title: str, own: str) -> bool:
    """A title that is only the test's name tells of its failure too. "Speed up testSums" does not."""
    rest = title.replace(own, "").strip()
    return " " not in rest or _TELLS_OF_TROUBLE.re.search(rest) is not None
