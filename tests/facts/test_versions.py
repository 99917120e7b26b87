import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingest.versions import has_fix, parse_version, same_release

EARLY, LATE = "4.7.0-0.nightly-2021-01-02-030405", "4.7.0-0.nightly-2021-02-01-000000"


def test_order():
    names = ["3.0.x", "Release 3.1.2", "openshift-ansible-3.6.173.0.5-3.git.0.el7", "3.11", EARLY, LATE, "4.7.0-alpha.1",
             "4.7.0-beta2", "4.7.0-ec.1", "4.7.0-fc.0", "4.7.0-rc.2", "4.7.0-rc.10", "v4.7", "4.7.2", "4.7.13", "4.7.z", "4.10"]  # fmt: skip
    assert sorted(names[9:] + names[8::-1], key=parse_version) == names


@pytest.mark.parametrize(
    ("a", "b"),
    [("4.7", "4.7.0"), ("3.1.2.GA", "Release 3.1.2"), ("v1.2", "1.2 (Stable)"), ("4.7.z", "4.7.x"), ("1.2.fc33", "1.2"),
     (EARLY, EARLY.replace("nightly", "nightly-s390x"))],
)  # fmt: skip
def test_spellings_of_one_version(a, b):
    assert parse_version(a) is not None
    assert parse_version(a) == parse_version(b)


@pytest.mark.parametrize(
    "text", ["", "unspecified", "master", "---", "Sprint 12", "2021-01-26", "x86_64", "9" * 5000]
)
def test_no_version(text):
    assert parse_version(text) is None


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [("4.7.z", EARLY, True), ("4.1", "4.10", False), ("master", "4.7", None), ("kernel-4.18.0", "4.18", None), ("4", "4.7", None)],
)  # fmt: skip
def test_same_release(a, b, expected):
    assert same_release(a, b) is expected


@pytest.mark.parametrize(
    ("asker", "fixed_in", "expected"),
    [
        ("4.7.1", ["4.6.12", "4.7.3"], False), ("4.8.0", ["4.6.12", "4.7.3"], None), ("4.8.0", ["4.6.12", "4.7.0"], True), ("4.6.12", ["4.6.12", "4.7.3"], True),
        ("4.5.40", ["4.6.12", "4.7.3"], False), ("4.7.5", ["4.6.12", "4.8.0"], None),
        ("4.7", ["4.7.3"], None), ("4.7.z", ["4.7.3"], None), ("4.7", ["4.7.0"], True), ("4.7.2", ["4.7"], True),
        ("4.7.9", ["4.7.z"], None), (LATE, ["4.7.3"], None), ("4.7.3", [EARLY], None),
        (LATE, [EARLY], True), (EARLY, [LATE], False), (LATE.replace("nightly", "okd"), [EARLY], None),
        (LATE, ["4.6.0"], True), (LATE, ["4.6.30"], None), ("4.8.2", [EARLY], None), ("4.7.0-rc.1", ["4.7.0"], False),
        ("4.20", ["kernel-4.18.0-80.el8"], None), ("kernel-4.18.0-193.el8", ["kernel-4.18.0-80.el8"], True),
        ("kernel-4.18.0", ["kernel-4.18.0-80.el8"], None), ("3.7.0", ["openshift-ansible-3.6.173.0.5-3.git.0.el7"], None),
        ("2021.3", ["4.7"], None), ("4.7", [], None), ("latest", ["4.7"], None), ("4.7", ["master"], None),
    ],
)  # fmt: skip
def test_has_fix(asker, fixed_in, expected):
    assert has_fix(asker, fixed_in) is expected


numbers = st.lists(st.integers(0, 11), min_size=2, max_size=4)
suffixes = st.sampled_from(["", ".z", "-rc.1", "-rc.2", "-beta1", "-3.el8", ".GA", EARLY[5:], LATE[5:]])
names = st.builds(lambda parts, suffix: ".".join(map(str, parts)) + suffix, numbers, suffixes)


@given(names, names, names)
def test_order_is_total(a, b, c):
    a, b, c = map(parse_version, (a, b, c))
    assert [a < b, a == b, a > b].count(True) == 1
    assert a != b or hash(a) == hash(b)
    assert not a <= b <= c or a <= c


@given(numbers, numbers)
def test_releases_are_ordered_by_their_numbers(a, b):
    first, second = (parse_version(".".join(map(str, parts))) for parts in (a, b))
    assert (first < second) == ([*a, 0, 0][:4] < [*b, 0, 0][:4])


@given(names, st.lists(names, max_size=3))
def test_no_version_holds_a_fix_of_later_releases_only(asker, fixed_in):
    later = [name for name in fixed_in if parse_version(name).release > parse_version(asker).release]
    assert has_fix(asker, later) is not True
