from kb import Bug, Link
from kb.store.database import Database
from tests.store.making import ERROR, invented_tracker, record


def test_adding_a_bug_takes_as_many_of_sqlites_steps_in_a_larger_base(base, load, monkeypatch):
    """A scan of any table would show as steps that grow with the bugs held."""
    steps, connect = [], Database._connect

    def counting(self, options):
        connection = connect(self, options)
        connection.set_progress_handler(lambda: steps.append(1), 10)
        return connection

    def cost(number):
        steps.clear()
        for title in ("Volumes stay detached", "Volumes never attach"):
            links = [Link("duplicate_of", str(number - 1)), Link("related", "77777")]
            base.add(Bug(id=number, title=title, description=ERROR, aliases=[f"a{number}"], links=links))
        return len(steps)

    load(*invented_tracker(10), record(5000), record(6000))
    base._database._idle.pop().close()
    monkeypatch.setattr(Database, "_connect", counting)
    small = cost(5001)
    load(*invented_tracker(390)[10:])
    assert 0 < cost(6001) < small * 1.3
