import random

from mlpviz.experiment.edits import Edit, EpochClock, with_edit


def test_calendar_agrees_with_counting_rows():
    pick = random.Random(1)
    for _ in range(50):
        rows, batch = pick.randint(1, 30), pick.randint(1, 35)
        changes = {pick.randint(0, 40): pick.randint(1, 35) for _ in range(3)}
        clock = EpochClock(
            rows, batch, [Edit(s, "batch", (), b) for s, b in sorted(changes.items())]
        )
        epoch = steps = used = 0
        for step in range(60):
            assert clock.position(step) == (epoch, steps, used)
            if not steps:
                assert clock.step_at(epoch) == step
            batch = changes.get(step, batch)
            steps, used = steps + 1, used + batch
            if used >= rows:
                epoch, steps, used = epoch + 1, 0, 0


def test_an_edit_drops_later_ones_and_the_one_it_overwrites():
    edits = [Edit(1, "lr", (), 1), Edit(5, "lr", (), 2), Edit(5, "l2", (), 1), Edit(9, "lr", (), 3)]
    assert with_edit(edits, Edit(5, "lr", (), 7)) == (edits[0], edits[2], Edit(5, "lr", (), 7))
