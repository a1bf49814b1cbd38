"""Runs a suite and the program that it tests in two sandboxes. sbx-suites(7) describes the result.

The tests' side, which trusts nothing that arrives:
    tests, session              run the suite, and give the verdict
    survey, paths, reading      decide whether the suite needs one process
    imports, client             turn what the suite does into requests
    judging                     compares without showing the expected value
    lending                     limits what the program may do to the suite's objects

The program's side:
    program, serving            answer requests
    streams, views              collect output, and answer for a comparison

Both sides:
    peer, mirrors, coroutines   requests, and the handles that make them
    codec, kinds, table, link   values, as messages on the pipes

These files are compiled afresh for each program, so they import little, and `typing` only to check types.
"""
