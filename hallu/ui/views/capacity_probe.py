"""A process that reads a plan as JSON, and prints the device and each local model's footprint.

It is apart from the dashboard so that drawing a page never loads torch or takes GPU memory.
"""

import json
import sys
from dataclasses import asdict
from typing import Any

from hallu.errors import HalluError
from hallu.generation import capacity
from hallu.generation.plan import Plan


def probe(plan: Plan) -> dict[str, Any]:
    footprints, faults = [], []
    for model in dict.fromkeys(writer.model for writer in plan.writers if not writer.server):
        try:
            footprint = capacity.footprint(model, plan)
            footprints.append(asdict(footprint) | {"fits": footprint.fits})
        except HalluError as error:
            faults.append(str(error))
    return {"device": capacity.device_name(), "footprints": footprints, "faults": faults}


if __name__ == "__main__":
    print(json.dumps(probe(Plan.from_json(json.load(sys.stdin)))))
