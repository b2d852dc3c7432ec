#!/usr/bin/env python3
"""Reads `sqtt timeline`'s .pftrace with Perfetto's own message definitions, and compares it with sqtt's rows.

Usage: check_perfetto.py SQTT PATH...    It needs the `perfetto` and `protobuf` packages.
"""

import csv
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import perfetto.protos.perfetto.trace.perfetto_trace_pb2 as protos  # type: ignore[import-untyped]


@dataclass(frozen=True)
class Mark:
    """A slice, or an instant, which has no length."""

    category: str
    name: str
    tracks: tuple[str, ...]
    """The names of the capture, the engine, and so on down to its own track."""
    start: int
    end: int


def require(condition: bool, problem: str) -> None:
    if not condition:
        sys.exit(f"error: {problem}")


def parse(file: Path) -> protos.Trace:
    trace = protos.Trace.FromString(file.read_bytes())
    size = trace.ByteSize()
    trace.DiscardUnknownFields()
    require(trace.ByteSize() == size, "the file has fields that Perfetto does not know")
    return trace


def marks(trace: protos.Trace) -> Iterator[Mark]:
    """Pairs each track's events in order of time, as Perfetto does."""
    names: dict[int, str] = {}
    tracks: dict[int, tuple[str, ...]] = {0: ()}
    events: defaultdict[int, list[tuple[int, protos.TrackEvent]]] = defaultdict(list)
    for packet in trace.packet:
        names.update((entry.iid, entry.name) for entry in packet.interned_data.event_names)
        if packet.HasField("track_descriptor"):
            track = packet.track_descriptor
            tracks[track.uuid] = (*tracks[track.parent_uuid], track.name)
        elif packet.HasField("track_event"):
            events[packet.track_event.track_uuid].append((packet.timestamp, packet.track_event))

    for uuid, timed in events.items():
        timed.sort(key=lambda pair: pair[0])
        ordered = iter(timed)
        if timed[0][1].type == protos.TrackEvent.TYPE_COUNTER:
            counts = [event.counter_value for _, event in ordered]
            require(min(counts) == counts[-1] == 0, f"{tracks[uuid]} does not come back to 0")
        for start, event in ordered:
            end = start
            if event.type != protos.TrackEvent.TYPE_INSTANT:
                end, closing = next(ordered, (start, event))
                is_pair = (event.type, closing.type) == (
                    protos.TrackEvent.TYPE_SLICE_BEGIN,
                    protos.TrackEvent.TYPE_SLICE_END,
                )
                require(is_pair, f"slices overlap on {tracks[uuid]} at {start}")
            yield Mark(event.categories[0], event.name or names[event.name_iid], tracks[uuid], start, end)


def rows(sqtt: str, command: str, path: str) -> list[dict[str, str]]:
    printed = subprocess.check_output([sqtt, command, path, "--format", "csv"], text=True)
    return list(csv.DictReader(printed.splitlines()))


def place(wave: dict[str, str]) -> tuple[str, ...]:
    return (
        f"engine {wave['engine']}".strip(),
        f"array {wave['array']}, unit {wave['unit']}",
        f"SIMD {wave['simd']}, slot {wave['slot']}",
    )


def check(sqtt: str, path: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "timeline.pftrace")
        subprocess.run([sqtt, "timeline", path, "-o", file], check=True)
        found = list(marks(parse(file)))
    slices = [mark for mark in found if mark.category == "wave"]
    waves, dispatches = rows(sqtt, "waves", path), rows(sqtt, "dispatches", path)

    require(len(waves) > 0, f"{path} has no waves to compare")
    require(Counter(mark.tracks[1:] for mark in slices) == Counter(map(place, waves)), f"{path}: the waves differ")
    counts = Counter(mark.category for mark in found)
    require(counts["dispatch"] == len(dispatches), f"{path}: the dispatches differ")
    require(counts["event"] == len(rows(sqtt, "events", path)), f"{path}: the events differ")

    kernels = Counter(row["kernel"] for row in dispatches if row["kernel"])
    require(kernels <= Counter(mark.name for mark in found if mark.category == "dispatch"), f"{path}: names differ")
    if all("1 ns stands for 1 cycle" in mark.tracks[0] for mark in slices):
        whole = [wave for wave in waves if wave["start"] and wave["end"]]
        lives = Counter((place(wave), int(wave["start"]), int(wave["end"])) for wave in whole)
        require(lives <= Counter((mark.tracks[1:], mark.start, mark.end) for mark in slices), f"{path}: times differ")
    print(f"{path}: {counts['wave']} waves, {counts['dispatch']} dispatches and {counts['event']} events agree")


def check_instructions(sqtt: str, path: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "timeline.pftrace")
        subprocess.run([sqtt, "timeline", "--instructions", path, "-o", file], check=True)
        trace = parse(file)
    hotspots = rows(sqtt, "hotspots", path)
    require(len(hotspots) > 0, f"{path} has no instructions to compare")
    hits: Counter[tuple[str, str, str]] = Counter()
    for row in hotspots:
        hits[row["address"], row["instruction"], row["source"]] += int(row["hits"])

    names: dict[int, str] = {}
    lines = {0: ""}
    slices: Counter[tuple[str, str, str]] = Counter()
    stalls = 0
    for packet in trace.packet:
        names.update((entry.iid, entry.name) for entry in packet.interned_data.event_names)
        lines.update((at.iid, f"{at.file_name}:{at.line_number}") for at in packet.interned_data.source_locations)
        event = packet.track_event
        notes = {note.name: note for note in event.debug_annotations}
        if "address" in notes:
            slices[hex(notes["address"].pointer_value), names[event.name_iid], lines[event.source_location_iid]] += 1
            stalls += notes["stall"].uint_value if "stall" in notes else 0
    require(slices == hits, f"{path}: the instructions differ")
    require(stalls == sum(int(row["stall"]) for row in hotspots), f"{path}: the stalls differ")
    count = sum(mark.category == "instruction" for mark in marks(trace))
    require(count == len(rows(sqtt, "instructions", path)), f"{path}: the records differ")
    print(f"{path}: {count} instructions agree")


if __name__ == "__main__":
    require(len(sys.argv) > 2, "usage: check_perfetto.py SQTT PATH...")
    for argument in sys.argv[2:]:
        check(sys.argv[1], argument)
    check_instructions(sys.argv[1], str(Path(__file__).parent.parent / "samples" / "matmul"))
