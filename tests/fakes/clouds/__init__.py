"""The parts of cloud.py: a module for each job, and one for each provider."""
