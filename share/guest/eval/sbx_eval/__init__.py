"""The guest's half of sbx-eval. lib/eval/eval.h says how the parts fit together.

The tool removes these files once the server listens, so all of them are imported at the start.
"""
