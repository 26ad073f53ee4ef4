"""The sets of declarations under which a step is tried: the likeliest one, and then those with other meanings."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from eqcheck.documents.context.heads import is_quantity
from eqcheck.documents.context.lookup import KIND, Index, formula_of
from eqcheck.documents.context.mentions import Name, mentions
from eqcheck.documents.context.task import Binding, Origin, Task
from eqcheck.symbolic.declarations import Scope, declare
from eqcheck.symbolic.errors import BadDeclaration
from eqcheck.verdict import Status, Verdict

MOST_SCENES = 10


class Used(NamedTuple):
    """One declaration in use."""

    name: Name
    line: str
    origin: Origin
    distant: bool = False


@dataclass(frozen=True)
class Scene:
    chosen: tuple[Binding, ...] = ()
    """Bindings that take the place of the task's own."""
    without: tuple[Origin, ...] = ()
    facts: tuple[str, ...] = ()
    near_only: bool = False
    """Leave out what other sections have defined."""
    thorough: bool = False
    """Take in the user's equations that also have names which the step has not. They seldom matter, and are slow."""


@dataclass(frozen=True)
class Trial:
    """A verdict, with the declarations that it was reached under."""

    verdict: Verdict
    scene: Scene
    used: tuple[Used, ...]
    lost: tuple[str, ...]
    """Why something that is said of the step's names could not be used."""

    @property
    def fails(self) -> bool:
        return self.verdict.status.fails

    @property
    def origins(self) -> set[Origin]:
        return {each.origin for each in self.used}

    @property
    def defaults(self) -> tuple[str, ...]:
        """The reader's defaults, and what was guessed from the text."""
        return (*self.verdict.defaults, *(each.line for each in self.used if each.origin is Origin.GUESS))


class Stage:
    """Runs one task's trials. A declaration that turns out to be unusable is left out."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self._own = {binding.name: binding for binding in task.bindings}
        self._index = Index(binding.name for binding in task.bindings if binding.origin is Origin.USER)
        for binding in (*task.bindings, *task.options):
            self._index.add(binding.name)
        self._faults: dict[Scene, dict[str, str]] = {}

    def _unusable(self, scene: Scene) -> dict[str, str]:
        """Each line with what is wrong in it, which may depend on the other lines."""
        return self._faults.setdefault(replace(scene, facts=(), thorough=False), {})

    def _line(self, name: Name, scene: Scene) -> Used | None:
        own = self._own.get(name)
        for binding in filter(None, (next((each for each in scene.chosen if each.name == name), None), own)):
            lines = () if binding.origin in scene.without or (binding.distant and scene.near_only) else binding.lines
            if line := next((line for line in lines if line not in self._unusable(scene)), None):
                return Used(name, line, binding.origin, binding.distant)
        shape = own and own.shape
        return Used(name, shape.lines[0], shape.origin) if shape and self._is_usable(shape, scene) else None

    def _is_usable(self, shape: Binding, scene: Scene) -> bool:
        return shape.origin not in scene.without and shape.lines[0] not in self._unusable(scene)

    def reach(self, texts: Sequence[str], scene: Scene) -> tuple[list[Used], list[Name]]:
        """The declarations that the texts rest on, and every name met on the way that has some binding."""
        met: dict[Name, Used | None] = {}

        def lines_of(name: Name) -> tuple[str] | None:
            used = met[name] = self._line(name, scene)
            return used and (used.line,)

        return [used for name in self._index.closure(texts, lines_of) if (used := met[name])], list(met)

    def assumptions(self, texts: Sequence[str], scene: Scene) -> list[str]:
        """Those of the user's that bear on the texts."""
        if not self.task.assumptions:
            return []
        own = self._free(texts, scene)
        found = []
        for line in self.task.assumptions:
            names = self._free([formula_of(line)], scene)
            is_weighty = "=" in line and not scene.thorough
            if line not in self._unusable(scene) and (names <= own if is_weighty else names & own):
                found.append(line)
        return found

    def _free(self, texts: Sequence[str], scene: Scene) -> set[Name]:
        """The names that the texts rest on, without those that are defined."""
        used = self.reach(texts, scene)[0]
        kinds = {each.name for each in used if KIND.search(each.line)}
        texts = (*texts, *(formula_of(each.line) for each in used if each.name not in kinds))
        found = (mention for text in texts for mention in mentions(text) if is_quantity(mention))
        return kinds | {mention.name for mention in found if not any(self._index.meant_by(mention))}

    def run(self, texts: Sequence[str], scene: Scene, judge: Callable[[Scope], Verdict]) -> Trial:
        while True:
            conditions = [line for line in (*self.task.premises, *scene.facts) if line not in self._unusable(scene)]
            assumptions = self.assumptions([*texts, *conditions], scene)
            used, met = self.reach([*texts, *conditions, *map(formula_of, assumptions)], scene)
            lines = [*(each.line for each in used), *assumptions, *conditions]
            try:
                verdict = judge(declare(lines))
            except BadDeclaration as error:
                suspects = [*conditions, *(each.line for each in reversed(used) if each.origin is not Origin.USER)]
                source = error.diagnostic.source
                if culprit := source if source in lines else next(iter(suspects), None):
                    self._unusable(scene)[culprit] = error.diagnostic.message
                    continue
                verdict = Verdict(Status.UNDECIDED, reason=str(error))
            return Trial(verdict, scene, tuple(used), self._lost(met, used, scene))

    def _lost(self, met: Sequence[Name], used: Sequence[Used], scene: Scene) -> tuple[str, ...]:
        kept = {(each.name, each.origin) for each in used}
        stated = (self._own[name] for name in met if name in self._own and self._own[name].origin is not Origin.GUESS)
        lines = [binding.lines[0] for binding in stated if (binding.name, binding.origin) not in kept]
        lines += [*self.task.assumptions, *self.task.premises, *scene.facts]
        return tuple(self._unusable(scene)[line] for line in lines if line in self._unusable(scene))

    def other_scenes(self, texts: Sequence[str]) -> Iterator[Scene]:
        """With the options that the texts can reach: all at once, those for names with no other meaning, and each."""
        options = self.task.options
        firsts = {option.name: option for option in reversed(options)}
        unbound = {name: option for name, option in firsts.items() if name not in self._own or self._is_guess(name)}
        scenes = [self._reached(texts, tuple(group.values())) for group in (unbound, firsts)]
        used, met = self.reach(texts, scenes[0])
        for binding in (*options, *(self._own[each.name] for each in used if each.name in self._own)):
            start = 0 if binding in options else 1
            for line in binding.lines[start:] if binding.name in met else ():
                others = [option for name, option in unbound.items() if name != binding.name]
                scenes.append(self._reached(texts, (binding._replace(lines=(line,)), *others)))
        scenes += [Scene((option,)) for option in scenes[0].chosen]
        yield from [scene for scene in dict.fromkeys(scenes) if scene.chosen][:MOST_SCENES]

    def _is_guess(self, name: Name) -> bool:
        return self._own[name].origin is Origin.GUESS

    def _reached(self, texts: Sequence[str], chosen: tuple[Binding, ...]) -> Scene:
        """The scene with those of the bindings that matter."""
        scene = Scene(chosen)
        names = {each.name for each in self.reach(texts, scene)[0]}
        return replace(
            scene, chosen=tuple(sorted((each for each in chosen if each.name in names), key=lambda each: each.name))
        )
