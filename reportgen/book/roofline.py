"""The roofline chapter: the cases under their roofs, those that cannot be drawn, and the roofs themselves."""

from collections.abc import Iterator
from dataclasses import dataclass

from reportgen.book.blocks import Block, Cell, Chapter, Column, Heading, Link, Row, Table, Text
from reportgen.book.figures import LegendEntry, Point, Roof, Roofline
from reportgen.book.names import Case, case_labels
from reportgen.book.roofs import roof_blocks
from reportgen.book.source import Source, suite_choice
from reportgen.book.words import bound_words, case_cell, case_target, compute_unit, joined, percent_words, sentence
from reportgen.dtypes import ITEM_SIZES
from reportgen.results.words import MEMORY_LEVELS, matches
from reportgen.units import Unit, plural

MOST_POINTS = 100  # in one figure, unless `top` says otherwise
MOST_LISTED = 200


@dataclass(frozen=True)
class _Width:
    name: str
    types: str
    narrow: bool


_WIDTHS = (
    _Width("roofline-fp32-fp64", "float32 and float64", narrow=False),
    _Width("roofline-fp16-int8", "16-bit and int8", narrow=True),
)


def chapter(source: Source) -> Chapter | None:
    if not source.roofs:
        return None
    chosen = [case for case in source.timed if matches(case["case_id"], source.filters)]
    plotted = [case for case in chosen if _can_plot(case)]
    blocks: list[Block] = [
        Text(
            "A roofline sets each case's speed against its intensity: the FLOPs that it does for each byte that it "
            "moves. Sloping roofs are the bandwidths of the memory levels, and flat roofs are the limits of the "
            "arithmetic. The gap between a point and its roof is what a better kernel could gain."
        ),
        *_choices(source, len(chosen)),
    ]
    if source.cases and not source.timed:
        blocks.append(Text("No case was timed, so there is no roofline to draw.", "warning"))
    else:
        for width in _WIDTHS:
            blocks += _roofline(source, width, [case for case in plotted if _is_narrow(_dtype(case)) == width.narrow])
    blocks += [*_above_roof(source, chosen), *_not_plotted(source), *roof_blocks(source)]
    return Chapter("roofline", "Rooflines", tuple(blocks))


def _choices(source: Source, matching: int) -> Iterator[Block]:
    """What the reader has narrowed, said before the figures."""
    notes = []
    if source.roofs.from_datasheet:
        notes.append("No roofs were measured: these are the datasheet's peaks.")
    if source.filters:
        patterns = " or ".join(f"“{pattern}”" for pattern in source.filters)
        notes.append(f"Only cases that match {patterns} are drawn: {matching:,} of {len(source.timed):,} timed.")
    if hidden := [source.label(level) for level in source.roofs.memory if level not in source.levels]:
        notes.append(
            f"The figures leave out {joined(hidden)}, as chosen. A case is still judged against the level that "
            "holds its data."
        )
    absent = [source.label(level) for level in source.levels if level not in source.roofs.memory]
    if absent and len(absent) == len(source.levels) < len(MEMORY_LEVELS):
        notes.append(f"This result set has no roof for {joined(absent)}.")
    if notes:
        yield Text(" ".join(notes), "warning" if source.filters and not matching else "")


def _roofline(source: Source, width: _Width, cases: list[Case]) -> Iterator[Block]:
    most = source.top or MOST_POINTS
    longest = {case["case_id"] for case in sorted(cases, key=lambda case: -case["seconds"])[:most]}
    shown = [case for case in cases if case["case_id"] in longest]
    compute = _compute_roofs(source, width, shown)
    if not shown and not compute:
        return
    memory = [
        Roof(source.label(level), value, Unit.BYTES_PER_SECOND)
        for level, value in source.roofs.memory.items()
        if level in source.levels
    ]
    if not memory and not (compute and shown):
        yield Text(f"There are too few roofs to draw a roofline for {width.types}.", "muted")
        return
    if not shown:
        caption = "No case of these types is drawn: the figure shows the roofs alone."
    else:
        caption = "Each numbered point is a case. The legend says what bounds it."
    if len(shown) < len(cases):
        caption += f" Of {len(cases):,} cases, it shows the {len(shown):,} with the longest calls (set by --top)."
    if any((case["roof"] or "").startswith("vector/") and case["arithmetic"].startswith("matrix/") for case in shown):
        caption += " Where the vector roof is above the matrix roof, matrix work is judged against it."
    if any(case["partly_cached"] for case in shown):
        caption += " A case that is partly cached is judged against the bandwidth sweep, and may lie above its level."
    yield Roofline(
        name=width.name,
        title=f"Roofline: {width.types}",
        caption=caption,
        roofs=(*memory, *compute),
        entries=tuple(_entry(case, label, source) for case, label in zip(shown, case_labels(shown), strict=True)),
    )


