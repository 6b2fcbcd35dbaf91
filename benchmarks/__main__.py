"""python -m benchmarks [SECTION...]: print each section as a Markdown table."""

import sys

from benchmarks import (
    ablation,
    claims,
    commands,
    distances,
    filters,
    growth,
    methods,
    photographs,
    readers,
    recognition,
)
from corrface.errors import choose
from corrface.threads import thread_count

SECTIONS = {
    "distances": distances.compare,
    "peaks": filters.compare_peaks,
    "filters": filters.compare_designs,
    "methods": methods.compare,
    "photographs": photographs.compare,
    "gallery": photographs.time_commands,
    "recognition": recognition.rank_1,
    "strangers": recognition.strangers,
    "claims": claims.strangers,
    "ablation": ablation.count_errors,
    "readers": readers.compare,
    "commands": commands.time_commands,
    "growth": growth.time_commands,
    "scale": commands.time_large_runs,
}

for name in sys.argv[1:] or SECTIONS:
    print(f"\n### {name}, on {thread_count()} threads\n")
    for place, row in enumerate(choose(SECTIONS, name, "section")()):
        if place == 0:
            print("| " + " | ".join(row) + " |\n" + "|---" * len(row) + "|")
        print("| " + " | ".join(row.values()) + " |", flush=True)
