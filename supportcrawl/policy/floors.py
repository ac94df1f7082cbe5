"""The `gate` section of a policy: its gold sets, and the scores that they must reach."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from supportcrawl.policy.values import Many, Name, Section


def _share(value: Any) -> float:
    text = str(value).strip()
    try:
        share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise ValueError(f"{text!r} is not a share; write it like 0.9 or 90%")
    return share


# A key that was left blank is an error, so that no floor is dropped by mistake.
Share = Annotated[float | None, BeforeValidator(_share)]


class Floors(Section):
    pass_rate: Share = None
    coverage: Share = None
    recall: Share = None
    text_recall: Share = None
    precision: Share = None
    citation_freshness: Share = None
    right_refusals: Share = None


class Ceilings(Section):
    wrong_refusals: Share = None
    p95_ms: float | None = Field(default=None, gt=0)


class Gate(Section):
    gold: Many[Name] = ()  # paths, from the policies folder
    floors: Floors = Field(default_factory=Floors)
    ceilings: Ceilings = Field(default_factory=Ceilings)

    @property
    def least(self) -> dict[str, float]:
        """With no floor stated, every case must pass."""
        return self.floors.model_dump(exclude_none=True) or {"pass_rate": 1.0}

    @property
    def most(self) -> dict[str, float]:
        return self.ceilings.model_dump(exclude_none=True)
