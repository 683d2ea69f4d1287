"""`python -m tests.testbed`: prints every miss and false alarm, then the rates. It fails if a target is missed."""

import argparse
import sys
import time

from threadpoolctl import threadpool_limits

from reportgen.words import percent
from tests.testbed.faults import FAULTS
from tests.testbed.running import PAIRS, SOUND, by_code, missed_targets, rates, run_trials

parser = argparse.ArgumentParser(prog="python -m tests.testbed", description=__doc__)
parser.add_argument("--seeds", type=int, nargs="+", default=[0])
parser.add_argument("--codes", nargs="+", choices=[SOUND, *dict.fromkeys(fault.code for fault in FAULTS)])
parser.add_argument("--pairs", type=int, default=PAIRS, help="of data set and model, for each clear strength")
parser.add_argument("--clear-only", action="store_true", help="leave out the faint faults")
options = parser.parse_args()

records = []
with threadpool_limits(1):
    for seed in options.seeds:
        for record in run_trials(seed, options.codes, with_faint=not options.clear_only, pairs=options.pairs):
            records.append(record)
            where = "seed {seed}, {case}, {dataset}, {model}".format(**record)
            if record["clear"] and not record["found"]:
                print(f"Missed {record['code']} ({where}); raised {[alarm.code for alarm in record['alarms']]}")
            for alarm in record["alarms"] if record["code"] == SOUND else ():
                print(f"False {alarm.code} ({where}): {alarm.message}")

found, alarmed = rates(records)
print(f"\n{by_code(records)}\n\nClear faults found: {percent(found, 1)}. Sound models warned: {percent(alarmed, 1)}.")
print(f"{len(records)} trials in {time.process_time():.0f} CPU seconds.")
sys.exit("\n".join(missed_targets(records)) or 0)
