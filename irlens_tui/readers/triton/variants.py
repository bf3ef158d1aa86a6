"""The kernels of one rank, joined by hash across its files."""

from collections.abc import Hashable, Iterator, Mapping
from functools import partial
from typing import Any

from irlens_tui.model.conditions import ConditionLog
from irlens_tui.model.node import Item, Node
from irlens_tui.model.records import Kernel, LaunchCount
from irlens_tui.readers.triton.conditions import conditions_of
from irlens_tui.readers.triton.events import EventPlace, variant_id
from irlens_tui.readers.triton.variant import SideFiles, Traits, Variant


class Variants:
    def __init__(self, root: Hashable | None, side_files: SideFiles) -> None:
        self._side_files = side_files
        self._root = root
        self._by_identity: dict[str, Variant] = {}
        self._groups: dict[str, Hashable] = {}
        self._traits: dict[Traits, Traits] = {}

    def find(self, name: str, digest: str | None) -> Variant | None:
        return self._by_identity.get(variant_id(name, digest))

    def launched(self, name: str, digest: str | None, items: list[Item]) -> Variant:
        variant = self.find(name, digest)
        if variant is None:
            variant = self._create(name, digest, items)
            items += (variant.node(), Kernel(variant.key, name, digest))
        return variant

    def compiled(
        self,
        place: EventPlace,
        digest: str,
        name: str,
        facts: Mapping[str, Any],
        traits: Any,
        items: list[Item],
    ) -> Variant:
        """Note a compilation.

        Several processes may compile one hash; the first real record stands for all.
        """
        variant = self.find(name, digest) or self._create(name, digest, items)
        if not variant.has_ir:
            fields = dict(facts)
            variant.compilation = place
            variant.has_ir = fields.pop("has_ir")
            variant.failed = fields.pop("failed", False)
            settings = tuple(map(tuple, traits))
            variant.traits = self._traits.setdefault(settings, settings)
            if "estimated" in fields:
                fields["estimated"] = tuple(fields["estimated"])
            items += (
                variant.node(),
                Kernel(variant.key, name, digest, has_stages=variant.has_ir, **fields),
                *variant.figures_from_cubin(),
                LaunchCount(variant.key, 0, 0),
                ConditionLog(variant.key, partial(conditions_of, variant)),
            )
        return variant

    def named(self, name: str) -> Iterator[Variant]:
        return (variant for variant in list(self._by_identity.values()) if variant.name == name)

    def _create(self, name: str, digest: str | None, items: list[Item]) -> Variant:
        if name not in self._groups:
            self._groups[name] = ("triton", self._root, name)
            items.append(Node(self._groups[name], self._root, name or "unnamed", what="Triton kernel"))
        identity = variant_id(name, digest)
        variant = self._by_identity[identity] = Variant(
            (self._root, identity), self._groups[name], name, digest, self._side_files
        )
        return variant
