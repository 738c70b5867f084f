"""Counts the queries whose right entry is among the first three, and exits 1 under 90%.

    python benchmarks/search/score.py [QUERIES.json]

The catalogue ranks as `trtdoc search` does, which `tests/catalogue` checks.
"""

import json
import sys
from pathlib import Path

from trtdoc.knowledge.base import open_knowledge


def main() -> int:
    cases = json.loads(Path(sys.argv[1] if sys.argv[1:] else Path(__file__).with_name("queries.json")).read_bytes())
    kb, first, listed = open_knowledge(), 0, 0
    for case in cases:
        found = [entry.id for entry in kb.search(case["query"], 3)]
        right = [name in case["entries"] for name in found]
        first, listed = first + any(right[:1]), listed + any(right)
        if not any(right):
            print(f"missed {case['query']!r}: wanted {', '.join(case['entries'])}; got {', '.join(found) or 'nothing'}")
    print(f"first: {first}/{len(cases)}; in the first three: {listed}/{len(cases)}")
    return int(listed < 0.9 * len(cases))


if __name__ == "__main__":
    sys.exit(main())
