import gc
import time
import weakref
from concurrent.futures import Future

import pytest

from mlpviz.data.tables.table import Table
from mlpviz.experiment.limits import MEGABYTE
from mlpviz.experiment.link import attaching, read_keys
from mlpviz.experiment.uploads import Uploads
from mlpviz.server import memory, rates
from mlpviz.server.memory import Budget
from mlpviz.text import InputError
from mlpviz.training.jobs import finish, in_one_go
from mlpviz.ui.shell.visitor import Visitor


class Tenant:
    def __init__(self, megabytes, idle):
        self.size, self.active_at = megabytes * MEGABYTE, time.monotonic() - idle

    def shed(self):
        had, self.size = self.size, 0
        return had > 0


def budget_of(*tenants):
    budget = Budget(1000 * MEGABYTE, lambda: sum(tenant.size for tenant in tenants))
    for tenant in tenants:
        budget.admit(tenant)
    return budget


def job(budget, megabytes):
    return budget.claimed(in_one_go(lambda: "done"), megabytes * MEGABYTE)


def test_work_waits_for_the_memory_of_other_work():
    budget = budget_of()
    first, second = job(budget, 600), job(budget, 600)
    next(first)
    assert isinstance(turn := next(second), Future) and not turn.done()
    first.close()
    assert turn.done() and finish(second) == "done"


def test_an_idle_visitor_makes_way_and_an_active_one_does_not():
    idle, active = Tenant(400, idle=60), Tenant(400, idle=0)
    assert finish(job(budget_of(idle, active), 500)) == "done"
    assert (idle.size, active.size) == (0, 400 * MEGABYTE)


def test_work_that_cannot_fit_is_told_so_and_small_work_goes_on(monkeypatch):
    busy = Tenant(990, idle=-1000)
    budget = budget_of(busy)
    assert finish(job(budget, 1)) == "done"
    waiting = job(budget, 100)
    next(waiting)
    monkeypatch.setattr(memory, "_SPARED_SECONDS", -1)
    with pytest.raises(InputError, match="no memory free for this just now: it needs about 100 MB"):
        next(waiting)


def test_a_run_that_has_long_been_idle_is_dropped_unasked():
    old, recent = Tenant(1, idle=1000), Tenant(1, idle=30)
    budget_of(old, recent).tidy()
    assert (old.size, recent.size) == (0, MEGABYTE)


def test_a_shed_run_is_freed_and_comes_back_the_same_with_its_upload():
    uploads = Uploads(Table("t.csv", b"a,b\n" + b"1,x\n2,y\n3,x\n4,y\n" * 5))
    visitor = Visitor(read_keys(attaching({"epoch": "9", "edits": "3:lr:0.5"}, uploads), uploads))
    before, run = visitor.moment().scores, weakref.ref(visitor.run)
    visitor.diagnosis()
    assert visitor.shed() and not visitor.shed()
    gc.collect()
    assert run() is None
    assert (visitor.moment().scores, visitor.experiment.table) == (before, uploads.table)


def test_a_flood_is_refused_until_it_slows_down(monkeypatch):
    mine, now = rates.Rates(), [0]
    monkeypatch.setattr(rates, "monotonic", lambda: now[0])
    for _ in range(20):
        mine.check("upload")
    with pytest.raises(InputError, match="more than 20 requests in 60 seconds"):
        mine.check("upload")
    mine.check("page")
    now[0] = 61
    mine.check("upload")
