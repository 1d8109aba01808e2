"""Several students on one server, over its real websocket."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import psutil

from benchmarks.classroom import wrong_numbers
from benchmarks.student import Student


def attend(lecture):
    with ThreadPoolExecutor(1) as thread:  # Playwright has this thread's event loop
        return thread.submit(asyncio.run, lecture).result()


def answers_from_workers(server):
    """A worker writes only to send back the epochs that it has trained."""
    children = psutil.Process(server.process.pid).children()
    return sum(
        one.io_counters().write_count
        for one in children
        if "LokyProcess" in " ".join(one.cmdline())
    )


def test_a_crowd_plays_with_a_workers_help_and_sees_its_own_numbers(server):
    helped = asyncio.Event()

    async def watch_workers():
        async with asyncio.timeout(60):
            while answers_from_workers(server) < 50:
                await asyncio.sleep(0.2)
        helped.set()

    async def study(student):
        await student.arrive()
        await student.play()
        await student.until(lambda: student.epochs_seen >= 10 and helped.is_set())
        await student.change("Learning rate", "0.1")
        seen = student.epochs_seen
        await student.until(lambda: student.epochs_seen >= seen + 10)
        await student.pause()
        await student.leave()

    async def lecture():
        students = [Student(server.url, f"seed={max(k, 3)}&stop=never") for k in range(10)]
        await asyncio.gather(watch_workers(), *map(study, students))
        return students

    students = attend(lecture())
    assert all("edits=" in one.query and one.errors == [] for one in students)
    assert wrong_numbers([(one.query, one.frame["scores"][:2]) for one in students]) == []


def test_a_link_past_the_limit_is_refused(server):
    async def arrive():
        student = Student(server.url, "rows=" + "1," * 40_000, "gates")
        await student.arrive()
        await student.leave()
        return student.errors

    assert attend(arrive()) == ["A link has at most 60\\,000 characters\\."]
