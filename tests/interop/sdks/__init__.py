"""Each vendor's SDK behind the same few calls.

create gives a sandbox with no network; create_custom uses every other option that our tools can send.
run gives (status, output without its final newline), and read gives None for a missing file.
"""
