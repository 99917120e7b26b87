"""A must-gather as it is handed in, and what each front end says of it."""

import io
import zipfile
from random import Random

import pytest

from kb import InputError, read_signatures
from kb.agent.mcp_server import Tools
from kb.cli import main
from kb.render.failures import failure_lines
from tests.runs.clusters.gathering import ROOT, SHIM, alert, alerts, logged, members, waiting
from tests.runs.making import CHUNK, LEASE, archive, named

HEALTHY = (
    "The cluster is healthy: nothing is wrong with its 1 operator, 1 node, 1 machine config pool, pods,"
    " alerts and events. Its logs were not scanned; --all-logs scans them."
)


def folder(files, path):
    for name, text in files.items():
        (path / "given" / name).parent.mkdir(parents=True, exist_ok=True)
        (path / "given" / name).write_text(text)
    return path / "given"


def zipped(files, _path):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as written:
        for name, text in files.items():
            written.writestr(name, text)
    return named("bundle.zip", packed.getvalue())


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("pack", [folder, zipped, lambda files, _path: archive(files)])
def test_packing_and_order_make_no_difference(base, tmp_path, pack, seed):
    crash = waiting("CrashLoopBackOff"), logged(("11:55:00", "F", SHIM), name="previous.insecure")
    for changes, expected in [((), []), (crash, [SHIM])]:
        files = [*members(*changes).items(), ("must-gather.local.7/must-gather.logs", f"error: {LEASE}\n")]
        Random(seed).shuffle(files)
        answer = base.lookup(files=pack(dict(files), tmp_path))
        assert [error.sample.endswith(SHIM) for error in answer.errors] == [True] * len(expected)
        assert ([failure.error for failure in answer.failures], answer.verdict) == (expected, "new")
        assert (answer.reason == HEALTHY) == answer.is_healthy == (not expected)


def test_the_bundles_own_folder_can_be_the_current_one(base, tmp_path, monkeypatch):
    monkeypatch.chdir(folder(members(), tmp_path) / ROOT)
    assert base.lookup(files=".").reason == HEALTHY


def test_a_long_path_keeps_its_end_on_the_terminal(base):
    crash = members(waiting("CrashLoopBackOff"), logged(("11:55:00", "F", SHIM), name="previous"))
    answer = base.lookup(files=archive({f"{'image-' * 40}/{name}": text for name, text in crash.items()}))
    assert "manager/logs/previous.log:1" in "\n".join(failure_lines(answer))


def test_all_logs_scans_everything(base):
    answer = base.lookup(files=archive(members()), all_logs=True)
    assert "bugs.example.com:2" in [failure.known_bug for failure in answer.failures]
    assert answer.reason.endswith("alerts and events.")
    assert not answer.is_healthy
    assert not read_signatures(files=archive(members())).signatures
    scanned = {
        found.file.rpartition("/")[2]
        for found in read_signatures(files=archive(members()), all_logs=True).signatures
    }
    assert {"quotas.yaml", "haproxy.config"} <= scanned


@pytest.mark.parametrize("place", ["install.log", f"{ROOT}/install.log"])
def test_a_log_beside_a_healthy_cluster_is_scanned(base, place):
    answer = base.lookup(files=archive(members() | {place: f"Error: {CHUNK}\n"}))
    assert [failure.error for failure in answer.failures] == [f"Error: {CHUNK}"]
    assert answer.verdict == "regression"
    assert answer.reason.endswith(HEALTHY)


def test_without_the_clusters_state_its_logs_are_scanned(base):
    files = {name: text for name, text in members().items() if "/namespaces/" in name or "timestamp" in name}
    answer = base.lookup(files=archive(files))
    assert ([failure.error for failure in answer.failures], answer.cluster) == ([LEASE], None)


def test_a_warning_alert_is_listed_and_leaves_the_cluster_healthy(base):
    answer = base.lookup(files=archive(members(alerts(alert("ShimLost", "warning")))))
    assert [failure.name for failure in answer.failures] == ["ShimLost"]
    assert "is healthy" in answer.reason
    assert "apart from 1 warning alert." in answer.reason


def test_a_bundle_that_is_damaged_is_not_called_healthy(base):
    damaged = members({"cluster-scoped-resources/core/nodes/b.yaml": "kind: Node\nstatus: ["})
    whole = archive(members({"zz.bin": Random(1).randbytes(300_000).hex()})).getvalue()
    for given in (archive(damaged), named("cut.tar.gz", whole[:-20_000])):
        answer = base.lookup(files=given)
        assert (len(answer.problems), answer.cluster.healthy) == (1, None)
        assert "healthy" not in answer.reason


def test_every_front_end_says_that_the_cluster_is_healthy(base, tmp_path, capsys):
    given = folder(members(), tmp_path)
    assert base.lookup(files=given).to_markdown().startswith("### The cluster is healthy")
    assert base.lookup(files=given).to_dict()["cluster"]["healthy"] is True
    with pytest.raises(InputError, match="the cluster is healthy"):
        base.draft(files=given)
    assert base.draft(files=given, all_logs=True).errors
    tools = Tools(base, [tmp_path])
    assert tools.lookup_failure(files=[str(given)]).reason == HEALTHY
    assert tools.lookup_failure(files=[str(given)], all_logs=True).failures
    for command, said in (("lookup", "HEALTHY  The cluster"), ("signatures", "The cluster is healthy")):
        arguments = [command, "--db", str(base.path), "--file", str(given)]
        main(arguments)
        assert said in "".join(capsys.readouterr())
        main([*arguments, "--all-logs"])
        assert "lease keeper" in capsys.readouterr().out
