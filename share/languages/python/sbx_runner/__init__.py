"""The parts of run_tests.py. apart/ uses all but `guard` and `together`.

These files are compiled afresh for each program, so modules that are slow to load are imported where they
are used.
"""
