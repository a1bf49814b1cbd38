"""The check for the demo's own task: stdin must hold the first ten Fibonacci numbers and no others."""

import re
import sys

FIBONACCI = [0, 1, 1, 2, 3, 5, 8, 13, 21, 34, 55]
# What this prints goes back to the model, and a local one takes minutes to read a flood of digits.
MAX_OUTPUT = 600

output = sys.stdin.read(MAX_OUTPUT + 1)
print(output, end="")
if len(output) > MAX_OUTPUT:
    sys.exit("The program printed far too much. It must print ten numbers.")
# A number before a colon or an equals sign is a label, as in "F(3) = 2" or "The first 10:".
values = re.sub(r"(?m)^.*[:=]|(?i:first 10)", "", output)
numbers = [float(word) for word in re.findall(r"-?\d+(?:\.\d+)?", values)]
if len(numbers) != 10:
    sys.exit(f"The program printed {len(numbers)} numbers. It must print ten.")
# The sequence may start at 0 or at 1.
if numbers not in (FIBONACCI[:10], FIBONACCI[1:]):
    sys.exit("These are not the first ten Fibonacci numbers.")
