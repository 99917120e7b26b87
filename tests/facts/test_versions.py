import pytest
from hypothesis import given
from hypothesis import strategies as st

from ingest.versions import compare, has_fix, parse_version, same_release

EARLY, LATE = "4.7.0-0.nightly-2021-01-02-030405", "4.7.0-0.nightly-2021-02-01-000000"


def test_order():
    names = ["3.0.x", "Release 3.1.2", "openshift-ansible-3.6.173.0.5-3.git.0.el7", "3.11", EARLY, LATE, "4.7.0-alpha.1",
             "4.7.0-beta2", "4.7.0-ec.1", "4.7.0-fc.0", "4.7.0-rc.2", "4.7.0-rc.10", "v4.7", "4.7.2", "4.7.13", "4.7.z", "4.10"]  # fmt: skip
    assert sorted(names[9:] + names[8::-1], key=parse_version) == names


@pytest.mark.parametrize(
    ("a", "b"),
    [("4.7", "4.7.0"), ("3.1.2.GA", "Release 3.1.2"), ("v1.2", "1.2 (Stable)"), ("4.7.z", "4.7.x"), ("1.2-3.fc33.x86_64", "1.2-3.fc33"),
     ("20261118", "2026-11-18"), ("rel/release-3.4.7", "3.4.7"), ("3.4.11-a1b2c3d4e5f6", "3.4.11"),
     (EARLY, EARLY.replace("nightly", "nightly-s390x"))],
)  # fmt: skip
def test_spellings_of_one_version(a, b):
    assert parse_version(a) is not None
    assert parse_version(a) == parse_version(b)


@pytest.mark.parametrize(
    "text",
    ["", "unspecified", "master", "---", "Sprint 12", "Sprint 2011-10", "2021-13-45", "x86_64", "9" * 5000],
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


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("widget-4.4.1-8.el9_2", "widget-4.4.1-8.el9_2.1"), ("4.4.1-8.el9", "4.4.1-10.el9"), ("4.1.0+9", "4.1.0+10"),
        ("2.36-9+deb12u1", "2.36-9+deb12u3"), ("2.36-9", "2.36-9+deb12u1"), ("2.36-9~deb12u1", "2.36-9"),
        ("1.2-1", "1.2-1ubuntu1"), ("1.2-1ubuntu1", "1.2-1ubuntu1.2"), ("1:1.2-1ubuntu2", "1:1.2-1ubuntu10"),
        ("1.1.1", "1.1.1a"), ("1.1.1b", "1.1.1c"), ("1.1.1m", "1.1.1n"), ("1.0.2z", "1.0.2za"), ("1.1.1w", "1.1.2"),
        ("2.3.0-cdh5.1.0", "2.3.0-cdh5.10.0"), ("1.8.0_92", "1.8.0_292"), ("9.3p1", "9.3p2"), ("7.0 SP1", "7.0 SP2"),
        ("20261118", "20261209"), ("2009-12-30", "2026-01-02"), ("2026.11.18", "2026.12.09"), ("20261118.1", "20261118.2"),
        ("RELEASE.2026-05-04T09-44-30Z", "RELEASE.2026-05-04T21-00-00Z"), ("1.0a1", "1.0b1"), ("3.5.4-rc1", "3.5.4"),
        ("3.4.10-a1b2c3d", "3.4.11"), ("3.5.4-SNAPSHOT", "3.5.4"), ("3.5.4", "3.5.5-SNAPSHOT"), ("3.5.4-nightly", "3.5.4"),
    ],
)  # fmt: skip
def test_only_the_newer_holds_the_others_fix(older, newer):
    assert has_fix(older, [newer]) is False
    assert has_fix(newer, [older]) is True
    assert compare(older, newer) < 0 < compare(newer, older)
    assert compare(older, older) == 0


@pytest.mark.parametrize(
    ("asker", "fix"),
    [
        ("4.4.1-9.el8", "4.4.1-8.el9"), ("2.36-9+deb11u7", "2.36-9+deb12u1"), ("2.3.0-hdp2", "2.3.0-cdh5.1.0"),
        ("1.2.0-custom", "1.2.0"), ("1.2.0-blue", "1.2.0-amber"), ("1.2.0", "1.2.0+10"), ("1.2", "1.2.0-3.el9"),
        ("1.2.0-a1b2c3d", "1.2.0-0f0f0f0"), ("v1.2.3-14-ga1b2c3d", "1.2.4"), ("20261118", "4.7"), ("1:2.0-1", "2:1.0-1"),
        ("gearbox-4.14.2", "4.1.0"), ("Gearbox 4.14.2", "4.1.0"),
    ],
)  # fmt: skip
def test_names_that_cannot_be_compared(asker, fix):
    assert has_fix(asker, [fix], ["Widget"]) is None
    assert compare(asker, fix, ["Widget"]) is None


@pytest.mark.parametrize(
    "asker",
    ["3.4.11-a1b2c3d4e5f60718293a4b5c6d7e8f9012345678", "3.4.11-37e277162d5, built on 11/01/2017", "3.4.11+git.b1c2d3e",
     "widget-3.4.12", "Widget 3.4.12", "Apache Widget v3.4.11", "widget/3.4.11", "v3.4.11-14-ga1b2c3d", "3.4.11-cdh5.1.0"],
)  # fmt: skip
def test_hashes_and_the_products_name_hide_no_version(asker):
    assert has_fix(asker, ["3.4.11"], ["example/widget"]) is True
    assert has_fix(asker, ["widget-3.4.11"], ["Widget"]) is True


def test_a_lone_number_is_a_version_after_the_products_name():
    assert has_fix("Widget 58", ["Widget 57"], ["Widget"]) is True
    assert has_fix("Sprint 58", ["Widget 57"], ["Widget"]) is None


def test_a_beta_may_be_the_release_itself():
    assert has_fix("3.5.4-beta", ["3.5.4"]) is None
    assert has_fix("3.5.4-beta", ["3.5.4"], has_final=True) is False
    assert has_fix("3.5.4-beta", ["3.5.5"]) is False
    assert has_fix("3.5.4-beta", ["3.5.3"]) is True


numbers = st.lists(st.integers(0, 11), min_size=2, max_size=4)
suffixes = st.sampled_from(
    ["", ".z", "-rc.1", "-rc.2", "-beta1", "-3.el8", ".GA", "c", "+9", "-1~deb12u1", EARLY[5:], LATE[5:]]
)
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
