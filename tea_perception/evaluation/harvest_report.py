"""What a simulated harvest achieved."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from tea_perception.evaluation.matching import Harvest, match
from tea_perception.evaluation.scoring import Score, score, shown
from tea_perception.evaluation.verdicts import Verdict
from tea_perception.frames.frame import NS
from tea_perception.output import records
from tea_perception.simulation import truth
from tea_perception.simulation.harvest.row import Row, Stroke


@dataclass(frozen=True)
class Tally:
    """Counts that add up over rows."""

    views: int
    """After the survey."""
    harvested: int
    """Good cuts of the shoots that the survey should find."""
    stubs_cut: int
    cut_twice: int
    made_to_miss: int
    """Shoots on which the blade failed to close at the first attempt."""
    offered_again: int
    """Of those."""
    real_cuts: int
    """That met a shoot and took it."""
    taken_for_misses: int
    """Of those."""


@dataclass(frozen=True)
class Outcome:
    cuts: list[records.Record]
    harvest: Harvest
    tally: Tally

    @classmethod
    def of(cls, row: Row, standard: str = "", trim: bool = True) -> "Outcome":
        head = {"stamp": row.now_ns / NS, "frame_id": truth.FRAME_ID}
        head |= {"standard": standard, "trim": trim, "picks": [], "withheld": {}, "fault": ""}
        cuts = [head | line for line in _lines(row.strokes)] or [head]
        harvest = match(cuts, row.truth())
        shoots: dict[int, list[Stroke]] = {}
        for stroke in row.strokes:
            if stroke.landing and stroke.landing.is_shoot:
                shoots.setdefault(stroke.landing.flush, []).append(stroke)
        missed = [strokes for strokes in shoots.values() if not strokes[0].closed]
        real = [stroke for strokes in shoots.values() for stroke in strokes if stroke.closed]
        tally = Tally(
            views=row.views,
            harvested=int(harvest.matches.harvests.sum()),
            stubs_cut=sum(stroke.on_stub and stroke.closed for stroke in row.strokes),
            cut_twice=int((harvest.matches.verdict == Verdict.TWICE).sum()),
            made_to_miss=len(missed),
            offered_again=sum(len(strokes) > 1 for strokes in missed),
            real_cuts=len(real),
            taken_for_misses=sum(stroke.returned for stroke in real),
        )
        return cls(cuts, harvest, tally)

    def report(self) -> "Report":
        return Report.of([self])

    def write(self, folder: Path, row: Row) -> None:
        row.truth().write(folder / truth.FILE_NAME, row.scene.about() | asdict(row.robot))
        with records.writing(folder / truth.CUTS_FILE) as write:
            for line in self.cuts:
                write(line)


@dataclass(frozen=True)
class Report:
    score: Score
    tally: Tally

    @classmethod
    def of(cls, outcomes: Sequence[Outcome]) -> "Report":
        sums = map(sum, zip(*(vars(each.tally).values() for each in outcomes), strict=True))
        return cls(score([each.harvest for each in outcomes]), Tally(*sums))

    def figures(self) -> dict[str, str]:
        tally, cuts = self.tally, self.score

        def share(part: int, whole: int) -> str:
            return f"{shown(part / whole)} of {whole}" if whole else "none"

        each = tally.views / tally.harvested if tally.harvested else None
        return {
            "Good cuts": share(round((cuts.good_cuts or 0) * cuts.picks), cuts.picks),
            "Yield": share(tally.harvested, cuts.shoots),
            "Views after the survey": str(tally.views),
            "Views a harvested shoot": shown(each, "{:.2f}"),
            "Stubs cut": str(tally.stubs_cut),
            "Shoots cut twice": str(tally.cut_twice),
            "Made to miss, and offered again": share(tally.offered_again, tally.made_to_miss),
            "Real cuts taken for misses": share(tally.taken_for_misses, tally.real_cuts),
        }

    def table(self) -> str:
        return "\n".join(f"{name:34}{value:>14}" for name, value in self.figures().items())


def _lines(strokes: Sequence[Stroke]) -> list[records.Record]:
    """A score counts an id once, so a second cut under the same id is `ID/2`."""
    lines, made = [], Counter[str]()
    for stroke in strokes:
        if stroke.closed:
            made[own := stroke.pick["id"]] += 1
            pick = stroke.pick | {"id": own if made[own] == 1 else f"{own}/{made[own]}"}
            lines.append({"stamp": stroke.stamp_ns / NS, "picks": [pick]})
    return lines
