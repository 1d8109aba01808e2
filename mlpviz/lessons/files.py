"""Lesson files, in TOML. docs/teaching.md describes them."""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from mlpviz.experiment.link import split_query
from mlpviz.experiment.pages import PAGES
from mlpviz.experiment.values import choice, whole
from mlpviz.lessons.claims import QUANTITY, Claim, read_claim
from mlpviz.text import InputError

CONTENT = Path(__file__).with_name("content")

_TEXTS = ("title", "page", "link", "result", "ask", "try", "explain", "status")
_STEP_KINDS: dict[str, type] = dict.fromkeys(_TEXTS, str)
_STEP_KINDS |= dict.fromkeys(("options", "claims", "goal"), list)
_STEP_KINDS |= {"answer": int, "covered": bool, "runs": dict}


@dataclass(frozen=True, eq=False)
class LessonStep:
    """A prediction, or with a `goal` a challenge. Texts are English, and are translated when shown.

    `runs` holds link keys by name: `start`, the `result` that the learner should reach, and others.
    """

    name: str
    title: str
    page: str
    runs: Mapping[str, Mapping[str, str]]
    task: str
    explanation: str
    question: str = ""
    options: tuple[str, ...] = ()
    answer: int = 0
    covered: bool = False
    claims: tuple[Claim, ...] = ()
    goal: tuple[Claim, ...] = ()
    status: str = ""

    @property
    def texts(self) -> list[str]:
        texts = [self.title, self.question, *self.options, self.task, self.status, self.explanation]
        return [text for text in texts if text]

    def quantities(self) -> Iterator[str]:
        """The names of all that its texts, claims and goal refer to."""
        yield from (match[1] for text in self.texts for match in QUANTITY.finditer(text))
        yield from (name for claim in (*self.claims, *self.goal) for name in claim.quantities)


@dataclass(frozen=True, eq=False)
class Lesson:
    name: str
    title: str
    about: str
    steps: list[LessonStep] = field(default_factory=list)


def read_lesson(path: Path) -> Lesson:
    """`07-luck.toml` is the lesson `luck`: the number only gives the order."""
    where = path.name
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
        _check_table(table, {"title": str, "about": str, "step": list}, ("title", "about", "step"))
        lesson = Lesson(re.sub(r"^\d+-", "", path.stem).lower(), table["title"], table["about"])
        for number, entry in enumerate(table["step"], start=1):
            where = f"{path.name}, [[step]] {number}"
            lesson.steps.append(_read_step(f"{lesson.name}:{number}", entry))
        return lesson
    except (OSError, ValueError) as error:
        raise InputError("{name}: {cause}", name=where, cause=error) from None


def _check_table(table: Any, kinds: Mapping[str, type], needed: tuple[str, ...]) -> None:
    for key in needed:
        if not isinstance(table, dict) or not table.get(key):
            raise InputError("It needs {key}.", key=key)
    for key, value in table.items():
        if not isinstance(value, kind := kinds[choice(kinds)(key)]):
            raise InputError("{key} should be of type {kind}.", key=key, kind=kind.__name__)


def _read_step(name: str, table: Any) -> LessonStep:
    _check_table(table, _STEP_KINDS, ("title", "page", "try", "explain"))
    _check_table(
        table,
        _STEP_KINDS,
        ("status", "result") if "goal" in table else ("ask", "options", "answer"),
    )
    start = {"controls": "none"} | split_query(table.get("link", "")) | {"lesson": name}
    changes = {"start": "", "result": table.get("result", ""), **table.get("runs", {})}
    options = tuple(map(str, table.get("options", ())))
    step = LessonStep(
        name,
        table["title"],
        choice([name for name, page in PAGES.items() if page.in_lessons])(table["page"]),
        {run: start | split_query(str(text)) for run, text in changes.items()},
        task=_unwrapped(table["try"]),
        explanation=_unwrapped(table["explain"]),
        question=_unwrapped(table.get("ask", "")),
        options=options,
        answer=whole(1, len(options))(str(table.get("answer"))) - 1 if options else 0,
        covered=table.get("covered", False),
        claims=tuple(read_claim(str(text)) for text in table.get("claims", ())),
        goal=tuple(read_claim(str(text)) for text in table.get("goal", ())),
        status=_unwrapped(table.get("status", "")),
    )
    for figure in step.quantities():
        choice([*step.runs, *(["now"] if step.goal else [])])(figure.partition(".")[0])
    return step


def _unwrapped(text: str) -> str:
    """Lines are joined and paragraphs kept, so that how a file wraps makes no difference."""
    return re.sub(r"(?<!\n)\n(?!\n)", " ", text.strip())


@cache
def _read_once(path: Path, _changed_at: float) -> Lesson:
    return read_lesson(path)


def all_lessons() -> tuple[dict[str, Lesson], list[InputError]]:
    """Those that come with mlpviz, then a teacher's own. One bad file leaves the others usable."""
    folders = [CONTENT, *map(Path, filter(None, [os.environ.get("MLPVIZ_LESSONS")]))]
    lessons, errors = {}, []
    for path in (path for folder in folders for path in sorted(folder.glob("[!.]*.toml"))):
        try:
            lesson = _read_once(path, path.stat().st_mtime)
            lessons[lesson.name] = lesson
        except InputError as error:
            errors.append(error)
    return lessons, errors


def find_step(text: str) -> tuple[Lesson, LessonStep]:
    """`luck:2`, or `luck` for its first step."""
    name, _colon, number = text.partition(":")
    lessons, _errors = all_lessons()
    try:
        lesson = lessons[choice(lessons)(name)]
        return lesson, lesson.steps[whole(1, len(lesson.steps))(number or "1") - 1]
    except InputError as error:
        error.keys = ("lesson",)
        raise
