"""A whole audit, HTML and PDF included, of a simulated CSV file with 50 features, at two sizes."""

import statistics

import wide
from timing import audit_command, options, print_row, run_watched, verdict

SMALL, LARGE = 100_000, 1_000_000

if __name__ == "__main__":
    arguments = options(__doc__, rounds=1).parse_args()
    folder = arguments.folder
    commands = [
        audit_command(folder, f"audit_{count}", wide.spec_for(wide.csv_file(folder, count)), "html,pdf")
        for count in (SMALL, LARGE)
    ]
    rounds = [[run_watched(command) for command in commands] for _ in range(arguments.rounds)]
    (small, small_peak), (large, peak) = (
        (statistics.median(seconds for seconds, _ in runs), max(peak for _, peak in runs))
        for runs in zip(*rounds, strict=True)
    )
    print_row(f"{SMALL:,} rows", f"{small:.0f} s", f"{small_peak:.1f} GB", "none")
    goal = f"120 s and 3 GB: {verdict(large <= 120 and peak <= 3)}"
    print_row(f"{LARGE:,} rows", f"{large:.0f} s", f"{peak:.1f} GB", goal)
    goal = f"at most 10× the time: {verdict(large / small <= 10)}"
    print_row("ten times the rows", f"{large / small:.1f}×", f"{peak / small_peak:.1f}×", goal)