def _compute_roofs(source: Source, width: _Width, cases: list[Case]) -> list[Roof]:
    """Those of the figure's types, and any other that one of its cases is judged against."""
    used = {case["compute_roof"] for case in cases}
    dtypes = suite_choice(source.results, "dtypes")

    def belongs(name: str) -> bool:
        dtype = name.partition("/")[2]
        return name in used or (_is_narrow(dtype) == width.narrow and (not dtypes or dtype in dtypes))

    highest_first = sorted(source.roofs.compute.items(), key=lambda roof: -roof[1])
    return [Roof(source.label(name), value, compute_unit(name)) for name, value in highest_first if belongs(name)]


def _entry(case: Case, label: str, source: Source) -> LegendEntry:
    if case["percent_of_roof"] is None:
        note = f"no % of {source.roof_word}: {case['reason']}"
    else:
        remarks = {"partly_cached": "partly cached", "estimated": "work estimated", "roof_warning": "above its roof"}
        standing = [f"{percent_words(case)} of {source.roof_word}", f"bound by {bound_words(case, source)}"]
        note = ", ".join(standing + [remark for key, remark in remarks.items() if case[key]])
    point = Point(case["intensity"], case["flops_per_second"], source.label(case["level"] or ""))
    return LegendEntry(label, case["case_id"], (point,), note, case_target(case))


def _above_roof(source: Source, cases: list[Case]) -> Iterator[Block]:
    if above := sorted((case for case in cases if case["roof_warning"]), key=lambda case: -case["percent_of_roof"]):
        yield Heading("Above the roof", "above-roof")
        count = plural(len(above), "case stands", "cases stand")
        yield Text(f"{count} above the {source.roof_word}. Doubt the percentage before you trust it.", "warning")
        yield _listing(source, "cases-above-roof", "Cases above their roof", above, [c["roof_warning"] for c in above])


def _not_plotted(source: Source) -> Iterator[Block]:
    cases = [case for case in source.timed if not _can_plot(case) or case["reason"]]
    untimed = len(source.cases) - len(source.timed) if source.timed else 0
    if cases or untimed:
        yield Heading("Cases that the rooflines cannot place", "not-plotted")
    if cases:
        reasons = [_why_not_placed(case) for case in cases]
        yield _listing(source, "cases-not-plotted", "Timed cases without a point or a roof", cases, reasons)
    if untimed:
        count = plural(untimed, "case has", "cases have")
        yield Text((f"{count} no time, and so no point. ", Link("The operator tables", "operators.html"), " say why."))


def _why_not_placed(case: Case) -> str:
    if case["reason"]:
        return sentence(case["reason"])
    if case["flops"] == 0:
        return "It does no FLOPs, so it is judged on bandwidth alone."
    return "It moves no data, so it is judged on compute alone."


def _listing(source: Source, name: str, title: str, cases: list[Case], reasons: list[str]) -> Table:
    rest = len(cases) - MOST_LISTED
    return Table(
        name=name,
        title=title,
        columns=(
            Column("Case"),
            Column("Time", Unit.SECONDS),
            Column(f"% of {source.roof_word}", Unit.PERCENT, meter=True),
            Column("Why"),
        ),
        rows=tuple(
            Row((case_cell(case), case["seconds"], Cell(case["percent_of_roof"], percent_words(case)), reason))
            for case, reason in zip(cases[:MOST_LISTED], reasons, strict=False)
        ),
        caption=f"The Operators chapter has the other {rest:,}." if rest > 0 else "",
        print_rows=40,
    )


def _can_plot(case: Case) -> bool:
    return bool(case["intensity"] and case["flops_per_second"])


def _dtype(case: Case) -> str:
    return str(case["dtype"] or (case["arithmetic"] or "").partition("/")[2])


def _is_narrow(dtype: str) -> bool:
    return ITEM_SIZES.get(dtype, 4) <= 2
