"""The program for the suites of together.txt."""

import os
import random


def helper():
    return 1


def outer():
    return helper()


def ask():
    return input()


def save(path):
    with open(path, "w") as file:
        file.write("saved")


def word():
    return os.environ.get("WORD")


def roll():
    return random.random()


class Version:
    def __init__(self, text):
        self.parts = [int(part) for part in text.split(".")]

    def __lt__(self, text):
        return self.parts < Version(text).parts
