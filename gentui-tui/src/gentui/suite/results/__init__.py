"""The results of a run as data: what `--json` writes, what `--baseline` reads, and what every report is made from."""
