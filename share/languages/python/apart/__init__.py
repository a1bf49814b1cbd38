"""Runs a suite and the program that it tests in two sandboxes. sbx-suites(7) describes the result.

    tests.py                                                          program.py
    survey, imports, judging, lending                                 streams, views
                    \\                                                /
                     peer, mirrors -- codec, kinds, table -- link

Both sides load the lower row. The tests' side trusts nothing that arrives through it.

These files are compiled afresh for each program, so they import little, and `typing` not at all.
"""
